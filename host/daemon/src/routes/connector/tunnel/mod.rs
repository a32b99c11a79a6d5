//! Runs the user's own tunnel program, learns from its log when it is connected, and starts it
//! again when it ends. Each program's arguments and log are known to one submodule.

mod cloudflared;
mod ngrok;
mod openai;
mod program;

use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::connector::{OpenAiAccount, PerSurface, TunnelProgram, TunnelView};
use tabhand_shell::Helper;
use tokio::io::AsyncRead;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use super::Connector;
use super::addresses::{self, ServedSurface};
use crate::lines::LineReader;
use program::{Launch, Report};

/// Twice what cloudflared itself waits for its address.
const START_TIMEOUT: Duration = Duration::from_secs(30);
/// The pause before the next start doubles from the first to the longest.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_LINE_BYTES: usize = 16 << 10;
const MAX_PROBLEM_CHARS: usize = 400;

pub struct Tunnel {
    view: watch::Receiver<TunnelView>,
    closing: CancellationToken,
    keeping: JoinHandle<()>,
}

impl Tunnel {
    pub fn open(connector: Arc<Connector>, program: TunnelProgram, port: u16) -> Self {
        let (shown, view) = watch::channel(TunnelView::starting(program));
        let closing = CancellationToken::new();
        let supervisor = Supervisor {
            connector,
            program,
            port,
            shown,
            closing: closing.clone(),
        };
        Self {
            view,
            closing,
            keeping: tokio::spawn(supervisor.keep()),
        }
    }

    pub fn view(&self) -> TunnelView {
        self.view.borrow().clone()
    }

    /// Completes once it is connected, has failed or is closed.
    pub fn settled(&self) -> impl Future<Output = ()> + use<> {
        let mut view = self.view.clone();
        async move {
            let _ = view
                .wait_for(|view| *view != TunnelView::starting(view.program))
                .await;
        }
    }

    pub async fn close(self) {
        self.closing.cancel();
        let _ = self.keeping.await;
    }
}

struct Supervisor {
    connector: Arc<Connector>,
    program: TunnelProgram,
    port: u16,
    shown: watch::Sender<TunnelView>,
    closing: CancellationToken,
}

impl Supervisor {
    async fn keep(self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let started = tokio::time::Instant::now();
            let Some(problem) = self.run_once().await else {
                return;
            };
            self.show_problem(problem);
            if started.elapsed() > LONGEST_PAUSE {
                pause = FIRST_PAUSE;
            }
            if self
                .closing
                .run_until_cancelled(tokio::time::sleep(pause))
                .await
                .is_none()
            {
                return;
            }
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Why the program ended, unless the tunnel was closed.
    async fn run_once(&self) -> Option<String> {
        let launch = match self.closing.run_until_cancelled(self.launch()).await? {
            Ok(launch) => launch,
            Err(problem) => return Some(problem),
        };
        let started = self.connector.runner.start_helper(&launch.spec);
        let Helper {
            stdout,
            stderr,
            process,
            ..
        } = match self.closing.run_until_cancelled(started).await? {
            Ok(helper) => helper,
            Err(error) => {
                return Some(format!(
                    "{error}. Install it, then turn the connector on again."
                ));
            }
        };
        let lines = futures::stream::select(text_lines(stdout), text_lines(stderr));
        let ending = (self.closing)
            .run_until_cancelled(self.follow(&launch, lines))
            .await;
        process.stop().await;
        ending
    }

    async fn launch(&self) -> Result<Launch, String> {
        let Connector {
            home,
            config,
            runner,
            ..
        } = &*self.connector;
        let target = addresses::loopback(self.port);
        match self.program {
            TunnelProgram::Cloudflared => {
                let file = home.tunnel_config_file();
                cloudflared::launch(&target, &file)
                    .map_err(|error| format!("Cannot write {}: {error}.", file.display()))
            }
            TunnelProgram::Ngrok => {
                let domain = config
                    .load()
                    .and_then(|config| addresses::configured(&config));
                Ok(ngrok::launch(&target, domain.ok().flatten()))
            }
            TunnelProgram::Openai => {
                let secrets = self.secrets().ok_or("The connector was turned off.")?;
                let given: OpenAiAccount = self.connector.serving.parts.lock().openai.clone();
                let socket = home.tunnel_socket_file();
                // A program that was killed leaves its socket behind, and the next could not listen.
                let _ = socket.as_ref().map(std::fs::remove_file);
                let core_url = addresses::urls(&target, &secrets).core;
                openai::launch(
                    core_url,
                    &given,
                    runner.environment().await,
                    socket.as_deref(),
                )
            }
        }
    }

    /// Shows what the program reports, and gives the reason once it is of no more use.
    async fn follow(&self, launch: &Launch, lines: impl Stream<Item = String>) -> String {
        let mut lines = std::pin::pin!(lines);
        let mut start_timeout = std::pin::pin!(tokio::time::sleep(START_TIMEOUT));
        let (mut has_connected, mut url, mut last_error, mut last_line) = (false, None, None, None);
        let what = loop {
            let line = tokio::select! {
                line = lines.next() => line,
                () = &mut start_timeout, if !has_connected => break format!("did not connect within {START_TIMEOUT:?}"),
            };
            let Some(line) = line else {
                break "ended".to_owned();
            };
            match (launch.read)(&line) {
                Some(Report::Address(address)) => url = Some(address),
                Some(Report::Connected(address)) => {
                    url = address.or(url);
                    if url.is_some() || launch.tunnel_id.is_some() {
                        has_connected = true;
                        self.show(TunnelView {
                            url: url.clone(),
                            tunnel_id: launch.tunnel_id.clone(),
                            ..TunnelView::starting(self.program)
                        });
                    }
                }
                Some(Report::Disconnected(error)) => {
                    self.show_problem(self.problem(
                        launch,
                        "is not connected",
                        Some(error.clone()),
                    ));
                    last_error = Some(error);
                }
                Some(Report::Error(error)) => last_error = Some(error),
                None => last_line = Some(line),
            }
        };
        self.problem(launch, &what, last_error.or(last_line))
    }

    /// The programs log the URLs of requests that failed, and a server may quote a wrong key.
    fn problem(&self, launch: &Launch, what: &str, own_words: Option<String>) -> String {
        let program = &launch.spec.program;
        let Some(mut words) = own_words else {
            return format!("{program} {what}.");
        };
        let secrets = self.secrets();
        let paths = (secrets.iter())
            .flat_map(|secrets| ServedSurface::ALL.map(|surface| surface.secret(secrets)));
        for secret in paths.chain(launch.key.as_deref()) {
            words = words.replace(secret, "…");
        }
        let words = tabhand_protocol::text::clip(&words, MAX_PROBLEM_CHARS);
        format!("{program} {what}: {words}")
    }

    fn secrets(&self) -> Option<PerSurface> {
        Some(
            self.connector
                .serving
                .parts
                .lock()
                .keys
                .as_ref()?
                .secrets
                .clone(),
        )
    }

    fn show_problem(&self, problem: String) {
        self.show(TunnelView {
            problem: Some(problem),
            ..TunnelView::starting(self.program)
        });
    }

    fn show(&self, view: TunnelView) {
        self.shown.send_replace(view);
        self.connector.events.publish(Event::ConnectorChanged);
    }
}

fn text_lines(output: impl AsyncRead + Unpin) -> impl Stream<Item = String> {
    futures::stream::unfold(LineReader::new(output, MAX_LINE_BYTES), |mut lines| async {
        Some((lines.next_text().await?, lines))
    })
}
