//! One plugin: the tools that it last listed, and its connection while it has one.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};
use tabhand_protocol::call::Call;
use tabhand_protocol::config::PluginConfig;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::plugins::PluginState;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::PluginHost;
use super::connection::{Connection, Fault};
use crate::services::terms::Terms;
use crate::store;

/// Enough for `npx` to download a server.
const MAX_START: Duration = Duration::from_secs(60);
/// A plugin that failed to start is left alone this long, unless one of its tools is called.
const RETRY_AFTER: Duration = Duration::from_secs(60);
/// Keeps a plugin that announces changes without end from being asked without end.
const RELIST_PAUSE: Duration = Duration::from_secs(1);

pub struct Plugin {
    host: Arc<PluginHost>,
    pub name: String,
    pub settings: PluginConfig,
    tools: Mutex<Option<Arc<[Value]>>>,
    attempt: Mutex<Option<Attempt>>,
    retired: CancellationToken,
}

/// One start, which all who need the plugin meanwhile share.
#[derive(Clone)]
pub struct Attempt {
    pub began: Instant,
    pub outcome: Shared<BoxFuture<'static, Result<Arc<Connection>, Fault>>>,
}

impl Attempt {
    fn fault(&self) -> Option<Fault> {
        match self.outcome.peek()? {
            Ok(connection) => connection.fault(),
            Err(fault) => Some(fault.clone()),
        }
    }
}

pub struct Failure {
    pub fault: Fault,
    /// Whether the call may have reached the plugin.
    pub sent: bool,
}

impl Plugin {
    pub fn new(host: &Arc<PluginHost>, name: &str, settings: &PluginConfig) -> Arc<Self> {
        let known = host
            .store
            .read(|store| store::plugins::tools(store, name, &digest(settings)));
        Arc::new(Self {
            host: host.clone(),
            name: name.to_owned(),
            settings: settings.clone(),
            tools: Mutex::new(known.ok().flatten().map(Arc::from)),
            attempt: Mutex::default(),
            retired: CancellationToken::new(),
        })
    }

    /// `None` until it has first listed them.
    pub fn tools(&self) -> Option<Arc<[Value]>> {
        self.tools.lock().clone()
    }

    pub fn state(&self) -> (PluginState, Option<Fault>) {
        let Some(attempt) = self.attempt.lock().clone() else {
            return (PluginState::Idle, None);
        };
        match attempt.fault() {
            Some(fault) => (PluginState::Failed, Some(fault)),
            None if attempt.outcome.peek().is_some() => (PluginState::Running, None),
            None => (PluginState::Starting, None),
        }
    }

    pub fn failed_lately(&self) -> bool {
        (self.attempt.lock().as_ref()).is_some_and(|attempt| {
            attempt.fault().is_some() && attempt.began.elapsed() < MAX_START + RETRY_AFTER
        })
    }

    /// Ends the plugin. It cannot be started again.
    pub fn retire(&self) {
        self.retired.cancel();
    }

    /// Starts it, unless it is starting or running.
    pub fn start(self: &Arc<Self>) -> Attempt {
        let mut attempt = self.attempt.lock();
        attempt.take_if(|attempt| attempt.fault().is_some());
        let start = || {
            let connecting = tokio::spawn(self.clone().connect());
            let crashed = |error| Err(Fault::Unstartable(format!("{error}")));
            let outcome = connecting
                .map(move |joined| joined.unwrap_or_else(crashed))
                .boxed()
                .shared();
            tokio::spawn(self.clone().follow(outcome.clone()));
            Attempt {
                began: Instant::now(),
                outcome,
            }
        };
        attempt.get_or_insert_with(start).clone()
    }

    /// Sends the call once, whatever comes of it.
    pub async fn call(
        self: &Arc<Self>,
        call: Call,
        terms: &Terms,
    ) -> Result<CallToolResult, Failure> {
        let connection = tokio::select! {
            outcome = self.start().outcome => outcome,
            () = terms.cancel.cancelled() => Err(Fault::Cancelled),
            () = terms.expired() => Err(Fault::StillStarting),
        };
        let connection = connection.map_err(|fault| Failure { fault, sent: false })?;
        let left = terms.deadline.map(|deadline| deadline - Instant::now());
        let limit = self.timeout().min(left.unwrap_or(Duration::MAX));
        (connection.call(call, terms, limit).await).map_err(|fault| Failure { fault, sent: true })
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.settings.timeout as u64)
    }

    async fn connect(self: Arc<Self>) -> Result<Arc<Connection>, Fault> {
        let limit = self.timeout().min(MAX_START);
        let connection = Connection::open(&self.host, &self.settings, &self.retired, limit).await?;
        self.remember(connection.tools(limit).await?);
        Ok(Arc::new(connection))
    }

    /// Keeps the list of tools, and the panel, up to date for as long as the connection lasts.
    async fn follow(
        self: Arc<Self>,
        outcome: impl Future<Output = Result<Arc<Connection>, Fault>>,
    ) {
        self.host.events.publish(Event::PluginsChanged);
        if let Ok(connection) = outcome.await {
            self.host.events.publish(Event::PluginsChanged);
            while connection.tools_changed().await {
                if let Ok(tools) = connection.tools(self.timeout()).await {
                    self.remember(tools);
                    self.host.events.publish(Event::PluginsChanged);
                }
                tokio::time::sleep(RELIST_PAUSE).await;
            }
        }
        self.host.events.publish(Event::PluginsChanged);
    }

    fn remember(&self, tools: Vec<Value>) {
        let settings = digest(&self.settings);
        let stored = (self.host.store)
            .commit_lazily(|store| store::plugins::put(store, &self.name, &settings, &tools));
        if let Err(error) = stored {
            tracing::warn!(
                "the tools of the plugin {} are not stored: {error}",
                self.name
            );
        }
        *self.tools.lock() = Some(tools.into());
        self.host.relisted.store(true, Ordering::Release);
    }
}

/// Of the settings that can change what a plugin lists. They may hold keys, so they are not stored.
fn digest(settings: &PluginConfig) -> String {
    let PluginConfig {
        command,
        args,
        env,
        cwd,
        url,
        headers,
        enabled: _,
        timeout: _,
    } = settings;
    tabhand_protocol::digest::digest(&json!([command, args, env, cwd, url, headers]).to_string())
}
