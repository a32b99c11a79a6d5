//! Measures text against two limits at once, and divides room.

use super::Budget;
use crate::tokens;

/// Measures text as its part of whichever limit it uses more of.
pub struct Scale {
    budget: Budget,
    pub whole: u64,
}

impl Scale {
    pub fn new(budget: Budget) -> Self {
        let budget = Budget {
            tokens: budget.tokens.clamp(1, 1 << 30),
            chars: budget.chars.clamp(1, 1 << 30),
        };
        Self {
            budget,
            whole: budget.tokens as u64 * budget.chars as u64,
        }
    }

    pub fn of(&self, Budget { tokens, chars }: Budget) -> u64 {
        (tokens as u64 * self.budget.chars as u64).max(chars as u64 * self.budget.tokens as u64)
    }

    /// The most characters that `room` could hold.
    pub fn chars(&self, room: u64) -> usize {
        (room / self.budget.tokens as u64) as usize
    }

    pub fn cost(&self, text: &str) -> u64 {
        self.cost_up_to(text, self.whole)
    }

    /// The cost, or some number above `limit`. Each piece is charged for the line break after it.
    pub fn cost_up_to(&self, text: &str, limit: u64) -> u64 {
        let open_line = usize::from(!text.ends_with('\n'));
        let chars = text.encode_utf16().take(self.chars(limit) + 1).count() + open_line;
        let tokens = if chars > self.chars(limit) {
            0
        } else {
            tokens::count_up_to(text, (limit / self.budget.chars as u64) as usize) + open_line
        };
        self.of(Budget { tokens, chars })
    }

    /// How many bytes of `pieces` fit in `room`.
    pub fn take<'a>(&self, pieces: impl Iterator<Item = &'a str>, room: &mut u64) -> usize {
        let mut fitting = pieces.map_while(|piece| {
            *room = room.checked_sub(self.cost_up_to(piece, *room))?;
            Some(piece.len())
        });
        (&mut fitting).sum()
    }
}

/// Takes each claimant's need and weight. It gets its need where that is below its part by weight,
/// and the others split what is left by weight.
pub fn shares(claims: &[(u64, u64)], mut left: u64) -> Vec<u64> {
    let mut order: Vec<usize> = (0..claims.len()).collect();
    order.sort_by_key(|index| claims[*index].0 / claims[*index].1);
    let mut weights: u64 = claims.iter().map(|(_, weight)| weight).sum();
    let mut shares = vec![0; claims.len()];
    for index in order {
        let (need, weight) = claims[index];
        shares[index] = need.min(left / weights * weight);
        left -= shares[index];
        weights -= weight;
    }
    shares
}
