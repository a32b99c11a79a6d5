//! Other MCP servers, whose tools are offered beside Tabhand's own. Each runs at most once, for
//! all callers, from the time that it is first needed.

mod connection;
mod plugin;
mod program;
pub mod publish;
pub mod settings;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::wire::plugins::{PluginToolView, PluginView};
use tokio_util::task::TaskTracker;

use crate::daemon::Daemon;
use crate::policy::{Capability, disabled};
use crate::tools::{self, AnyTool};
use publish::Withheld;

pub use connection::Fault;
pub use plugin::Plugin;

/// How long, from its start, a plugin may hold up a list of tools. A slower one joins it later.
const LISTING_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Plugins {
    pool: Mutex<Pool>,
    /// One for each running program, until its tree has ended.
    programs: TaskTracker,
}

#[derive(Default)]
struct Pool {
    plugins: BTreeMap<String, Arc<Plugin>>,
    /// `None` when it has to be worked out again.
    published: Option<Vec<Arc<dyn AnyTool>>>,
    /// The plugin of each tool that this daemon has published.
    once_published: BTreeMap<String, String>,
}

impl Pool {
    /// Follows the settings. A plugin whose own have changed is ended.
    fn follow(&mut self, daemon: &Daemon, config: &Config) {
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
            (self.plugins.entry(name.clone()))
                .or_insert_with(|| Plugin::new(daemon, name, settings));
        }
        self.published = None;
    }

    fn offers(&self, daemon: &Daemon) -> Vec<publish::Offer> {
        let own: Vec<_> = daemon.tools.iter().map(|tool| tool.spec().name).collect();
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

impl Plugins {
    pub async fn wind_down(&self) {
        self.pool
            .lock()
            .plugins
            .values()
            .for_each(|plugin| plugin.retire());
        self.programs.close();
        self.programs.wait().await;
    }

    /// The refusal for a tool that callers may have been shown, if its plugin no longer offers it.
    pub fn withdrawn(&self, config: &Config, tool: &str) -> Option<Error> {
        let name = self.pool.lock().once_published.get(tool)?.clone();
        Some(match config.plugins.get(&name) {
            None => disabled(&format!("the plugin `{name}` was removed"), "add it again"),
            Some(settings) if !settings.enabled => disabled(
                &format!("`plugins.{name}.enabled` is off"),
                &format!("run `tabhand config set plugins.{name}.enabled true`"),
            ),
            Some(_) => disabled(
                &format!("this tool of the plugin `{name}` is no longer published"),
                "mend that; `tabhand plugin list` says why",
            ),
        })
    }
}

/// The published tools, as far as they are known. This starts nothing.
pub fn tools(daemon: &Daemon, config: &Config) -> Vec<Arc<dyn AnyTool>> {
    let mut pool = daemon.plugins.pool.lock();
    pool.follow(daemon, config);
    if let Some(published) = &pool.published {
        return published.clone();
    }
    let mut published = Vec::new();
    for offer in pool.offers(daemon) {
        if let (Ok(tool), Some(plugin)) = (offer.outcome, pool.plugins.get(&offer.plugin)) {
            published.push(tools::plugin::tool(plugin.clone(), tool));
            pool.once_published.insert(offer.name, offer.plugin);
        }
    }
    if !published.is_empty() {
        published.push(tools::plugin::schema_tool());
    }
    pool.published.insert(published).clone()
}

/// Ends the plugins that the settings no longer name as they were.
pub fn follow(daemon: &Daemon, config: &Config) {
    daemon.plugins.pool.lock().follow(daemon, config);
}

/// Starts the plugins whose tools are not known yet, and waits briefly for their lists.
pub async fn ready(daemon: &Arc<Daemon>) {
    for attempt in discover(daemon, false) {
        let _ = tokio::time::timeout_at(attempt.began + LISTING_PATIENCE, attempt.outcome).await;
    }
}

/// With `insist`, also those that failed a moment ago.
fn discover(daemon: &Arc<Daemon>, insist: bool) -> Vec<plugin::Attempt> {
    let allowed = |config: &Arc<Config>| Capability::Plugin.check(config, None).is_ok();
    let Some(config) = daemon.config.load().ok().filter(allowed) else {
        return Vec::new();
    };
    let mut pool = daemon.plugins.pool.lock();
    pool.follow(daemon, &config);
    (pool.plugins.values())
        .filter(|plugin| plugin.settings.enabled && plugin.tools().is_none())
        .filter(|plugin| insist || !plugin.failed_lately())
        .map(|plugin| plugin.start(daemon))
        .collect()
}

/// With `wait`, after every plugin whose tools were unknown has listed them or failed.
pub async fn views(daemon: &Arc<Daemon>, wait: bool) -> Result<Vec<PluginView>> {
    let attempts = discover(daemon, wait);
    if wait {
        futures::future::join_all(attempts.into_iter().map(|attempt| attempt.outcome)).await;
    }
    let config = daemon.config.load()?;
    let mut pool = daemon.plugins.pool.lock();
    pool.follow(daemon, &config);
    let offers = pool.offers(daemon);
    let tool_view = |offer: &publish::Offer| {
        let masked = config.read_only.then_some(&Withheld::ReadOnly);
        let reason = offer
            .outcome
            .as_ref()
            .err()
            .or(masked)
            .map(Withheld::to_string);
        PluginToolView {
            name: offer.name.clone(),
            description: offer.summary.clone(),
            published: reason.is_none(),
            reason,
        }
    };
    let view = |plugin: &Arc<Plugin>| {
        let (state, problem) = plugin.state();
        let own = offers.iter().filter(|offer| offer.plugin == plugin.name);
        PluginView {
            name: plugin.name.clone(),
            source: settings::source(&plugin.settings),
            enabled: plugin.settings.enabled,
            state,
            problem,
            tools: own.map(tool_view).collect(),
        }
    };
    Ok(pool.plugins.values().map(view).collect())
}

/// Ends a plugin and forgets its tools, so that it is started and asked afresh.
pub fn reset(daemon: &Daemon, name: &str) -> Result<()> {
    let mut pool = daemon.plugins.pool.lock();
    if let Some(plugin) = pool.plugins.remove(name) {
        plugin.retire();
    }
    pool.published = None;
    daemon
        .store
        .commit(|store| crate::store::plugins::forget(store, name))
}
