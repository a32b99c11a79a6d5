//! Gives a job's output its colours back. The text always comes from the log, where secrets are
//! masked and progress lines have their last state. A line is coloured only if the very same text
//! was printed.

use std::collections::HashMap;

use anstream::adapter::WinconBytes;
use anstyle::{Color, Effects, Style};
use serde::Serialize;

/// The panel draws each span as an element. Lines before the newest this many stay plain.
const MAX_SPANS: usize = 2000;

#[derive(Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Span {
    text: String,
    colour: Option<Hue>,
    bold: bool,
}

/// The panel has a shade of each that can be read in its theme. Black, white and greys have none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
enum Hue {
    Red,
    Green,
    Yellow,
    Blue,
    Magenta,
    Cyan,
}

/// The spans of `plain`, or none if it has no colour. `printed` holds the ends of the job's streams.
pub fn spans(plain: &str, printed: &[String]) -> Vec<Span> {
    let mut known: HashMap<String, Vec<Vec<Span>>> = HashMap::new();
    for line in printed.iter().flat_map(|stream| lines_of(stream)) {
        let text = line.iter().map(|span| span.text.as_str()).collect();
        known.entry(text).or_default().push(line);
    }
    // Both texts end at the same place, so equal lines are paired from there.
    let mut backwards: Vec<Span> = Vec::new();
    for line in plain.split_inclusive('\n').rev() {
        let text = line.trim_end_matches(['\r', '\n']);
        let found = known.get_mut(text).and_then(Vec::pop);
        let found = found.filter(|spans| backwards.len() + spans.len() < MAX_SPANS);
        let line_end = line.ends_with('\n').then(|| Span::plain("\n"));
        let spans = found.unwrap_or_else(|| vec![Span::plain(text)]);
        backwards.extend(line_end.into_iter().chain(spans.into_iter().rev()));
    }
    let mut spans: Vec<Span> = Vec::new();
    for span in backwards.into_iter().rev() {
        match spans.last_mut() {
            Some(last) if (last.colour, last.bold) == (span.colour, span.bold) => {
                last.text += &span.text;
            }
            _ => spans.push(span),
        }
    }
    if spans.iter().all(|span| span.colour.is_none() && !span.bold) {
        spans.clear();
    }
    spans
}

/// Each state of a line that was drawn over counts as a line.
fn lines_of(printed: &str) -> Vec<Vec<Span>> {
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    let printed = printed.replace("\x1b[2K", "\r");
    for (style, text) in WinconBytes::new().extract_next(printed.as_bytes()) {
        for (index, piece) in text.split(['\r', '\n']).enumerate() {
            if index > 0 {
                lines.push(std::mem::take(&mut line));
            }
            line.extend((!piece.is_empty()).then(|| Span::styled(piece, style)));
        }
    }
    lines.push(line);
    lines
}

impl Span {
    fn plain(text: &str) -> Self {
        Self::styled(text, Style::new())
    }

    /// A badge, such as white on red, is shown in the colour of its background.
    fn styled(text: &str, style: Style) -> Self {
        let colours = [style.get_bg_color(), style.get_fg_color()];
        Self {
            text: text.to_owned(),
            colour: colours.into_iter().flatten().find_map(hue_of),
            bold: style.get_effects().contains(Effects::BOLD),
        }
    }
}

/// The nearest hue.
fn hue_of(colour: Color) -> Option<Hue> {
    let levels = match colour {
        Color::Ansi(named) => return hue_of(anstyle::Ansi256Color::from_ansi(named).into()),
        Color::Ansi256(indexed) => match indexed.index() {
            named @ 0..16 => [1, 2, 4].map(|bit| u8::from(named & bit != 0)),
            cube @ 16..232 => [36, 6, 1].map(|place| (cube - 16) / place % 6),
            _ => return None,
        },
        Color::Rgb(rgb) => [rgb.r(), rgb.g(), rgb.b()],
    };
    let brightest = levels.into_iter().max().unwrap_or(0);
    match levels.map(|level| level > brightest / 2) {
        [true, false, false] => Some(Hue::Red),
        [false, true, false] => Some(Hue::Green),
        [true, true, false] => Some(Hue::Yellow),
        [false, false, true] => Some(Hue::Blue),
        [true, false, true] => Some(Hue::Magenta),
        [false, true, true] => Some(Hue::Cyan),
        [true, true, true] | [false, false, false] => None,
    }
}
