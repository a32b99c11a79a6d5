//! `tabhand plugin`.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde_json::json;
use tabhand_daemon::shared::{ConfigFile, plugin_settings, read_text};
use tabhand_ipc::Home;
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::wire::plugins::{PluginState, PluginView};

use super::terminal::{print, print_raw, waiting};
use crate::client::Client;

const NEXT: &str = "`tabhand plugin list` checks that it starts, and shows its tools.";

#[derive(clap::Subcommand)]
pub enum Plugin {
    /// Add an MCP server by its command or URL; `add browser` sets up browser mode
    Add(Add),
    /// Show each plugin, its tools, and why any is not published
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// End a plugin and forget it
    Remove { name: String },
    /// End a plugin, start it again and ask it for its tools
    Restart { name: String },
    /// Add the servers of an `mcpServers` JSON file
    Import {
        /// The file, or - for stdin
        file: PathBuf,
    },
}

#[derive(clap::Args)]
pub struct Add {
    name: String,
    /// A variable for its command
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair::<'='>)]
    env: Vec<(String, String)>,
    /// The folder that its command runs in
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Its Streamable HTTP address
    #[arg(long, conflicts_with_all = ["command", "env", "cwd"])]
    url: Option<String>,
    /// A header for each request to its address
    #[arg(long, value_name = "NAME: VALUE", value_parser = pair::<':'>)]
    header: Vec<(String, String)>,
    /// How long a call may take [default: 120]
    #[arg(long, value_name = "SECONDS")]
    timeout: Option<usize>,
    /// Its command and arguments, or its URL; for browser mode, further flags after --
    #[arg(trailing_var_arg = true)]
    command: Vec<String>,
}

fn pair<const BETWEEN: char>(text: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = text
        .split_once(BETWEEN)
        .with_context(|| format!("it has no `{BETWEEN}`"))?;
    Ok((name.trim().to_owned(), value.trim_start().to_owned()))
}

impl Plugin {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        home.create()?;
        let config = ConfigFile::new(home);
        match self {
            Self::Add(add) => add.run(home, &config),
            Self::Import { file } => import(&config, &file),
            Self::List { json: true } => Ok(print_raw(json!(views(home).await?))?),
            Self::List { json: false } => list(&views(home).await?),
            Self::Remove { name } => {
                let mut client = Client::connect(home).await?;
                client
                    .call::<()>("plugins.remove", json!({ "name": name }))
                    .await?;
                Ok(print(format!("Removed {name}."))?)
            }
            Self::Restart { name } => {
                let mut client = Client::connect(home).await?;
                client
                    .call::<()>("plugins.restart", json!({ "name": name }))
                    .await?;
                let mut views = views(home).await?;
                views.retain(|view| view.name == name);
                list(&views)?;
                ensure!(
                    views.iter().all(|view| view.problem.is_none()),
                    "{name} did not start"
                );
                Ok(())
            }
        }
    }
}

impl Add {
    fn run(self, home: &Home, config: &ConfigFile) -> anyhow::Result<()> {
        // The daemon has another working directory, from which `./server.js` would not be found.
        let is_here = |word: &String| Path::new(word).is_relative() && Path::new(word).exists();
        let cwd = self
            .cwd
            .or_else(|| self.command.iter().any(is_here).then(|| ".".into()));
        let cwd = cwd.map(|cwd| {
            dunce::canonicalize(&cwd).with_context(|| format!("cannot use {}", cwd.display()))
        });
        let defaults = PluginConfig::default();
        let mut plugin = PluginConfig {
            env: self.env.into_iter().collect(),
            cwd: cwd.transpose()?.map(|cwd| cwd.display().to_string()),
            url: self.url,
            headers: self.header.into_iter().collect(),
            timeout: self.timeout.unwrap_or(defaults.timeout),
            ..defaults
        };
        plugin_settings::locate(&mut plugin, home, &self.name, self.command);
        plugin_settings::add(config, &self.name, &plugin)?;
        Ok(print(format!(
            "Added {}: {}\n{NEXT}",
            self.name,
            plugin_settings::source(&plugin)
        ))?)
    }
}

fn import(config: &ConfigFile, file: &Path) -> anyhow::Result<()> {
    let text = match file.to_str() {
        Some("-") => std::io::read_to_string(std::io::stdin()),
        _ => read_text(file),
    };
    let imported = plugin_settings::import(
        config,
        &text.with_context(|| format!("cannot read {}", file.display()))?,
    )?;
    for skipped in &imported.skipped {
        print(format!("Skipped {}: {}.", skipped.name, skipped.reason))?;
    }
    if imported.added.is_empty() {
        bail!("no server was added");
    }
    Ok(print(format!(
        "Added {}. `tabhand plugin list` shows their tools.",
        imported.added.join(", ")
    ))?)
}

async fn views(home: &Home) -> anyhow::Result<Vec<PluginView>> {
    let mut client = Client::connect(home).await?;
    waiting(
        "Asking the plugins for their tools",
        client.call("plugins.list", json!({ "wait": true })),
    )
    .await
}

fn list(views: &[PluginView]) -> anyhow::Result<()> {
    if views.is_empty() {
        print("There is no plugin. `tabhand plugin add NAME -- COMMAND` adds one.")?;
    }
    for view in views {
        let state = match view.state {
            _ if !view.enabled => "disabled",
            _ if view.held_back => "held back, since `read_only` is on",
            PluginState::Idle => "starts when needed",
            PluginState::Starting => "starting",
            PluginState::Running => "running",
            PluginState::Failed => "failed",
        };
        let published = view.tools.iter().filter(|tool| tool.published);
        let published: Vec<_> = published.map(|tool| tool.name.as_str()).collect();
        print(format!("{} ({state}): {}", view.name, view.source))?;
        if let Some(problem) = &view.problem {
            print(format!("  {problem}"))?;
        }
        if !published.is_empty() {
            print(format!("  Published: {}", published.join(", ")))?;
        }
        for tool in view.tools.iter().filter(|_| view.enabled) {
            if let Some(reason) = &tool.reason {
                print(format!("  Left out: {}, since {reason}", tool.name))?;
            }
        }
    }
    Ok(())
}
