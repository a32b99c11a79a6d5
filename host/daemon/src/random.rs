//! Unguessable names.

use ring::rand::{SystemRandom, generate};

const ALPHABET: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";

pub fn bytes<const N: usize>() -> [u8; N]
where
    [u8; N]: ring::rand::RandomlyConstructable,
{
    generate(&SystemRandom::new())
        .expect("the system's random source works")
        .expose()
}

/// `length` characters of `a-z0-9`, each worth 5.17 bits.
pub fn name(length: usize) -> String {
    std::iter::repeat_with(bytes::<32>)
        .flatten()
        // Above the last whole multiple of 36, the first letters would be favoured.
        .filter(|byte| *byte < 252)
        .map(|byte| char::from(ALPHABET[usize::from(byte % 36)]))
        .take(length)
        .collect()
}
