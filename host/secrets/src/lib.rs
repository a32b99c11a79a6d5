//! Finds secrets in text, and puts a mask in the place of each.
//!
//! A [`Masker`] knows two kinds: the [`Known`] values of variables and of hidden files, and whatever
//! has the form of a secret. No secret spans a line break, so masking keeps each line's number.
//! A [`Stream`] masks text that comes in pieces. Nothing here opens a file.

mod contexts;
mod formats;
mod judging;
mod known;
mod mask;
mod masker;
mod openers;
mod originals;
mod private_keys;
mod stream;
#[cfg(test)]
mod tests;

pub use known::Known;
pub use mask::masks_in;
pub use masker::{Masker, Secret};
pub use originals::Originals;
pub use stream::Stream;
