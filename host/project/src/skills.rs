//! Skills as agentskills.io defines them: a folder with a `SKILL.md`, which starts with a name and
//! a description in YAML.

use std::path::Path;

use tabhand_files::{Content, Scope};
use tabhand_protocol::text::clip;

use crate::source::{self, one_line, word};

/// Below a project's folder, and below the user's home.
pub const FOLDER: &str = ".agents/skills";
pub const FILE: &str = "SKILL.md";
/// The format's own limits.
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;
/// A list with no room for this much of each description leaves skills out instead.
const LEAST_DESCRIPTION_CHARS: usize = 60;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    /// Its `SKILL.md`, as the model would write it.
    pub shown: String,
    pub body: String,
}

/// The skills below `folders`, each read in its scope. Of two with one name, that of the earlier folder is kept.
pub fn find<'a>(folders: impl IntoIterator<Item = (&'a Scope, &'a Path)>) -> Vec<Skill> {
    let mut skills: Vec<Skill> = Vec::new();
    for (scope, folder) in folders {
        let folder = folder.join(FOLDER);
        let Some(Content::Folder(listing)) = source::content(scope, &folder, 1) else {
            continue;
        };
        for entry in listing.entries {
            let paths = [FILE, "skill.md"].map(|name| folder.join(&entry.name).join(name));
            let found = paths.iter().find_map(|file| {
                Skill::parse(&source::text(scope, file)?, &entry.name, scope.show(file))
            });
            let is_new = |skill: &Skill| skills.iter().all(|known| known.name != skill.name);
            if let Some(skill) = found.filter(is_new) {
                skills.push(skill);
            }
        }
    }
    skills
}

impl Skill {
    /// One that breaks the format is still listed, so that its author can see why it is not chosen.
    pub(crate) fn parse(text: &str, folder: &str, shown: String) -> Option<Self> {
        let (front, body) = split_front(text);
        let name = scalar(&front, "name").unwrap_or_else(|| one_line(folder));
        let description = scalar(&front, "description")
            .unwrap_or_else(|| "(its front matter has no description)".to_owned());
        (!text.trim().is_empty()).then(|| Self {
            name: clip(&name, MAX_NAME_CHARS),
            description: clip(&description, MAX_DESCRIPTION_CHARS),
            shown: word(&shown),
            body: body.trim().to_owned(),
        })
    }

    /// Whether `text` holds `$name`, in any letter case.
    pub fn is_named_in(&self, text: &str) -> bool {
        let (text, wanted) = (
            text.to_lowercase(),
            format!("${}", self.name.to_lowercase()),
        );
        let goes_on = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        text.match_indices(&wanted).any(|(at, _)| {
            !text[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                && !text[at + wanted.len()..].starts_with(goes_on)
        })
    }

    /// With at most `room` characters of its body.
    pub fn render(&self, room: usize) -> String {
        let Self { name, shown, .. } = self;
        let kept = clip(&self.body, room);
        let more = if kept == self.body {
            ""
        } else {
            "; this is its start, so read the file for the rest"
        };
        format!(
            "Follow the skill ${name} ({shown}; its paths start in that folder{more}):\n{kept}\n(End of ${name})"
        )
    }
}

/// Each skill's name, file and description, in about `room` characters.
pub fn list(skills: &[Skill], mut room: usize) -> Option<String> {
    let mut text =
        "Skills. Before work that one describes, `read` its file and follow it:".to_owned();
    let head = |skill: &Skill| format!("\n- {} ({}): ", skill.name, skill.shown);
    let heads: usize = skills.iter().map(|skill| head(skill).len()).sum();
    let needs = |each: usize| -> usize {
        let kept = skills.iter().map(|skill| skill.description.chars().count());
        heads + kept.map(|chars| chars.min(each + 1)).sum::<usize>()
    };
    let each = (LEAST_DESCRIPTION_CHARS..=MAX_DESCRIPTION_CHARS)
        .rev()
        .step_by(20)
        .find(|each| needs(*each) <= room)
        .unwrap_or(LEAST_DESCRIPTION_CHARS);
    for (listed, skill) in skills.iter().enumerate() {
        let line = head(skill) + &clip(&skill.description, each);
        let Some(left) = room.checked_sub(line.chars().count()) else {
            let more = skills.len() - listed;
            text += &format!("\n{more} more are in {FOLDER} or ~/{FOLDER}.");
            break;
        };
        room = left;
        text += &line;
    }
    (!skills.is_empty()).then_some(text)
}

/// The lines between the two `---`, and what follows them.
fn split_front(text: &str) -> (Vec<&str>, &str) {
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let is_rule = |line: &str| line.trim_end() == "---";
    let Some(first) = lines.next().filter(|line| is_rule(line)) else {
        return (Vec::new(), text);
    };
    let (mut front, mut end) = (Vec::new(), first.len());
    for line in lines {
        end += line.len();
        if is_rule(line) {
            return (front, &text[end..]);
        }
        front.push(line.trim_end());
    }
    (Vec::new(), text)
}

/// A top-level value on one line. A YAML library would refuse the many skills whose description
/// holds a bare colon.
fn scalar(front: &[&str], key: &str) -> Option<String> {
    let (at, first) = front.iter().enumerate().find_map(|(at, line)| {
        let (name, value) = line.split_once(':')?;
        (name.trim_end().trim_matches(['"', '\'']) == key).then_some((at, value.trim()))
    })?;
    let is_continued = |line: &&&str| line.is_empty() || line.starts_with([' ', '\t']);
    let rest = Vec::from_iter(front[at + 1..].iter().take_while(is_continued).copied()).join(" ");
    let whole = one_line(&format!("{first} {rest}"));
    let quoted = |mark: char| {
        let (inside, after) = whole.strip_prefix(mark)?.rsplit_once(mark)?;
        (after.is_empty() || after.starts_with(" #")).then_some(inside)
    };
    let value = if first.starts_with(['|', '>']) {
        rest
    } else if let Some(inside) = quoted('"') {
        serde_json::from_str(&format!("\"{inside}\"")).unwrap_or_else(|_| inside.to_owned())
    } else if let Some(inside) = quoted('\'') {
        inside.replace("''", "'")
    } else {
        whole.split(" # ").next().unwrap_or_default().to_owned()
    };
    Some(one_line(&value)).filter(|value| !value.is_empty())
}
