//! A plugin's table in `config.toml`: checking one, and making one from what a user gives.

use std::collections::{BTreeMap, HashMap};

use axum::http::{HeaderName, HeaderValue};
use serde::Deserialize;
use serde_json::{Value, json};
use tabhand_installer::Machine;
use tabhand_ipc::Home;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::plugins::{Imported, NotImported};
use tabhand_shell::HelperSpec;
use toml_edit::{Item, Key};
use url::Url;

use crate::config_file::ConfigFile;

/// Added under this name with no command, a plugin is browser mode.
pub const BROWSER: &str = "browser";
/// The version that the tests drive; `package.json` pins the same.
const BROWSER_PACKAGE: &str = "chrome-devtools-mcp@1.13.0";
const MAX_NAME_BYTES: usize = 64;

#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("a name is 1 to {MAX_NAME_BYTES} letters, digits, `-` and `_`")]
    Name,
    #[error("a plugin has that name already; `tabhand plugin remove` frees it")]
    Taken,
    #[error("it needs either a command or a URL")]
    Source,
    #[error("its URL does not start with http:// or https:// and a host")]
    Url,
    #[error("`{0}` cannot be sent as an HTTP header")]
    Header(String),
    #[error("it uses the old SSE transport; ask its makers for a Streamable HTTP URL")]
    OldTransport,
    #[error(
        "it uses the variable `{0}`, which is not set; export it in your shell's profile, then run `tabhand stop`"
    )]
    Unset(String),
    #[error(
        "only its own client can fill in {0}; write the value there, or `${{NAME}}` for a variable"
    )]
    Unfillable(String),
    #[error("{0}")]
    Shape(String),
}

impl Flaw {
    fn cause(&self) -> Cause {
        match self {
            Self::Name => Cause::PluginName(MAX_NAME_BYTES),
            Self::Taken => Cause::PluginNameTaken,
            Self::Source => Cause::PluginSource,
            Self::Url => Cause::PluginUrl,
            Self::Header(name) => Cause::PluginHeader(name.clone()),
            Self::OldTransport => Cause::PluginOldTransport,
            Self::Unset(name) => Cause::PluginVariableUnset(name.clone()),
            Self::Unfillable(text) => Cause::PluginUnfillable(text.clone()),
            Self::Shape(words) => Cause::PluginShape(words.clone()),
        }
    }
}

pub enum Source {
    Program(HelperSpec),
    Http {
        url: Url,
        headers: HashMap<HeaderName, HeaderValue>,
    },
}

impl Source {
    pub fn of(settings: &PluginConfig) -> Result<Self, Flaw> {
        match (&settings.command, &settings.url) {
            (Some(program), None) if !program.is_empty() => Ok(Self::Program(HelperSpec {
                program: at_home(program),
                args: settings.args.clone(),
                env: settings.env.clone().into_iter().collect(),
                cwd: settings.cwd.as_ref().map(|cwd| at_home(cwd).into()),
                sandbox: None,
            })),
            (None, Some(url)) => {
                let header = |(name, value): (&String, &String)| {
                    (name.parse().ok().zip(value.parse().ok()))
                        .ok_or_else(|| Flaw::Header(clip(name, 80)))
                };
                Ok(Self::Http {
                    url: web_address(url).ok_or(Flaw::Url)?,
                    headers: settings
                        .headers
                        .iter()
                        .map(header)
                        .collect::<Result<_, _>>()?,
                })
            }
            _ => Err(Flaw::Source),
        }
    }
}

/// The text with the home folder in the place of a leading `~/`, or of a lone `~`.
pub fn at_home(text: &str) -> String {
    let rest = (text.strip_prefix('~'))
        .filter(|rest| rest.chars().next().is_none_or(std::path::is_separator));
    match (rest, std::env::home_dir()) {
        (Some(rest), Some(home)) => format!("{}{rest}", home.display()),
        _ => text.to_owned(),
    }
}

fn web_address(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// Its command line or URL, to show.
pub fn source(settings: &PluginConfig) -> String {
    let words = settings
        .url
        .iter()
        .chain(&settings.command)
        .chain(&settings.args);
    let quoted = |word: &String| match word.is_empty() || word.contains(char::is_whitespace) {
        true => format!("\"{word}\""),
        false => word.clone(),
    };
    words.map(quoted).collect::<Vec<_>>().join(" ")
}

/// Fills in where the plugin `name` is from `words`: a URL, or a command and its arguments. For
/// browser mode they are further flags, if any.
pub fn locate(settings: &mut PluginConfig, home: &Home, name: &str, mut words: Vec<String>) {
    if name == BROWSER
        && settings.url.is_none()
        && words.first().is_none_or(|word| word.starts_with('-'))
    {
        words.splice(0..0, browser_command(home, &words));
        let quiet = [
            "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS",
            "CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS",
        ];
        settings
            .env
            .extend(quiet.map(|name| (name.to_owned(), "1".to_owned())));
    }
    match words.split_first() {
        Some((url, [])) if url.contains("://") => settings.url = Some(url.clone()),
        Some((command, args)) => {
            (settings.command, settings.args) = (Some(command.clone()), args.to_vec())
        }
        None => {}
    }
}

/// In a profile of its own the browser has neither the user's ChatGPT login nor our extension.
fn browser_command(home: &Home, flags: &[String]) -> Vec<String> {
    let given = |names: &[&str]| {
        flags
            .iter()
            .any(|flag| names.iter().any(|name| flag.starts_with(name)))
    };
    let profile = home.browser_profile_dir();
    let profile = (!given(&["--isolated"])).then(|| format!("--userDataDir={}", profile.display()));
    // By itself it looks for Google Chrome alone.
    let browsers = Machine::current()
        .map(|machine| machine.browsers())
        .unwrap_or_default();
    let program = (browsers.into_iter().find_map(|browser| browser.program))
        .filter(|_| !given(&["--executablePath", "--executable-path", "-e", "--channel"]))
        .map(|program| format!("--executablePath={}", program.display()));
    let fixed = [
        "npx",
        "-y",
        BROWSER_PACKAGE,
        "--no-usage-statistics",
        "--no-performance-crux",
    ];
    fixed
        .map(String::from)
        .into_iter()
        .chain(profile)
        .chain(program)
        .collect()
}

/// The dotted key of the plugin `name`, which must exist.
pub fn key_of(file: &ConfigFile, name: &str) -> Result<String> {
    if !file.load()?.plugins.contains_key(name) {
        let message = format!(
            "there is no plugin `{}`. `tabhand plugin list` names them.",
            clip(name, 80)
        );
        return Err(Error::new(Code::NotFound, message).because(Cause::About(clip(name, 80))));
    }
    Ok(format!("plugins.{}", Key::new(name)))
}

pub fn add(file: &ConfigFile, name: &str, settings: &PluginConfig) -> Result<()> {
    try_add(file, name, settings)?.map_err(|flaw| {
        Error::invalid(format!(
            "cannot add `{}`: {flaw}. Nothing changed.",
            clip(name, 80)
        ))
        .because(flaw.cause())
    })
}

fn is_name_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '-' | '_')
}

