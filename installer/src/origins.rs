//! Which extensions may talk to the host.

use std::str::FromStr;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use tabhand_ipc::Home;

use crate::receipt::Receipt;

const EXTENSION_MANIFEST: &str = include_str!("../../extension/manifest.json");

/// Chrome spells an id with one letter for each half of the first 16 bytes of the key's digest.
const ID_BYTES: usize = 16;

/// 32 letters from `a` to `p`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ExtensionId(String);

#[derive(Debug, thiserror::Error)]
#[error("an extension id is 32 letters from a to p; copy it from the browser's extensions page")]
pub struct BadExtensionId;

impl FromStr for ExtensionId {
    type Err = BadExtensionId;

    fn from_str(text: &str) -> Result<Self, BadExtensionId> {
        let id = text.trim().to_ascii_lowercase();
        let valid = id.len() == 2 * ID_BYTES && id.bytes().all(|b| (b'a'..=b'p').contains(&b));
        valid.then_some(Self(id)).ok_or(BadExtensionId)
    }
}

impl TryFrom<String> for ExtensionId {
    type Error = BadExtensionId;

    fn try_from(text: String) -> Result<Self, BadExtensionId> {
        text.parse()
    }
}

/// The id that Chrome gives the bundled extension, wherever it is loaded from.
pub fn pinned_extension_id() -> String {
    let key = serde_json::from_str::<serde_json::Value>(EXTENSION_MANIFEST)
        .ok()
        .and_then(|manifest| STANDARD.decode(manifest["key"].as_str()?).ok())
        .expect("the bundled manifest holds a base64 key");
    digest(&SHA256, &key).as_ref()[..ID_BYTES]
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 0xf])
        .map(|half| char::from(b'a' + half))
        .collect()
}

/// Origins as Chrome passes them to a native host, `chrome-extension://ID/`: the bundled
/// extension's first, then those admitted by `setup --extension-id`.
pub fn allowed_origins(home: &Home) -> Vec<String> {
    let admitted = Receipt::read(&home.data_dir()).unwrap_or_default();
    let pinned = pinned_extension_id();
    let others = admitted
        .extension_ids
        .iter()
        .map(|id| &id.0)
        .filter(|id| **id != pinned);
    std::iter::once(&pinned)
        .chain(others)
        .map(|id| format!("chrome-extension://{id}/"))
        .collect()
}
