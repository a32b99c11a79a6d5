//! The connector, as the panel and the command line see it.

use serde::{Deserialize, Serialize};

use crate::cause::Cause;

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ConnectorState {
    pub on: bool,
    /// The URLs to give ChatGPT.
    pub urls: Option<PerSurface>,
    /// The same surfaces on loopback.
    pub local: Option<PerSurface>,
    /// Whether `urls` lead through a tunnel. ChatGPT can reach no others.
    pub public: bool,
    pub tunnel: Option<TunnelView>,
    pub last_call: Option<LastCall>,
    /// The tools have changed since a client last listed them.
    pub needs_refresh: bool,
    pub problem: Option<String>,
    pub cause: Option<Box<Cause>>,
}

/// Secrets, or URLs that hold them. It is not `Debug`, so that none reaches a log.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PerSurface {
    pub core: String,
    pub desktop: String,
    pub plugins: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TunnelProgram {
    Cloudflared,
    Ngrok,
    Openai,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TunnelView {
    pub program: TunnelProgram,
    /// Null while it starts, and while it is down.
    pub url: Option<String>,
    /// What to choose in ChatGPT while OpenAI's tunnel, which has no URL, is connected.
    pub tunnel_id: Option<String>,
    /// Why it is down. It keeps trying.
    pub problem: Option<String>,
}

impl TunnelView {
    pub fn starting(program: TunnelProgram) -> Self {
        Self {
            program,
            url: None,
            tunnel_id: None,
            problem: None,
        }
    }
}

/// What OpenAI's tunnel needs, as the user's terminal has it. It is not `Debug`, for the key's sake.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OpenAiAccount {
    pub tunnel_id: Option<String>,
    pub key: Option<String>,
}

impl OpenAiAccount {
    pub const ID_VARIABLE: &str = "CONTROL_PLANE_TUNNEL_ID";
    pub const KEY_VARIABLE: &str = "CONTROL_PLANE_API_KEY";

    /// Takes what this lacks from `other`.
    pub fn or(self, other: &Self) -> Self {
        Self {
            tunnel_id: self.tunnel_id.or_else(|| other.tunnel_id.clone()),
            key: self.key.or_else(|| other.key.clone()),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LastCall {
    /// Milliseconds since 1970.
    pub time: i64,
    pub tool: String,
    /// Whether evidence showed which conversation made it.
    pub proven: bool,
}

/// What is left out stays as it was.
#[derive(Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct TurnOn {
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub tunnel: Option<TunnelChoice>,
    /// Ends the present URLs and makes new ones.
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub rotate: Option<bool>,
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub port: Option<u16>,
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub openai: Option<OpenAiAccount>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TunnelChoice {
    Cloudflared,
    Ngrok,
    Openai,
    None,
}

impl TunnelChoice {
    pub fn program(self) -> Option<TunnelProgram> {
        match self {
            Self::Cloudflared => Some(TunnelProgram::Cloudflared),
            Self::Ngrok => Some(TunnelProgram::Ngrok),
            Self::Openai => Some(TunnelProgram::Openai),
            Self::None => None,
        }
    }
}

/// What the widget shows of one call.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WidgetPayload {
    /// Whether it starts unfolded.
    pub open: bool,
    pub tool: String,
    pub target: String,
    pub failed: bool,
    pub added: u64,
    pub removed: u64,
    /// The first of `file_count`.
    pub files: Vec<WidgetFile>,
    pub file_count: usize,
    pub usage: super::record::Usage,
    pub mascot: Option<super::mascot::Mascot>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct WidgetFile {
    pub file: super::changes::ChangedFile,
    /// Null for a binary file or a folder.
    pub diff: Option<String>,
}
