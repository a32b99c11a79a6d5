//! Writes to a terminal without letting a name, command or result steer it.

use std::io::{ErrorKind, Write};
use std::sync::LazyLock;
use std::time::Duration;

use console::Style;
use regex::{Captures, Regex};

static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}--[\t\n\x{fe0f}]]")
        .expect("a valid pattern")
});

/// Spells out, as `\u{…}`, the characters that draw nothing or rearrange their neighbours. Line
/// breaks, tabs and the selector that makes a symbol an emoji stay.
pub fn visible(text: &str) -> String {
    UNSEEN
        .replace_all(text, |found: &Captures| {
            found[0].escape_unicode().to_string()
        })
        .into_owned()
}

/// Like [`visible`], for prose. CRLF is a line break, and the joiners and direction marks that
/// scripts and emoji are written with stay.
pub fn readable(text: &str) -> String {
    const KEPT: [char; 4] = ['\u{200c}', '\u{200d}', '\u{200e}', '\u{200f}'];
    let shown = |piece: &str| {
        let bare = piece.trim_end_matches(KEPT);
        visible(bare) + &piece[bare.len()..]
    };
    let text = text.replace("\r\n", "\n");
    text.split_inclusive(KEPT).map(shown).collect()
}

/// The same JSON, with an escape for each character that [`visible`] would spell out.
pub fn inert_json(json: &str) -> String {
    let escaped = |found: &Captures| {
        let units = found[0].encode_utf16();
        String::from_iter(units.map(|unit| format!("\\u{unit:04x}")))
    };
    UNSEEN.replace_all(json, escaped).into_owned()
}

/// For a name or a row, where a line break would pass for another row.
pub fn one_line(text: &str) -> String {
    text.replace('\n', "\\n")
}

/// Prints a line as it is. A reader that has gone, such as `head`, is no error.
pub fn print_raw(line: impl std::fmt::Display) -> std::io::Result<()> {
    match writeln!(std::io::stdout(), "{line}") {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Prints a line that may hold text from elsewhere.
pub fn print(line: impl AsRef<str>) -> std::io::Result<()> {
    print_raw(visible(line.as_ref()))
}

/// Writes to stderr as it is. If that fails, there is nowhere left to say so.
pub fn note_raw(text: std::fmt::Arguments) {
    let _ = std::io::stderr().write_all(text.to_string().as_bytes());
}

/// Prints a line to stderr that may hold text from elsewhere.
pub fn note(line: impl AsRef<str>) {
    note_raw(format_args!("{}\n", visible(line.as_ref())));
}

/// Each of the two has colour only if it is a terminal.
#[derive(Clone, Copy)]
pub enum Stream {
    Out,
    Err,
}

impl Stream {
    /// Makes text from elsewhere visible, and styles it.
    pub fn paint(self, style: Style, text: &str) -> String {
        let style = match self {
            Self::Out => style,
            Self::Err => style.for_stderr(),
        };
        style.apply_to(visible(text)).to_string()
    }
}

pub fn diff_style(line: &str) -> Style {
    match line.bytes().next() {
        Some(b'+') => Style::new().green(),
        Some(b'-') => Style::new().red(),
        Some(b'@') => Style::new().cyan(),
        _ => Style::new(),
    }
}

/// Shows `message` on stderr while `work` runs, if that is a terminal.
pub async fn waiting<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(message);
    // It is cleared when it is dropped, and so also when the work is given up.
    let spinner = spinner.with_finish(indicatif::ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    work.await
}
