//! Cuts results to a budget that they share fairly, saying what was cut and how to get it.
//!
//! A sliver of each of many files answers nothing. So where there are too many, the first ones get
//! a useful part and the others are only named.

mod cut;
mod scale;

use tabhand_protocol::output::{Output, Rest, Section};

use self::scale::{Scale, shares};

/// The least that is worth showing of a file.
const USEFUL: Budget = Budget {
    tokens: 300,
    chars: 1200,
};
/// Any other result gets this many times the share of a successful command's output.
const WEIGHT: u64 = 3;
const NO_ROOM: &str = "[No room in this message. Read it again.]";

/// Both limits hold at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub tokens: usize,
    /// UTF-16 units, as the page counts them.
    pub chars: usize,
}

/// Cuts `outputs` in place. One that is cut loses its structured content, which would hold more.
pub fn fit(outputs: &mut [Output], budget: Budget) {
    let bytes: usize = (outputs.iter().flat_map(Output::shown))
        .map(|section| section.text.len() + 1)
        .sum();
    // No token or character is shorter than a byte, so small results need no vocabulary.
    if bytes <= budget.tokens.min(budget.chars) {
        return;
    }
    let scale = Scale::new(budget);
    let useful = scale.of(USEFUL).min(scale.whole / 2);
    put_off_reads(outputs, useful, &scale);
    let claim = |output: &Output| {
        let need = cost_up_to(&output.sections, scale.whole, &scale);
        (need, if output.expendable { 1 } else { WEIGHT })
    };
    let claims = Vec::from_iter(outputs.iter().map(claim));
    let shares = shares(&claims, scale.whole);
    for ((output, (need, _)), share) in outputs.iter_mut().zip(claims).zip(shares) {
        if need > share {
            fit_one(output, share, useful, &scale);
            clamp(output, scale.chars(share));
            output.structured = None;
        }
    }
}

/// The cost of what is shown, or some number above `limit`.
fn cost_up_to(sections: &[Section], limit: u64, scale: &Scale) -> u64 {
    let mut total = 0;
    for section in sections.iter().filter(|section| section.is_shown()) {
        total += scale.cost_up_to(&section.text, limit - total);
        if total > limit {
            break;
        }
    }
    total
}

/// Drops the later reads if there is no room for a useful part of each. A read can be repeated.
fn put_off_reads(outputs: &mut [Output], useful: u64, scale: &Scale) {
    if outputs.len() as u64 <= scale.whole / useful.max(1) {
        return;
    }
    let stub = scale.cost(NO_ROOM);
    let (mut room, mut reads) = (scale.whole, Vec::new());
    for output in outputs {
        let least = cost_up_to(&output.sections, useful, scale).min(useful);
        if least > stub && output.sections.iter().any(is_file_heading) {
            reads.push((output, least - stub));
            room = room.saturating_sub(stub);
        } else {
            room = room.saturating_sub(least);
        }
    }
    for (place, (output, more)) in reads.into_iter().enumerate() {
        if more <= room || place == 0 {
            room = room.saturating_sub(more);
        } else {
            (output.sections, output.structured) = (Output::text(NO_ROOM).sections, None);
        }
    }
}

fn is_file_heading(section: &Section) -> bool {
    matches!(section.rest, Rest::File { .. })
}

/// One section, or all those of one file.
struct Piece {
    sections: Vec<Section>,
    need: u64,
    /// The path, if it is a file.
    path: Option<String>,
    /// It is a file that only a glob asked for.
    matched: bool,
}

fn pieces(sections: Vec<Section>) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut awaits_body = false;
    for section in sections {
        let belongs = awaits_body || matches!(section.rest, Rest::Outline { .. });
        awaits_body = is_file_heading(&section) || (awaits_body && section.rest == Rest::Heading);
        match (pieces.last_mut(), &section.rest) {
            (Some(file), _) if belongs => file.sections.push(section),
            (_, rest) => {
                let (path, matched) = match rest {
                    Rest::File { path, matched, .. } => (Some(path.clone()), *matched),
                    _ => (None, false),
                };
                pieces.push(Piece {
                    sections: vec![section],
                    need: 0,
                    path,
                    matched,
                });
            }
        }
    }
    pieces
}

