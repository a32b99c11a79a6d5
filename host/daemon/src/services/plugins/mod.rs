//! Other MCP servers, whose tools are offered beside Tabhand's own. Each runs at most once, for
//! all callers, from the time that it is first needed.

mod connection;
mod plugin;
mod program;
pub mod publish;
pub mod settings;
mod variables;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use tabhand_ipc::Home;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::plugins::{PluginToolView, PluginView};
use tabhand_shell::Runner;
use tokio_util::task::TaskTracker;

use crate::config_file::ConfigFile;
use crate::services::events::{Events, Subscriber};
use crate::services::policy::{Capability, disabled};
use crate::store::Store;
use publish::Withheld;

pub use connection::Fault;
pub use plugin::Plugin;

/// How long, from its start, a plugin may hold up a list of tools. A slower one joins it later.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

pub struct Plugins {
    host: Arc<PluginHost>,
    /// The names of Tabhand's own tools, which no plugin may take.
    reserved: Vec<String>,
    pool: Mutex<Pool>,
}

/// What every plugin needs of the daemon.
pub struct PluginHost {
    pub home: Home,
    pub config: Arc<ConfigFile>,
    pub store: Arc<Store>,
    pub events: Events,
    pub runner: Arc<Runner>,
    /// One task for each running program, until its tree has ended.
    pub programs: TaskTracker,
    /// Set when a plugin has listed its tools since the published ones were worked out.
    pub relisted: AtomicBool,
}

/// Each tool that models may be offered, with its plugin.
pub type Published = Arc<[(Arc<Plugin>, rmcp::model::Tool)]>;

#[derive(Default)]
struct Pool {
    plugins: BTreeMap<String, Arc<Plugin>>,
    /// `None` when it has to be worked out again.
    published: Option<Published>,
    /// The plugin of each tool that this daemon has published.
    once_published: BTreeMap<String, String>,
}

impl Pool {
    /// Follows the settings. A plugin whose own have changed is ended.
    fn follow(&mut self, host: &Arc<PluginHost>, config: &Config) {
        let before = self.plugins.len();
        self.plugins.retain(|name, plugin| {
            let unchanged = config.plugins.get(name) == Some(&plugin.settings);
            if !unchanged {
                plugin.retire();
            }
            unchanged
        });
        if self.plugins.len() == before && before == config.plugins.len() {
            return;
        }
        for (name, settings) in &config.plugins {
            (self.plugins.entry(name.clone())).or_insert_with(|| Plugin::new(host, name, settings));
        }
        self.published = None;
    }

    fn offers(&self, reserved: &[String]) -> Vec<publish::Offer> {
        let own: Vec<_> = reserved.iter().map(String::as_str).collect();
        let lists = (self.plugins.values()).filter_map(|plugin| {
            Some((
                plugin.name.as_str(),
                plugin.settings.enabled,
                plugin.tools()?,
            ))
        });
        publish::decide(lists, &own)
    }
}

impl Subscriber for Plugins {
    fn on_event(&self, event: &Event) {
        if *event == Event::SettingsChanged
            && let Ok(config) = self.host.config.load()
        {
            self.follow(&config);
        }
    }
}

impl Plugins {
    pub fn new(host: PluginHost, reserved: Vec<String>) -> Self {
        let (host, pool) = (Arc::new(host), Mutex::default());
        Self {
            host,
            reserved,
            pool,
        }
    }

    pub async fn wind_down(&self) {
        self.pool
            .lock()
            .plugins
            .values()
            .for_each(|plugin| plugin.retire());
        self.host.programs.close();
        self.host.programs.wait().await;
    }

    /// The refusal for a tool that callers may have been shown, if its plugin no longer offers it.
    /// An earlier daemon may have shown it, so the stored lists count too.
    pub fn withdrawn(&self, config: &Config, tool: &str) -> Option<Error> {
        let pool = self.pool.lock();
        let name = pool.once_published.get(tool).cloned().or_else(|| {
            let mut offers = pool.offers(&self.reserved).into_iter();
            let offer = offers
                .find(|offer| offer.name == tool && offer.outcome == Err(Withheld::Disabled))?;
            Some(offer.plugin)
        })?;
        Some(match config.plugins.get(&name) {
            None => disabled(&format!("the plugin `{name}` was removed"), "add it again")
                .because(Cause::ToolWithdrawn(name)),
            Some(settings) if !settings.enabled => disabled(
                &format!("`plugins.{name}.enabled` is off"),
                &format!("run `tabhand config set plugins.{name}.enabled true`"),
            )
            .because(Cause::Setting(format!("plugins.{name}.enabled"))),
            Some(_) => disabled(
                &format!("this tool of the plugin `{name}` is no longer published"),
                "mend that; `tabhand plugin list` says why",
            )
            .because(Cause::ToolWithdrawn(name)),
        })
    }

