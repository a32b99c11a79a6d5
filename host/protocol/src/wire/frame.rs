//! Native-messaging frames: a 32-bit length in native byte order, then that many bytes of JSON.

use std::io;

use byteorder::{ByteOrder, NativeEndian};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// Chrome's own limit for a message to a host.
pub const MAX_FRAME_BYTES: usize = 64 << 20;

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

#[cfg(test)]
#[path = "frame_tests.rs"]
mod tests;
