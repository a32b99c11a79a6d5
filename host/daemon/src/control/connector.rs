//! Turns the connector on and off.

use tabhand_protocol::wire::connector::TurnOn;

use super::{Methods, Nothing, Request};
use crate::routes::connector;

pub fn register(methods: &mut Methods) {
    methods.add("connector.state", |request, _: Nothing| {
        Ok(connector::state(&request.daemon))
    });
    methods.add_async("connector.on", async |request: Request, wish: TurnOn| {
        request.user()?;
        connector::turn_on(&request.daemon, wish).await
    });
    methods.add_async("connector.off", async |request: Request, _: Nothing| {
        connector::turn_off(&request.daemon).await
    });
}
