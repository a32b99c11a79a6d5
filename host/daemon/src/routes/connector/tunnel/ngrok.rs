//! A tunnel of ngrok's, which keeps its domain from one start to the next.

use serde_json::Value;
use url::Url;

use super::program::{Launch, Report, https_origin};

pub fn launch(target: &str, domain: Option<Url>) -> Launch {
    let domain = domain.map(|url| format!("--url={}", url.origin().ascii_serialization()));
    // Its inspector would show the secret paths to every local user.
    let args = [
        "http",
        target,
        "--log=stdout",
        "--log-format=json",
        "--log-level=info",
        "--inspect=false",
    ];
    Launch::new("ngrok", args.into_iter().chain(domain.as_deref()), read)
}

fn read(line: &str) -> Option<Report> {
    let entry: Value = serde_json::from_str(line).ok()?;
    match (entry["msg"].as_str()?, entry["lvl"].as_str()?) {
        ("started tunnel", _) => Some(Report::Connected(Some(https_origin(
            entry["url"].as_str()?,
        )?))),
        (_, "eror" | "crit") => {
            let words: Vec<_> = entry["err"].as_str()?.split_whitespace().collect();
            Some(Report::Error(words.join(" ")))
        }
        _ => None,
    }
}
