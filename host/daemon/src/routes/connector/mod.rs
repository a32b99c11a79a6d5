//! The connector: MCP over HTTP on loopback, for ChatGPT to call through the user's tunnel.
//! A request passes [`listener`], [`gate`] and [`request`], in that order.

mod addresses;
mod catch_up;
mod gate;
mod inbox;
mod listener;
mod rate;
mod request;
mod sessions;
mod tunnel;
mod twins;
mod widget;

use std::sync::Arc;

use parking_lot::Mutex;
use tabhand_ipc::Home;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::connector::{
    ConnectorState, LastCall, OpenAiAccount, PerSurface, TunnelChoice, TunnelProgram, TurnOn,
};
use tabhand_shell::Runner;
use tokio_util::sync::CancellationToken;

use super::mcp::Listing;
use crate::config_file::ConfigFile;
use crate::services::browsers::Browsers;
use crate::services::changes::Changes;
use crate::services::chats::Chats;
use crate::services::events::Events;
use crate::services::identity::Identities;
use crate::services::mascot::Mascots;
use crate::services::policy::Policy;
use crate::store::connector::ConnectorSetup;
use crate::store::{self, Store};
use crate::tools::{Catalogue, Dispatcher};
use addresses::ServedSurface;
use listener::Listener;
use tunnel::Tunnel;

pub struct Connector {
    pub browsers: Arc<Browsers>,
    pub catalogue: Arc<Catalogue>,
    pub changes: Arc<Changes>,
    pub chats: Arc<Chats>,
    pub config: Arc<ConfigFile>,
    pub dispatcher: Arc<Dispatcher>,
    pub events: Events,
    pub home: Home,
    pub identities: Arc<Identities>,
    pub mascots: Arc<Mascots>,
    pub policy: Arc<Policy>,
    pub runner: Arc<Runner>,
    pub store: Arc<Store>,
    pub serving: Serving,
}

/// What the connector itself keeps while the daemon runs.
pub struct Serving {
    /// Held while it is turned on or off.
    switching: tokio::sync::Mutex<()>,
    parts: Mutex<Parts>,
    /// By [`ServedSurface`].
    listings: [Arc<Listing>; 3],
    rates: rate::Rates,
    sessions: sessions::Sessions,
    twins: twins::Twins,
    /// Held from reading a chat's inbox to marking it delivered, so that one result carries it.
    inboxes: Mutex<()>,
    last_call: Mutex<Option<LastCall>>,
}

#[derive(Default)]
struct Parts {
    listener: Option<Listener>,
    keys: Option<Arc<Keys>>,
    tunnel: Option<Tunnel>,
    /// Kept in memory alone.
    openai: OpenAiAccount,
    /// Why it could not be turned on again when the daemon started.
    problem: Option<Error>,
}

struct Keys {
    secrets: PerSurface,
    /// Ends the calls that came in with them.
    revoked: CancellationToken,
}

impl Serving {
    pub fn new(catalogue: &Arc<Catalogue>) -> Self {
        Self {
            switching: Default::default(),
            parts: Mutex::default(),
            listings: ServedSurface::ALL
                .map(|surface| Listing::new(catalogue.clone(), surface.holds())),
            rates: rate::Rates::default(),
            sessions: sessions::Sessions::default(),
            twins: twins::Twins::default(),
            inboxes: Mutex::default(),
            last_call: Mutex::default(),
        }
    }
}

impl Connector {
    pub fn forget_old(&self) {
        self.serving.twins.forget_old();
    }

    pub fn is_on(&self) -> bool {
        self.serving.parts.lock().listener.is_some()
    }

    /// Stops serving, and leaves what is saved as it is.
    pub async fn wind_down(&self) {
        let parts = std::mem::take(&mut *self.serving.parts.lock());
        if let Some(keys) = parts.keys {
            keys.revoked.cancel();
        }
        if let Some(listener) = parts.listener {
            listener.close().await;
        }
        if let Some(tunnel) = parts.tunnel {
            tunnel.close().await;
        }
    }

    fn tunnel_url(&self) -> Option<String> {
        self.serving.parts.lock().tunnel.as_ref()?.view().url
    }

    /// Serves the same URLs as the last daemon did, if that had the connector on.
    pub async fn resume(self: &Arc<Self>) {
        let resumed = match self.store.read(store::connector::get) {
            Ok(Some(saved)) if saved.on => self.apply(TurnOn::default()).await,
            saved => saved.map(drop),
        };
        if let Err(error) = resumed {
            tracing::warn!("the connector stays off: {error}");
            self.serving.parts.lock().problem = Some(error);
        }
    }

