//! The shortest way from one list of lines to another.

use std::time::Instant;

use similar::DiffOp;
use similar::algorithms::{Capture, Compact, Replace, myers};

/// Past the deadline, the steps are still right, but no longer the fewest. The library's own
/// shorthand for this would compile all six of its algorithms into the program.
pub fn steps(old: &[&[u8]], new: &[&[u8]], deadline: Option<Instant>) -> Vec<DiffOp> {
    let mut steps = Compact::new(Replace::new(Capture::new()), old, new);
    let Ok(()) = myers::diff_deadline(&mut steps, old, 0..old.len(), new, 0..new.len(), deadline);
    steps.into_inner().into_inner().into_ops()
}
