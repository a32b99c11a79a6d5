//! Lists and changes the plugins.

use std::collections::BTreeMap;

use serde::Deserialize;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::plugins::Imported;

use super::{Methods, Request};
use crate::services::plugins::settings;

pub fn register(methods: &mut Methods) {
    methods.add_async(
        "plugins.list",
        async |request: Request, list: ListPlugins| {
            request.daemon.plugins.views(list.wait == Some(true)).await
        },
    );
    methods.add("plugins.add", add);
    methods.add("plugins.import", import);
    methods.add("plugins.enable", enable);
    methods.add("plugins.remove", remove);
    methods.add("plugins.restart", restart);
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ListPlugins {
    /// Answers only when no plugin's tools are still being asked for.
    #[cfg_attr(test, ts(optional))]
    wait: Option<bool>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AddPlugin {
    name: String,
    /// A command line or a URL, as typed. Empty for browser mode.
    line: String,
    /// For a command.
    #[cfg_attr(test, ts(optional))]
    env: Option<BTreeMap<String, String>>,
    /// For a URL.
    #[cfg_attr(test, ts(optional))]
    headers: Option<BTreeMap<String, String>>,
}

fn add(
    request: &Request,
    AddPlugin {
        name,
        line,
        env,
        headers,
    }: AddPlugin,
) -> Result<()> {
    request.user()?;
    // On Windows a backslash is part of a path.
    let line = if cfg!(windows) {
        line.replace('\\', r"\\")
    } else {
        line
    };
    let words = shlex::split(&line).ok_or_else(|| {
        Error::invalid("the command has a quote that is not closed. Nothing changed.")
            .because(Cause::UnclosedQuote)
    })?;
    // No shell has seen these words, so nothing has filled in their `~`.
    let words = words.iter().map(|word| argument_at_home(word)).collect();
    let mut plugin = PluginConfig {
        env: env.unwrap_or_default(),
        headers: headers.unwrap_or_default(),
        ..PluginConfig::default()
    };
    for value in plugin.env.values_mut() {
        *value = settings::at_home(value);
    }
    let name = name.trim();
    settings::locate(&mut plugin, &request.daemon.home, name, words);
    if plugin.url.is_some() && !plugin.env.is_empty() {
        return Err(Error::invalid(
            "a URL takes headers, and no environment variables. Nothing changed.",
        )
        .because(Cause::PluginVariablesForUrl));
    }
    if plugin.command.is_some() && !plugin.headers.is_empty() {
        return Err(Error::invalid(
            "a command takes environment variables, and no headers. Nothing changed.",
        )
        .because(Cause::PluginHeadersForCommand));
    }
    settings::add(&request.daemon.config, name, &plugin)?;
    changed(request)
}

fn argument_at_home(word: &str) -> String {
    match word.split_once('=') {
        Some((flag, value)) if flag.starts_with('-') => {
            format!("{flag}={}", settings::at_home(value))
        }
        _ => settings::at_home(word),
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ImportPlugins {
    json: String,
}

fn import(request: &Request, ImportPlugins { json }: ImportPlugins) -> Result<Imported> {
    request.user()?;
    let imported = settings::import(&request.daemon.config, &json)?;
    changed(request).map(|()| imported)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct EnablePlugin {
    name: String,
    enabled: bool,
}

fn enable(request: &Request, EnablePlugin { name, enabled }: EnablePlugin) -> Result<()> {
    request.user()?;
    let file = &request.daemon.config;
    let key = format!("{}.enabled", settings::key_of(file, &name)?);
    file.set(&key, Some(toml_edit::value(enabled)))?;
    changed(request)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct NamedPlugin {
    name: String,
}

fn remove(request: &Request, NamedPlugin { name }: NamedPlugin) -> Result<()> {
    let file = &request.daemon.config;
    file.set(&settings::key_of(file, &name)?, None)?;
    request.daemon.plugins.reset(&name)?;
    changed(request)
}

fn restart(request: &Request, NamedPlugin { name }: NamedPlugin) -> Result<()> {
    settings::key_of(&request.daemon.config, &name)?;
    request.daemon.plugins.reset(&name)?;
    changed(request)
}

fn changed(request: &Request) -> Result<()> {
    request
        .daemon
        .plugins
        .follow(&*request.daemon.config.load()?);
    request.daemon.events.publish(Event::PluginsChanged);
    Ok(())
}
