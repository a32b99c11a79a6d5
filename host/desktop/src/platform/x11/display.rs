//! The connection to the X server.

use std::env;
use std::time::Duration;

use x11rb::connection::{Connection, RequestConnection};
use x11rb::errors::{ConnectionError, ReplyError, ReplyOrIdError};
use x11rb::protocol::xproto::{self, Atom, AtomEnum, ConnectionExt as _, GetPropertyReply};
use x11rb::protocol::{Event, randr};
use x11rb::rust_connection::RustConnection;

use crate::platform::Monitor;
use crate::{Error, Rect, Unavailable, wait};

/// In units of 4 bytes: room for any title, and for a list of as many windows.
const MAX_PROPERTY: u32 = 4096;
/// Answers come within a few milliseconds, and every step waits for one.
const EVENT_POLL: Duration = Duration::from_millis(1);

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        AT_SPI_BUS,
        WM_PROTOCOLS,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_SUPPORTING_WM_CHECK,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
    }
}

pub(super) struct Display {
    pub name: String,
    pub x: RustConnection,
    pub root: xproto::Window,
    pub screen: Rect,
    pub atoms: Atoms,
}

impl Display {
    pub fn open() -> Result<Self, Unavailable> {
        let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
        // Under Wayland an X server answers too, but shows a black screen and few of the windows.
        if variable("WAYLAND_DISPLAY").is_some()
            || variable("XDG_SESSION_TYPE").as_deref() == Some("wayland")
        {
            return Err(Unavailable::Wayland);
        }
        let name = variable("DISPLAY").ok_or(Unavailable::NoDisplay)?;
        let display = Self::connect(&name).map_err(|cause| Unavailable::Unreachable {
            display: name,
            cause: cause.to_string(),
        })?;
        if display.has("XWAYLAND") {
            return Err(Unavailable::Wayland);
        }
        Ok(display)
    }

    fn connect(name: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let (x, screen) = RustConnection::connect(Some(name))?;
        let screen = &x.setup().roots[screen];
        let atoms = Atoms::new(&x)?.reply()?;
        Ok(Self {
            name: name.to_owned(),
            root: screen.root,
            screen: Rect::new(
                0,
                0,
                screen.width_in_pixels.into(),
                screen.height_in_pixels.into(),
            ),
            atoms,
            x,
        })
    }

    pub fn has(&self, extension: &'static str) -> bool {
        matches!(self.x.extension_information(extension), Ok(Some(_)))
    }

    pub fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        let mut monitors = Vec::new();
        if self.has(randr::X11_EXTENSION_NAME) {
            let reply = granted(randr::get_monitors(&self.x, self.root, true)?.reply())?;
            monitors.extend(
                reply
                    .iter()
                    .flat_map(|reply| &reply.monitors)
                    .filter_map(|info| {
                        let bounds = Rect::new(
                            info.x.into(),
                            info.y.into(),
                            info.width.into(),
                            info.height.into(),
                        );
                        Some(Monitor {
                            bounds: bounds.intersection(self.screen)?,
                            primary: info.primary,
                        })
                    }),
            );
        }
        if monitors.is_empty() {
            monitors.push(Monitor {
                bounds: self.screen,
                primary: true,
            });
        }
        Ok(monitors)
    }

    /// Empty if the property or the window is missing.
    pub fn numbers(&self, window: xproto::Window, name: Atom) -> Result<Vec<u32>, Error> {
        let reply = self.property(window, name)?;
        Ok(reply
            .iter()
            .filter_map(GetPropertyReply::value32)
            .flatten()
            .collect())
    }

    /// Empty if the property or the window is missing.
    pub fn text(&self, window: xproto::Window, name: impl Into<Atom>) -> Result<String, Error> {
        Ok(match self.property(window, name.into())? {
            // The type STRING is Latin-1.
            Some(reply) if reply.type_ == Atom::from(AtomEnum::STRING) => {
                reply.value.into_iter().map(char::from).collect()
            }
            Some(reply) => String::from_utf8_lossy(&reply.value).into_owned(),
            None => String::new(),
        })
    }

    fn property(
        &self,
        window: xproto::Window,
        name: Atom,
    ) -> Result<Option<GetPropertyReply>, Error> {
        granted(
            self.x
                .get_property(false, window, name, AtomEnum::ANY, 0, MAX_PROPERTY)?
                .reply(),
        )
    }

    /// Whether an event that is `wanted` came within `timeout`. Those before it are dropped.
    pub fn event_within(
        &self,
        timeout: Duration,
        wanted: impl Fn(&Event) -> bool,
    ) -> Result<bool, Error> {
        self.x.flush()?;
        let seen = wait::every(EVENT_POLL, timeout, || {
            while let Some(event) = self.x.poll_for_event()? {
                if wanted(&event) {
                    return Ok(Some(()));
                }
            }
            Ok(None)
        })?;
        Ok(seen.is_some())
    }
}

/// `None` for a request that the server refused, as it does once a window has closed.
pub(super) fn granted<T>(reply: Result<T, ReplyError>) -> Result<Option<T>, Error> {
    match reply {
        Ok(reply) => Ok(Some(reply)),
        Err(ReplyError::X11Error(_)) => Ok(None),
        Err(ReplyError::ConnectionError(error)) => Err(error.into()),
    }
}

impl From<ConnectionError> for Error {
    fn from(error: ConnectionError) -> Self {
        Self::system(error)
    }
}

impl From<ReplyError> for Error {
    fn from(error: ReplyError) -> Self {
        Self::system(error)
    }
}

impl From<ReplyOrIdError> for Error {
    fn from(error: ReplyOrIdError) -> Self {
        Self::system(error)
    }
}
