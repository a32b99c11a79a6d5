use super::*;

#[test]
fn only_an_installed_binary_finds_a_home_around_itself() {
    let scratch = tempfile::tempdir().unwrap();
    let mut home = Home::at(scratch.path());
    assert_eq!(Home::around(&home.binary()), None);

    let receipt = home.data_dir().join(RECEIPT_NAME);
    fs::write(&receipt, "damaged").unwrap();
    assert_eq!(Home::around(&home.binary()).as_ref(), Some(&home));

    home.config = home.data.join("settings elsewhere");
    let json = serde_json::json!({ "config_dir": home.config });
    fs::write(&receipt, json.to_string()).unwrap();
    assert_eq!(Home::around(&home.binary()), Some(home));
}

#[cfg(unix)]
#[test]
fn a_home_is_the_same_through_a_link_and_before_it_exists() {
    let scratch = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(scratch.path().join(""), scratch.path().join("link")).unwrap();
    let before = Home::at(scratch.path().join("link/new/home/"));
    before.create().unwrap();
    assert_eq!(
        before.socket_file(),
        Home::at(scratch.path().join("new/home")).socket_file()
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
    let scratch = tempfile::tempdir().unwrap();
    let home = Home::at(scratch.path().join("home"));
    let dir = home.data_dir();
    fs::create_dir_all(&dir).unwrap();
    fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
    home.create().unwrap();
    for dir in [dir, home.store_dir(), home.run_dir()] {
        assert_eq!(
            fs::metadata(dir).unwrap().permissions().mode() & 0o777,
            0o700
        );
    }
}