fn try_add(file: &ConfigFile, name: &str, settings: &PluginConfig) -> Result<Result<(), Flaw>> {
    if !(1..=MAX_NAME_BYTES).contains(&name.len()) || !name.chars().all(is_name_char) {
        return Ok(Err(Flaw::Name));
    }
    if file.load()?.plugins.contains_key(name) {
        return Ok(Err(Flaw::Taken));
    }
    match Source::of(settings) {
        // It can be judged only once its variables are filled in.
        Err(Flaw::Url) if settings.url.as_ref().is_some_and(|url| url.contains("${")) => {}
        Err(flaw) => return Ok(Err(flaw)),
        Ok(_) => {}
    }
    if let Err(flaw) = super::variables::check_fillable(settings) {
        return Ok(Err(flaw));
    }
    // Defaults are left out of the file.
    let (mut written, defaults) = (json!(settings), json!(PluginConfig::default()));
    if let Value::Object(keys) = &mut written {
        keys.retain(|key, value| *value != defaults[key]);
    }
    let table = toml_edit::ser::to_document(&written)
        .map_err(Error::internal)?
        .into_table();
    file.set(&format!("plugins.{name}"), Some(Item::Table(table)))
        .map(Ok)
}

/// One server, as Claude, Cursor, VS Code, Windsurf and Gemini write it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ImportedServer {
    command: Option<String>,
    args: Vec<Value>,
    env: BTreeMap<String, Value>,
    cwd: Option<String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, String>,
    r#type: String,
    disabled: bool,
    enabled: Option<bool>,
}

fn imported_plugin(entry: &Value) -> Result<PluginConfig, Flaw> {
    let entry: ImportedServer = serde_path_to_error::deserialize(entry)
        .map_err(|error| Flaw::Shape(clip(&error.to_string(), 200)))?;
    if entry.r#type == "sse" {
        return Err(Flaw::OldTransport);
    }
    // People write ports and switches without quotes.
    let text = |value: Value| {
        value
            .as_str()
            .map_or_else(|| value.to_string(), str::to_owned)
    };
    Ok(PluginConfig {
        command: entry.command,
        args: entry.args.into_iter().map(text).collect(),
        env: entry
            .env
            .into_iter()
            .map(|(name, value)| (name, text(value)))
            .collect(),
        cwd: entry.cwd,
        url: entry.url,
        headers: entry.headers,
        enabled: !entry.disabled && entry.enabled != Some(false),
        ..PluginConfig::default()
    })
}

/// Adds each server of an `mcpServers` file that can be added. It changes no plugin that exists.
pub fn import(file: &ConfigFile, json: &str) -> Result<Imported> {
    let refused = |cause: &str| Error::invalid(format!("nothing was imported: {cause}."));
    let not_json = |error: String| {
        refused(&format!("this is not JSON ({error})")).because(Cause::NotJson(error))
    };
    // Comments and trailing commas become spaces, so an error keeps its line.
    let mut plain = json.trim_start_matches('\u{feff}').to_owned() + "\n";
    json_strip_comments::strip(&mut plain).map_err(|error| not_json(error.to_string()))?;
    let document: Value =
        serde_json::from_str(&plain).map_err(|error| not_json(error.to_string()))?;
    let servers = (document["mcpServers"]
        .as_object()
        .or(document["servers"].as_object()))
    .ok_or_else(|| refused("there is no `mcpServers` object").because(Cause::NoServers))?;
    let mut imported = Imported::default();
    for (given, entry) in servers {
        let words: Vec<_> = given
            .split(|c| !is_name_char(c))
            .filter(|word| !word.is_empty())
            .collect();
        let name = words.join("-");
        let added = match imported_plugin(entry) {
            Ok(settings) => try_add(file, &name, &settings)?,
            Err(flaw) => Err(flaw),
        };
        match added {
            Ok(()) => imported.added.push(name),
            Err(flaw) => imported.skipped.push(NotImported {
                name: clip(given, 80),
                reason: flaw.to_string(),
                cause: flaw.cause(),
            }),
        }
    }
    Ok(imported)
}
