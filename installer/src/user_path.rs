//! Puts the home's `bin` on the user's `PATH` on Windows, where that is a value in the registry.

use tabhand_ipc::Home;

use crate::error::{InstallError, cannot};
use crate::registry;

/// Whether terminals opened from now on have the folder. This is a convenience: where it fails,
/// the user is shown the folder instead. A home that `TABHAND_HOME` chose is left off.
pub fn add(home: &Home) -> bool {
    let is_usual = Home::usual().is_ok_and(|usual| usual == *home);
    let folder = home.bin_dir();
    is_usual && registry::edit_user_path(|list| with(list, &folder.to_string_lossy())).is_ok()
}

pub fn remove(home: &Home) -> Result<(), InstallError> {
    if !cfg!(windows) {
        return Ok(());
    }
    let folder = home.bin_dir();
    registry::edit_user_path(|list| without(list, &folder.to_string_lossy()))
        .map_err(cannot("take off your PATH", &folder))
}

fn with(list: &str, folder: &str) -> String {
    if list.split(';').any(|entry| is_same(entry, folder)) {
        return list.to_owned();
    }
    match list {
        "" => folder.to_owned(),
        _ => format!("{list};{folder}"),
    }
}

fn without(list: &str, folder: &str) -> String {
    let others: Vec<_> = list
        .split(';')
        .filter(|entry| !is_same(entry, folder))
        .collect();
    others.join(";")
}

fn is_same(entry: &str, folder: &str) -> bool {
    let plain = |path: &str| {
        path.trim_matches([' ', '"'])
            .trim_end_matches('\\')
            .to_lowercase()
    };
    plain(entry) == plain(folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BIN: &str = r"C:\Users\王\AppData\Local\Tabhand\bin";

    #[test]
    fn adding_then_removing_gives_back_the_very_list() {
        for list in [
            "",
            r"%USERPROFILE%\bin",
            r"C:\a;;C:\b;",
            r"C:\Users\王\AppData\Local\Tabhand\bin2",
        ] {
            let added = with(list, BIN);
            assert!(added.starts_with(list) && added.ends_with(BIN), "{added}");
            assert_eq!(with(&added, BIN), added);
            assert_eq!(without(&added, BIN), list);
        }
    }

    #[test]
    fn another_spelling_of_the_folder_is_the_same_entry() {
        let list = r#"C:\a;"c:\users\王\appdata\local\tabhand\bin\""#;
        assert_eq!(with(list, BIN), list);
        assert_eq!(without(list, BIN), r"C:\a");
    }
}
