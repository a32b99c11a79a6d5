//! The mascot of this run of the daemon: a new one at each start, unless the user keeps it.

mod draw;
#[cfg(test)]
mod draw_tests;

pub use draw::as_text;

use tabhand_protocol::error::Result;
use tabhand_protocol::wire::browser::Topic;
use tabhand_protocol::wire::mascot::{Mascot, MascotChoice, MascotView};

use crate::control::{Methods, Nothing, Request};
use crate::daemon::Daemon;
use crate::store::Store;
use crate::store::mascot::{self as stored, Saved};

pub struct Seed(u32);

impl Seed {
    pub fn pick(store: &Store) -> Result<Self> {
        let kept = store.read(stored::load)?.kept_seed;
        Ok(Self(kept.unwrap_or_else(|| {
            u32::from_le_bytes(crate::random::bytes())
        })))
    }
}

/// The mascot, unless the user has hidden it.
pub fn shown(daemon: &Daemon) -> Option<Mascot> {
    let view = view(daemon).ok()?;
    (!view.choice.hidden).then_some(view.mascot)
}

pub fn register(methods: &mut Methods) {
    methods.add("mascot.get", |request, _: Nothing| view(&request.daemon));
    methods.add("mascot.set", choose);
}

fn view(daemon: &Daemon) -> Result<MascotView> {
    let Saved { kept_seed, hidden } = daemon.store.read(stored::load)?;
    Ok(MascotView {
        mascot: draw::draw(daemon.mascot.0.into()),
        choice: MascotChoice {
            kept: kept_seed.is_some(),
            hidden,
        },
    })
}

fn choose(
    Request { daemon, .. }: &Request,
    MascotChoice { kept, hidden }: MascotChoice,
) -> Result<()> {
    let kept_seed = kept.then_some(daemon.mascot.0);
    daemon
        .store
        .commit(|store| stored::save(store, Saved { kept_seed, hidden }))?;
    daemon.browsers.changed(Topic::Settings, None);
    Ok(())
}
