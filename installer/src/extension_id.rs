//! The id by which a browser knows an extension.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Chrome spells an id with one letter for each half of the first 16 bytes of the key's digest.
pub(crate) const ID_BYTES: usize = 16;

/// 32 letters from `a` to `p`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ExtensionId(pub(crate) String);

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
