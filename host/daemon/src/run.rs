//! The daemon's life: it takes the lock, serves its socket, keeps time, and exits when it is idle.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use futures::future::LocalBoxFuture;
use tabhand_ipc::{DaemonLock, Endpoint, Home};
use tabhand_protocol::event::Event;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::control::{self, connection};
use crate::daemon::Daemon;
use crate::logging::DebugLog;

/// With no client, job or connector for this long, the daemon exits.
const IDLE_EXIT: Duration = Duration::from_secs(600);
/// How often timers and hand-edited files are looked at.
const TICK: Duration = Duration::from_millis(400);
const MAX_LOG_BYTES: u64 = 4 << 20;
/// Lets the answer to `stop` leave before the socket closes.
const LAST_WORDS: Duration = Duration::from_millis(30);

/// An `async fn` is compiled in the crate that awaits it, with all that only it calls. The box keeps
/// the daemon's code in this crate, which a release optimises.
pub fn run(home: Home) -> LocalBoxFuture<'static, anyhow::Result<()>> {
    Box::pin(serve(home))
}

async fn serve(home: Home) -> anyhow::Result<()> {
    let Some(lock) = DaemonLock::acquire(&home).context("cannot lock Tabhand's folder")? else {
        return Ok(());
    };
    lock.sign();
    let debug_log = DebugLog::install();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    give_large_buffers_back();
    let daemon = Arc::new(Daemon::open(home, &lock, debug_log)?);
    daemon.connector.resume().await;
    let methods = Arc::new(control::table());
    let listener = tabhand_ipc::listen(&Endpoint::of(&daemon.home))
        .await
        .context("cannot open the daemon's socket")?;
    let clients = TaskTracker::new();
    tokio::spawn(keep_time(daemon.clone(), clients.clone()));
    tokio::spawn(stop_on_signal(daemon.stopping.clone()));
    while let Some(accepted) = daemon.stopping.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok(stream) => {
                drop(clients.spawn(connection::serve(daemon.clone(), methods.clone(), stream)))
            }
            Err(error) => {
                tracing::warn!("cannot accept a client: {error}");
                tokio::time::sleep(TICK).await;
            }
        }
    }
    drop(listener);
    daemon.wind_down().await;
    daemon.recorder.flush().await;
    daemon.store.consolidate();
    tokio::time::sleep(LAST_WORDS).await;
    // Returning would free the lock while other threads may still write to the store.
    std::process::exit(0)
}

/// Left to itself, glibc learns to keep freed buffers of up to 32 MiB, and does so for each thread.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn give_large_buffers_back() {
    const LARGE_BYTES: libc::c_int = 4 << 20;
    // SAFETY: this only sets two numbers of the allocator.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGE_BYTES);
        libc::mallopt(libc::M_TRIM_THRESHOLD, LARGE_BYTES);
    }
}

async fn keep_time(daemon: Arc<Daemon>, clients: TaskTracker) {
    let mut last_busy = Instant::now();
    let mut settings = daemon.config.revision();
    let mut overrides = daemon.selectors.load();
    while last_busy.elapsed() < IDLE_EXIT {
        tokio::time::sleep(TICK).await;
        limit_log(&daemon.home);
        if daemon.store.is_replaced() {
            tracing::warn!("the store was replaced, so this daemon makes way for another");
            break;
        }
        // Once its home is deleted, nobody can reach this daemon to stop it.
        if !clients.is_empty() || (daemon.has_work() && daemon.home.data_dir().exists()) {
            last_busy = Instant::now();
        }
        daemon.chats.tick();
        daemon.jobs.forget_old();
        daemon.connector.forget_old();
        if std::mem::replace(&mut settings, daemon.config.revision()) != settings {
            daemon.events.publish(Event::SettingsChanged);
        }
        if std::mem::replace(&mut overrides, daemon.selectors.load()) != overrides {
            daemon.events.publish(Event::SelectorsChanged);
        }
    }
    daemon.stopping.cancel();
}

/// Stderr is the log, opened to append, so it is copied aside and emptied rather than renamed.
fn limit_log(home: &Home) {
    let log = home.log_file();
    if log.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        let _ = std::fs::copy(&log, log.with_extension("log.old"));
        let _ = std::fs::File::create(&log);
    }
}

async fn stop_on_signal(stopping: CancellationToken) -> std::io::Result<()> {
    #[cfg(unix)]
    tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?
        .recv()
        .await;
    #[cfg(windows)]
    tokio::signal::windows::ctrl_shutdown()?.recv().await;
    stopping.cancel();
    Ok(())
}