    /// Returns once a tunnel, if there is one, has connected or failed.
    pub async fn turn_on(self: &Arc<Self>, wish: TurnOn) -> Result<ConnectorState> {
        addresses::configured(&*self.config.load()?)?;
        self.apply(wish).await?;
        let settled = (self.serving.parts.lock().tunnel.as_ref()).map(Tunnel::settled);
        if let Some(settled) = settled {
            settled.await;
        }
        Ok(self.state())
    }

    async fn apply(self: &Arc<Self>, wish: TurnOn) -> Result<()> {
        let _one_at_a_time = self.serving.switching.lock().await;
        let before = self.store.read(store::connector::get)?;
        let wanted_port = wish.port.or(before.as_ref().map(|saved| saved.port));
        let serving = (self.serving.parts.lock().listener.as_ref()).map(Listener::port);
        let (port, socket) = match serving.filter(|port| Some(*port) == wanted_port) {
            Some(port) => (port, None),
            None => listener::bind(wanted_port)
                .await
                .map(|(port, socket)| (port, Some(socket)))?,
        };
        let tunnel_before = before.as_ref().and_then(|saved| saved.tunnel);
        let saved = ConnectorSetup {
            on: true,
            port,
            tunnel: wish.tunnel.map_or(tunnel_before, TunnelChoice::program),
            secrets: (before.filter(|_| wish.rotate != Some(true)))
                .map_or_else(addresses::new_secrets, |saved| saved.secrets),
        };
        self.store
            .commit(|store| store::connector::put(store, &saved))?;

        let known_account = self.serving.parts.lock().openai.clone();
        let account = wish.openai.unwrap_or_default().or(&known_account);
        // OpenAI's program is given the secret path and the account when it starts.
        let is_outdated = saved.tunnel == Some(TunnelProgram::Openai)
            && (wish.rotate == Some(true) || account != known_account);
        if socket.is_some() {
            self.wind_down().await;
        }
        // One that is down is tried again at once: the user may just have mended it.
        let stale = (self.serving.parts.lock().tunnel).take_if(|tunnel| {
            let view = tunnel.view();
            Some(view.program) != saved.tunnel || view.problem.is_some() || is_outdated
        });
        if let Some(stale) = stale {
            stale.close().await;
        }
        let mut parts = self.serving.parts.lock();
        parts.openai = account;
        if let Some(old) = parts.keys.take_if(|keys| keys.secrets != saved.secrets) {
            old.revoked.cancel();
        }
        parts.keys.get_or_insert_with(|| {
            let (secrets, revoked) = (saved.secrets, CancellationToken::new());
            Arc::new(Keys { secrets, revoked })
        });
        if let Some(socket) = socket {
            parts.listener = Some(Listener::serve(self.clone(), port, socket));
        }
        if let Some(program) = saved.tunnel {
            (parts.tunnel).get_or_insert_with(|| Tunnel::open(self.clone(), program, port));
        }
        self.events.publish(Event::ConnectorChanged);
        Ok(())
    }

    /// The secrets are kept for the next time. A tunnel is opened again only when it is asked for.
    pub async fn turn_off(&self) -> Result<ConnectorState> {
        let _one_at_a_time = self.serving.switching.lock().await;
        self.wind_down().await;
        self.store.commit(|store| {
            let Some(mut saved) = store::connector::get(store)? else {
                return Ok(());
            };
            (saved.on, saved.tunnel) = (false, None);
            store::connector::put(store, &saved)
        })?;
        self.events.publish(Event::ConnectorChanged);
        Ok(self.state())
    }

    pub fn state(&self) -> ConnectorState {
        let configured = (self.config.load()).and_then(|config| addresses::configured(&config));
        let needs_refresh = self
            .serving
            .listings
            .iter()
            .any(|listing| listing.is_stale());
        let parts = self.serving.parts.lock();
        let tunnel = parts.tunnel.as_ref().map(Tunnel::view);
        let public = match &tunnel {
            Some(tunnel) => tunnel.url.clone(),
            None => configured.clone().ok().flatten().map(String::from),
        };
        let loopback =
            (parts.listener.as_ref()).map(|listener| addresses::loopback(listener.port()));
        let urls = |base: &String| Some(addresses::urls(base, &parts.keys.as_ref()?.secrets));
        let problem = parts.problem.clone().or(configured.err());
        ConnectorState {
            on: loopback.is_some(),
            urls: public.as_ref().or(loopback.as_ref()).and_then(urls),
            local: loopback.as_ref().and_then(urls),
            public: loopback.is_some() && public.is_some(),
            tunnel,
            last_call: self.serving.last_call.lock().clone(),
            needs_refresh,
            cause: problem.as_ref().and_then(|error| error.cause.clone()),
            problem: problem.map(|error| error.message),
        }
    }
}
