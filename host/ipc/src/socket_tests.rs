use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;
use crate::DaemonLock;

async fn round_trip(endpoint: &Endpoint) {
    let listener = listen(endpoint).await.unwrap();
    let (mut client, mut server) = tokio::try_join!(connect(endpoint), listener.accept()).unwrap();
    client.write_u8(7).await.unwrap();
    assert_eq!(server.read_u8().await.unwrap(), 7);
    drop(client);
    assert_eq!(server.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn a_home_with_a_long_path_is_reached() {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::at(dir.path().join("很長的 名字".repeat(8)));
    let endpoint = Endpoint::of(&home);
    assert_eq!(
        connect(&endpoint).await.unwrap_err().kind(),
        io::ErrorKind::NotFound
    );
    round_trip(&endpoint).await;
    for outside in &home.own_dirs()[1..] {
        std::fs::remove_dir_all(outside).unwrap();
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_socket_is_private_and_replaces_a_stale_one() {
    use std::os::unix::fs::PermissionsExt;
    let dir = tempfile::tempdir().unwrap();
    let endpoint = Endpoint::of(&Home::at(dir.path()));
    round_trip(&endpoint).await;
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (
            mode(endpoint.path()),
            mode(endpoint.path().parent().unwrap())
        ),
        (0o600, 0o700)
    );
    round_trip(&endpoint).await;
}

#[test]
fn each_home_has_one_lock() {
    let dir = tempfile::tempdir().unwrap();
    let (home, other) = (
        Home::at(dir.path().join("a")),
        Home::at(dir.path().join("b")),
    );
    let held = DaemonLock::acquire(&home).unwrap().unwrap();
    assert!(DaemonLock::acquire(&home).unwrap().is_none());
    assert!(DaemonLock::acquire(&other).unwrap().is_some());
    drop(held);
    assert!(DaemonLock::acquire(&home).unwrap().is_some());
}
