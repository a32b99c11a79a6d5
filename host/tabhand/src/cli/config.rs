//! `tabhand config`. It works on the file itself, so it needs no daemon.

use serde_json::{Value, json};
use tabhand_daemon::shared::ConfigFile;
use tabhand_ipc::Home;
use tabhand_protocol::config::Size;

use super::terminal::print;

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
    pub fn run(self, home: &Home) -> anyhow::Result<()> {
        home.create()?;
        let file = ConfigFile::new(home);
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
