//! Serves one client of the daemon's socket.

use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use serde_json::{Value, json};
use tabhand_ipc::Stream;
use tabhand_protocol::error::{Code, Error, Result, parse_arguments};
use tabhand_protocol::wire::browser::{Hello, Notice, Welcome};
use tabhand_protocol::wire::ids::BrowserId;
use tabhand_protocol::wire::rpc::{self, Message, Opening, Route};
use tabhand_protocol::wire::{VERSION, frame};
use tokio::io::{AsyncWrite, BufReader};
use tokio::sync::{Semaphore, mpsc};

use super::{Methods, Request};
use crate::daemon::Daemon;
use crate::services::browsers::Link;

const OPENING_TIMEOUT: Duration = Duration::from_secs(10);
/// Requests of one client that may be waiting at once.
const MAX_IN_FLIGHT: usize = 256;

pub async fn serve(daemon: Arc<Daemon>, methods: Arc<Methods>, mut stream: Stream) {
    let Ok(Ok(Some(first))) = tokio::time::timeout(OPENING_TIMEOUT, frame::read(&mut stream)).await
    else {
        return;
    };
    let opening = serde_json::from_slice::<Opening>(&first);
    if opening.as_ref().is_ok_and(|opening| opening.debug_log) {
        daemon.debug_log.set(true);
    }
    match opening {
        Ok(opening) => match opening.route {
            Route::Browser | Route::Cli => serve_rpc(daemon, methods, stream, opening).await,
            Route::Mcp { folder } => {
                let admitted = (opening.version == VERSION)
                    .then_some(())
                    .ok_or_else(|| version_mismatch("`tabhand mcp`", &opening.version));
                daemon.stdio.serve(stream, folder, admitted).await;
            }
        },
        Err(error) => tracing::warn!("a client opened with something unknown: {error}"),
    }
}

async fn serve_rpc(daemon: Arc<Daemon>, methods: Arc<Methods>, stream: Stream, opening: Opening) {
    let peer = tabhand_ipc::peer_pid(&stream);
    let (input, output) = tokio::io::split(stream);
    let (link, unread) = Link::new();
    let writer = tokio::spawn(write_out(
        unread,
        output,
        matches!(opening.route, Route::Browser),
    ));
    let in_flight = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
    let mut client = Client {
        daemon,
        methods,
        link: link.clone(),
        opening,
        peer,
        browser: None,
        in_flight,
    };
    let mut input = BufReader::new(input);
    while let Some(Ok(Some(bytes))) = link
        .closed
        .run_until_cancelled(frame::read(&mut input))
        .await
    {
        match serde_json::from_slice::<Message>(&bytes) {
            Ok(message) => client.receive(message),
            Err(error) => link.send(rpc::notification(&Notice::Fault {
                message: format!("A frame was not a JSON-RPC message ({error}). Nothing ran. Reload the extension."),
            })),
        }
    }
    link.closed.cancel();
    writer.abort();
    if let Some(browser) = &client.browser
        && client.daemon.browsers.unpair(browser, &link)
    {
        client.daemon.chats.browser_left(browser);
    }
}

async fn write_out(
    mut unread: mpsc::Receiver<String>,
    mut output: impl AsyncWrite + Unpin,
    to_browser: bool,
) -> std::io::Result<()> {
    while let Some(message) = unread.recv().await {
        for part in if to_browser {
            rpc::parts(message)
        } else {
            vec![message]
        } {
            frame::write(&mut output, part.as_bytes()).await?;
        }
    }
    Ok(())
}

struct Client {
    daemon: Arc<Daemon>,
    methods: Arc<Methods>,
    link: Arc<Link>,
    opening: Opening,
    peer: Option<u32>,
    /// Set by `hello`.
    browser: Option<BrowserId>,
    in_flight: Arc<Semaphore>,
}

impl Client {
    fn receive(&mut self, mut message: Message) {
        let Some(method) = message.method.take() else {
            return self.link.answered(message);
        };
        let (link, id) = (self.link.clone(), message.id);
        let respond = move |result: Result<Value>| {
            if !id.is_null() {
                link.send(rpc::response(&id, result));
            }
        };
        if let Err(error) = self.admit(&method) {
            return respond(Err(error));
        }
        if method == "hello" {
            return self.hello(message.params, respond);
        }
        let Ok(permit) = self.in_flight.clone().try_acquire_owned() else {
            return respond(Err(Error::new(
                Code::Busy,
                "too many requests are waiting. Try again shortly.",
            )));
        };
        let request = Request {
            daemon: self.daemon.clone(),
            browser: self.browser.clone(),
            link: self.link.clone(),
            peer: self.peer,
        };
        let mut answer = self.methods.call(&method, request, message.params);
        // What needs no wait is answered here, so that a page's events keep their order.
        match (&mut answer).now_or_never() {
            Some(result) => respond(result),
            None => drop(tokio::spawn(async move {
                respond(answer.await);
                drop(permit);
            })),
        }
    }

    fn admit(&self, method: &str) -> Result<()> {
        let from_cli = matches!(self.opening.route, Route::Cli);
        if self.opening.version != VERSION && !(from_cli && matches!(method, "status" | "stop")) {
            return Err(version_mismatch(
                "the program that connected",
                &self.opening.version,
            ));
        }
        if (method == "hello") != (!from_cli && self.browser.is_none()) {
            return Err(Error::invalid(
                "a port opens with one `hello`. Nothing ran. Reload the extension.",
            ));
        }
        Ok(())
    }

    fn hello(&mut self, params: Value, respond: impl FnOnce(Result<Value>)) {
        // The version comes first: another one may word the rest differently.
        let version = params["version"].as_str().unwrap_or("unknown");
        if version != VERSION {
            return respond(Err(version_mismatch("the extension", version)));
        }
        match parse_arguments::<Hello>(params) {
            Err(error) => respond(Err(error)),
            Ok(Hello {
                browser,
                name,
                tabs,
                version,
            }) => {
                respond(Ok(json!(Welcome { version })));
                self.daemon
                    .browsers
                    .pair(browser.clone(), name, self.link.clone());
                self.daemon.chats.browser_paired(&browser, &tabs);
                self.browser = Some(browser);
            }
        }
    }
}

pub fn version_mismatch(other: &str, version: &str) -> Error {
    let message = format!(
        "the daemon is version {VERSION} and {other} is {}, so nothing runs. \
         Run `tabhand setup`, then reload the extension at chrome://extensions.",
        tabhand_protocol::text::clip(version, 40)
    );
    Error::new(Code::VersionMismatch, message)
}
