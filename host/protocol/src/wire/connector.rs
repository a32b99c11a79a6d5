//! The connector, as the panel and the command line see it.

use serde::{Deserialize, Serialize};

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
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TunnelView {
    pub program: TunnelProgram,
    /// Null while it starts, and while it is down.
    pub url: Option<String>,
    /// Why it last ended. It is started again.
    pub problem: Option<String>,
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
#[derive(Debug, Default, Serialize, Deserialize)]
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
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum TunnelChoice {
    Cloudflared,
    Ngrok,
    None,
}

impl TunnelChoice {
    pub fn program(self) -> Option<TunnelProgram> {
        match self {
            Self::Cloudflared => Some(TunnelProgram::Cloudflared),
            Self::Ngrok => Some(TunnelProgram::Ngrok),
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
