//! The way back from masks to the secrets of one text.

use std::collections::HashMap;

use crate::{Masker, masks_in};

/// What each tag stands for. `None` where two secrets share one.
pub struct Originals<'a>(HashMap<String, Option<&'a str>>);

impl Masker {
    pub fn originals<'a>(&self, text: &'a str) -> Originals<'a> {
        // What looks like a mask in the text itself stands for just that.
        let literal = masks_in(text).map(|(mask, tag)| (tag.to_owned(), &text[mask]));
        let secrets = self
            .find(text)
            .into_iter()
            .map(|secret| &text[secret.range]);
        let mut originals = HashMap::new();
        for (tag, original) in secrets
            .map(|secret| (self.tag_of(secret), secret))
            .chain(literal)
        {
            originals
                .entry(tag)
                .or_insert(Some(original))
                .take_if(|other| *other != original);
        }
        Originals(originals)
    }
}

impl Originals<'_> {
    /// `text` with the original in the place of each mask, or else the first mask that has none.
    pub fn restore(&self, text: &str) -> Result<String, String> {
        let (mut restored, mut copied) = (String::new(), 0);
        for (mask, tag) in masks_in(text) {
            let original = self.0.get(tag).copied().flatten();
            restored.extend([
                &text[copied..mask.start],
                original.ok_or_else(|| &text[mask.clone()])?,
            ]);
            copied = mask.end;
        }
        Ok(restored + &text[copied..])
    }
}
