//! How many requests a caller may make.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use super::ServedSurface;

/// ChatGPT makes three requests for a call, and a few calls a second at most.
pub const PER_SECOND: u32 = 100;
const BURST: u32 = 200;
/// A surface's callers are hashed into this many allowances, so that inventing names costs us no memory.
const ALLOWANCES: usize = 64;

#[derive(Default)]
pub struct Rates {
    hasher: RandomState,
    /// When each allowance will be whole again.
    whole_at: Mutex<HashMap<(ServedSurface, usize), Instant>>,
}

impl Rates {
    pub fn admit(&self, surface: ServedSurface, caller: impl Hash, now: Instant) -> bool {
        let cost = Duration::from_secs(1) / PER_SECOND;
        let index = self.hasher.hash_one(caller) as usize % ALLOWANCES;
        let mut allowances = self.whole_at.lock();
        let whole_at = allowances.entry((surface, index)).or_insert(now);
        let later = now.max(*whole_at) + cost;
        let admitted = later <= now + cost * BURST;
        if admitted {
            *whole_at = later;
        }
        admitted
    }
}
