//! Native-messaging frames: a 32-bit length in native byte order, then that many bytes of JSON.

use std::io;

use byteorder::{ByteOrder, NativeEndian};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::browser::Notice;

/// Chrome's own limit for a message to a host.
pub const MAX_FRAME_BYTES: usize = 64 << 20;
/// Half the size at which Chrome closes the port.
pub const MAX_BROWSER_FRAME_BYTES: usize = 512 << 10;
/// JSON text at most doubles when it is quoted again; the rest is room for the envelope.
const PART_BYTES: usize = MAX_BROWSER_FRAME_BYTES / 2 - 128;

#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a frame ended before its stated length")]
    Short,
    #[error("a frame states {0} bytes, over the limit of {MAX_FRAME_BYTES}")]
    Oversize(usize),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// `None` when the input ends between frames.
pub async fn read(input: &mut (impl AsyncRead + Unpin)) -> Result<Option<Vec<u8>>, FrameError> {
    let header = read_up_to(input, 4).await?;
    let length = match header.len() {
        0 => return Ok(None),
        4 => NativeEndian::read_u32(&header) as usize,
        _ => return Err(FrameError::Short),
    };
    if length > MAX_FRAME_BYTES {
        return Err(FrameError::Oversize(length));
    }
    let body = read_up_to(input, length).await?;
    if body.len() < length {
        return Err(FrameError::Short);
    }
    Ok(Some(body))
}

async fn read_up_to(input: &mut (impl AsyncRead + Unpin), bytes: usize) -> io::Result<Vec<u8>> {
    let mut buffer = Vec::new();
    input.take(bytes as u64).read_to_end(&mut buffer).await?;
    Ok(buffer)
}

pub async fn write(output: &mut (impl AsyncWrite + Unpin), body: &[u8]) -> io::Result<()> {
    let length = u32::try_from(body.len()).map_err(io::Error::other)?;
    let mut frame = vec![0; 4];
    NativeEndian::write_u32(&mut frame, length);
    frame.extend_from_slice(body);
    output.write_all(&frame).await?;
    output.flush().await
}

/// One message as frames that the browser accepts.
pub fn parts(json: String) -> Vec<String> {
    if json.len() <= MAX_BROWSER_FRAME_BYTES {
        return vec![json];
    }
    let mut frames = Vec::new();
    let mut rest = json.as_str();
    while !rest.is_empty() {
        let (text, after) = rest.split_at(rest.floor_char_boundary(PART_BYTES));
        rest = after;
        frames.push(super::rpc::notification(&Notice::Part {
            text: text.to_owned(),
            last: rest.is_empty(),
        }));
    }
    frames
}

#[cfg(test)]
#[path = "frame_tests.rs"]
mod tests;
