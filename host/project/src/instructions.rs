//! `AGENTS.md` and `CLAUDE.md`: what people have written for the models that work in a folder.

use std::path::{Path, PathBuf};

use tabhand_files::{Content, Hidden, Root, Scope, ScopeSpec};
use tabhand_protocol::text::clip;

use crate::source;

/// The first of these that a folder has is its instruction file.
const NAMES: [&str; 6] = [
    "AGENTS.md",
    "agents.md",
    "Agents.md",
    "AGENTS.MD",
    "CLAUDE.md",
    "claude.md",
];
const NOT_TEXT: &str = "(Left out, since it holds a NUL byte. Tell the user.)";
/// More than a third of the longest message.
const MAX_BYTES: usize = 128 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Instructions {
    pub file: PathBuf,
    /// The file as the model would write it. `None` for the user's own, which no tool can read.
    pub shown: Option<String>,
    text: String,
}

/// Whether an entry has such a name, whatever it holds and whoever may read it.
pub fn is_named_in(folder: &Path) -> bool {
    (NAMES.iter()).any(|name| folder.join(name).symlink_metadata().is_ok())
}

pub fn in_folder(scope: &Scope, folder: &Path) -> Option<Instructions> {
    NAMES.iter().find_map(|name| {
        let file = folder.join(name);
        Some(Instructions {
            text: text_of(scope, &file)?,
            shown: Some(source::word(&scope.show(&file))),
            file,
        })
    })
}

/// The user's own, which hold in every project. The file may be a link to anywhere.
pub fn personal(folder: &Path) -> Option<Instructions> {
    NAMES[..4].iter().find_map(|name| {
        let file = folder.join(name).canonicalize().ok()?;
        let scope = Scope::new(ScopeSpec {
            roots: vec![Root {
                path: file.parent()?.to_owned(),
                writable: false,
            }],
            base: None,
            hidden: Hidden::new(&[""; 0]).ok()?,
            own: Vec::new(),
            replica: None,
        });
        Some(Instructions {
            text: text_of(&scope, &file)?,
            shown: None,
            file,
        })
    })
}

fn text_of(scope: &Scope, file: &Path) -> Option<String> {
    match source::content(scope, file, MAX_BYTES)? {
        Content::Text(found) => {
            Some(found.text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty())
        }
        Content::Binary => Some(NOT_TEXT.to_owned()),
        _ => None,
    }
}

impl Instructions {
    /// Changes the text, as a mask does, before any of it is cut.
    pub fn rewritten(mut self, rewrite: impl Fn(&mut String)) -> Self {
        rewrite(&mut self.text);
        self
    }

    /// With at most `room` characters of its text.
    pub fn render(&self, room: usize) -> String {
        let kept = clip(&self.text, room);
        let (title, name, rest) = match &self.shown {
            Some(path) => ("The project's", &**path, "read the file for the rest"),
            None => (
                "The user's personal",
                NAMES[0],
                "tell them that it is too long",
            ),
        };
        let more = if kept == self.text {
            String::new()
        } else {
            format!(" (its start; {rest})")
        };
        format!("{title} {name}{more}:\n{kept}\n(End of {name})")
    }
}

/// The shorter files are given whole, and the longer ones share what `room` they leave.
pub fn render_all(files: &[Instructions], mut room: usize) -> Vec<String> {
    let lengths = Vec::from_iter(files.iter().map(|file| file.text.chars().count()));
    let mut order = Vec::from_iter(0..files.len());
    order.sort_by_key(|index| lengths[*index]);
    let mut texts = vec![String::new(); files.len()];
    for (served, index) in order.into_iter().enumerate() {
        let share = lengths[index].min(room / (files.len() - served));
        texts[index] = files[index].render(share);
        room -= share;
    }
    if files.len() > 1 {
        texts.push("Where these instructions disagree, the later file holds.".to_owned());
    }
    texts
}
