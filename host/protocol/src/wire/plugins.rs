//! Plugins, as the panel and the command line see them.

use serde::{Deserialize, Serialize};

use crate::cause::Cause;

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PluginView {
    pub name: String,
    /// Its command line or URL.
    pub source: String,
    pub enabled: bool,
    pub state: PluginState,
    /// It is enabled, but `read_only` keeps it from starting and its tools from running.
    #[serde(default)]
    pub held_back: bool,
    pub problem: Option<String>,
    pub cause: Option<Cause>,
    /// Those that it last listed.
    pub tools: Vec<PluginToolView>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum PluginState {
    /// It starts when one of its tools is called.
    Idle,
    Starting,
    Running,
    Failed,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PluginToolView {
    pub name: String,
    pub description: String,
    /// Whether models are offered it.
    pub published: bool,
    /// Why they are not.
    pub reason: Option<String>,
    pub cause: Option<Cause>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Imported {
    pub added: Vec<String>,
    pub skipped: Vec<NotImported>,
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct NotImported {
    pub name: String,
    pub reason: String,
    pub cause: Cause,
}
