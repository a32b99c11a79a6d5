//! `${NAME}` in a plugin's settings, by which a key stays out of `config.toml`.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::text::clip;
use tabhand_shell::Environment;

use super::settings::Flaw;

/// Any `${…}`, or `$${…}` for that text itself.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\$\{([^{}]*)\}").expect("a valid pattern"));

/// Other clients fill these in from their own state.
const OF_AN_EDITOR: [&str; 5] = [
    "workspaceFolder",
    "workspaceFolderBasename",
    "workspaceRoot",
    "pathSeparator",
    "cwd",
];

/// The name and the default in `NAME`, `env:NAME` or `NAME:-default`.
fn variable(inside: &str) -> Option<(&str, Option<&str>)> {
    let (name, default) = match inside.split_once(":-") {
        Some((name, default)) => (name, Some(default)),
        None => (inside, None),
    };
    let name = match name.strip_prefix("env:").unwrap_or(name) {
        "userHome" if cfg!(windows) => "USERPROFILE",
        "userHome" => "HOME",
        name => name,
    };
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && !name.is_empty() && !OF_AN_EDITOR.contains(&name)).then_some((name, default))
}

/// The text with its variables filled in, and the first that is not set. That one stays as written.
fn filled(text: &str, environment: &Environment) -> (String, Option<String>) {
    if !text.contains("${") {
        return (text.to_owned(), None);
    }
    let mut unset = None;
    let filled = REFERENCE.replace_all(text, |found: &Captures| {
        if !found[1].is_empty() {
            return found[0][1..].to_owned();
        }
        let Some((name, default)) = variable(&found[2]) else {
            return found[0].to_owned();
        };
        match (environment.get(name), default) {
            (Some(value), None) => value.to_string_lossy().into_owned(),
            (Some(value), _) if !value.is_empty() => value.to_string_lossy().into_owned(),
            (_, Some(default)) => default.to_owned(),
            (_, None) => {
                unset.get_or_insert_with(|| clip(name, 80));
                found[0].to_owned()
            }
        }
    });
    (filled.into_owned(), unset)
}

/// The settings with which the plugin starts.
pub fn expanded(settings: &PluginConfig, environment: &Environment) -> Result<PluginConfig, Flaw> {
    let mut settings = settings.clone();
    let texts = (settings.env.values_mut())
        .chain(settings.headers.values_mut())
        .chain(&mut settings.url)
        .chain(&mut settings.command)
        .chain(&mut settings.cwd);
    for text in texts {
        *text = match filled(text, environment) {
            (_, Some(name)) => return Err(Flaw::Unset(name)),
            (filled, None) => filled,
        };
    }
    // An argument may be a script for a shell, which has variables of its own.
    let mut for_arguments = environment.clone();
    for (name, value) in &settings.env {
        for_arguments.set(name, value);
    }
    for argument in &mut settings.args {
        *argument = filled(argument, &for_arguments).0;
    }
    Ok(settings)
}

/// Refuses a `${…}` that only another client can fill in, such as `${input:key}`.
pub fn check_fillable(settings: &PluginConfig) -> Result<(), Flaw> {
    let texts = (settings.env.values())
        .chain(settings.headers.values())
        .chain(&settings.url)
        .chain(&settings.command)
        .chain(&settings.cwd)
        .chain(&settings.args);
    let is_foreign = |inside: &str| {
        let prefixes = ["input:", "config:", "command:", "workspaceFolder:"];
        OF_AN_EDITOR.contains(&inside) || prefixes.iter().any(|start| inside.starts_with(start))
    };
    let foreign: Vec<_> = (texts.flat_map(|text| REFERENCE.captures_iter(text)))
        .filter(|found| found[1].is_empty() && is_foreign(&found[2]))
        .map(|found| format!("`{}`", clip(&found[0], 80)))
        .collect();
    match foreign.is_empty() {
        true => Ok(()),
        false => Err(Flaw::Unfillable(foreign.join(", "))),
    }
}
