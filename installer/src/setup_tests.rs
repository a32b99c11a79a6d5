use std::fs;

use super::*;
use crate::browsers::System;
use crate::scratch::Scratch;
use crate::{History, Installed, allowed_origins, inspect};

fn with_chromium() -> Scratch {
    let scratch = Scratch::new(System::Linux);
    scratch.write("programs/chromium", "");
    scratch
}

fn uninstall(scratch: &Scratch, history: History) -> Vec<PathBuf> {
    let installer = scratch.installer();
    installer.unregister().unwrap();
    installer.remove_files(history).unwrap().kept
}

fn is_sound(scratch: &Scratch) -> bool {
    let found = inspect(&scratch.home, &scratch.machine, &scratch.path("download"));
    (found.binary, found.extension) == (Installed::Current, Installed::Current)
        && !found.registrations.is_empty()
        && found.registrations.iter().all(|(_, state)| state.is_ok())
}

#[test]
fn the_extension_keeps_its_id_and_the_hosts_version() {
    assert_eq!(
        crate::pinned_extension_id(),
        "bgljalcjgaekfkpkmocedlagjdijmlci"
    );
    let manifest = include_str!("../../extension/manifest.json");
    let manifest: serde_json::Value = serde_json::from_str(manifest).unwrap();
    assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_restart_stays_due_until_it_is_done() {
    let scratch = with_chromium();
    let program = scratch.path("download");
    assert_eq!(scratch.install().binary, Change::Installed);
    scratch.installer().restarted().unwrap();
    assert_eq!(scratch.install().binary, Change::Unchanged);
    assert!(!scratch.installer().needs_restart(&program));

    scratch.write("download", "first build, and more");
    assert_eq!(scratch.install().binary, Change::Updated);
    assert!(scratch.installer().needs_restart(&program));
    assert_eq!(
        disk::children(&scratch.home.bin_dir()),
        [scratch.home.binary()]
    );
}

#[test]
fn the_next_setup_mends_whatever_was_damaged() {
    let scratch = with_chromium();
    let Place::File(manifest) = scratch.install().registered.remove(0).registration.place else {
        panic!("Linux has no registry")
    };
    let (home, stray) = (
        &scratch.home,
        scratch.home.extension_dir().join("removed.js"),
    );
    for file in [
        manifest,
        home.binary(),
        home.extension_dir().join("manifest.json"),
    ] {
        fs::write(&file, "{").unwrap();
        fs::write(disk::staging_path(&file), "half").unwrap();
        fs::write(Receipt::path(&home.data_dir()), "{").unwrap();
        fs::write(&stray, "").unwrap();
        assert!(!is_sound(&scratch), "{file:?}");
        scratch.install();
        assert!(is_sound(&scratch), "{file:?}");
        assert!(
            !disk::staging_path(&file).exists() && !stray.exists(),
            "{file:?}"
        );
    }
}

#[test]
fn an_admitted_extension_reaches_earlier_registrations() {
    let scratch = with_chromium();
    scratch.install();
    let id = " ABCDEFGHIJKLMNOPabcdefghijklmnop\n".parse().unwrap();
    let (program, profile) = (&scratch.path("download"), scratch.path("profile"));
    let request = SetupRequest {
        program,
        profile: Some(&profile),
        extension_ids: &[id],
    };
    assert_eq!(
        scratch
            .installer()
            .install(request)
            .unwrap()
            .registered
            .len(),
        1
    );
    scratch.install();
    let origin = "chrome-extension://abcdefghijklmnopabcdefghijklmnop/";
    assert_eq!(allowed_origins(&scratch.home)[1..], [origin]);
    assert!(is_sound(&scratch));
}

#[test]
fn two_installers_do_not_run_at_once() {
    let scratch = with_chromium();
    let _first = scratch.installer();
    let second = Installer::lock(&scratch.home, scratch.machine.clone());
    assert!(matches!(second, Err(InstallError::Busy)), "{second:?}");
}

#[test]
fn files_of_the_users_in_the_home_survive() {
    let scratch = with_chromium();
    let own = [
        "extension/mine.js",
        "bin/tool",
        "logs/server.log",
        "store/shop.db",
        "worktrees/a/b",
    ]
    .map(|name| scratch.write(&format!("王 小明/tabhand/{name}"), "mine"));
    fs::write(scratch.home.store_file(), "").unwrap();
    let program = &scratch.path("download");
    let request = SetupRequest {
        program,
        profile: None,
        extension_ids: &[],
    };
    let refused = scratch.installer().install(request);
    assert!(
        matches!(refused, Err(InstallError::Occupied(_))),
        "{refused:?}"
    );
    assert_eq!(
        uninstall(&scratch, History::Remove),
        [scratch.home.data_dir()]
    );
    assert!(own.iter().all(|file| file.exists()));
}

#[test]
fn uninstall_keeps_history_until_asked() {
    let scratch = with_chromium();
    scratch.install();
    let home = &scratch.home;
    for file in [home.config_file(), home.store_file(), home.log_file()] {
        fs::write(file, "").unwrap();
    }
    uninstall(&scratch, History::Keep);
    let mut left = disk::children(&home.data_dir());
    left.sort();
    assert_eq!(left, [home.config_file(), home.store_dir()]);
    assert_eq!(uninstall(&scratch, History::Remove), [] as [PathBuf; 0]);
    assert_eq!(
        disk::children(&scratch.machine.user_dir),
        [] as [PathBuf; 0]
    );
}

#[test]
fn uninstall_spares_a_browser_that_another_home_took_over() {
    let mut scratch = with_chromium();
    scratch.install();
    let (first, second) = (scratch.home.clone(), Home::at(scratch.path("second")));
    scratch.home = second.clone();
    let fault = scratch.install().registered.remove(0).earlier_fault;
    assert!(matches!(fault, Some(ManifestFault::OtherProgram(path)) if path == first.binary()));
    scratch.home = first;
    uninstall(&scratch, History::Remove);
    scratch.home = second;
    assert!(is_sound(&scratch));
}

#[cfg(windows)]
#[test]
fn a_registry_key_is_written_read_and_removed() {
    let scratch = Scratch::new(System::Windows);
    let vendor = format!("Tabhand test {}", scratch.home.fingerprint());
    let place = Place::in_registry(&vendor);
    place.register(&scratch.home).unwrap();
    place.check(&scratch.home).unwrap();
    assert!(place.belongs_to(&scratch.home));
    place.unregister().unwrap();
    assert!(matches!(
        place.check(&scratch.home),
        Err(ManifestFault::Missing)
    ));
    for key in [
        format!(r"Software\{vendor}\NativeMessagingHosts"),
        format!(r"Software\{vendor}"),
    ] {
        crate::registry::remove(&key).unwrap();
    }
}

#[test]
fn an_installed_binary_finds_settings_that_live_elsewhere() {
    let mut scratch = Scratch::new(System::Linux);
    scratch.home = Home::apart(&scratch.path("settings"), &scratch.home.data_dir());
    scratch.install();
    assert_eq!(Home::around(&scratch.home.binary()), Some(scratch.home));
}
