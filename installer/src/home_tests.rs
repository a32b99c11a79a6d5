use super::*;
use crate::browsers::System;
use crate::scratch::Scratch;

#[test]
fn only_an_installed_binary_finds_a_home_around_itself() {
    let scratch = Scratch::new(System::Linux);
    assert_eq!(Home::around(&scratch.write("usr/bin/tabhand", "")), None);
    scratch.install();
    assert_eq!(Home::around(&scratch.home.binary()), Some(scratch.home));
}

#[test]
fn an_installed_binary_finds_settings_that_live_elsewhere() {
    let mut scratch = Scratch::new(System::Linux);
    scratch.home.config = scratch.path("settings");
    scratch.install();
    assert_eq!(Home::around(&scratch.home.binary()), Some(scratch.home));
}

#[cfg(unix)]
#[test]
fn a_home_is_the_same_through_a_link_and_before_it_exists() {
    let scratch = Scratch::new(System::Linux);
    std::os::unix::fs::symlink(scratch.path(""), scratch.path("link")).unwrap();
    let before = Home::at(scratch.path("link/new/home/"));
    before.create().unwrap();
    assert_eq!(
        before.socket_file(),
        Home::at(scratch.path("new/home")).socket_file()
    );
}

#[cfg(unix)]
#[test]
fn a_socket_path_fits_however_long_the_home_is() {
    for length in 1..200 {
        let home = Home::at(format!("/{}", "x".repeat(length)));
        let socket = home.socket_file();
        assert!(
            socket.as_os_str().len() <= MAX_SOCKET_PATH_BYTES,
            "{socket:?}"
        );
        assert!(
            home.own_dirs().iter().any(|dir| socket.starts_with(dir)),
            "{socket:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_was_open_to_others_is_closed() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = Scratch::new(System::Linux);
    let dir = scratch.home.data_dir();
    fs::create_dir_all(&dir).unwrap();
    fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
    scratch.home.create().unwrap();
    for dir in [dir, scratch.home.store_dir(), scratch.home.run_dir()] {
        assert_eq!(
            fs::metadata(dir).unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}
