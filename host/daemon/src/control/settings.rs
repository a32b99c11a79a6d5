//! Settings, folders, approvals, selector overrides and the mascot.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::browser::CheckPage;
use tabhand_protocol::wire::views::Answer;

use super::{Methods, Nothing, Request};
use crate::folders::{self, Folder};
use crate::services::selectors::Overrides;
use crate::store;

pub fn register(methods: &mut Methods) {
    methods.add("settings.get", get);
    methods.add("settings.set", set);
    methods.add("folders.allow", allow);
    methods.add("folders.revoke", revoke);
    methods.add("approvals.pending", |request, _: Nothing| {
        Ok(request.daemon.approvals.pending())
    });
    methods.add("approvals.answer", |request, Answered { id, answer }| {
        request.user()?;
        request.daemon.approvals.answer(id, answer)
    });
    methods.add("approvals.remembered", |request, _: Nothing| {
        request.daemon.store.read(store::approvals::all)
    });
    methods.add("approvals.forget", forget);
    methods.add("selectors.get", |request, _: Nothing| {
        request.daemon.selectors.load()
    });
    methods.add("selectors.set", |request, SetSelectors { overrides }| {
        request.user()?;
        request.daemon.selectors.save(&overrides)
    });
    methods.add("mascot.get", |request, _: Nothing| {
        request.daemon.mascots.view()
    });
    methods.add("mascot.set", |request, choice| {
        request.daemon.mascots.choose(choice)
    });
    methods.add_async("tab.check", async |request: Request, check: CheckPage| {
        request
            .daemon
            .browsers
            .order(request.browser()?, &check)
            .await
    });
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Settings {
    /// Null while the file is broken; `problem` then names its line.
    config: Option<Config>,
    problem: Option<String>,
    cause: Option<Box<Cause>>,
    folders: Vec<Folder>,
}

fn get(request: &Request, _: Nothing) -> Result<Settings> {
    let config = request.daemon.config.load();
    Ok(Settings {
        problem: config.as_ref().err().map(Error::to_string),
        cause: config.as_ref().err().and_then(|error| error.cause.clone()),
        config: config.ok().as_deref().cloned(),
        folders: request.daemon.store.approved_folders()?,
    })
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SetSetting {
    /// Dotted.
    key: String,
    /// Null restores the default.
    value: Value,
}

fn set(request: &Request, SetSetting { key, value }: SetSetting) -> Result<()> {
    request.user()?;
    let item = (!value.is_null())
        .then(|| value.serialize(toml_edit::ser::ValueSerializer::new()))
        .transpose()
        .map_err(|error| {
            Error::invalid(format!("cannot set `{key}`: {error}."))
                .because(Cause::ValueRefused(key.clone(), error.to_string()))
        })?;
    request
        .daemon
        .config
        .set(&key, item.map(toml_edit::Item::Value))?;
    request.daemon.events.publish(Event::SettingsChanged);
    Ok(())
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AllowFolder {
    path: PathBuf,
    read_only: bool,
    force: bool,
}

fn allow(request: &Request, allow: AllowFolder) -> Result<Folder> {
    request.user()?;
    let folder = Folder::checked(&folders::typed(&allow.path)?, allow.read_only, allow.force)?;
    request
        .daemon
        .store
        .commit(|store| store::folders::put(store, &folder))?;
    request.daemon.events.publish(Event::FoldersChanged);
    Ok(folder)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct RevokeFolder {
    path: PathBuf,
}

fn revoke(request: &Request, RevokeFolder { path }: RevokeFolder) -> Result<()> {
    // A folder that was deleted since can still be revoked, by the name that it had.
    let real = folders::resolve(&path).unwrap_or_else(|_| path.clone());
    let removed = request.daemon.store.commit(|store| {
        Ok(store::folders::remove(store, &path)? | store::folders::remove(store, &real)?)
    })?;
    if !removed {
        let message = format!(
            "{} is not an approved folder. `tabhand status` lists them.",
            path.display()
        );
        return Err(Error::new(Code::NotFound, message)
            .because(Cause::FolderNotApproved(path.display().to_string())));
    }
    request.daemon.events.publish(Event::FoldersChanged);
    Ok(())
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Answered {
    id: u64,
    answer: Answer,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Forget {
    id: i64,
}

fn forget(request: &Request, Forget { id }: Forget) -> Result<()> {
    if !request
        .daemon
        .store
        .commit(|store| store::approvals::forget(store, id))?
    {
        let message =
            format!("there is no remembered approval {id}. `tabhand approvals` lists them.");
        return Err(Error::new(Code::NotFound, message).because(Cause::Settled));
    }
    request
        .daemon
        .events
        .publish(Event::RememberedApprovalsChanged);
    Ok(())
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SetSelectors {
    overrides: Overrides,
}
