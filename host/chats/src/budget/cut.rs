//! Cuts one section, or one file with its heading and its outline.

use tabhand_files::outline;
use tabhand_protocol::output::{Rest, Section};

use super::scale::Scale;

/// Lines, with long ones in steps, so that a single long line can still be shown in part.
fn steps(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    const STEP_BYTES: usize = 240;
    text.split_inclusive('\n').flat_map(|line| {
        let edge = |step: usize| line.floor_char_boundary(step * STEP_BYTES);
        (0..line.len().div_ceil(STEP_BYTES)).map(move |step| &line[edge(step)..edge(step + 1)])
    })
}

/// Up to half of the share goes to the outline, and the heading then names the lines that stay.
pub fn file(sections: &mut Vec<Section>, share: u64, scale: &Scale) {
    let outline = sections.pop_if(|last| matches!(last.rest, Rest::Outline { .. }));
    let Some((body, headings)) = sections.split_last_mut() else {
        return;
    };
    let headings_cost = headings.iter().map(|heading| match &heading.rest {
        Rest::File { cut, .. } => scale.cost(&format!("{cut} 0000000000-0000000000")),
        _ => scale.cost(&heading.text),
    });
    let mut room = share.saturating_sub(headings_cost.sum());
    let outline = outline.and_then(|Section { text, .. }| {
        let text = outline::thinned(&text, room / 2, |row| scale.cost_up_to(row, room));
        // Its title and the count of what is left out are no use alone.
        text.lines().any(|row| !row.starts_with('[')).then(|| {
            room = room.saturating_sub(scale.cost(&text));
            let rest = Rest::Outline { needed: true };
            Section { text, rest }
        })
    });
    if scale.cost_up_to(&body.text, room) > room {
        let kept = section(body, room, scale);
        let lines = match (&body.rest, body.text[..kept].matches('\n').count() as u64) {
            (Rest::Lines { first, .. }, 0) if kept > 0 => format!("part of line {first}"),
            (Rest::Lines { first, .. }, count @ 1..) => {
                format!("lines {first}-{}", first + count - 1)
            }
            _ => "no line".to_owned(),
        };
        if let Some(heading) = headings.first_mut()
            && let Rest::File { cut, .. } = &heading.rest
        {
            let (before, after) = cut.rsplit_once("{lines}").unwrap_or((cut, ""));
            let lines = if before == cut { "" } else { &lines };
            heading.text = [before, lines, after].concat();
        }
    }
    sections.extend(outline);
}

/// Gives the number of bytes that stay at its start.
pub fn section(section: &mut Section, share: u64, scale: &Scale) -> usize {
    let text = section.text.as_str();
    let advice = match &section.rest {
        Rest::Heading | Rest::File { .. } | Rest::Outline { .. } => {
            "Ask for less at a time to see it."
        }
        Rest::Lines { advice, .. } | Rest::Middle { advice, .. } | Rest::Rows { advice } => advice,
    };
    let note = |left_out: usize, advice: &str| format!("[{left_out} bytes cut to fit. {advice}]");
    let mut room =
        share.saturating_sub(scale.cost(&format!("\n{} 0000000000", note(text.len(), advice))));
    let mut head;
    let mut tail = 0;
    let advice = match &section.rest {
        Rest::Lines { first, .. } => {
            head = scale.take(text.split_inclusive('\n'), &mut room);
            let mut next = first + text[..head].matches('\n').count() as u64;
            if head == 0 {
                let first_line = text.split_inclusive('\n').next().unwrap_or_default();
                head = scale.take(steps(first_line.trim_end_matches('\n')), &mut room);
                // A line that no budget could hold is passed, or reading would stall on it.
                next += u64::from(scale.cost(first_line) > scale.whole / 2);
            }
            advice.replace("{line}", &next.to_string())
        }
        Rest::Middle { offset, .. } => {
            let mut half = room / 2;
            room -= half;
            head = scale.take(steps(text), &mut half);
            room += half;
            tail = scale.take(steps(&text[head..]).rev(), &mut room);
            advice.replace("{offset}", &(offset + head as u64).to_string())
        }
        Rest::Heading | Rest::File { .. } | Rest::Outline { .. } | Rest::Rows { .. } => {
            head = scale.take(steps(text), &mut room);
            advice.to_owned()
        }
    };
    let (kept, end) = (&text[..head], &text[text.len() - tail..]);
    let before = if kept.is_empty() || kept.ends_with('\n') {
        ""
    } else {
        "\n"
    };
    let after = if end.is_empty() { "" } else { "\n" };
    section.text = format!(
        "{kept}{before}{}{after}{end}",
        note(text.len() - head - tail, &advice)
    );
    head
}
