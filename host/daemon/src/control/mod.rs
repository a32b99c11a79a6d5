//! The methods that the command line and the extension call. Those named `page.*` come from a
//! content script and carry no authority; the service worker lets only the extension's own pages
//! call the others.

mod cards;
mod catch_up;
mod changes;
mod chats;
pub mod choosing;
mod colours;
pub mod connection;
mod connector;
pub mod doctor;
mod following;
mod jobs;
mod modes;
mod pages;
mod plugins;
pub mod record;
mod settings;
mod starting;
pub mod status;
#[cfg(test)]
mod typescript;
mod views;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result, parse_arguments};
use tabhand_protocol::identity::Attested;
use tabhand_protocol::wire::ids::BrowserId;
use tabhand_protocol::wire::page::Source;

use crate::daemon::Daemon;
use crate::services::approvals::User;
use crate::services::browsers::Link;

#[cfg(test)]
use typescript::Declarations;

pub fn table() -> Methods {
    let mut methods = Methods::default();
    status::register(&mut methods);
    settings::register(&mut methods);
    chats::register(&mut methods);
    modes::register(&mut methods);
    starting::register(&mut methods);
    choosing::register(&mut methods);
    following::register(&mut methods);
    pages::register(&mut methods);
    changes::register(&mut methods);
    connector::register(&mut methods);
    plugins::register(&mut methods);
    record::register(&mut methods);
    jobs::register(&mut methods);
    doctor::register(&mut methods);
    methods
}

/// The parameters of a method that takes none.
#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Nothing {}

pub struct Request {
    pub daemon: Arc<Daemon>,
    /// `None` from the command line.
    browser: Option<BrowserId>,
    link: Arc<Link>,
    /// The process at the other end, if the daemon can see it.
    peer: Option<u32>,
}

impl Request {
    /// Take this before anything that grants: it refuses a process that a chat has started, and
    /// everyone while a chat has the mouse and keyboard.
    pub fn user(&self) -> Result<User> {
        let runner = &self.daemon.jobs.runner;
        if self.peer.is_some_and(|pid| runner.has_started(pid)) {
            let message = "this program was started by one of Tabhand's own jobs, and only the user may answer or grant. \
                           Use a terminal or a browser that you started yourself.";
            return Err(Error::new(Code::NotPermitted, message).because(Cause::StartedByJob));
        }
        self.daemon.approvals.check_not_frozen()
    }

    pub fn browser(&self) -> Result<&BrowserId> {
        self.browser
            .as_ref()
            .ok_or_else(|| Error::invalid("only the extension can ask this."))
    }

    /// Gives up `work` if the client leaves first, as a command does at Ctrl-C.
    async fn unless_left<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let done = self.link.closed.run_until_cancelled(work).await;
        done.ok_or_else(|| Error::new(Code::Disconnected, "the command has ended."))
    }

    pub fn attest(&self, source: Source) -> Result<Attested> {
        Attested::new(self.browser()?.clone(), source)
    }
}

/// What a method takes or gives. Only the tests turn such a type into TypeScript.
#[cfg(not(test))]
pub trait WireType {}
#[cfg(not(test))]
impl<T> WireType for T {}
#[cfg(test)]
pub use ts_rs::TS as WireType;

type Handler = Box<dyn Fn(Request, Value) -> BoxFuture<'static, Result<Value>> + Send + Sync>;

#[derive(Default)]
pub struct Methods {
    handlers: BTreeMap<&'static str, Handler>,
    #[cfg(test)]
    signatures: BTreeMap<&'static str, fn(&mut Declarations, &str) -> String>,
}

impl Methods {
    /// A method that answers at once. It holds up its client meanwhile, so it must be quick.
    pub fn add<P, R>(&mut self, name: &'static str, method: fn(&Request, P) -> Result<R>)
    where
        P: DeserializeOwned + WireType + Send + 'static,
        R: Serialize + WireType + 'static,
    {
        self.add_async(name, move |request, params| async move {
            method(&request, params)
        });
    }

    pub fn add_async<P, R, F>(
        &mut self,
        name: &'static str,
        method: impl Fn(Request, P) -> F + Send + Sync + 'static,
    ) where
        P: DeserializeOwned + WireType + 'static,
        R: Serialize + WireType + 'static,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let handler = move |request, params| {
            let answer = parse_arguments(params).map(|params| method(request, params));
            async { Ok(serde_json::to_value(answer?.await?)?) }
                .inspect(move |answer: &Result<Value>| {
                    if let Err(error) = answer {
                        tracing::debug!(method = %name, code = %error.code, "a request was refused");
                    }
                })
                .boxed()
        };
        self.handlers.insert(name, Box::new(handler));
        #[cfg(test)]
        self.signatures.insert(name, Declarations::method::<P, R>);
    }

    pub fn call(
        &self,
        name: &str,
        request: Request,
        params: Value,
    ) -> BoxFuture<'static, Result<Value>> {
        let params = if params.is_null() {
            serde_json::json!({})
        } else {
            params
        };
        match self.handlers.get(name) {
            Some(handler) => handler(request, params),
            None => {
                let message = format!(
                    "there is no method `{}`. Run `tabhand setup`.",
                    tabhand_protocol::text::clip(name, 80)
                );
                std::future::ready(Err(Error::new(Code::NotFound, message))).boxed()
            }
        }
    }

    #[cfg(test)]
    fn declare(&self, declarations: &mut Declarations) -> String {
        self.signatures
            .iter()
            .map(|(name, declare)| declare(declarations, name))
            .collect()
    }
}
