//! The mascot, as pixels that any view can paint.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Mascot {
    pub name: String,
    /// A CSS colour for each character of a frame. Other characters are transparent.
    pub palette: BTreeMap<char, String>,
    /// Rows of pixels, from the top.
    pub frames: BTreeMap<Mood, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MascotChoice {
    /// The same one comes back at the next start.
    pub kept: bool,
    pub hidden: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct MascotView {
    pub mascot: Mascot,
    #[serde(flatten)]
    pub choice: MascotChoice,
}
