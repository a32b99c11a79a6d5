//! Masks in results, calls, files and the output of jobs.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use serde_json::Value;
use tabhand_protocol::call::Call;
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::Output;
use tabhand_secrets::{Masker, Stream, masks_in};
use tabhand_shell::Filters;

/// With `mask_secrets = false` it changes and refuses nothing.
#[derive(Clone)]
pub struct Masking(pub(super) Option<Arc<Masker>>);

impl Masking {
    pub fn text(&self, text: &mut String) {
        if let Some(Cow::Owned(masked)) = self.0.as_ref().map(|masker| masker.mask(text)) {
            *text = masked;
        }
    }

    pub fn output(&self, output: &mut Output) {
        (output.sections.iter_mut()).for_each(|section| self.text(&mut section.text));
        self.text(&mut output.summary.target);
        output.cause = output.cause.take().and_then(|cause| self.cause(&cause));
        output
            .structured
            .iter_mut()
            .for_each(|value| self.json(value));
        // A picture or a sound is passed on as it is.
        let blocks = output.passed.iter_mut().flatten();
        (blocks.filter(|block| block.get("data").is_none())).for_each(|block| self.json(block));
    }

    pub fn call(&self, call: &Call) -> Call {
        let mut call = call.clone();
        call.arguments
            .values_mut()
            .for_each(|value| self.json(value));
        call
    }

    /// Its details may quote a plugin, or an argument.
    fn cause(&self, cause: &Cause) -> Option<Box<Cause>> {
        let mut value = serde_json::to_value(cause).ok()?;
        if let Some(details) = value.get_mut("details") {
            self.json(details);
        }
        serde_json::from_value(value).ok()
    }

    fn json(&self, value: &mut Value) {
        match value {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.json(item)),
            Value::Object(fields) => {
                let texts = fields.iter_mut().filter(|(key, _)| *key != "blob");
                texts.for_each(|(_, field)| self.json(field));
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// For the file engine.
    pub fn for_files(&self) -> Option<Arc<dyn tabhand_files::Masks>> {
        Some(Arc::new(FileMasks(self.0.clone()?)))
    }

    /// For a job, whose output is masked as it comes, before anything cuts it.
    pub fn for_jobs(&self) -> Option<Filters> {
        let masker = self.0.clone()?;
        Some(Filters(Arc::new(move || {
            let mut stream = Stream::new(masker.clone());
            Box::new(move |piece, is_last| stream.push(piece, is_last))
        })))
    }

    /// Refuses a call that hands a mask to a program, which would use it or write it as it stands.
    pub fn check_no_mask(&self, call: &Call) -> Result<()> {
        match call
            .arguments
            .values()
            .filter(|_| self.0.is_some())
            .find_map(mask_in)
        {
            None => Ok(()),
            Some(mask) => Err(Error::invalid(format!(
                "{mask} only stands for a secret, and a program would take it literally. Nothing ran. \
                 Use the variable or the file that holds the secret; to change a file that has it, use the file tools."
            ))),
        }
    }
}

/// The first mask, apart from those in a patch, which the file engine deals with.
fn mask_in(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => {
            let is_patched = |at: usize| {
                let (before, after) = text.split_at(at);
                let opened = before.rsplit_once("*** Begin Patch");
                opened.is_some_and(|(command, patch)| {
                    (command.contains("apply_patch") || command.contains("applypatch"))
                        && !patch.contains("*** End Patch")
                        && after.contains("*** End Patch")
                })
            };
            let (mask, _) = masks_in(text).find(|(mask, _)| !is_patched(mask.start))?;
            Some(&text[mask])
        }
        Value::Array(items) => items.iter().find_map(mask_in),
        Value::Object(fields) => fields.values().find_map(mask_in),
        Value::Null | Value::Bool(_) | Value::Number(_) => None,
    }
}

struct FileMasks(Arc<Masker>);

impl std::fmt::Debug for FileMasks {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str("FileMasks")
    }
}

impl tabhand_files::Masks for FileMasks {
    fn mask_part<'a>(&self, text: &'a str, part: Range<usize>) -> Cow<'a, str> {
        self.0.mask_part(text, part)
    }

    fn restore(
        &self,
        mut texts: Vec<&mut String>,
        file: &dyn Fn() -> String,
    ) -> Result<(), String> {
        texts.retain(|text| masks_in(text).next().is_some());
        if texts.is_empty() {
            return Ok(());
        }
        let file = file();
        let originals = self.0.originals(&file);
        for text in texts {
            *text = originals.restore(text)?;
        }
        Ok(())
    }
}
