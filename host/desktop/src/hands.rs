//! Gestures, made of presses that are always let go again.

use std::thread::sleep;
use std::time::Duration;

use crate::keys::Key;
use crate::platform::{Axis, Input};
use crate::{Button, Chord, Error, Gate, Need, Point};

/// About what browsers scroll for one notch of the wheel.
const PIXELS_PER_NOTCH: u32 = 100;
/// Programs start a drag only once they have seen the pointer travel, so each leg is walked.
const MOVES_PER_LEG: i32 = 4;
const MOVE_PAUSE: Duration = Duration::from_millis(10);
/// How much is typed between two questions to the gate.
const CHARS_PER_BURST: usize = 100;

pub(crate) struct Hands<'a>(pub Box<dyn Input + 'a>);

#[derive(Clone, Copy)]
enum Pressable {
    Key(Key),
    Button(Button),
}

/// Whatever is held through this is released when it is dropped, by an error or a panic too.
struct HeldInputs<'a> {
    input: &'a mut dyn Input,
    held: Vec<Pressable>,
}

impl HeldInputs<'_> {
    fn set(&mut self, what: Pressable, down: bool) -> Result<(), Error> {
        match what {
            Pressable::Key(key) => self.input.key(key, down),
            Pressable::Button(button) => self.input.button(button, down),
        }
    }

    fn hold(&mut self, what: Pressable) -> Result<(), Error> {
        // Noted first, since a press that reports failure may still have gone out.
        self.held.push(what);
        self.set(what, true)
    }

    fn release(&mut self) -> Result<(), Error> {
        let mut result = Ok(());
        while let Some(what) = self.held.pop() {
            result = result.and(self.set(what, false));
        }
        result
    }
}

impl Drop for HeldInputs<'_> {
    fn drop(&mut self) {
        // Something is held here only on the way out with an earlier error, which is the one to tell.
        let _ = self.release();
    }
}

impl Hands<'_> {
    pub fn click(&mut self, at: Point, button: Button, times: usize) -> Result<(), Error> {
        self.0.move_to(at)?;
        (0..times).try_for_each(|_| self.tap([Pressable::Button(button)]))
    }

    pub fn drag(&mut self, path: &[Point], button: Button) -> Result<(), Error> {
        let Some(&start) = path.first() else {
            return Ok(());
        };
        self.0.move_to(start)?;
        let mut grip = self.grip();
        grip.hold(Pressable::Button(button))?;
        for (from, to) in path.iter().zip(&path[1..]) {
            for step in 1..=MOVES_PER_LEG {
                sleep(MOVE_PAUSE);
                grip.input.move_to(Point {
                    x: from.x + (to.x - from.x) * step / MOVES_PER_LEG,
                    y: from.y + (to.y - from.y) * step / MOVES_PER_LEG,
                })?;
            }
        }
        // A drop counts only once its target has heard that the pointer is over it.
        grip.input.settle()?;
        grip.release()
    }

    pub fn scroll(&mut self, at: Point, x: i32, y: i32) -> Result<(), Error> {
        self.0.move_to(at)?;
        for (axis, pixels) in [(Axis::Horizontal, x), (Axis::Vertical, y)] {
            if pixels != 0 {
                let notches =
                    ((pixels.unsigned_abs() + PIXELS_PER_NOTCH / 2) / PIXELS_PER_NOTCH).max(1);
                self.0.scroll(axis, notches as i32 * pixels.signum())?;
            }
        }
        Ok(())
    }

    pub fn chord(&mut self, chord: &Chord) -> Result<(), Error> {
        self.tap(chord.0.iter().copied().map(Pressable::Key))
    }

    /// Any line ending is one press of Enter.
    pub fn type_text(&mut self, text: &str, gate: Gate<'_>) -> Result<(), Error> {
        let letters: Vec<char> = with_line_feeds(text).chars().collect();
        let printable = |a: &char, b: &char| !a.is_control() && !b.is_control();
        for burst in letters
            .chunk_by(printable)
            .flat_map(|run| run.chunks(CHARS_PER_BURST))
        {
            gate(Some(Need::Control))?;
            match burst {
                ['\n'] => self.tap([Pressable::Key(Key::Enter)])?,
                ['\t'] => self.tap([Pressable::Key(Key::Tab)])?,
                _ => self.0.text(burst)?,
            }
        }
        Ok(())
    }

    fn tap(&mut self, together: impl IntoIterator<Item = Pressable>) -> Result<(), Error> {
        let mut grip = self.grip();
        together.into_iter().try_for_each(|what| grip.hold(what))?;
        grip.release()
    }

    fn grip(&mut self) -> HeldInputs<'_> {
        HeldInputs {
            input: self.0.as_mut(),
            held: Vec::new(),
        }
    }
}

pub(crate) fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}
