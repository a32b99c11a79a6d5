//! Shared by the unit tests of this crate and of those that build on it.

use proptest::test_runner::{Config, RngSeed};

/// `cases` cases from a fixed seed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` override both.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
