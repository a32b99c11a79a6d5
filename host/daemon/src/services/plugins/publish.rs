//! Decides which of the plugins' tools models are offered, and why not the others.

use std::collections::HashMap;
use std::sync::Arc;

use rmcp::model::Tool;
use serde_json::{Value, json};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::text::clip;

/// Tabhand's own tool that shows the schema of a plugin's. No plugin may take its name.
pub const SCHEMA_TOOL: &str = "plugin_schema";

/// Clients choose badly among more, and each costs tokens in every conversation.
const MAX_TOOLS: usize = 64;
const MAX_BYTES: usize = 250_000;
/// MCP's own limit.
const MAX_NAME_BYTES: usize = 128;
const SUMMARY_CHARS: usize = 100;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Withheld {
    #[error("its plugin is disabled")]
    Disabled,
    #[error("`read_only` is on")]
    ReadOnly,
    #[error("its name is not 1 to {MAX_NAME_BYTES} letters, digits and `_-./`")]
    BadName,
    #[error("its definition is not valid MCP: {0}")]
    Malformed(String),
    #[error("a tool of Tabhand has that name")]
    ClashesWithOwn,
    #[error("its name is taken more than once, by {0}")]
    Clashes(String),
    #[error("{MAX_TOOLS} tools are published already")]
    TooMany,
    #[error("it would take the schemas past {} KB", MAX_BYTES / 1000)]
    TooLarge,
}

impl Withheld {
    pub fn cause(&self) -> Cause {
        match self {
            Self::Disabled => Cause::PluginDisabled,
            Self::ReadOnly => Cause::ReadOnly,
            Self::BadName => Cause::ToolName,
            Self::Malformed(words) => Cause::ToolMalformed(words.clone()),
            Self::ClashesWithOwn => Cause::ToolNameIsOurs,
            Self::Clashes(plugins) => Cause::ToolNameShared(plugins.replace(" and ", ", ")),
            Self::TooMany | Self::TooLarge => Cause::ToolsFull,
        }
    }
}

#[derive(Debug)]
pub struct Offer {
    pub plugin: String,
    pub name: String,
    /// The start of its description, on one line.
    pub summary: String,
    pub outcome: Result<Tool, Withheld>,
}

/// `lists` holds each plugin's name, whether it is enabled, and its tools as it gave them.
/// Both sides of a clash are left out, or adding a plugin could silently take over another's tool.
pub fn decide<'a>(
    lists: impl Iterator<Item = (&'a str, bool, Arc<[Value]>)>,
    own: &[&str],
) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (plugin, enabled, tools) in lists {
        offers.extend(tools.iter().map(|given| Offer {
            plugin: plugin.to_owned(),
            name: clip(given["name"].as_str().unwrap_or_default(), MAX_NAME_BYTES),
            summary: summary(given["description"].as_str().unwrap_or_default()),
            outcome: if enabled {
                checked(given)
            } else {
                Err(Withheld::Disabled)
            },
        }));
    }
    let mut takers: HashMap<String, Vec<String>> = HashMap::new();
    for offer in offers.iter().filter(|offer| offer.outcome.is_ok()) {
        takers
            .entry(offer.name.clone())
            .or_default()
            .push(format!("`{}`", offer.plugin));
    }
    let (mut count, mut bytes) = (0, 0);
    for offer in &mut offers {
        let (Ok(tool), Some(takers)) = (&offer.outcome, takers.get(&offer.name)) else {
            continue;
        };
        let size = json!(tool).to_string().len();
        offer.outcome = Err(
            if offer.name == SCHEMA_TOOL || own.contains(&offer.name.as_str()) {
                Withheld::ClashesWithOwn
            } else if takers.len() > 1 {
                Withheld::Clashes(clip(&takers.join(" and "), SUMMARY_CHARS))
            } else if count == MAX_TOOLS {
                Withheld::TooMany
            } else if bytes + size > MAX_BYTES {
                Withheld::TooLarge
            } else {
                (count, bytes) = (count + 1, bytes + size);
                continue;
            },
        );
    }
    offers
}

/// The first sentence.
pub fn summary(description: &str) -> String {
    let words: Vec<_> = description.split_whitespace().take(SUMMARY_CHARS).collect();
    let line = words.join(" ");
    clip(
        line.split_inclusive(". ")
            .next()
            .unwrap_or_default()
            .trim_end(),
        SUMMARY_CHARS,
    )
}

/// Clients refuse a whole list for one tool that is out of shape, so each is checked here.
fn checked(given: &Value) -> Result<Tool, Withheld> {
    let name = given["name"].as_str().unwrap_or_default();
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte);
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.bytes().all(allowed) {
        return Err(Withheld::BadName);
    }
    let malformed = |cause: &str| Withheld::Malformed(clip(cause, 2 * SUMMARY_CHARS));
    let mut given = given.clone();
    for schema in ["inputSchema", "outputSchema"] {
        // `true` means the same as `{}`, which is all that the official client takes here.
        let properties = given.pointer_mut(&format!("/{schema}/properties"));
        for property in properties
            .and_then(Value::as_object_mut)
            .into_iter()
            .flat_map(|all| all.values_mut())
        {
            if let Value::Bool(anything) = property {
                *property = if *anything {
                    json!({})
                } else {
                    json!({ "not": {} })
                };
            }
        }
    }
    if !describes_object(&given["inputSchema"]) {
        return Err(malformed("`inputSchema` is not the schema of an object"));
    }
    let keeps_output_schema = describes_object(&given["outputSchema"]);
    let mut tool: Tool =
        serde_path_to_error::deserialize(given).map_err(|error| malformed(&error.to_string()))?;
    tool.output_schema.take_if(|_| !keeps_output_schema);
    // It may point at the plugin's resources, which are not passed on.
    tool.meta = None;
    Ok(tool)
}

fn describes_object(schema: &Value) -> bool {
    let properties = schema.get("properties").is_none_or(|properties| {
        properties
            .as_object()
            .is_some_and(|all| all.values().all(Value::is_object))
    });
    let required = schema.get("required").is_none_or(|required| {
        required
            .as_array()
            .is_some_and(|all| all.iter().all(Value::is_string))
    });
    schema["type"] == "object" && properties && required
}
