//! Values that are secret because of where they are kept.

use crate::contexts::naming_of_parameter;
use crate::judging::{Naming, is_ordinary, is_path, is_public, is_random, is_stand_in, is_webhook};
use crate::masker::by_form;

/// The rest of a file that holds more is left out.
const MAX_IN_A_FILE: usize = 2000;
const MAX_NAME_BYTES: usize = 100;
/// Far above any URL or connection string that holds a login.
const MAX_ADDRESS_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Known {
    /// What is looked for. It has no line break.
    pub(crate) text: String,
    /// Where the secret starts in `text`. An ordinary word is masked only after its name.
    pub(crate) from: usize,
    pub(crate) name: String,
}

impl Known {
    /// What is secret in a variable, or in a header.
    pub fn in_variable(name: &str, value: &str) -> Vec<Self> {
        let mut found = Vec::from_iter(Self::by_form(value, name));
        found.extend(Self::within(name, value, is_webhook(name)));
        if Naming::of(name).makes_secret(value) {
            let value = ["Bearer ", "Basic "]
                .iter()
                .fold(value, |value, scheme| value.trim_start_matches(scheme));
            match value.trim().contains('\n') {
                true => found.extend(Self::in_file(name, value)),
                false => found.extend(Self::named(name, &format!("{name}="), value.trim())),
            }
        }
        found
    }

    /// What is secret in a file of credentials: dotenv, INI, YAML, JSON, TOML, `.netrc` and the
    /// like. Its other values, such as `production` or an address, are not.
    pub fn in_file(file_name: &str, text: &str) -> Vec<Self> {
        let mut found = Vec::from_iter(Self::by_form(text, file_name));
        // The lines of a certificate look just as random as those of a key.
        let is_armoured = text.contains("-----BEGIN ");
        for line in text.split(['\n', '\r']).map(str::trim) {
            if found.len() >= MAX_IN_A_FILE {
                break;
            }
            let mut bare = Vec::new();
            if file_name.ends_with("netrc") {
                let words: Vec<_> = line.split_whitespace().collect();
                bare.extend(
                    words
                        .windows(2)
                        .filter(|pair| pair[0] == "password")
                        .map(|pair| ("password ", pair[1])),
                );
            } else if file_name.ends_with("pgpass") && !line.starts_with('#') {
                bare.extend(line.splitn(5, ':').nth(4).map(|password| (":", password)));
            } else if !is_armoured && is_random(line) && !line.trim_end_matches('=').contains('=') {
                bare.push(("", line));
            }
            for (lead, value) in bare {
                found.extend(Self::named(file_name, lead, value.trim_matches('"')));
            }
            for (name, lead, value) in assignments(line) {
                found.extend(Self::within(name, value, !is_public(name)));
                let naming = Naming::of(name);
                if naming == Naming::Secret || (naming != Naming::Open && is_random(value)) {
                    found.extend(Self::named(name, lead, value));
                    // A program prints the value without the file's escapes.
                    let plain = value.replace("\\\"", "\"").replace("\\\\", "\\");
                    found.extend(Self::named(name, &format!("{name}="), &plain));
                }
            }
        }
        found.truncate(MAX_IN_A_FILE);
        found
    }

