//! Lets a caller change a job's output before it is logged, so that every reading of it agrees.

use std::sync::Arc;

/// Takes the next piece of one stream, and whether that is its last. Gives the text to log.
pub type Filter = Box<dyn FnMut(&str, bool) -> String + Send>;

/// Makes a [`Filter`] for each stream.
#[derive(Clone)]
pub struct Filters(pub Arc<dyn Fn() -> Filter + Send + Sync>);

impl std::fmt::Debug for Filters {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("Filters")
    }
}
