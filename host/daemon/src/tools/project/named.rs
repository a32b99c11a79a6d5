//! The files and skills that a request names, which come with it.

use serde_json::json;
use tabhand_project::mentions::{self, Naming};
use tabhand_project::skills::Skill;
use tabhand_protocol::call::JsonObject;
use tabhand_protocol::output::Output;

use super::introduction::{files_of, skills_of};
use super::{learn_secrets, touched};
use crate::tools::Context;

#[derive(Default)]
pub struct Named {
    files: Vec<String>,
    skills: Vec<Skill>,
}

/// A chat's first request names a file by any word that is its path. Later, the model may have the
/// file already, so it takes an `@`.
pub async fn named_in(context: &Context, words: String, is_first: bool) -> Named {
    let naming = if is_first {
        Naming::Any
    } else {
        Naming::Marked
    };
    let (may_name_skill, may_name_file) =
        (words.contains('$'), mentions::may_name_file(&words, naming));
    if !(may_name_skill || may_name_file) || !learn_secrets(context).await {
        return Named::default();
    }
    let context = context.clone();
    let find = move || {
        let mut named = Named::default();
        if may_name_skill {
            named.skills = skills_of(&context);
            named.skills.retain(|skill| skill.is_named_in(&words));
        }
        if may_name_file && let Some((scope, files)) = files_of(&context) {
            named.files = mentions::files_in(&scope, &words, naming, &files.paths);
        }
        named
    };
    tokio::task::spawn_blocking(find).await.unwrap_or_default()
}

impl Named {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.skills.is_empty()
    }

    /// Their bodies share `room` characters.
    pub fn skills(&self, room: usize) -> Vec<String> {
        let render = |skill: &Skill| skill.render(room / self.skills.len());
        self.skills.iter().map(render).collect()
    }

    /// The files as the caller's own `read` shows them, with the instructions of their folders.
    pub async fn files(&self, context: &Context) -> Option<Output> {
        if self.files.is_empty() {
            return None;
        }
        let read = (context.services.catalogue).find(&context.rights.config, "read");
        let arguments = JsonObject::from_iter([("paths".to_owned(), json!(self.files))]);
        let mut output = read.ok()?.run(&arguments, context.clone()).await.ok()?;
        // An addition to the user's message has no way to attach a notebook's pictures.
        output.images.clear();
        context.masking().output(&mut output);
        let context = context.clone();
        let found = tokio::task::spawn_blocking(move || touched::instructions(&context, &[]));
        output.guidance = found.await.unwrap_or_default();
        Some(output)
    }
}
