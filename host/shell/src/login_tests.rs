use super::*;

/// The environment that bash gives for a home folder with these start-up files.
async fn with_files(profile: &str, bashrc: &str) -> Environment {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join(".bash_profile"), profile).unwrap();
    std::fs::write(home.path().join(".bashrc"), bashrc).unwrap();
    let mut own =
        Environment::from_iter([("SHELL", "/bin/bash"), ("PATH", "/only/ours:/usr/bin:/bin")]);
    own.set("HOME", home.path());
    read(&own).await.0
}

#[tokio::test]
async fn reads_past_chatter_and_keeps_the_folders_that_the_login_dropped() {
    let bashrc = "echo Welcome=1; read -p 'Update? ' reply; sleep 3 &\nexport NOTE='two\nlines=é'";
    let found = with_files(
        "set -x; PATH=/from/login:/usr/bin:/bin; . ~/.bashrc",
        bashrc,
    )
    .await;
    assert_eq!(
        found.get("PATH").unwrap(),
        "/from/login:/usr/bin:/bin:/only/ours"
    );
    assert_eq!(found.get("NOTE").unwrap(), "two\nlines=é");
    assert_eq!([found.get("Welcome"), found.get("SHLVL")], [None, None]);
}

#[tokio::test]
async fn an_interactive_shell_that_hangs_or_hands_over_is_asked_again_plainly() {
    let profile = "export SEEN=yes; case $- in *i*) . ~/.bashrc;; esac";
    for bashrc in ["exec true", "sleep 999", "yes"] {
        assert_eq!(
            with_files(profile, bashrc).await.get("SEEN").unwrap(),
            "yes"
        );
    }
}

#[tokio::test]
async fn a_shell_that_is_missing_leaves_the_path_and_nothing_that_the_starter_exported() {
    let own = Environment::from_iter([("SHELL", "/nowhere/zsh"), ("PATH", "/bin"), ("MINE", "1")]);
    let (found, _) = read(&own).await;
    assert_eq!(
        [found.get("PATH"), found.get("MINE")],
        [own.get("PATH"), None]
    );
}
