//! Identifiers, each a type of its own so that one cannot stand in for another.

use std::fmt;

use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Deserializer, Serialize, de};

/// ChatGPT's ids are UUIDs; anything much longer is not an id.
const MAX_ID_BYTES: usize = 200;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
        pub struct $name(pub String);

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                checked(String::deserialize(input)?).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
                self.0.fmt(out)
            }
        }

        impl ToSql for $name {
            fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(assign)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                String::column_result(value).map(Self)
            }
        }
    )*};
}

ids! {
    /// One arming. It outlives its conversation through Compact & Resume.
    ChatId,
    /// ChatGPT's id of a conversation.
    ConversationId,
    /// ChatGPT's id of a message. Branches of a conversation share them.
    MessageId,
    /// Written into each message that Tabhand sends, so that its request can be recognised.
    DeliveryId,
    /// One browser profile. The extension makes it up once and keeps it.
    BrowserId,
    /// Chrome's id of a document. It survives `pushState` and changes on reload.
    DocumentId,
}

pub type TabId = u32;

fn checked<E: de::Error>(id: String) -> Result<String, E> {
    let printable = id.bytes().all(|byte| byte.is_ascii_graphic());
    if id.is_empty() || id.len() > MAX_ID_BYTES || !printable {
        return Err(E::custom(format!(
            "an id is 1 to {MAX_ID_BYTES} printable ASCII characters"
        )));
    }
    Ok(id)
}