    /// The secrets in a value that is a URL or a connection string. With `in_path`, a random part of
    /// the URL's path counts too.
    fn within(name: &str, value: &str, in_path: bool) -> Vec<Self> {
        let mut found = Vec::new();
        if value.len() > MAX_ADDRESS_BYTES {
            return found;
        }
        // .NET's Redis client separates with commas, and libpq with spaces.
        let separators: &[char] = if value.contains(';') {
            &['?', '&', ';']
        } else {
            &['?', '&', ',', ' ']
        };
        let parts = value.split(separators);
        for part in parts.filter(|part| part.len() < value.len()) {
            if let Some((key, inner)) = part.trim().split_once('=')
                && key.len() <= MAX_NAME_BYTES
                && naming_of_parameter(key).makes_secret(inner)
            {
                found.extend(Self::named(key, &format!("{key}="), inner));
            }
        }
        let Some((_, address)) = value.split_once("://") else {
            return found;
        };
        // People leave the `/` of a password unescaped, so that the URL's form does not show it.
        let login = address
            .rsplit_once('@')
            .and_then(|(login, _)| login.split_once(':'));
        if let Some((user, password)) = login
            && let Some((start, _)) = password.split_once('/')
            && !user.contains(['/', '['])
            && start.parse::<u16>().is_err()
        {
            found.extend(Self::named(&format!("{name}.url-password"), ":", password));
        }
        let path = address.split(['?', '#']).next().filter(|_| in_path);
        let path = path.map_or("", |path| path.rsplit('@').next().unwrap_or(path));
        // It may as well be a commit or a tenant's id, so it is masked only in this URL.
        for (slash, _) in path.match_indices('/') {
            let step = path[slash + 1..].split('/').next().unwrap_or_default();
            found.extend(is_token(step).then(|| Self {
                text: path[..=slash + step.len()].to_owned(),
                from: slash + 1,
                name: format!("{name}.url-token"),
            }));
        }
        found
    }

    /// Known, a URL's password or a line of a key is also found away from what gave it away.
    fn by_form(text: &str, source: &str) -> impl Iterator<Item = Self> {
        by_form(text).into_iter().filter_map(move |secret| {
            let value = &text[secret.range];
            let name = if secret.name.starts_with("url-") {
                &format!("{source}.{}", secret.name)
            } else {
                secret.name
            };
            (!is_ordinary(value)).then(|| Self {
                text: value.to_owned(),
                from: 0,
                name: name.to_owned(),
            })
        })
    }

    /// `lead` is the text from the name up to the value.
    fn named(name: &str, lead: &str, value: &str) -> Option<Self> {
        // A key in one line keeps its first and last line in view, like any other.
        if is_stand_in(value)
            || is_path(value)
            || value.contains("-----BEGIN ")
            || value.contains(['\r', '\n'])
        {
            return None;
        }
        let lead = if is_ordinary(value) { lead } else { "" };
        Some(Self {
            text: [lead, value].concat(),
            from: lead.len(),
            name: name.to_owned(),
        })
    }
}

/// A file's name in a URL can hold a hash, and has a dot.
fn is_token(step: &str) -> bool {
    is_random(step) && !step.contains('.') && !is_stand_in(step)
}

/// Each `name = value` or `"name": "value"` of a line: the name, the text from it up to the value,
/// and the value.
fn assignments(line: &str) -> Vec<(&str, &str, &str)> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(sign) = line[from..].find(['=', ':']).map(|at| from + at) {
        let before = line[from..sign].trim_end().trim_end_matches(['"', '\'']);
        let is_name_char = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let name = &before[before.trim_end_matches(is_name_char).len()..];
        let name_start = from + before.len() - name.len();
        let rest = line[sign + 1..].trim_start();
        from = sign + 1;
        let (start, value) = match rest.chars().next() {
            Some(quote @ ('"' | '\'' | '`')) => {
                let value = quoted(&rest[1..], quote);
                let start = line.len() - rest.len() + 1;
                from = start + value.len();
                (start, value)
            }
            Some('{' | '[') | None => continue,
            Some(_) => {
                // In a line of JSON, an unquoted value is a number or a switch.
                let is_json = line[..sign].ends_with('"');
                let end = if is_json {
                    rest.find([',', '}'])
                } else {
                    rest.find(" #")
                };
                (
                    line.len() - rest.len(),
                    rest[..end.unwrap_or(rest.len())].trim_end(),
                )
            }
        };
        if (1..=MAX_NAME_BYTES).contains(&name.len()) {
            found.push((name, &line[name_start..start], value));
        }
    }
    found
}

/// The text up to the closing quote, or all of it.
fn quoted(text: &str, quote: char) -> &str {
    let mut is_escaped = false;
    let closes = |c: char| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped && quote == '"';
        closes
    };
    &text[..text.find(closes).unwrap_or(text.len())]
}
