//! Connects the blocking pipes of a Windows pseudo console to tokio.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::Handle;

use super::{Reader, Writer};

/// A new console asks where the cursor is, and shows nothing until it is told.
const CURSOR_QUERY: &[u8] = b"\x1b[6n";
const CURSOR_AT_TOP: &[u8] = b"\x1b[1;1R";
const BUFFER_BYTES: usize = 16 << 10;

pub(super) fn bridge(
    mut screen: impl Read + Send + 'static,
    keyboard: impl Write + Send + 'static,
) -> io::Result<(Reader, Writer)> {
    let (reader, mut shown) = tokio::io::duplex(BUFFER_BYTES);
    let (writer, mut typed) = tokio::io::duplex(BUFFER_BYTES);
    let keyboard = Arc::new(Mutex::new(keyboard));
    let press = move |keys: &[u8]| {
        keyboard
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .write_all(keys)
    };

    let (runtime, answer) = (Handle::current(), press.clone());
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; BUFFER_BYTES];
        let mut query = Query::default();
        // Reads on when nobody listens: closing a console blocks until its output is drained.
        while let Ok(count @ 1..) = screen.read(&mut buffer) {
            if query.first_seen_in(&buffer[..count]) {
                let _ = answer(CURSOR_AT_TOP);
            }
            let _ = runtime.block_on(shown.write_all(&buffer[..count]));
        }
    })?;
    let runtime = Handle::current();
    thread::Builder::new().spawn(move || {
        let mut buffer = [0; BUFFER_BYTES];
        while let Ok(count @ 1..) = runtime.block_on(typed.read(&mut buffer)) {
            if press(&buffer[..count]).is_err() {
                return;
            }
        }
    })?;
    Ok((Box::new(reader), Box::new(writer)))
}

/// Finds the cursor query, however it is split between reads.
#[derive(Default)]
struct Query {
    matched: usize,
}

impl Query {
    fn first_seen_in(&mut self, bytes: &[u8]) -> bool {
        self.matched < CURSOR_QUERY.len()
            && bytes.iter().any(|byte| {
                let continues = *byte == CURSOR_QUERY[self.matched];
                self.matched = if continues {
                    self.matched + 1
                } else {
                    usize::from(*byte == CURSOR_QUERY[0])
                };
                self.matched == CURSOR_QUERY.len()
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn answers_a_split_cursor_query_once_and_carries_both_ways() {
        let screen = Read::chain(&b"\x1b\x1b["[..], &b"6nhello\x1b[6n"[..]);
        let (mut pressed, keyboard) = io::pipe().unwrap();
        let (mut reader, mut writer) = bridge(screen, keyboard).unwrap();
        let mut shown = String::new();
        reader.read_to_string(&mut shown).await.unwrap();
        writer.write_all(b"dir\r").await.unwrap();
        drop(writer);
        let mut keys = String::new();
        pressed.read_to_string(&mut keys).unwrap();
        assert_eq!(shown, "\x1b\x1b[6nhello\x1b[6n");
        assert_eq!(keys, "\x1b[1;1Rdir\r");
    }
}
