//! Shared by the unit tests.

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

/// Holds a checked-in file to what the code generates. `UPDATE=1` rewrites it instead.
pub fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    let stored = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(
        stored == text,
        "{path} is out of date: run this test with UPDATE=1"
    );
}
