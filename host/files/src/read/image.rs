//! Loading an image, decoded in full first: one that ChatGPT cannot decode ends its turn.

use std::io::{Cursor, Read};
use std::sync::{Mutex, PoisonError};

use image::{ImageError, ImageFormat, ImageReader};

use crate::error::At;
use crate::paths::Last;
use crate::{Fault, FileError, Scope};

/// Fits in 8 MiB as base64, with its envelope.
pub const MAX_IMAGE_BYTES: u64 = 6_242_304;
/// Bounds the memory that decoding takes.
const MAX_PIXELS: u64 = 16 << 20;
const FORMATS: [ImageFormat; 4] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::Gif,
    ImageFormat::WebP,
];

/// One image is decoded at a time, since each may take over 64 MiB while it is.
static DECODING: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub struct Image {
    pub path: String,
    /// The file as it is on disk.
    pub bytes: Vec<u8>,
    pub mime_type: &'static str,
    pub width: u32,
    pub height: u32,
}

pub fn read_image(scope: &Scope, path: &str) -> Result<Image, FileError> {
    let place = scope.resolve(path, Last::CONTENT)?;
    if place.metadata().at(path)?.is_none() {
        return Err(scope.not_found(&place).at(path));
    }
    let (file, _) = place.open_file().at(path)?;
    load_image(file, scope.show(&place.path)).at(path)
}

/// Reads and checks an image that the caller has opened, and names it `path`.
pub fn load_image(file: impl Read, path: String) -> Result<Image, Fault> {
    let mut bytes = Vec::new();
    file.take(MAX_IMAGE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_IMAGE_BYTES {
        return Err(Fault::TooLarge {
            limit: MAX_IMAGE_BYTES,
        });
    }
    let format = image::guess_format(&bytes)?;
    let reader = || ImageReader::with_format(Cursor::new(&bytes), format);
    let (width, height) = reader().into_dimensions()?;
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        return Err(Fault::TooManyPixels {
            width,
            height,
            limit: MAX_PIXELS,
        });
    }
    let _turn = DECODING.lock().unwrap_or_else(PoisonError::into_inner);
    reader().decode()?;
    Ok(Image {
        path,
        bytes,
        mime_type: format.to_mime_type(),
        width,
        height,
    })
}

pub(super) fn starts_like_one(start: &[u8]) -> bool {
    image::guess_format(start).is_ok_and(|format| FORMATS.contains(&format))
}

impl From<ImageError> for Fault {
    fn from(error: ImageError) -> Self {
        Self::BadImage(error)
    }
}
