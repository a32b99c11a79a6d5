//! The mascot of this run of the daemon: a new one at each start, unless the user keeps it.

mod draw;
#[cfg(test)]
mod draw_tests;

pub use draw::as_text;

use std::sync::Arc;

use tabhand_protocol::error::Result;
use tabhand_protocol::event::Event;
use tabhand_protocol::wire::mascot::{Mascot, MascotChoice, MascotView};

use crate::services::events::Events;
use crate::store::Store;
use crate::store::mascot::{self as stored, MascotSetup};

pub struct Mascots {
    store: Arc<Store>,
    events: Events,
    seed: u32,
}

impl Mascots {
    pub fn new(store: Arc<Store>, events: Events) -> Result<Self> {
        let kept = store.read(stored::load)?.kept_seed;
        let seed = kept.unwrap_or_else(|| u32::from_le_bytes(crate::random::bytes()));
        Ok(Self {
            store,
            events,
            seed,
        })
    }

    /// The mascot, unless the user has hidden it.
    pub fn shown(&self) -> Option<Mascot> {
        let view = self.view().ok()?;
        (!view.choice.hidden).then_some(view.mascot)
    }

    pub fn view(&self) -> Result<MascotView> {
        let MascotSetup { kept_seed, hidden } = self.store.read(stored::load)?;
        Ok(MascotView {
            mascot: draw::draw(self.seed.into()),
            choice: MascotChoice {
                kept: kept_seed.is_some(),
                hidden,
            },
        })
    }

    pub fn choose(&self, MascotChoice { kept, hidden }: MascotChoice) -> Result<()> {
        let kept_seed = kept.then_some(self.seed);
        self.store
            .commit(|store| stored::save(store, MascotSetup { kept_seed, hidden }))?;
        self.events.publish(Event::MascotChanged);
        Ok(())
    }
}
