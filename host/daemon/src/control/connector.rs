//! Turns the connector on and off.

use tabhand_protocol::wire::connector::TurnOn;

use super::{Methods, Nothing, Request};

pub fn register(methods: &mut Methods) {
    methods.add("connector.state", |request, _: Nothing| {
        Ok(request.daemon.connector.state())
    });
    methods.add_async("connector.on", async |request: Request, wish: TurnOn| {
        request.user()?;
        request.daemon.connector.turn_on(wish).await
    });
    methods.add_async("connector.off", async |request: Request, _: Nothing| {
        request.daemon.connector.turn_off().await
    });
}
