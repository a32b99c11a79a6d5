//! Which of the results' images go with a relayed message.

use crate::tools::Output;
use crate::tools::output::Rest;

/// What ChatGPT takes with one message.
const MAX_IMAGES: usize = 10;
/// Half of the largest message that Chrome passes to a tab.
const MAX_BASE64_BYTES: usize = 32 << 20;

/// What one message has taken so far.
#[derive(Default)]
pub struct ImageRoom {
    count: usize,
    base64_bytes: usize,
}

impl ImageRoom {
    /// Takes the images that still fit. Each of the others is replaced by a line that says so.
    pub fn fit(&mut self, output: &mut Output) {
        for image in std::mem::take(&mut output.images) {
            let base64_bytes = self.base64_bytes + image.base64.len();
            if self.count < MAX_IMAGES && base64_bytes <= MAX_BASE64_BYTES {
                (self.count, self.base64_bytes) = (self.count + 1, base64_bytes);
                output.images.push(image);
            } else {
                let mebibytes = (MAX_BASE64_BYTES / 4 * 3) >> 20;
                let line = format!(
                    "[An image is left out: a message takes {MAX_IMAGES}, of {mebibytes} MiB in all. Ask for it again.]"
                );
                output.add(line, Rest::Heading);
            }
        }
    }
}
