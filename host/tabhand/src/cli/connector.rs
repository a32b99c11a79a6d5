//! `tabhand connector`.

use anyhow::{Context, bail};
use serde_json::json;
use tabhand_daemon::shared::Nothing;
use tabhand_ipc::Home;
use tabhand_protocol::wire::connector::{
    ConnectorState, OpenAiAccount, PerSurface, TunnelChoice, TurnOn,
};

use super::terminal::{print, print_raw, waiting};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Connector {
    /// Print the URLs as JSON
    #[arg(long)]
    json: bool,
    /// Turn the connector off, and close its tunnel
    #[arg(long, conflicts_with_all = ["rotate", "tunnel", "port"])]
    off: bool,
    /// End the present URLs at once, and make new ones
    #[arg(long)]
    rotate: bool,
    /// Let ChatGPT reach the connector through this installed program; `openai` is tunnel-client
    #[arg(long, value_name = "PROGRAM")]
    tunnel: Option<TunnelChoice>,
    /// Listen on this loopback port from now on
    #[arg(long)]
    port: Option<u16>,
}

impl Connector {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        if self.off {
            client
                .call::<ConnectorState>("connector.off", Nothing {})
                .await?;
            return Ok(print(if self.json {
                "{}"
            } else {
                "The connector is off."
            })?);
        }
        let wish = TurnOn {
            tunnel: self.tunnel,
            rotate: Some(self.rotate),
            port: self.port,
            openai: matches!(self.tunnel, Some(TunnelChoice::Openai)).then(|| OpenAiAccount {
                tunnel_id: std::env::var(OpenAiAccount::ID_VARIABLE).ok(),
                key: std::env::var(OpenAiAccount::KEY_VARIABLE).ok(),
            }),
        };
        let state: ConnectorState = waiting(
            "Turning the connector on",
            client.call("connector.on", wish),
        )
        .await?;
        if let Some(problem) = state
            .tunnel
            .as_ref()
            .and_then(|tunnel| tunnel.problem.as_ref())
        {
            bail!(
                "{problem}\nThe connector is on, on this computer only, and keeps trying the tunnel. \
                 `tabhand connector --tunnel none` stops that."
            );
        }
        let urls = state
            .urls
            .as_ref()
            .context("the connector was turned off meanwhile")?;
        if self.json {
            let mut printed = json!(urls);
            if state.public {
                printed["local"] = json!(state.local);
            }
            if let Some(id) = tunnel_id(&state) {
                printed["tunnel_id"] = json!(id);
            }
            return Ok(print_raw(printed)?);
        }
        Ok(print(describe(&state, urls))?)
    }
}

fn tunnel_id(state: &ConnectorState) -> Option<&str> {
    state.tunnel.as_ref()?.tunnel_id.as_deref()
}

fn describe(
    state: &ConnectorState,
    PerSurface {
        core,
        desktop,
        plugins,
    }: &PerSurface,
) -> String {
    let next = match tunnel_id(state) {
        Some(id) => &format!(
            "OpenAI's tunnel {id} leads to the core tools.\n\
             In ChatGPT, turn on Developer mode and create an app with that tunnel and no authentication."
        ),
        None if state.public => {
            "In ChatGPT, turn on Developer mode and create an app for each URL that you want, with no authentication."
        }
        None => {
            "ChatGPT needs a tunnel: add `--tunnel openai`, `cloudflared` or `ngrok`, or set `connector.public_url`."
        }
    };
    let last_call = match &state.last_call {
        Some(call) => {
            let seconds = (jiff::Timestamp::now().as_millisecond() - call.time) / 1000;
            let caller = if call.proven {
                "a proven chat"
            } else {
                "an unproven caller"
            };
            format!("Last call: `{}` from {caller}, {seconds} s ago.", call.tool)
        }
        None => "No call has arrived yet.".to_owned(),
    };
    let refresh = match state.needs_refresh {
        true => {
            "\nThe tools have changed: refresh the app in ChatGPT's settings, then start a new chat."
        }
        false => "",
    };
    format!(
        "core     {core}\ndesktop  {desktop}\nplugins  {plugins}\n\n\
         Whoever has one of these URLs can use its tools. `--rotate` ends them.\n{next}\n{last_call}{refresh}"
    )
}
