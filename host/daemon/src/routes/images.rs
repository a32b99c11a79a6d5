//! Which images go with a relayed message.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::{Image, Output, Rest};

/// What ChatGPT takes with one message.
const MAX_IMAGES: usize = 10;
/// Half of the largest message that Chrome passes to a tab.
const MAX_BASE64_BYTES: usize = 32 << 20;
const MAX_MEBIBYTES: usize = (MAX_BASE64_BYTES / 4 * 3) >> 20;

/// Reads a picture that the user has named, wherever it is.
pub fn load_picture(file: &Path) -> Result<Image, tabhand_files::Fault> {
    let image = tabhand_files::load_image(std::fs::File::open(file)?, String::new())?;
    Ok(Image {
        mime: image.mime_type.to_owned(),
        base64: BASE64_STANDARD.encode(image.bytes),
    })
}

/// Refuses more of the user's pictures than one message takes.
pub fn check_fit(pictures: &[Image]) -> Result<()> {
    let mut room = ImageRoom::default();
    if pictures.iter().all(|picture| room.take(picture)) {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "a message takes {MAX_IMAGES} pictures, of {MAX_MEBIBYTES} MiB in all. Nothing was sent; attach fewer."
    )))
}

/// What one message has taken so far.
#[derive(Default)]
pub struct ImageRoom {
    count: usize,
    base64_bytes: usize,
}

impl ImageRoom {
    /// Takes the images that still fit. One line counts the others, since a plugin may give any number.
    pub fn fit(&mut self, output: &mut Output) {
        let given = output.images.len();
        output.images.retain(|image| self.take(image));
        let (subject, object) = match given - output.images.len() {
            0 => return,
            1 => ("An image is".to_owned(), "it"),
            count => (format!("{count} images are"), "them"),
        };
        let line = format!(
            "[{subject} left out: a message takes {MAX_IMAGES}, of {MAX_MEBIBYTES} MiB in all. Ask for {object} again.]"
        );
        output.add(line, Rest::Heading);
    }

    pub fn take(&mut self, image: &Image) -> bool {
        let base64_bytes = self.base64_bytes + image.base64.len();
        let fits = self.count < MAX_IMAGES && base64_bytes <= MAX_BASE64_BYTES;
        if fits {
            (self.count, self.base64_bytes) = (self.count + 1, base64_bytes);
        }
        fits
    }
}
