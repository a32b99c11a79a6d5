//! `Mcp-Session-Id`, for the revisions that have it. ChatGPT often opens a session for each call and
//! sometimes none, so a session holds nothing: any id is served until its client ends it.

use std::collections::VecDeque;

use axum::http::HeaderValue;
use parking_lot::Mutex;

pub const HEADER: &str = "mcp-session-id";
const ID_CHARS: usize = 26;
const MAX_ENDED: usize = 1024;

#[derive(Default)]
pub struct Sessions {
    ended: Mutex<VecDeque<Vec<u8>>>,
}

impl Sessions {
    pub fn end(&self, id: &HeaderValue) {
        let mut ended = self.ended.lock();
        ended.push_front(id.as_bytes().to_vec());
        ended.truncate(MAX_ENDED);
    }

    pub fn is_live(&self, id: &HeaderValue) -> bool {
        id.len() == ID_CHARS && !self.ended.lock().iter().any(|ended| ended == id.as_bytes())
    }
}

/// A new id, if `body` is the request that opens a session.
pub fn opened_by(body: &[u8]) -> Option<HeaderValue> {
    #[derive(serde::Deserialize)]
    struct Envelope {
        method: String,
    }
    let Envelope { method } = serde_json::from_slice(body).ok()?;
    (method == "initialize").then(|| crate::random::name(ID_CHARS).try_into().ok())?
}
