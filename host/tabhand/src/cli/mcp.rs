//! `tabhand mcp`.

use anyhow::Context;
use serde_json::json;
use tabhand_ipc::{HOME_VARIABLE, Home};

use super::terminal::print_raw;

#[derive(clap::Args)]
pub struct Mcp {
    /// Print the JSON that tells an MCP client how to start this server
    #[arg(long)]
    print_config: bool,
}

impl Mcp {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        if !self.print_config {
            return crate::pipes::mcp::run(home).await;
        }
        // Clients have a short `PATH`. The installed copy stays in place through every upgrade.
        let program = match home.binary() {
            installed if installed.is_file() => installed,
            _ => std::env::current_exe()?,
        };
        let text = |path: &std::path::Path| {
            let advice = || {
                format!(
                    "{} is not Unicode, so JSON cannot name it. Move it",
                    path.display()
                )
            };
            path.to_str().map(str::to_owned).with_context(advice)
        };
        let mut server = json!({ "command": text(&program)?, "args": ["mcp"] });
        let found_unaided = Home::around(&program).or_else(|| Home::usual().ok());
        if let Some(dir) = home
            .single_dir()
            .filter(|_| found_unaided.as_ref() != Some(home))
        {
            server["env"] = json!({ HOME_VARIABLE: text(dir)? });
        }
        let config = json!({ "mcpServers": { "tabhand": server } });
        Ok(print_raw(format_args!("{config:#}"))?)
    }
}
