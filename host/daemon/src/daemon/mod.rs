//! The per-user daemon: it holds all state, and serves every route.

pub mod browsers;
mod connection;
pub mod selectors;

use std::sync::Arc;
use std::time::Duration;

use anyhow::Context as _;
use tabhand_ipc::{DaemonLock, Endpoint, Home};
use tabhand_protocol::wire::browser::Topic;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing_subscriber::filter::filter_fn;
use tracing_subscriber::prelude::*;

use crate::approvals::Approvals;
use crate::chats::{self, Chats};
use crate::config_file::ConfigFile;
use crate::control::{self, Methods};
use crate::identity::Evidence;
use crate::jobs::Jobs;
use crate::plugins::{self, Plugins};
use crate::routes::connector::{self, Connector};
use crate::store::Store;
use crate::tools::{self, AnyTool};
use browsers::Browsers;

/// With no client, job or connector for this long, the daemon exits.
const IDLE_EXIT: Duration = Duration::from_secs(600);
/// How often timers and hand-edited files are looked at.
const TICK: Duration = Duration::from_millis(400);
const MAX_LOG_BYTES: u64 = 4 << 20;
/// Lets the answer to `stop` leave before the socket closes.
const LAST_WORDS: Duration = Duration::from_millis(30);

pub struct Daemon {
    pub home: Home,
    pub config: ConfigFile,
    pub store: Store,
    pub tools: Vec<Arc<dyn AnyTool>>,
    pub files: tools::files::Files,
    pub approvals: Approvals,
    pub browsers: Browsers,
    pub chats: Chats,
    pub desktop: tabhand_desktop::Desktop,
    pub recorder: crate::record::Recorder,
    pub mascot: crate::mascot::Seed,
    pub jobs: Jobs,
    pub connector: Connector,
    pub evidence: Evidence,
    pub plugins: Plugins,
    pub stopping: CancellationToken,
    methods: Methods,
}

impl Daemon {
    fn open(home: Home) -> tabhand_protocol::error::Result<Arc<Self>> {
        let store = Store::open(&home.store_file())?;
        let daemon = Arc::new(Self {
            config: ConfigFile::new(home.config_file()),
            tools: tools::built_in(),
            files: Default::default(),
            approvals: Approvals::new(),
            browsers: Browsers::default(),
            chats: Chats::load(&store)?,
            desktop: tabhand_desktop::Desktop::default(),
            recorder: crate::record::Recorder::default(),
            mascot: crate::mascot::Seed::pick(&store)?,
            jobs: Jobs::new(&home),
            connector: Connector::default(),
            evidence: Evidence::default(),
            plugins: Plugins::default(),
            stopping: CancellationToken::new(),
            methods: control::table(),
            store,
            home,
        });
        crate::changes::recover(&daemon)?;
        crate::record::start(&daemon)?;
        chats::recover(&daemon)?;
        Ok(daemon)
    }

    /// Whether something other than a client needs the daemon.
    fn has_work(&self) -> bool {
        !self.jobs.running().is_empty() || self.connector.is_on()
    }

    /// Ends every process that the daemon started.
    async fn wind_down(&self) {
        tools::desktop::wind_down(self).await;
        tokio::join!(
            self.connector.wind_down(),
            self.jobs.end_all(),
            self.plugins.wind_down()
        );
    }
}

pub async fn run(home: Home) -> anyhow::Result<()> {
    let Some(_lock) = DaemonLock::acquire(&home).context("cannot lock Tabhand's folder")? else {
        return Ok(());
    };
    tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(tracing::Level::INFO)
        .finish()
        // rmcp narrates every connection, and would write URLs and arguments into the log.
        .with(filter_fn(|event| !event.target().starts_with("rmcp")))
        .init();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    give_large_buffers_back();
    let daemon = Daemon::open(home)?;
    connector::resume(&daemon).await;
    let listener = tabhand_ipc::listen(&Endpoint::of(&daemon.home))
        .await
        .context("cannot open the daemon's socket")?;
    let clients = TaskTracker::new();
    tokio::spawn(keep_time(daemon.clone(), clients.clone()));
    tokio::spawn(stop_on_signal(daemon.stopping.clone()));
    while let Some(accepted) = daemon.stopping.run_until_cancelled(listener.accept()).await {
        match accepted {
            Ok(stream) => drop(clients.spawn(connection::serve(daemon.clone(), stream))),
            Err(error) => {
                tracing::warn!("cannot accept a client: {error}");
                tokio::time::sleep(TICK).await;
            }
        }
    }
    drop(listener);
    daemon.wind_down().await;
    daemon.recorder.flush().await;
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
    let mut settings = daemon.config.load();
    let mut overrides = selectors::load(&daemon.home);
    while last_busy.elapsed() < IDLE_EXIT {
        tokio::time::sleep(TICK).await;
        limit_log(&daemon.home);
        if !clients.is_empty() || daemon.has_work() {
            last_busy = Instant::now();
        }
        chats::tick(&daemon);
        daemon.jobs.forget_old();
        daemon.connector.forget_old();
        if std::mem::replace(&mut settings, daemon.config.load()) != settings {
            daemon.browsers.changed(Topic::Settings, None);
            if let Ok(config) = &settings {
                plugins::follow(&daemon, config);
            }
        }
        if std::mem::replace(&mut overrides, selectors::load(&daemon.home)) != overrides {
            selectors::publish(&daemon);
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
