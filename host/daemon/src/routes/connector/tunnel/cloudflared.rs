//! A quick tunnel of Cloudflare's, which needs no account.

use std::io;
use std::path::Path;

use super::program::{Launch, Report, https_origin};

/// Without a config of its own it reads the user's, whose ingress rules would override `--url`.
const CONFIG: &str = "no-autoupdate: true\n";

pub fn launch(target: &str, config: &Path) -> io::Result<Launch> {
    std::fs::write(config, CONFIG)?;
    let config = config.to_string_lossy();
    // QUIC, its first choice, needs UDP, which many networks block.
    let args = [
        "tunnel",
        "--config",
        &config,
        "--protocol",
        "http2",
        "--url",
        target,
    ];
    Ok(Launch::new("cloudflared", args, read))
}

fn read(line: &str) -> Option<Report> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        // It draws a box around its address, before it has connected. Other lines name other URLs.
        [.., "|", url, "|"] => https_origin(url).map(Report::Address),
        [_time, "INF", "Registered", "tunnel", "connection", ..] => Some(Report::Connected(None)),
        [_time, "ERR", ref words @ ..] => Some(Report::Error(words.join(" "))),
        _ => None,
    }
}
