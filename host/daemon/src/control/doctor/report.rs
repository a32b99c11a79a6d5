//! The text of a bug report. It is built from what is known to be harmless, not by removing what
//! looks private: a check's detail and fix never enter it.

use std::env::consts::{ARCH, OS};

use tabhand_protocol::wire::VERSION;

use super::Findings;

/// No name in ChatGPT's traffic that holds a digit is this long, and every id is.
const ID_LENGTH: usize = 16;

pub fn report(findings: &Findings) -> String {
    let mut lines = vec![format!("Tabhand {VERSION} on {OS} {ARCH}")];
    lines.extend_from_slice(&findings.versions);
    lines.push("\nChecks".into());
    for check in &findings.checks {
        lines.push(format!(
            "  {:4}  {}: {}",
            check.verdict.word(),
            check.name,
            check.summary
        ));
    }
    for (page, number) in findings.pages.iter().zip(1..) {
        lines.push(format!(
            "\nPage {number}: {} shell\n  Selector hits",
            page.shell
        ));
        for selector in &page.selectors {
            let remark = match (selector.valid, selector.expected && selector.hits == 0) {
                (false, _) => "  (the override is not valid CSS)",
                (true, true) => "  (should match)",
                (true, false) => "",
            };
            lines.push(format!("  {:6}  {}{remark}", selector.hits, selector.name));
        }
        lines.push("  Shapes of stream events".into());
        let shapes = page.event_shapes.iter();
        lines.extend(shapes.map(|(shape, seen)| format!("  {seen:6}  {}", without_ids(shape))));
        lines.push("  Capture, for tests/replay".into());
        lines.extend(page.capture.iter().map(|line| format!("    {line}")));
    }
    lines.join("\n") + "\n"
}

/// A shape lists key names, and the site may some day key an object by id.
fn without_ids(shape: &str) -> String {
    let is_break = |c: char| !(c.is_alphanumeric() || matches!(c, '-' | '_'));
    let pieces = shape.split_inclusive(is_break).flat_map(|piece| {
        let word = piece.trim_end_matches(is_break);
        let is_id = word.len() >= ID_LENGTH && word.contains(|c: char| c.is_ascii_digit());
        [if is_id { "ID" } else { word }, &piece[word.len()..]]
    });
    pieces.collect()
}

#[cfg(test)]
#[path = "report_tests.rs"]
mod tests;
