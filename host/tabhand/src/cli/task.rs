//! Gathers what `tabhand chat` sends: its argument, the text that is piped in, and pictures.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use tabhand_protocol::output::Image;
use tokio::io::AsyncReadExt;

use super::exit::wrong_usage;
use super::terminal::note;

/// A program that starts this one may leave it a pipe to which nobody will ever write.
const SILENCE_LIMIT: Duration = Duration::from_secs(5);
/// No message could hold this much.
const MAX_PIPED_BYTES: usize = 16 << 20;

/// Takes `-` out of `task`, and gives the text on standard input if there is any.
pub async fn piped_text(task: &mut Option<String>) -> anyhow::Result<Option<String>> {
    let is_asked_for = task.take_if(|task| task == "-").is_some();
    if !is_asked_for && std::io::stdin().is_terminal() {
        return Ok(None);
    }
    let limit = if is_asked_for {
        Duration::MAX
    } else {
        SILENCE_LIMIT
    };
    let text = decode(&read_all(limit).await?)?;
    if text.trim().is_empty() && is_asked_for {
        return Err(wrong_usage(
            "`-` takes the task from standard input, which was empty. Nothing was sent.",
        ));
    }
    Ok(Some(text).filter(|text| !text.trim().is_empty()))
}

async fn read_all(silence_limit: Duration) -> anyhow::Result<Vec<u8>> {
    let (mut input, mut bytes) = (tokio::io::stdin(), Vec::new());
    loop {
        bytes.reserve(64 << 10);
        let Ok(read) = tokio::time::timeout(silence_limit, input.read_buf(&mut bytes)).await else {
            return Err(wrong_usage(format!(
                "standard input is still open and has been silent for {} s, so nothing was sent. \
                 Give `-` as the task to wait for all of it, or add `</dev/null` to ignore it.",
                silence_limit.as_secs()
            )));
        };
        if read.context("cannot read standard input; add `</dev/null` to ignore it")? == 0 {
            return Ok(bytes);
        }
        if bytes.len() > MAX_PIPED_BYTES {
            return Err(wrong_usage(format!(
                "the piped text is over {} MiB. Nothing was sent: put it in a file and name that.",
                MAX_PIPED_BYTES >> 20
            )));
        }
    }
}

/// Reads UTF-8 or, by its BOM, UTF-16.
fn decode(bytes: &[u8]) -> anyhow::Result<String> {
    let (text, _, has_errors) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\0') {
        return Err(wrong_usage(
            "what is piped in is not text, so nothing was sent. --image attaches a picture.",
        ));
    }
    if has_errors {
        note("Some of the piped text is not UTF-8, and is sent as U+FFFD.");
    }
    Ok(text.into_owned())
}

pub fn pictures(files: &[PathBuf]) -> anyhow::Result<Vec<Image>> {
    let load = |file: &PathBuf| {
        tabhand_daemon::shared::load_picture(file).map_err(|cause| {
            let file = file.display();
            wrong_usage(format!("cannot attach {file}: {cause}. Nothing was sent."))
        })
    };
    files.iter().map(load).collect()
}
