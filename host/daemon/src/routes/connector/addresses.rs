//! The connector's URLs: a secret path to each surface, and the hosts that may lead to them.

use axum::http::HeaderMap;
use axum::http::header::{HOST, ORIGIN};
use subtle::ConstantTimeEq;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::Config;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::connector::PerSurface;
use url::Url;

use crate::tools::Surface;

/// 165 bits.
const SECRET_CHARS: usize = 32;

/// A surface of tools as the connector serves it, at a URL of its own. Core holds both toolsets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ServedSurface {
    Core,
    Desktop,
    Plugins,
}

impl ServedSurface {
    pub const ALL: [Self; 3] = [Self::Core, Self::Desktop, Self::Plugins];

    pub fn holds(self) -> fn(Surface) -> bool {
        match self {
            Self::Core => |surface| matches!(surface, Surface::Core(_)),
            Self::Desktop => |surface| surface == Surface::Desktop,
            Self::Plugins => |surface| surface == Surface::Plugins,
        }
    }

    pub fn secret(self, secrets: &PerSurface) -> &str {
        match self {
            Self::Core => &secrets.core,
            Self::Desktop => &secrets.desktop,
            Self::Plugins => &secrets.plugins,
        }
    }

    /// The one that `path` opens. A proxy may have left a prefix on it, and a person a last slash.
    pub fn at(path: &str, secrets: &PerSurface) -> Option<Self> {
        let (_, given) = path
            .trim_end_matches('/')
            .strip_suffix("/mcp")?
            .rsplit_once('/')?;
        Self::ALL
            .into_iter()
            .find(|surface| bool::from(surface.secret(secrets).as_bytes().ct_eq(given.as_bytes())))
    }
}

pub fn new_secrets() -> PerSurface {
    let [core, desktop, plugins] = ServedSurface::ALL.map(|_| crate::random::name(SECRET_CHARS));
    PerSurface {
        core,
        desktop,
        plugins,
    }
}

pub fn urls(base: &str, secrets: &PerSurface) -> PerSurface {
    let base = base.trim_end_matches('/');
    let [core, desktop, plugins] =
        ServedSurface::ALL.map(|surface| format!("{base}/{}/mcp", surface.secret(secrets)));
    PerSurface {
        core,
        desktop,
        plugins,
    }
}

pub fn loopback(port: u16) -> String {
    format!("http://127.0.0.1:{port}")
}

/// `connector.public_url`. A bare host name means HTTPS.
pub fn configured(config: &Config) -> Result<Option<Url>> {
    let typed = config.connector.public_url.as_deref().map(str::trim);
    let Some(typed) = typed.filter(|typed| !typed.is_empty()) else {
        return Ok(None);
    };
    let scheme = if typed.contains("://") {
        ""
    } else {
        "https://"
    };
    let usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https") && url.query().or(url.fragment()).is_none()
    };
    let url = Url::parse(&format!("{scheme}{typed}")).ok().filter(usable);
    url.map(Some).ok_or_else(|| {
        let typed = tabhand_protocol::text::clip(typed, 200);
        let message = format!(
            "`connector.public_url` is `{typed}`, which is not an address such as \
             https://tabhand.example.com. Set it again with `tabhand config set`."
        );
        Error::new(Code::ConfigInvalid, message).because(Cause::NotAnAddress(typed))
    })
}

fn is_loopback(url: &Url) -> bool {
    matches!(url.host_str(), Some("127.0.0.1" | "localhost" | "[::1]"))
}

/// Whether the request was sent to loopback or to one of the `public` addresses. A page that has
/// pointed its own name at 127.0.0.1 fails this.
pub fn host_is_ours(headers: &HeaderMap, public: &[Url]) -> bool {
    let host = headers.get(HOST).and_then(|host| host.to_str().ok());
    let url = host.and_then(|host| Url::parse(&format!("http://{host}")).ok());
    url.is_some_and(|url| is_loopback(&url) || public.iter().any(|ours| ours.host() == url.host()))
}

/// ChatGPT's servers send no `Origin`; browsers do. A page on another local port is foreign too.
pub fn origin_is_ours(headers: &HeaderMap, port: u16, public: &[Url]) -> bool {
    headers.get_all(ORIGIN).iter().all(|origin| {
        let url = origin
            .to_str()
            .ok()
            .and_then(|origin| Url::parse(origin).ok());
        url.is_some_and(|url| {
            (is_loopback(&url) && url.port_or_known_default() == Some(port))
                || public.iter().any(|ours| ours.origin() == url.origin())
        })
    })
}
