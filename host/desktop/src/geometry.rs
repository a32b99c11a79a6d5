//! Points and rectangles, either in a picture's pixels or in desktop units.
//!
//! Desktop units are whatever the system places windows and the pointer in: physical pixels on
//! X11 and Windows, points on macOS. A monitor left of or above the main one has negative ones.

use std::fmt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: u32,
    pub height: u32,
}

impl Rect {
    pub const fn new(x: i32, y: i32, width: u32, height: u32) -> Self {
        Self {
            x,
            y,
            width,
            height,
        }
    }

    /// `None` when the edges enclose nothing.
    pub(crate) fn between(left: i32, top: i32, right: i32, bottom: i32) -> Option<Self> {
        (left < right && top < bottom)
            .then(|| Self::new(left, top, right.abs_diff(left), bottom.abs_diff(top)))
    }

    pub(crate) fn right(self) -> i32 {
        self.x.saturating_add_unsigned(self.width)
    }

    pub(crate) fn bottom(self) -> i32 {
        self.y.saturating_add_unsigned(self.height)
    }

    pub fn center(self) -> Point {
        Point {
            x: self.x.saturating_add_unsigned(self.width / 2),
            y: self.y.saturating_add_unsigned(self.height / 2),
        }
    }

    pub(crate) fn contains(self, point: Point) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    pub(crate) fn intersection(self, other: Self) -> Option<Self> {
        Self::between(
            self.x.max(other.x),
            self.y.max(other.y),
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        )
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self::between(
            self.x.min(other.x),
            self.y.min(other.y),
            self.right().max(other.right()),
            self.bottom().max(other.bottom()),
        )
        .unwrap_or(self)
    }
}

/// Two rectangles that show the same thing, such as a picture and the part of the desktop in it.
#[derive(Clone, Copy)]
pub(crate) struct Projection {
    pub from: Rect,
    pub to: Rect,
}

impl Projection {
    /// Where the middle of the pixel `point` falls, so that rounding favours no side.
    pub fn point(self, point: Point) -> Point {
        let (x, y) = self.exact(f64::from(point.x) + 0.5, f64::from(point.y) + 0.5);
        Point {
            x: x.floor() as i32,
            y: y.floor() as i32,
        }
    }

    /// The smallest whole rectangle that covers `rect`.
    pub fn rect(self, rect: Rect) -> Option<Rect> {
        let (left, top) = self.exact(rect.x.into(), rect.y.into());
        let (right, bottom) = self.exact(rect.right().into(), rect.bottom().into());
        let (right, bottom) = (right.ceil() as i32, bottom.ceil() as i32);
        Rect::between(left.floor() as i32, top.floor() as i32, right, bottom)?.intersection(self.to)
    }

    fn exact(self, x: f64, y: f64) -> (f64, f64) {
        let Self { from, to } = self;
        (
            f64::from(to.x) + (x - f64::from(from.x)) * f64::from(to.width) / f64::from(from.width),
            f64::from(to.y)
                + (y - f64::from(from.y)) * f64::from(to.height) / f64::from(from.height),
        )
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.x, self.y)
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{} {}x{}", self.x, self.y, self.width, self.height)
    }
}
