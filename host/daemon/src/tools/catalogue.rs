//! Which tools exist, which may run, and which are offered to whom. Every route asks here.

use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::{Config, Toolset};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::views::Mode;

use super::{AnyTool, Effect, Spec, Surface, plugin};
use crate::config_file::ConfigFile;
use crate::services::events::{Events, Watch};
use crate::services::plugins::publish::SCHEMA_TOOL;
use crate::services::plugins::{Plugins, Published};
use crate::services::policy::{Capability, disabled};

type Tools = Vec<Arc<dyn AnyTool>>;

/// Those to whom tools are offered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Audience {
    /// A client of the connector or of `tabhand mcp`, which is given whole schemas.
    McpClient,
    /// A chat that learns of its tools from the primer.
    RelayedChat { mode: Option<Mode>, is_worker: bool },
}

pub struct Catalogue {
    config: Arc<ConfigFile>,
    plugins: Arc<Plugins>,
    events: Events,
    built_in: Tools,
    /// The plugins' tools as they were last published, and the same made into tools of ours.
    of_plugins: Mutex<(Published, Tools)>,
}

impl Catalogue {
    pub fn new(
        built_in: Tools,
        config: Arc<ConfigFile>,
        plugins: Arc<Plugins>,
        events: Events,
    ) -> Self {
        let of_plugins = Mutex::default();
        Self {
            config,
            plugins,
            events,
            built_in,
            of_plugins,
        }
    }

    pub fn built_in(&self) -> impl Iterator<Item = Spec<'_>> {
        self.built_in.iter().map(|tool| tool.spec())
    }

    /// The settings that decide what is offered now.
    pub fn settings(&self) -> Result<Arc<Config>> {
        self.config.load()
    }

    /// Starts the plugins whose tools are not known yet, and waits briefly for their lists.
    pub async fn discover(&self) {
        self.plugins.ready().await;
    }

    /// Wakes its holder whenever the offer may have changed.
    pub fn watch(&self) -> Arc<Watch> {
        self.events
            .watch(|event| matches!(event, Event::SettingsChanged | Event::PluginsChanged))
    }

    /// Every tool that exists now, usable or not.
    fn all(&self, config: &Config) -> Tools {
        let published = self.plugins.published(config);
        let mut known = self.of_plugins.lock();
        if !Arc::ptr_eq(&known.0, &published) {
            let tools = published
                .iter()
                .cloned()
                .map(|(owner, tool)| plugin::tool(owner, tool));
            let tools = tools
                .chain((!published.is_empty()).then(plugin::schema_tool))
                .collect();
            *known = (published, tools);
        }
        [&self.built_in[..], &known.1].concat()
    }

    /// The tools that `audience` is told of, in the order in which they are listed.
    pub fn offered(&self, config: &Config, audience: Audience) -> Tools {
        let mut tools = self.all(config);
        tools.retain(|tool| is_offered(&tool.spec(), config, audience));
        tools
    }

    /// The tool of this name, usable or not. Of two with one name, it is that of the chosen toolset.
    pub fn find(&self, config: &Config, name: &str) -> Result<Arc<dyn AnyTool>> {
        self.find_on(|_| true, config, name)
    }

    /// Like [`Catalogue::find`], but as if there were only the surfaces that `serves` accepts.
    pub fn find_on(
        &self,
        serves: fn(Surface) -> bool,
        config: &Config,
        name: &str,
    ) -> Result<Arc<dyn AnyTool>> {
        let among = |tools: &[Arc<dyn AnyTool>]| {
            (tools.iter())
                .filter(|tool| tool.spec().name == name && serves(tool.spec().surface))
                .min_by_key(|tool| tool.spec().is_of_other_toolset(config))
                .cloned()
        };
        if let Some(tool) = among(&self.built_in).or_else(|| among(&self.all(config))) {
            return Ok(tool);
        }
        if serves(Surface::Plugins)
            && let Some(refusal) = self.plugins.withdrawn(config, name)
        {
            return Err(refusal);
        }
        let offered = self.offered(
            config,
            Audience::RelayedChat {
                mode: None,
                is_worker: false,
            },
        );
        let specs = offered
            .iter()
            .map(|tool| tool.spec())
            .filter(|spec| serves(spec.surface));
        let names: Vec<_> = specs.map(|spec| spec.name).collect();
        let message = format!(
            "there is no tool `{}`. Nothing ran. Use one of: {}.",
            clip(name, 80),
            names.join(", ")
        );
        Err(Error::new(Code::UnknownTool, message))
    }

    /// A tool that cannot be told from one that changes something is taken for one.
    pub fn could_change(&self, name: &str) -> bool {
        let is_harmless = |spec: Spec| matches!(spec.effect, Effect::Reads | Effect::Notes);
        if let Some(spec) = self.built_in().find(|spec| spec.name == name) {
            return !is_harmless(spec);
        }
        let tool = self.settings().and_then(|config| self.find(&config, name));
        !tool.is_ok_and(|tool| is_harmless(tool.spec()))
    }
}

fn is_offered(spec: &Spec, config: &Config, audience: Audience) -> bool {
    use Audience::{McpClient, RelayedChat};
    let wanted = match (spec.name, audience) {
        // A shell searches better, and each tool listed costs tokens.
        ("find", McpClient) => Capability::Command.check(config, None).is_err(),
        // These clients have the schemas already.
        (SCHEMA_TOOL, McpClient) => false,
        ("update_plan", _) => config.recording.enabled,
        ("agents", McpClient) => config.agents.enabled && config.toolset == Toolset::Codex,
        // A worker that is already at work can still report.
        ("agents", RelayedChat { is_worker, .. }) => config.agents.enabled || is_worker,
        _ => true,
    };
    let mode = match audience {
        McpClient => None,
        RelayedChat { mode, .. } => mode,
    };
    wanted && spec.check(config, mode).is_ok()
}

impl Spec<'_> {
    pub fn is_of_other_toolset(&self, config: &Config) -> bool {
        matches!(self.surface, Surface::Core(set) if set != config.toolset)
    }

    /// Refuses with the setting that keeps the whole tool from running.
    pub fn check(&self, config: &Config, mode: Option<Mode>) -> Result<()> {
        let in_either_set = self.name == "agents";
        if self.is_of_other_toolset(config) && !in_either_set {
            return Err(disabled(
                "`toolset` names the other set of tools",
                "change that setting",
            )
            .because(Cause::Setting("toolset".into())));
        }
        let checks = self
            .capabilities
            .iter()
            .map(|capability| capability.check(config, mode));
        checks
            .reduce(|first, next| first.or_else(|refusal| next.map_err(|_| refusal)))
            .unwrap_or(Ok(()))
    }
}
