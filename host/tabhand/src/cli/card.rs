//! An approval as the terminal shows it. Kinds are only names here, so a new one needs no change.

use console::Style;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::reasons::{every, message};
use super::terminal::{Stream, diff_style, one_line};

#[derive(Clone, Debug, Deserialize)]
pub struct Card {
    pub id: u64,
    pub chat: Option<String>,
    pub worker: Option<String>,
    pub asks: Vec<Ask>,
    prefixes: Vec<String>,
    commands: Vec<String>,
    can_remember_kind: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ask {
    pub kind: String,
    pub tool: String,
    pub target: String,
    pub detail: String,
    #[serde(flatten, skip_serializing)]
    rest: Map<String, Value>,
}

/// One of the panel's answers.
pub struct Choice {
    /// What the user types. Its first letter is enough.
    pub word: &'static str,
    /// Its name in `approvals.answer`.
    pub answer: &'static str,
    pub label: String,
}

impl Card {
    /// All of it: nothing is cut, since the user answers for what they are shown.
    pub fn lines(&self, stream: Stream) -> Vec<String> {
        let title = match &self.worker {
            Some(worker) => message("approval_title_worker", &[worker]),
            None if self.chat.is_none() => message("approval_title_connector", &[]),
            None => message("approval_title", &[]),
        };
        let heading = format!("{title} ({})", self.id);
        let mut lines = vec![stream.paint(Style::new().yellow().bold(), &heading)];
        for ask in &self.asks {
            ask.add_lines(stream, &mut lines);
        }
        lines
    }

    /// The daemon asks about some kinds only once in a chat, so a yes to those lasts.
    fn yes_label(&self) -> String {
        let is_asked_once = |ask: &Ask| matches!(ask.kind.as_str(), "screen" | "other_project");
        if self.chat.is_some() && self.asks.iter().all(is_asked_once) {
            return message("approve_in_chat", &[]);
        }
        message("approve_once", &[])
    }

    pub fn choices(&self) -> Vec<Choice> {
        let choice = |word, answer, label| Choice {
            word,
            answer,
            label,
        };
        let mut choices = vec![
            choice("yes", "once", self.yes_label()),
            choice("no", "no", message("deny", &[])),
        ];
        if self.can_remember_kind {
            let kinds = self.asks.iter().map(|ask| ask.kind.as_str());
            choices.push(choice(
                "kind",
                "kind",
                message("approve_kind", &[&every(kinds)]),
            ));
        }
        let prefixes = self.prefixes.iter().map(|prefix| format!("`{prefix} …`"));
        let commands = self.commands.iter().map(|command| format!("`{command}`"));
        let kept = Vec::from_iter(prefixes.chain(commands)).join(", ");
        if !kept.is_empty() {
            let label = format!("{} {}", message("approve_prefix", &[]), one_line(&kept));
            choices.push(choice("always", "prefix", label));
        }
        choices
    }
}

impl Ask {
    fn add_lines(&self, stream: Stream, lines: &mut Vec<String>) {
        let key = format!("ask_{}", self.kind);
        let label = Some(message(&key, &[])).filter(|label| *label != key);
        let label = label.unwrap_or_else(|| self.kind.replace('_', " "));
        let heading = one_line(&format!("  {label}: {}", self.tool));
        lines.push(stream.paint(Style::new().bold(), &heading));
        let more = (self.rest.iter()).filter_map(|(name, value)| {
            Some(format!("{}: {}", name.replace('_', " "), value.as_str()?))
        });
        for text in std::iter::once(self.target.clone()).chain(more) {
            if !text.is_empty() {
                lines.push(stream.paint(Style::new(), &one_line(&format!("  {text}"))));
            }
        }
        let is_diff = self.detail.starts_with("--- ") || self.tool == "apply_patch";
        // The bar keeps a line of the command from passing for one of Tabhand's own.
        let bar = stream.paint(Style::new().dim(), "  | ");
        for line in self.detail.lines() {
            let style = if is_diff {
                diff_style(line)
            } else {
                Style::new()
            };
            lines.push(format!("{bar}{}", stream.paint(style, line)));
        }
    }
}
