//! Cuts results to a budget that they share fairly, saying what was cut and how to get it.

use tabhand_protocol::output::{Output, Rest, Section};

use crate::tokens;

/// Both limits hold at once.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub tokens: usize,
    /// UTF-16 units, as the page counts them.
    pub chars: usize,
}

/// Cuts `outputs` in place. One that is cut loses its structured content, which would hold more.
pub fn fit(outputs: &mut [Output], budget: Budget) {
    let bytes: usize = (outputs.iter().flat_map(|output| &output.sections))
        .map(|section| section.text.len() + 1)
        .sum();
    // No token or character is shorter than a byte, so small results need no vocabulary.
    if bytes <= budget.tokens.min(budget.chars) {
        return;
    }
    let scale = Scale::new(budget);
    let costs: Vec<Vec<u64>> = (outputs.iter())
        .map(|output| {
            output
                .sections
                .iter()
                .map(|section| scale.cost(&section.text))
                .collect()
        })
        .collect();
    let totals: Vec<u64> = costs.iter().map(|costs| costs.iter().sum()).collect();
    for ((output, costs), share) in outputs
        .iter_mut()
        .zip(&costs)
        .zip(shares(&totals, scale.whole))
    {
        for ((section, cost), share) in output
            .sections
            .iter_mut()
            .zip(costs)
            .zip(shares(costs, share))
        {
            if *cost > share {
                section.text = cut(section, share, &scale);
                output.structured = None;
            }
        }
    }
}

/// Measures text as its part of whichever limit it uses more of.
struct Scale {
    budget: Budget,
    whole: u64,
}

impl Scale {
    fn new(budget: Budget) -> Self {
        let budget = Budget {
            tokens: budget.tokens.max(1),
            chars: budget.chars.clamp(1, 1 << 30),
        };
        Self {
            budget,
            whole: budget.tokens as u64 * budget.chars as u64,
        }
    }

    /// Each piece is charged for the line break after it.
    fn cost(&self, text: &str) -> u64 {
        let open_line = usize::from(!text.ends_with('\n'));
        let tokens = tokens::count_up_to(text, self.budget.tokens) + open_line;
        let chars = text.encode_utf16().count() + open_line;
        (tokens as u64 * self.budget.chars as u64).max(chars as u64 * self.budget.tokens as u64)
    }

    /// How many bytes of `pieces` fit in `room`.
    fn take<'a>(&self, pieces: impl Iterator<Item = &'a str>, room: &mut u64) -> usize {
        let mut fitting = pieces.map_while(|piece| {
            *room = room.checked_sub(self.cost(piece))?;
            Some(piece.len())
        });
        (&mut fitting).sum()
    }
}

/// Gives each its need where that is below an equal share, and splits what is left equally.
fn shares(needs: &[u64], mut left: u64) -> Vec<u64> {
    let mut order: Vec<usize> = (0..needs.len()).collect();
    order.sort_by_key(|index| needs[*index]);
    let mut shares = vec![0; needs.len()];
    for (served, index) in order.into_iter().enumerate() {
        shares[index] = needs[index].min(left / (needs.len() - served) as u64);
        left -= shares[index];
    }
    shares
}

/// Lines, with long ones in steps, so that a single long line can still be shown in part.
fn steps(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    const STEP_BYTES: usize = 240;
    text.split_inclusive('\n').flat_map(|line| {
        let edge = |step: usize| line.floor_char_boundary(step * STEP_BYTES);
        (0..line.len().div_ceil(STEP_BYTES)).map(move |step| &line[edge(step)..edge(step + 1)])
    })
}

fn cut(section: &Section, share: u64, scale: &Scale) -> String {
    let text = section.text.as_str();
    let advice = match &section.rest {
        Rest::Heading => "Ask for less at a time to see it.",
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
            let first_line = text.split_inclusive('\n').next().unwrap_or_default();
            // A line that no budget could hold is shown in part and passed, or reading would stall on it.
            if head == 0 && scale.cost(first_line) > scale.whole / 2 {
                head = scale.take(steps(first_line), &mut room);
                next += 1;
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
        Rest::Heading | Rest::Rows { .. } => {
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
    format!(
        "{kept}{before}{}{after}{end}",
        note(text.len() - head - tail, &advice)
    )
}

#[cfg(test)]
#[path = "budget_tests.rs"]
mod tests;
