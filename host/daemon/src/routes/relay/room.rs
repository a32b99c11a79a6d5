//! Keeps a message within its limits, however many results it carries.

use std::collections::BTreeMap;

use tabhand_chats::budget::{self, Budget};
use tabhand_chats::tokens;
use tabhand_protocol::output::{Output, Verdict};

use crate::routes::draft::{Draft, Part};

/// Results get this much even when the rest of the message, which is never cut, leaves less.
const MIN_RESULTS: Budget = Budget {
    tokens: 60,
    chars: 240,
};
/// With less than this, a long result would be its heading and a note on what was cut.
const LEAST_SHOWN: Budget = Budget {
    tokens: 110,
    chars: 400,
};

/// Cuts the draft's outputs. `limits` are for them and their marks, and `frame` measures the
/// characters of the whole message without them.
pub fn fit(draft: &mut Draft, limits: Budget, boundary: &str, frame: impl Fn(&Draft) -> usize) {
    let left = |draft: &Draft| {
        let marks = draft.parts.iter().filter_map(|part| match part {
            // Random letters cost about a token for every two.
            Part::Cut(heading) => Some(heading.len() / 3 + 2 * boundary.len()),
            _ => None,
        });
        Budget {
            tokens: limits.tokens.saturating_sub(marks.sum()),
            chars: limits.chars.saturating_sub(frame(draft)),
        }
    };
    let mut leasts = Vec::from_iter(draft.outputs.iter().map(least));
    let mut dropped = Vec::new();
    while draft.outputs.len() > 1 {
        let room = left(draft);
        let (tokens, chars) = (leasts.iter()).fold((0, 0), |(tokens, chars), least| {
            (tokens + least.tokens, chars + least.chars)
        });
        if tokens <= room.tokens && chars <= room.chars {
            break;
        }
        // A failure is the last thing to go, and the first failure stays.
        let is_ok = |output: &Output| output.verdict == Verdict::Ok;
        let place = (draft.outputs.iter().rposition(is_ok)).unwrap_or(draft.outputs.len() - 1);
        if !dropped.is_empty() {
            draft.parts.pop();
        }
        leasts.remove(place);
        dropped.extend(draft.take_output(place));
        draft.parts.push(Part::Words(without_room(&dropped)));
    }
    let Budget { tokens, chars } = left(draft);
    let budget = Budget {
        tokens: tokens.max(MIN_RESULTS.tokens),
        chars: chars.max(MIN_RESULTS.chars),
    };
    budget::fit(&mut draft.outputs, budget);
}

fn least(output: &Output) -> Budget {
    let texts = output.shown().map(|section| section.text.as_str());
    let start = String::from_iter(texts.flat_map(str::chars).take(4 * LEAST_SHOWN.tokens));
    Budget {
        tokens: (tokens::estimate(&start) as usize).min(LEAST_SHOWN.tokens),
        chars: start.len().min(LEAST_SHOWN.chars),
    }
}

/// Gathers headings such as `result 7 read ok` by their words.
fn without_room(headings: &[String]) -> String {
    let mut groups: BTreeMap<(&str, &str), Vec<&str>> = BTreeMap::new();
    for heading in headings.iter().rev() {
        let mut words = heading.splitn(3, ' ');
        let [kind, number, outcome] = std::array::from_fn(|_| words.next().unwrap_or_default());
        groups.entry((kind, outcome)).or_default().push(number);
    }
    let groups = (groups.iter())
        .map(|((kind, outcome), numbers)| format!("{kind} {} ({outcome})", numbers.join(",")));
    format!(
        "No room for the text of {}. Repeat no change that ran, and make fewer calls at a time.",
        Vec::from_iter(groups).join("; ")
    )
}
