//! Writes to a terminal without letting a name, command or result steer it.

use std::io::{ErrorKind, Write};
use std::sync::LazyLock;
use std::time::Duration;

use regex::{Captures, Regex};

/// Spells out, as `\u{…}`, the characters that draw nothing or rearrange their neighbours. Line
/// breaks, tabs and the selector that makes a symbol an emoji stay.
pub fn visible(text: &str) -> String {
    static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}--[\t\n\x{fe0f}]]")
            .expect("a valid pattern")
    });
    UNSEEN
        .replace_all(text, |found: &Captures| {
            found[0].escape_unicode().to_string()
        })
        .into_owned()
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

/// Shows `message` on stderr while `work` runs, if that is a terminal.
pub async fn waiting<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let spinner = indicatif::ProgressBar::new_spinner().with_message(message);
    spinner.enable_steady_tick(Duration::from_millis(120));
    let outcome = work.await;
    spinner.finish_and_clear();
    outcome
}
