//! Runs the user's own `cloudflared` or `ngrok`, reads its public URL from what it prints, and
//! starts it again when it ends.

use std::sync::Arc;
use std::time::Duration;

use futures::{Stream, StreamExt};
use serde_json::Value;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::connector::{TunnelProgram, TunnelView};
use tabhand_shell::{Helper, HelperSpec};
use tokio::io::AsyncRead;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use url::Url;

use super::Connector;
use super::addresses::{self, ServedSurface};
use crate::lines::LineReader;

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
        let (shown, view) = watch::channel(TunnelView {
            program,
            url: None,
            problem: None,
        });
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

    /// Completes once it has a URL, has failed or is closed.
    pub fn settled(&self) -> impl Future<Output = ()> + use<> {
        let mut view = self.view.clone();
        async move {
            let _ = view
                .wait_for(|view| view.url.is_some() || view.problem.is_some())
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
            self.show(None, Some(problem));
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
        let spec = self.command();
        let started = self.connector.runner.start_helper(&spec);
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
        let ending = self.closing.run_until_cancelled(self.follow(lines)).await;
        process.stop().await;
        ending.map(|ending| format!("{} {ending}", spec.program))
    }

    async fn follow(&self, lines: impl Stream<Item = String>) -> String {
        let mut lines = std::pin::pin!(lines);
        let mut start_timeout = std::pin::pin!(tokio::time::sleep(START_TIMEOUT));
        let (mut is_up, mut last_error, mut last_line) = (false, None, None);
        let what = loop {
            let line = tokio::select! {
                line = lines.next() => line,
                () = &mut start_timeout, if !is_up => break format!("gave no URL within {START_TIMEOUT:?}"),
            };
            let Some(line) = line else {
                break "ended".to_owned();
            };
            match read(self.program, &line) {
                Some(Report::Up(url)) => {
                    is_up = true;
                    self.show(Some(url), None);
                }
                Some(Report::Error(error)) => last_error = Some(error),
                None => last_line = Some(line),
            }
        };
        match last_error.or(last_line) {
            Some(words) => format!("{what}: {}", self.without_secrets(words)),
            None => format!("{what}."),
        }
    }

    /// Both programs log the URLs of requests that failed.
    fn without_secrets(&self, mut words: String) -> String {
        if let Some(keys) = &self.connector.serving.parts.lock().keys {
            for surface in ServedSurface::ALL {
                words = words.replace(surface.secret(&keys.secrets), "…");
            }
        }
        tabhand_protocol::text::clip(&words, MAX_PROBLEM_CHARS)
    }

    fn show(&self, url: Option<String>, problem: Option<String>) {
        self.shown.send_replace(TunnelView {
            program: self.program,
            url,
            problem,
        });
        self.connector.events.publish(Event::ConnectorChanged);
    }

    fn command(&self) -> HelperSpec {
        let target = addresses::loopback(self.port);
        let config = self.connector.config.load();
        let domain = config
            .and_then(|config| addresses::configured(&config))
            .ok()
            .flatten();
        let domain = domain.map(|url| format!("--url={}", url.origin().ascii_serialization()));
        let (program, args) = match self.program {
            TunnelProgram::Cloudflared => (
                "cloudflared",
                vec!["tunnel", "--no-autoupdate", "--url", &target],
            ),
            // ngrok's inspector would show the secret paths to every local user.
            TunnelProgram::Ngrok => {
                let args = [
                    "http",
                    &target,
                    "--log=stdout",
                    "--log-format=json",
                    "--inspect=false",
                ];
                ("ngrok", args.into_iter().chain(domain.as_deref()).collect())
            }
        };
        HelperSpec {
            program: program.to_owned(),
            args: args.into_iter().map(str::to_owned).collect(),
            ..HelperSpec::default()
        }
    }
}

fn text_lines(output: impl AsyncRead + Unpin) -> impl Stream<Item = String> {
    futures::stream::unfold(LineReader::new(output, MAX_LINE_BYTES), |mut lines| async {
        Some((lines.next_text().await?, lines))
    })
}

enum Report {
    Up(String),
    Error(String),
}

fn read(program: TunnelProgram, line: &str) -> Option<Report> {
    let up = |url: &str| {
        let url = Url::parse(url).ok().filter(|url| url.scheme() == "https")?;
        Some(Report::Up(url.origin().ascii_serialization()))
    };
    match program {
        // It draws a box around its address. Other lines name other URLs, its own service's too.
        TunnelProgram::Cloudflared => match line.split_whitespace().collect::<Vec<_>>()[..] {
            [.., "|", url, "|"] => up(url),
            [_time, "ERR", ref words @ ..] => Some(Report::Error(words.join(" "))),
            _ => None,
        },
        TunnelProgram::Ngrok => {
            let entry: Value = serde_json::from_str(line).ok()?;
            match (entry["msg"].as_str()?, entry["lvl"].as_str()?) {
                ("started tunnel", _) => up(entry["url"].as_str()?),
                (_, "eror" | "crit") => {
                    let words: Vec<_> = entry["err"].as_str()?.split_whitespace().collect();
                    Some(Report::Error(words.join(" ")))
                }
                _ => None,
            }
        }
    }
}
