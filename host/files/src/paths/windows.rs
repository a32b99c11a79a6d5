//! Windows' rules for paths, as functions of text so that they are tested everywhere.
//!
//! Junctions, short names and letter case need no rule: resolving a path asks Windows for its
//! final name, and every check is made on that.

const DEVICES: [&str; 6] = ["CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"];

pub(super) fn slashed(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.strip_prefix("//?/") {
        Some(rest) if has_drive(rest) => rest.to_owned(),
        Some(rest)
            if rest
                .get(..4)
                .is_some_and(|unc| unc.eq_ignore_ascii_case("UNC/")) =>
        {
            format!("//{}", &rest[4..])
        }
        _ => path,
    }
}

/// Refuses a slashed path that Windows would take for something other than the file it spells.
pub(super) fn check(path: &str) -> Result<(), &'static str> {
    if ["//?/", "//./", "/??/"]
        .iter()
        .any(|prefix| path.starts_with(prefix))
    {
        return Err("it names a device");
    }
    let names = if has_drive(path) {
        path[2..]
            .strip_prefix('/')
            .ok_or("a drive letter needs a slash after it")?
    } else {
        path
    };
    for name in names
        .split('/')
        .filter(|name| !matches!(*name, "" | "." | ".."))
    {
        if name.contains(':') {
            return Err("a colon in a name opens an alternate data stream");
        }
        if name.ends_with(['.', ' ']) {
            return Err("Windows drops a dot or a space at the end of a name");
        }
        if name.contains(['<', '>', '"', '|', '?', '*']) {
            return Err("Windows allows none of < > \" | ? * in a name");
        }
        if is_device(name) {
            return Err("Windows reserves that name for a device");
        }
    }
    Ok(())
}

/// The `//server/share` that a slashed path starts with.
pub(super) fn share(path: &str) -> Option<&str> {
    let mut slashes = path.strip_prefix("//")?.match_indices('/');
    Some(slashes.nth(1).map_or(path, |(at, _)| &path[..at + 2]))
}

pub(super) fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

fn is_device(name: &str) -> bool {
    let stem = name
        .split('.')
        .next()
        .unwrap_or(name)
        .trim_end()
        .to_ascii_uppercase();
    let port = stem
        .strip_prefix("COM")
        .or_else(|| stem.strip_prefix("LPT"));
    DEVICES.contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && "123456789¹²³".contains(number))
}