/// Files that were named get all that they need before a glob's matches get anything.
fn fit_one(output: &mut Output, share: u64, useful: u64, scale: &Scale) {
    let mut pieces = pieces(std::mem::take(&mut output.sections));
    let paths = Vec::from_iter(pieces.iter().filter_map(|piece| piece.path.clone()));
    let note_room = match paths.len() {
        0 | 1 => 0,
        _ => scale.cost(&not_shown(&paths, share / 5, scale)),
    };
    let left_out = choose(&mut pieces, share.saturating_sub(note_room), useful, scale);
    let note = (!left_out.is_empty()).then(|| not_shown(&left_out, share / 5, scale));
    let room = share.saturating_sub(note.as_deref().map_or(0, |note| scale.cost(note)));
    let claims = Vec::from_iter(pieces.iter().map(|piece| (piece.need, 1)));
    let first = Vec::from_iter(pieces.iter().map(|piece| match piece.matched {
        true => (piece.need.min(useful), 1),
        false => (piece.need, 1),
    }));
    let first = shares(&first, room);
    let more = claims.iter().zip(&first);
    let more = Vec::from_iter(more.map(|((need, _), given)| (need - given, 1)));
    let more = shares(&more, room - first.iter().sum::<u64>());
    for (mut piece, (first, more)) in pieces.into_iter().zip(first.into_iter().zip(more)) {
        let share = first + more;
        match (&piece.path, piece.sections.first_mut()) {
            _ if piece.need <= share => {}
            (None, Some(section)) => _ = cut::section(section, share, scale),
            _ => cut::file(&mut piece.sections, share, scale),
        }
        output.sections.append(&mut piece.sections);
    }
    if let Some(note) = note {
        output.add(note, Rest::Heading);
    }
}

/// Measures the pieces, and takes out the files that `room` has no useful part for. Gives their paths.
fn choose(pieces: &mut Vec<Piece>, room: u64, useful: u64, scale: &Scale) -> Vec<String> {
    let mut order = Vec::from_iter(pieces.iter_mut());
    order.sort_by_key(|piece| (piece.path.is_some(), piece.matched));
    // What the chosen pieces take at the least, and what they take if named files are shown whole.
    let (mut least, mut in_full) = (0, 0);
    let (mut left_out, mut has_file) = (Vec::new(), false);
    for piece in order {
        let floor = cost_up_to(&piece.sections, useful, scale).min(useful);
        let taken = if piece.matched { in_full } else { least };
        if let Some(path) = &piece.path
            && std::mem::replace(&mut has_file, true)
            && taken + floor > room
        {
            left_out.push(path.clone());
            piece.sections.clear();
            continue;
        }
        piece.need = cost_up_to(&piece.sections, scale.whole, scale);
        least += floor;
        in_full += if piece.matched { floor } else { piece.need };
        in_full = in_full.min(scale.whole + 1);
    }
    pieces.retain(|piece| !piece.sections.is_empty());
    left_out
}

/// Names as many of `paths` as fit in `room`.
fn not_shown(paths: &[String], mut room: u64, scale: &Scale) -> String {
    let names = Vec::from_iter(paths.iter().map(|path| format!(" {path:?}")));
    let named = scale.take(names.iter().map(String::as_str), &mut room);
    let names = names.concat();
    format!(
        "[No room for {} more, to be read in another call:{}{}]",
        paths.len(),
        &names[..named],
        if named < names.len() { " …" } else { "" }
    )
}

/// Where a share is too small even for the notes on what was cut, the limit still holds.
fn clamp(output: &mut Output, chars: usize) {
    let text = output.render();
    if text.encode_utf16().count() > chars {
        let mut units = 1;
        let fits = |c: &char| {
            units += c.len_utf16();
            units <= chars
        };
        let mut start: String = text.chars().take_while(fits).collect();
        start.extend((chars > 0).then_some('…'));
        output.sections = Output::text(start).sections;
    }
}

#[cfg(test)]
#[path = "budget_tests.rs"]
mod tests;
