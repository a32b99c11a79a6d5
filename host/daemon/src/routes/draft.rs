//! Puts the items of a chat's outbox into words, for a relayed message or a connector result.
//!
//! Text from tools and other agents stands between `<<BOUNDARY …` and `BOUNDARY>>`. The boundary is
//! drawn after that text exists, so the text cannot hold it.

use tabhand_chats::budget::{self, Budget};
use tabhand_chats::machine::{Content, OutboxItem};
use tabhand_protocol::event::TeamLetter;
use tabhand_protocol::output::{Image, Output, Rest};
use tabhand_protocol::wire::page::Attachment;

use super::images::ImageRoom;
use crate::random;

/// For the output of jobs that ended, when it rides on a connector result.
const INBOX_BUDGET: Budget = Budget {
    tokens: 2000,
    chars: 12_000,
};

const BRIEF_REQUEST: &str = "This conversation is getting long, so the work moves to a new chat that will see nothing of this one. \
Write a hand-off brief for it now, and make no calls. Cover: the user's requests and constraints, in their words; what is done, with \
paths; what was learnt and decided, and why; what failed; running jobs and workers by id; the exact next steps.";

#[derive(Clone, Copy, PartialEq)]
pub enum Carrier {
    Page,
    /// By copy and paste, which takes text only.
    User,
}

pub enum Part {
    Words(String),
    /// Text that is never cut, with its heading.
    Quoted(String, String),
    /// The heading of the next output.
    Cut(String),
}

#[derive(Default)]
pub struct Draft {
    pub users_words: Vec<String>,
    pub users_pictures: Vec<Image>,
    pub parts: Vec<Part>,
    pub outputs: Vec<Output>,
    /// The first thing in it that another chat of the team wrote.
    pub letter: Option<TeamLetter>,
    /// Characters of a brief, which has no budget in tokens.
    pub brief_chars: usize,
}

impl Draft {
    pub fn add_output(&mut self, heading: String, output: Output) {
        self.parts.push(Part::Cut(heading));
        self.outputs.push(output);
    }

    /// Removes the output at `place` among the outputs, and gives its heading.
    pub fn take_output(&mut self, place: usize) -> Option<String> {
        let parts = self.parts.iter().enumerate();
        let mut headings = parts.filter_map(|(index, part)| match part {
            Part::Cut(heading) => Some((index, heading.clone())),
            _ => None,
        });
        let (index, heading) = headings.nth(place)?;
        self.parts.remove(index);
        self.outputs.remove(place);
        Some(heading)
    }

    pub fn put_first(&mut self, heading: String, output: Output) {
        self.parts.insert(0, Part::Cut(heading));
        self.outputs.insert(0, output);
    }

    /// The instructions that came with the outputs, in `room` bytes.
    pub fn take_guidance(&mut self, mut room: usize) -> Vec<String> {
        let outputs = self.outputs.iter_mut();
        outputs
            .flat_map(|output| output.take_guidance(&mut room))
            .collect()
    }

    /// Anything but results, which are in the journal.
    pub fn add(&mut self, content: &Content) {
        if let Content::Letter { from, text } | Content::Report { from, text } = content {
            self.letter.get_or_insert_with(|| TeamLetter {
                from: from.clone(),
                text: text.clone(),
            });
        }
        match content.clone() {
            Content::Task(text) | Content::Queued(text) => self.users_words.push(text),
            Content::Notice(text) | Content::Note(text) | Content::FollowUp(text) => {
                self.parts.push(Part::Words(text))
            }
            Content::Letter { from, text } => self
                .parts
                .push(Part::Quoted(format!("message from {from}"), text)),
            Content::Report { from, text } => self
                .parts
                .push(Part::Quoted(format!("report from {from}"), text)),
            Content::JobEnded { job, report } => {
                self.add_output(format!("job {job} ended"), *report)
            }
            Content::BriefRequest => self.parts.push(Part::Words(BRIEF_REQUEST.to_owned())),
            Content::Brief(text) => {
                self.brief_chars += text.len();
                self.parts.push(Part::Words("This chat takes over from one that grew too long. Its jobs and workers are yours now. Go on from its brief:".to_owned()));
                let rest = Rest::Middle {
                    offset: 0,
                    advice: "Look at the files for what is missing here.".to_owned(),
                };
                self.add_output("brief".to_owned(), Output::default().with(text, rest));
            }
            Content::Results(_) => {}
        }
    }

    /// Takes the images out, leaving a line in the place of each.
    pub fn attachments(&mut self, stem: &str, carrier: Carrier) -> Vec<Attachment> {
        let (mut attachments, mut room) = (Vec::new(), ImageRoom::default());
        if carrier == Carrier::User && !self.users_pictures.is_empty() {
            let words =
                "[The user's pictures are left out: they are copying this message by hand.]";
            self.parts.push(Part::Words(words.to_owned()));
            self.users_pictures.clear();
        }
        for picture in std::mem::take(&mut self.users_pictures) {
            if room.take(&picture) {
                attachments.push(attachment(stem, attachments.len() + 1, picture));
            }
        }
        for output in &mut self.outputs {
            room.fit(output);
            for image in std::mem::take(&mut output.images) {
                if carrier == Carrier::User {
                    output.add(
                        "[An image is left out: the user is copying this message by hand.]",
                        Rest::Heading,
                    );
                    continue;
                }
                let file = attachment(stem, attachments.len() + 1, image);
                output.add(format!("[Image attached as {}]", file.name), Rest::Heading);
                attachments.push(file);
            }
        }
        attachments
    }

    /// `with_outputs` is false to measure all but them.
    pub fn body(&self, boundary: &str, with_outputs: bool) -> Vec<String> {
        let mut outputs = self.outputs.iter().map(|output| {
            if with_outputs {
                output.render()
            } else {
                String::new()
            }
        });
        let quote = |heading: &str, text: &str| {
            format!(
                "<<{boundary} {heading}\n{}\n{boundary}>>",
                text.strip_suffix('\n').unwrap_or(text)
            )
        };
        let parts = self.parts.iter().map(|part| match part {
            Part::Words(text) => text.clone(),
            Part::Quoted(heading, text) => quote(heading, text),
            Part::Cut(heading) => quote(heading, &outputs.next().unwrap_or_default()),
        });
        parts.collect()
    }
}

fn attachment(stem: &str, number: usize, Image { mime, base64 }: Image) -> Attachment {
    let kind = (mime.strip_prefix("image/")).filter(|kind| kind.chars().all(char::is_alphanumeric));
    let name = format!("{stem}-{number}.{}", kind.unwrap_or("png"));
    Attachment { name, mime, base64 }
}

pub fn for_connector(items: &[OutboxItem]) -> String {
    let mut draft = Draft::default();
    items.iter().for_each(|item| draft.add(&item.content));
    budget::fit(&mut draft.outputs, INBOX_BUDGET);
    let body = draft.body(&random::name(10), true).join("\n");
    format!("--- {} message(s) from Tabhand ---\n{body}", items.len())
}
