//! The accessibility bus, and blocking calls to the objects on it.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::connection::Builder;
use zbus::{Connection, DynamicType, OwnedObjectPath, OwnedVariant, Type};

use super::display::Display;
use crate::{Error, Unavailable};

/// A program that has not answered by then is hung.
const CALL_TIMEOUT: Duration = Duration::from_secs(5);
pub(super) const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

#[derive(Clone)]
pub(super) struct Bus(Connection);

#[derive(Clone)]
pub(super) struct Object {
    bus: Bus,
    pub owner: String,
    path: String,
}

/// How one object names another: by its owner on the bus, and its path.
pub(super) type Link = (String, OwnedObjectPath);

impl Bus {
    /// The display names its bus, so this works without the session's variables too.
    pub fn open(display: &Display) -> Result<Self, Unavailable> {
        let published = display
            .text(display.root, display.atoms.AT_SPI_BUS)
            .unwrap_or_default();
        let through_session = async || {
            let session = Builder::session()
                .method_timeout(CALL_TIMEOUT)
                .build()
                .await?;
            let name = Some("org.a11y.Bus");
            let reply = session
                .call_method(name, "/org/a11y/bus", name, "GetAddress", &())
                .await?;
            Self::at(&reply.body().deserialize::<String>()?).await
        };
        let opened = zbus::block_on(async {
            match Self::at(&published).await {
                Ok(bus) => Ok(bus),
                Err(_) => through_session().await,
            }
        });
        opened.map_err(|cause: zbus::Error| Unavailable::NoAccessibilityBus(cause.to_string()))
    }

    async fn at(address: &str) -> zbus::Result<Self> {
        Builder::address(address)
            .method_timeout(CALL_TIMEOUT)
            .build()
            .await
            .map(Self)
    }

    pub fn object(&self, owner: &str, path: &str) -> Object {
        Object {
            bus: self.clone(),
            owner: owner.to_owned(),
            path: path.to_owned(),
        }
    }
}

impl Object {
    pub fn follow(&self, (owner, path): &Link) -> Object {
        self.bus.object(owner, path.as_str())
    }

    /// Another object of the same program.
    pub fn sibling(&self, path: &str) -> Object {
        self.bus.object(&self.owner, path)
    }

    /// `None` if the object has gone, or has no such method.
    pub fn call<R: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        arguments: &(impl Serialize + DynamicType),
    ) -> Result<Option<R>, Error> {
        let (owner, path) = (Some(self.owner.as_str()), self.path.as_str());
        match zbus::block_on(self.bus.0.call_method(
            owner,
            path,
            Some(interface),
            method,
            arguments,
        )) {
            Ok(reply) => Ok(reply.body().deserialize().ok()),
            Err(zbus::Error::InputOutput(cause))
                if cause.kind() == std::io::ErrorKind::TimedOut =>
            {
                Err(Error::NotResponding)
            }
            Err(cause @ zbus::Error::InputOutput(_)) => Err(Error::system(cause)),
            Err(_) => Ok(None),
        }
    }

    pub fn property<R: TryFrom<OwnedVariant>>(
        &self,
        interface: &str,
        name: &str,
    ) -> Result<Option<R>, Error> {
        let value: Option<OwnedVariant> = self.call(PROPERTIES, "Get", &(interface, name))?;
        Ok(value.and_then(|value| value.try_into().ok()))
    }
}