    /// The published tools, as far as they are known. This starts nothing.
    pub fn published(&self, config: &Config) -> Published {
        let mut pool = self.pool.lock();
        pool.follow(&self.host, config);
        if self.host.relisted.swap(false, Ordering::AcqRel) {
            pool.published = None;
        }
        if let Some(published) = &pool.published {
            return published.clone();
        }
        let mut published = Vec::new();
        for offer in pool.offers(&self.reserved) {
            if let (Ok(tool), Some(plugin)) = (offer.outcome, pool.plugins.get(&offer.plugin)) {
                published.push((plugin.clone(), tool));
                pool.once_published.insert(offer.name, offer.plugin);
            }
        }
        pool.published.insert(published.into()).clone()
    }

    /// Ends the plugins that the settings no longer name as they were.
    pub fn follow(&self, config: &Config) {
        self.pool.lock().follow(&self.host, config);
    }

    /// Starts the plugins whose tools are not known yet, and waits briefly for their lists.
    pub async fn ready(&self) {
        for attempt in self.discover(false) {
            let _ =
                tokio::time::timeout_at(attempt.began + LISTING_PATIENCE, attempt.outcome).await;
        }
    }

    /// With `insist`, also those that failed a moment ago.
    fn discover(&self, insist: bool) -> Vec<plugin::Attempt> {
        let allowed = |config: &Arc<Config>| Capability::Plugin.check(config, None).is_ok();
        let Some(config) = self.host.config.load().ok().filter(allowed) else {
            return Vec::new();
        };
        let mut pool = self.pool.lock();
        pool.follow(&self.host, &config);
        (pool.plugins.values())
            .filter(|plugin| plugin.settings.enabled && plugin.tools().is_none())
            .filter(|plugin| insist || !plugin.failed_lately())
            .map(|plugin| plugin.start())
            .collect()
    }

    /// With `wait`, after every plugin whose tools were unknown has listed them or failed.
    pub async fn views(&self, wait: bool) -> Result<Vec<PluginView>> {
        let attempts = self.discover(wait);
        if wait {
            futures::future::join_all(attempts.into_iter().map(|attempt| attempt.outcome)).await;
        }
        let config = self.host.config.load()?;
        let mut pool = self.pool.lock();
        pool.follow(&self.host, &config);
        let offers = pool.offers(&self.reserved);
        let tool_view = |offer: &publish::Offer| {
            let masked = config.read_only.then_some(&Withheld::ReadOnly);
            let reason = offer.outcome.as_ref().err().or(masked);
            PluginToolView {
                name: offer.name.clone(),
                description: offer.summary.clone(),
                published: reason.is_none(),
                reason: reason.map(Withheld::to_string),
                cause: reason.map(Withheld::cause),
            }
        };
        let view = |plugin: &Arc<Plugin>| {
            let (state, fault) = plugin.state();
            let own = offers.iter().filter(|offer| offer.plugin == plugin.name);
            PluginView {
                name: plugin.name.clone(),
                source: settings::source(&plugin.settings),
                enabled: plugin.settings.enabled,
                state,
                held_back: plugin.settings.enabled && config.read_only,
                problem: fault.as_ref().map(|fault| format!("It {fault}.")),
                cause: fault.map(|fault| fault.cause(&plugin.name)),
                tools: own.map(tool_view).collect(),
            }
        };
        Ok(pool.plugins.values().map(view).collect())
    }

    /// Ends a plugin and forgets its tools, so that it is started and asked afresh.
    pub fn reset(&self, name: &str) -> Result<()> {
        let mut pool = self.pool.lock();
        if let Some(plugin) = pool.plugins.remove(name) {
            plugin.retire();
        }
        pool.published = None;
        self.host
            .store
            .commit(|store| crate::store::plugins::forget(store, name))
    }
}
