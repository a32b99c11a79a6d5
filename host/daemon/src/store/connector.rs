//! What keeps the connector's URLs the same from one daemon to the next.

use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::connector::{PerSurface, TunnelProgram};

use super::formats::Stored;

pub const SCHEMA: &str = "
CREATE TABLE connector (only INTEGER PRIMARY KEY CHECK (only = 1), saved TEXT NOT NULL);";

#[derive(Clone)]
pub struct ConnectorSetup {
    pub on: bool,
    pub port: u16,
    pub secrets: PerSurface,
    pub tunnel: Option<TunnelProgram>,
}

/// The same as it is stored, apart from the wire's types so that those can change.
#[derive(Serialize, Deserialize)]
struct StoredSetup {
    on: bool,
    port: u16,
    #[serde(with = "StoredSecrets")]
    secrets: PerSurface,
    tunnel: Option<StoredTunnel>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "PerSurface")]
struct StoredSecrets {
    core: String,
    desktop: String,
    plugins: String,
}

#[derive(Serialize, Deserialize)]
struct StoredTunnel(#[serde(with = "StoredTunnelProgram")] TunnelProgram);

#[derive(Serialize, Deserialize)]
#[serde(remote = "TunnelProgram", rename_all = "snake_case")]
enum StoredTunnelProgram {
    Cloudflared,
    Ngrok,
    Openai,
}

impl Stored for ConnectorSetup {
    fn to_stored(&self) -> Result<String> {
        let Self {
            on,
            port,
            secrets,
            tunnel,
        } = self.clone();
        let tunnel = tunnel.map(StoredTunnel);
        Ok(serde_json::to_string(&StoredSetup {
            on,
            port,
            secrets,
            tunnel,
        })?)
    }

    fn from_stored(json: &str) -> Result<Self> {
        let StoredSetup {
            on,
            port,
            secrets,
            tunnel,
        } = serde_json::from_str(json)?;
        let tunnel = tunnel.map(|StoredTunnel(program)| program);
        Ok(Self {
            on,
            port,
            secrets,
            tunnel,
        })
    }
}

/// `None` until the connector has first been on.
pub fn get(store: &Connection) -> Result<Option<ConnectorSetup>> {
    let saved = store.query_row("SELECT saved FROM connector", [], |row| {
        row.get::<_, String>(0)
    });
    (saved
        .optional()?
        .as_deref()
        .map(ConnectorSetup::from_stored))
    .transpose()
}

pub fn put(store: &Connection, saved: &ConnectorSetup) -> Result<()> {
    store.execute("REPLACE INTO connector VALUES (1, ?)", [saved.to_stored()?])?;
    Ok(())
}
