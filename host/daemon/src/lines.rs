//! Reads another program's output a line at a time, in bounded memory.

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

const BUFFER_BYTES: usize = 64 << 10;

#[derive(Debug, PartialEq)]
pub enum Line {
    /// With its ending, unless the input ended first.
    Whole(Vec<u8>),
    /// Reported as soon as the limit is passed. The rest of that line is skipped.
    TooLong,
}

pub struct LineReader<R> {
    input: BufReader<R>,
    max_bytes: usize,
    line: Vec<u8>,
    skipping: bool,
}

impl<R: AsyncRead + Unpin> LineReader<R> {
    pub fn new(input: R, max_bytes: usize) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            max_bytes,
            line: Vec::new(),
            skipping: false,
        }
    }

    /// `None` once the input has ended or failed. Safe to cancel.
    pub async fn next(&mut self) -> Option<Line> {
        loop {
            let room = (self.max_bytes + 1).saturating_sub(self.line.len());
            let mut input = (&mut self.input).take(room as u64);
            input.read_until(b'\n', &mut self.line).await.ok()?;
            let line = std::mem::take(&mut self.line);
            if line.is_empty() {
                return None;
            }
            let too_long = line.len() > self.max_bytes && !line.ends_with(b"\n");
            if !std::mem::replace(&mut self.skipping, too_long) {
                return Some(if too_long {
                    Line::TooLong
                } else {
                    Line::Whole(line)
                });
            }
        }
    }

    /// The next line that is within the limit and not blank, as trimmed text.
    pub async fn next_text(&mut self) -> Option<String> {
        loop {
            if let Line::Whole(line) = self.next().await?
                && !content(&line).is_empty()
            {
                return Some(String::from_utf8_lossy(content(&line)).into_owned());
            }
        }
    }
}

/// A line without its BOM, its ending and the spaces around it.
pub fn content(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes())
        .unwrap_or(line)
        .trim_ascii()
}

#[cfg(test)]
#[path = "lines_tests.rs"]
mod tests;
