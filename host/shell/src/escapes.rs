//! Takes colour codes and other escape sequences out of a stream of text. Those that redraw a line
//! become marks, on which the log drops what was drawn over.

use crate::{Log, Stream};

/// Stands for clearing this line and the one above. Unicode keeps the character for internal use.
pub(crate) const LINE_UP: char = '\u{fdd0}';
const ESCAPE: char = '\x1b';
/// Past this, it was no sequence, and what follows is text again. A link holds a whole address.
const MAX_SEQUENCE_BYTES: usize = 4096;
/// No display that redraws itself is taller.
const MAX_LINES_UP: usize = 100;

/// What a finished output leaves on a screen: no colours, and each line in its last state.
pub fn plain_text(printed: &str) -> String {
    let mut log = Log::default();
    log.push(Stream::Stdout, &Escapes::new(false).strip(printed));
    log.page(0, usize::MAX).text()
}

pub(crate) struct Escapes {
    /// A terminal acts on bells and the like, whereas a pipe's control characters are data.
    is_terminal: bool,
    /// What has followed an escape, while its sequence is unfinished.
    sequence: Option<String>,
    /// How far the cursor has just moved up.
    lines_up: usize,
}

impl Escapes {
    pub fn new(is_terminal: bool) -> Self {
        Self {
            is_terminal,
            sequence: None,
            lines_up: 0,
        }
    }

    pub fn strip(&mut self, mut text: &str) -> String {
        let mut plain = String::with_capacity(text.len());
        while let Some(next) = text.chars().next() {
            let taken = match self.sequence.take() {
                None if next != ESCAPE => {
                    let end = memchr::memchr(ESCAPE as u8, text.as_bytes()).unwrap_or(text.len());
                    self.keep(&text[..end], &mut plain);
                    end
                }
                None => {
                    self.sequence = Some(String::new());
                    1
                }
                Some(sequence) => {
                    usize::from(self.extend(sequence, next, &mut plain)) * next.len_utf8()
                }
            };
            text = &text[taken..];
        }
        plain
    }

    fn keep(&mut self, text: &str, plain: &mut String) {
        if text != "\r" {
            self.lines_up = 0;
        }
        if self.is_terminal {
            let is_kept = |c: &char| !c.is_ascii_control() || "\n\r\t\x08".contains(*c);
            plain.extend(text.chars().filter(is_kept));
        } else {
            plain.push_str(text);
        }
    }

    /// Whether `next` is part of the sequence.
    fn extend(&mut self, mut sequence: String, next: char, plain: &mut String) -> bool {
        // A title or a link is a string, which ends at a bell or at the next escape.
        let is_string = sequence.starts_with([']', 'P', '_', '^']);
        let is_last = match next {
            _ if sequence.len() > MAX_SEQUENCE_BYTES => return false,
            '\x07' if is_string => true,
            _ if next.is_control() => return false,
            _ if is_string => false,
            '[' | ']' | 'P' | '_' | '^' if sequence.is_empty() => false,
            ' '..='/' => false,
            '0'..='?' => !sequence.starts_with('['),
            '@'..='~' => true,
            _ => return false,
        };
        if !is_last {
            sequence.push(next);
            self.sequence = Some(sequence);
        } else if let Some(parameter) = sequence.strip_prefix('[') {
            self.act(next, parameter.parse().unwrap_or(0), plain);
        }
        true
    }

    fn act(&mut self, command: char, number: usize, plain: &mut String) {
        match (command, number, self.lines_up) {
            ('A' | 'F', ..) => self.lines_up = self.lines_up.saturating_add(number.max(1)),
            // Further up, a cleared line would leave others below it that still stand.
            ('K', _, up @ 1) | ('J', 0, up @ 1..=MAX_LINES_UP) => {
                plain.extend(std::iter::repeat_n(LINE_UP, up));
                self.lines_up = 0;
            }
            ('G', 0 | 1, _) | ('K', 2, _) => plain.push('\r'),
            ('B' | 'E' | 'H', ..) => self.lines_up = 0,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_what_stays_on_the_screen_is_kept() {
        let long = "x".repeat(5000);
        for (printed, expected) in [
            ("\x1b[1;31merror\x1b[0m\x1b(B: a\0b\n", "error: a\0b\n"),
            ("\x1b]8;;http://a\x1b\\link\x1b]8;;\x07\n", "link\n"),
            ("\x1b]unfinished\nnext\n", "\nnext\n"),
            ("a\n\r1%\r50%\r100%\nb\r", "a\n100%\nb"),
            ("a\r\nb\r\r\nc\r\n", "a\r\nb\r\nc\r\n"),
            ("one\x1b[2K\x1b[1Gtwo\n", "two\n"),
            ("a\n\x08wait |\x08/\x08漢\x08ok\n", "a\nwait ok\n"),
            (
                "a\n1\n2\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[G3\n",
                "a\n3\n",
            ),
            ("a\n1\n2\n\x1b[2A\x1b[J3\n", "a\n3\n"),
            ("1\n2\n\x1b[2A\x1b[2K3\n", "1\n2\n3\n"),
            (&format!("{long}\rb"), &format!("{long}\rb")),
        ] {
            assert_eq!(plain_text(printed), *expected, "{printed:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_pieces_in_which_output_comes_make_no_difference(
            pieces in prop::collection::vec("[\x1b\\[\\]2GKm\r\n\x08a漢]{0,6}", 0..12),
        ) {
            let (mut log, mut escapes) = (Log::default(), Escapes::new(false));
            for piece in &pieces {
                log.push(Stream::Stdout, &escapes.strip(piece));
            }
            let (mut paged, mut next) = (String::new(), 0);
            while next < log.end() {
                let page = log.page(next, 4);
                prop_assert!(page.next > next && page.lost == 0);
                paged += &page.text();
                next = page.next;
            }
            prop_assert_eq!(&paged, &plain_text(&pieces.concat()));
            prop_assert_eq!(&log.excerpt(0, paged.len()).head, &paged);
            prop_assert_eq!(log.last(paged.len()), paged);
        }
    }
}
