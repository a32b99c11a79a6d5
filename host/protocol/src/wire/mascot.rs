//! The mascot, as pixels that any view can paint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
pub struct Mascot {
    pub name: String,
    /// A CSS colour for each character of a frame. Other characters are transparent.
    pub palette: BTreeMap<char, String>,
    /// Rows of pixels, from the top.
    pub frames: BTreeMap<Mood, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Mood {
    Idle,
    Working,
    /// For the user.
    Waiting,
    Resting,
    Troubled,
}

impl Mood {
    pub const ALL: [Self; 5] = [
        Self::Idle,
        Self::Working,
        Self::Waiting,
        Self::Resting,
        Self::Troubled,
    ];
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct MascotChoice {
    /// The same one comes back at the next start.
    pub kept: bool,
    pub hidden: bool,
}

#[derive(Debug, Serialize, TS)]
pub struct MascotView {
    pub mascot: Mascot,
    #[serde(flatten)]
    pub choice: MascotChoice,
}
