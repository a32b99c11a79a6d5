//! Which extensions may talk to the host.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use ring::digest::{SHA256, digest};
use tabhand_ipc::Home;

use crate::extension_id::ID_BYTES;
use crate::receipt::Receipt;

const EXTENSION_MANIFEST: &str = include_str!("../../extension/manifest.json");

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
