//! Writes to a terminal without letting a name, command or result steer it.

use std::io::{ErrorKind, Write};
use std::time::Duration;

/// Control characters and direction marks as `\u{…}`; line breaks and tabs stay.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let steers = matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if steers || (c.is_control() && !matches!(c, '\n' | '\t')) {
            shown.extend(c.escape_unicode());
        } else {
            shown.push(c);
        }
    }
    shown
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

/// Shows `message` on stderr while `work` runs, if that is a terminal.
pub async fn waiting<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let outcome = work.await;
    spinner.finish_and_clear();
    outcome
}
