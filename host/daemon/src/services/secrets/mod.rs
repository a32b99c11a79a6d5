//! Keeps the masker up to date with the user's variables and hidden files.
//!
//! There is one masker for all callers, so a secret of one project is masked in every other too.

mod masking;
mod survey;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_files::Hidden;
use tabhand_ipc::Home;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Error, Result};
use tabhand_secrets::{Known, Masker};
use tabhand_shell::{Environment, Runner};

pub use self::masking::Masking;
pub use self::survey::Look;
use self::survey::{Place, Survey};
use crate::services::policy::Rights;
use crate::store::{self, Store};

/// The survey that has gone unused for longest makes way for another.
const MAX_SURVEYS: usize = 256;
const MAX_KNOWN: usize = 50_000;

pub struct Secrets {
    runner: Arc<Runner>,
    own_dirs: Vec<PathBuf>,
    key: Vec<u8>,
    /// Held for the whole of an update.
    sources: Mutex<Option<Sources>>,
    /// Made when it is first needed, so that an idle daemon pays nothing for it.
    masker: Mutex<Option<Arc<Masker>>>,
}

struct Sources {
    config: Arc<Config>,
    hidden: Hidden,
    surveys: HashMap<Place, Survey>,
}

impl Secrets {
    pub fn new(runner: Arc<Runner>, home: &Home, store: &Store) -> Result<Self> {
        Ok(Self {
            runner,
            own_dirs: home.own_dirs(),
            key: store.read(store::masks::key)?,
            sources: Mutex::default(),
            masker: Mutex::default(),
        })
    }

    /// Masks with what the last [`Secrets::learn`] found, if `config` asks for masks.
    pub fn masking(&self, config: &Config) -> Masking {
        let by_form = || Arc::new(Masker::new(&self.key, Vec::new()));
        Masking(
            (config.mask_secrets).then(|| self.masker.lock().get_or_insert_with(by_form).clone()),
        )
    }

    /// Takes in the secrets that this caller could meet. When none has changed, it costs a few `stat`s.
    pub async fn learn(self: &Arc<Self>, rights: &Rights, look: Look) -> Result<()> {
        if !rights.config.mask_secrets {
            return Ok(());
        }
        let environment = self.runner.environment().await;
        let (config, places) = (rights.config.clone(), places(rights, look));
        let is_current = |sources: &Sources| {
            let is_current = |(place, look): &(Place, Look)| {
                (sources.surveys.get(place)).is_some_and(|survey| survey.is_surely_current(*look))
            };
            Arc::ptr_eq(&sources.config, &config) && places.iter().all(is_current)
        };
        if (self.sources.try_lock()).is_some_and(|sources| sources.as_ref().is_some_and(is_current))
        {
            return Ok(());
        }
        let (secrets, environment) = (self.clone(), environment.clone());
        tokio::task::spawn_blocking(move || secrets.update(config, places, &environment)).await?
    }

    fn update(
        &self,
        config: Arc<Config>,
        places: Vec<(Place, Look)>,
        environment: &Environment,
    ) -> Result<()> {
        let mut guard = self.sources.lock();
        // A file that is no longer hidden must give up its values.
        guard.take_if(|sources| sources.config.hidden != config.hidden);
        let mut has_changed = guard
            .as_ref()
            .is_none_or(|sources| sources.config.plugins != config.plugins);
        let sources = match &mut *guard {
            Some(sources) => sources,
            None => guard.insert(Sources {
                hidden: Hidden::new(&config.hidden_patterns()).map_err(Error::internal)?,
                config: config.clone(),
                surveys: HashMap::new(),
            }),
        };
        sources.config = config;
        for (place, look) in places {
            let survey = (sources.surveys.entry(place)).or_insert_with_key(Survey::new);
            has_changed |= survey.update(look, &sources.hidden, &self.own_dirs);
            if sources.surveys.len() > MAX_SURVEYS {
                let oldest = sources.surveys.values().map(Survey::last_whole_look).min();
                (sources.surveys).retain(|_, survey| Some(survey.last_whole_look()) != oldest);
            }
        }
        if has_changed {
            let in_files = sources.surveys.values().flat_map(Survey::known).cloned();
            let known = in_variables(environment, &sources.config).chain(in_files);
            let masker = Masker::new(&self.key, known.take(MAX_KNOWN).collect());
            *self.masker.lock() = Some(Arc::new(masker));
        }
        Ok(())
    }
}

/// Where a caller's secrets are kept, and how closely each place is looked at.
fn places(rights: &Rights, look: Look) -> Vec<(Place, Look)> {
    // A worktree has no hidden file but copies of those in the prime's folder.
    let own = (rights.chat.as_ref().map(|chat| &*chat.folder)).or(rights.workspace().ok());
    let elsewhere = if look == Look::Whole {
        Look::Whole
    } else {
        Look::WhenDue
    };
    let others = (rights.folders.iter()).filter(|folder| Some(&*folder.path) != own);
    let others = others.map(|folder| (Place::TopOf(folder.path.clone()), Look::WhenDue));
    let own = own.map(|folder| (Place::Folder(folder.to_owned()), look));
    (own.into_iter()
        .chain([(Place::UsersHome, elsewhere)])
        .chain(others))
    .take(MAX_SURVEYS)
    .collect()
}

fn in_variables<'a>(
    environment: &'a Environment,
    config: &'a Config,
) -> impl Iterator<Item = Known> + 'a {
    let of_user =
        (environment.iter()).filter_map(|(name, value)| name.to_str().zip(value.to_str()));
    let of_plugins = (config.plugins.values())
        .flat_map(|plugin| plugin.env.iter().chain(&plugin.headers))
        .map(|(name, value)| (name.as_str(), value.as_str()));
    (of_user.chain(of_plugins)).flat_map(|(name, value)| Known::in_variable(name, value))
}
