//! The settings in `config.toml`. An unknown key is an error: a misspelt restriction must not
//! pass for the wider default.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::wire::views::Mode;

pub const MAX_WORKERS: usize = 8;
const MAX_COUNT: usize = u32::MAX as usize;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub read_only: bool,
    pub toolset: Toolset,
    pub sandbox: Sandbox,
    /// Unset, it means the usual build caches.
    pub sandbox_writable: Option<Vec<String>>,
    /// Unset, it is off in the mode `sandboxed` and on in the others.
    pub sandbox_network: Option<bool>,
    /// What the user adds to the default globs, or takes from them. See `hidden_patterns`.
    pub hidden: Vec<String>,
    pub mask_secrets: bool,
    pub shell: Option<String>,
    pub capabilities: Capabilities,
    pub agents: AgentsConfig,
    pub recording: RecordingConfig,
    pub relay: RelayConfig,
    pub connector: ConnectorConfig,
    pub compact: CompactConfig,
    pub goal: GoalConfig,
    pub plugins: BTreeMap<String, PluginConfig>,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            read_only: false,
            toolset: Toolset::Codex,
            sandbox: Sandbox::Off,
            sandbox_writable: None,
            sandbox_network: None,
            hidden: Vec::new(),
            mask_secrets: true,
            shell: None,
            capabilities: Capabilities::default(),
            agents: AgentsConfig::default(),
            recording: RecordingConfig::default(),
            relay: RelayConfig::default(),
            connector: ConnectorConfig::default(),
            compact: CompactConfig::default(),
            goal: GoalConfig::default(),
            plugins: BTreeMap::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Toolset {
    Codex,
    Catdesk,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Sandbox {
    Off,
    Workspace,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Widget {
    Open,
    #[default]
    Folded,
    Off,
}

/// A number, or `auto` for one that follows the window of each chat's model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(type = "number | \"auto\""))]
pub enum Size {
    #[serde(rename = "auto")]
    Auto,
    #[serde(untagged)]
    Fixed(usize),
}

impl Size {
    pub fn or(self, automatic: usize) -> usize {
        match self {
            Self::Auto => automatic,
            Self::Fixed(number) => number,
        }
    }
}

/// A table of the file, with each key's default beside it.
macro_rules! table {
    ($name:ident { $($(#[$meta:meta])* $key:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        #[serde(default, deny_unknown_fields)]
        pub struct $name { $($(#[$meta])* pub $key: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($key: $default,)* }
            }
        }
    };
}

// A capability added after the first release must default to false: an upgrade grants nothing.
table!(Capabilities {
    read: bool = true,
    search: bool = true,
    create: bool = true,
    edit: bool = true,
    r#move: bool = true,
    delete: bool = true,
    command: bool = true,
    screen: bool = cfg!(windows),
    control: bool = cfg!(windows),
    clipboard_read: bool = cfg!(windows),
    clipboard_write: bool = cfg!(windows),
});

table!(AgentsConfig {
    enabled: bool = true,
    #[serde(deserialize_with = "within::<_, _, 1, MAX_WORKERS>")]
    workers: usize = 2,
    #[serde(deserialize_with = "within::<_, _, 0, { usize::MAX }>")]
    ceiling_tokens: u64 = 400_000,
});

table!(RecordingConfig {
    enabled: bool = true,
    /// 0 means no limit.
    #[serde(deserialize_with = "within::<_, _, 0, MAX_COUNT>")]
    days: u32 = 30,
});

table!(RelayConfig {
    #[serde(deserialize_with = "size_within::<_, 100, 1_000_000>")]
    result_tokens: Size = Size::Auto,
    #[serde(deserialize_with = "size_within::<_, 1_000, 4_000_000>")]
    message_chars: Size = Size::Auto,
    /// 0 means no cap.
    #[serde(deserialize_with = "within::<_, _, 0, MAX_COUNT>")]
    max_auto_messages: u32 = 50,
});

table!(ConnectorConfig {
    /// For calls that no armed chat made.
    mode: Mode = Mode::Ask,
    #[serde(deserialize_with = "within::<_, _, 100, 1_000_000>")]
    result_tokens: usize = 10_000,
    public_url: Option<String> = None,
    widget: Widget = Widget::Folded,
});

table!(CompactConfig {
    #[serde(deserialize_with = "size_within::<_, 0, { usize::MAX }>")]
    at_tokens: Size = Size::Auto,
});

table!(GoalConfig {
    url: Option<String> = None,
    model: Option<String> = None,
    key_env: Option<String> = None,
});

table!(PluginConfig {
    command: Option<String> = None,
    args: Vec<String> = Vec::new(),
    env: BTreeMap<String, String> = BTreeMap::new(),
    cwd: Option<String> = None,
    url: Option<String> = None,
    headers: BTreeMap<String, String> = BTreeMap::new(),
    enabled: bool = true,
    /// Seconds that a call may take.
    #[serde(deserialize_with = "within::<_, _, 1, 1800>")]
    timeout: usize = 120,
});

/// The number, if it is a whole one in that range.
fn whole<T: TryFrom<u64>>(value: &Value, least: usize, most: usize) -> Option<T> {
    let number = value.as_u64()?;
    let is_within = (least as u64..=most as u64).contains(&number);
    T::try_from(number).ok().filter(|_| is_within)
}

fn range(least: usize, most: usize) -> String {
    match most {
        usize::MAX => format!("a whole number from {least} up"),
        _ => format!("a whole number from {least} to {most}"),
    }
}

/// Every number is read through this, since serde's own refusal names a Rust type.
fn within<'de, D: Deserializer<'de>, T: TryFrom<u64>, const LEAST: usize, const MOST: usize>(
    input: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(input)?;
    whole(&value, LEAST, MOST)
        .ok_or_else(|| D::Error::custom(format!("{value} is not {}", range(LEAST, MOST))))
}

fn size_within<'de, D: Deserializer<'de>, const LEAST: usize, const MOST: usize>(
    input: D,
) -> Result<Size, D::Error> {
    let value = Value::deserialize(input)?;
    if (value.as_str()).is_some_and(|word| word.trim().eq_ignore_ascii_case("auto")) {
        return Ok(Size::Auto);
    }
    whole(&value, LEAST, MOST).map(Size::Fixed).ok_or_else(|| {
        let range = range(LEAST, MOST);
        D::Error::custom(format!("{value} is neither \"auto\" nor {range}"))
    })
}
