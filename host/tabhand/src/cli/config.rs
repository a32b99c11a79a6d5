//! `tabhand config`. It works on the file itself, and needs a daemon only to count what would expire.

use serde_json::{Value, json};
use tabhand_daemon::shared::ConfigFile;
use tabhand_ipc::Home;
use tabhand_protocol::config::{RecordingConfig, Size};
use tabhand_protocol::text::counted;
use tabhand_protocol::wire::record::Expiring;

use super::prompt::{self, Prompt};
use super::terminal::print;
use crate::client::Client;

const CHARS_PER_TOKEN: usize = 4;

#[derive(clap::Subcommand)]
pub enum Config {
    /// Print one setting, or all of them
    Get {
        /// A dotted key, such as agents.workers
        key: Option<String>,
    },
    /// Change a setting from the next call on
    Set {
        /// A dotted key, such as agents.workers
        key: String,
        /// Text, a number, true or false, or a list such as '["a", "b"]'
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Return a setting to its default
    Unset { key: String },
}

impl Config {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        home.create()?;
        let file = ConfigFile::new(home);
        if let Some(days) = self.days_to_keep() {
            confirm_expiry(home, &file, days).await?;
        }
        match self {
            Self::Get { key: None } => print_table("", &json!(*file.load()?))?,
            Self::Get { key: Some(key) } => match file.get(&key)? {
                table @ Value::Object(_) => print_table(&format!("{key}."), &table)?,
                Value::String(text) => print(text)?,
                Value::Null => {}
                value => print(value.to_string())?,
            },
            Self::Set { key, value } => {
                file.set_typed(&key, &value)?;
                if let Ok(config) = file.load()
                    && key.starts_with("relay.")
                    && let (Size::Fixed(tokens), Size::Fixed(chars)) =
                        (config.relay.result_tokens, config.relay.message_chars)
                    && chars < tokens * CHARS_PER_TOKEN
                {
                    print(format!(
                        "relay.message_chars = {chars} holds results to about {} tokens. Unset it to get {tokens}.",
                        chars / CHARS_PER_TOKEN
                    ))?;
                }
            }
            Self::Unset { key } => file.set(&key, None)?,
        }
        Ok(())
    }

    /// The `recording.days` that this sets.
    fn days_to_keep(&self) -> Option<u32> {
        match self {
            Self::Set { key, value } if key == "recording.days" => value.trim().parse().ok(),
            Self::Unset { key } if key == "recording.days" || key == "recording" => {
                Some(RecordingConfig::default().days)
            }
            _ => None,
        }
    }
}

/// Asks before a shorter `recording.days` deletes anything. A script is not asked.
async fn confirm_expiry(home: &Home, file: &ConfigFile, days: u32) -> anyhow::Result<()> {
    let is_shorter = |old| days > 0 && (old == 0 || days < old);
    if !(file.load()).is_ok_and(|config| is_shorter(config.recording.days))
        || Prompt::open().is_none()
    {
        return Ok(());
    }
    let mut client = Client::connect(home).await?;
    let Expiring { entries, chats } =
        (client.call("record.expiring", json!({ "days": days }))).await?;
    let question = format!(
        "This permanently deletes {} of {} from the record. Go on?",
        counted(usize::try_from(entries)?, "entry", "entries"),
        counted(usize::try_from(chats)?, "chat", "chats")
    );
    anyhow::ensure!(
        entries == 0 || prompt::agrees(&question).await,
        "nothing changed"
    );
    Ok(())
}

fn print_table(prefix: &str, table: &Value) -> std::io::Result<()> {
    for (key, value) in table.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => print_table(&format!("{prefix}{key}."), value)?,
            Value::Null => print(format!("# {prefix}{key} is not set"))?,
            _ => print(format!("{prefix}{key} = {value}"))?,
        }
    }
    Ok(())
}
