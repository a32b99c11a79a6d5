//! A frame ties the pixels of one screenshot to the desktop as it then was.

use crate::geometry::Projection;
use crate::platform::Monitor;
use crate::{Error, Point, Rect, Session, Window, WindowId};

pub type FrameId = u32;

#[derive(Debug, Clone)]
pub struct Frame {
    pub id: FrameId,
    pub width: u32,
    pub height: u32,
    /// The part of the desktop that the picture shows.
    pub area: Rect,
    pub(crate) subject: Subject,
}

/// What must stay in place for a frame's coordinates to keep their meaning.
#[derive(Debug, Clone)]
pub(crate) enum Subject {
    Window(Window),
    Screen {
        monitors: Vec<Monitor>,
        /// Front to back.
        windows: Vec<Window>,
    },
}

impl Frame {
    /// Where a point of the desktop is in the picture, if it is in it.
    pub fn to_image(&self, point: Point) -> Option<Point> {
        let Projection { from, to } = self.projection();
        self.area
            .contains(point)
            .then(|| Projection { from: to, to: from }.point(point))
    }

    pub(crate) fn to_desktop(&self, point: Point) -> Result<Point, Error> {
        self.require_inside(point)?;
        Ok(self.projection().point(point))
    }

    /// The part of the desktop that a rectangle of the picture shows.
    pub(crate) fn crop(&self, crop: Rect) -> Result<Rect, Error> {
        let (x, y) = (
            crop.right().saturating_sub(1),
            crop.bottom().saturating_sub(1),
        );
        Error::unless_within("a crop's width", crop.width, 1..=self.width.into())?;
        Error::unless_within("a crop's height", crop.height, 1..=self.height.into())?;
        self.require_inside(Point {
            x: crop.x,
            y: crop.y,
        })?;
        self.require_inside(Point { x, y })?;
        self.projection().rect(crop).ok_or(Error::OffScreen)
    }

    /// The window that the frame is of, if it is of one.
    pub fn window(&self) -> Option<WindowId> {
        match &self.subject {
            Subject::Window(window) => Some(window.id),
            Subject::Screen { .. } => None,
        }
    }

    fn require_inside(&self, point: Point) -> Result<(), Error> {
        if self.projection().from.contains(point) {
            return Ok(());
        }
        Err(Error::OutOfFrame {
            point,
            width: self.width,
            height: self.height,
        })
    }

    fn projection(&self) -> Projection {
        Projection {
            from: Rect::new(0, 0, self.width, self.height),
            to: self.area,
        }
    }
}

impl Session<'_> {
    pub(crate) fn frame(&self, id: Option<FrameId>) -> Result<std::sync::Arc<Frame>, Error> {
        let id = id.ok_or(Error::FrameRequired)?;
        self.desktop.frames.get(id).ok_or(Error::FrameExpired(id))
    }

    /// Fails unless what `frame` shows at the desktop's `point` is still there.
    pub(crate) fn require_fresh(&self, frame: &Frame, point: Point) -> Result<(), Error> {
        let changed = |change| {
            Err(Error::FrameChanged {
                frame: frame.id,
                change,
            })
        };
        let then = match &frame.subject {
            Subject::Window(window) => Some(window),
            Subject::Screen { monitors, .. } if *monitors != self.platform.monitors()? => {
                return changed("the monitors were rearranged");
            }
            Subject::Screen { windows, .. } => windows
                .iter()
                .find(|window| !window.hidden && window.bounds.contains(point)),
        };
        let Some(then) = then else { return Ok(()) };
        match self.still_open(then)? {
            None => changed("the window has closed"),
            Some(now) if now.hidden => changed("the window was hidden"),
            Some(now) if now.bounds != then.bounds => changed("the window was moved or resized"),
            Some(_) => Ok(()),
        }
    }

    /// The frame's window, if another program has the focus now. Approving a batch in the browser
    /// does that, and keys that were meant for the window must not go to the browser.
    pub(crate) fn displaced_window(&self, frame: Option<FrameId>) -> Result<Option<Window>, Error> {
        let frame = frame.and_then(|id| self.desktop.frames.get(id));
        let Some(Subject::Window(window)) = frame.as_ref().map(|frame| &frame.subject) else {
            return Ok(None);
        };
        let same_program =
            |active: Window| (active.pid, &active.program) == (window.pid, &window.program);
        Ok((!self.active_window()?.is_some_and(same_program)).then(|| window.clone()))
    }

    /// The system would move such a point to the nearest monitor, and click something else.
    pub(crate) fn require_on_screen(&self, point: Point) -> Result<(), Error> {
        let monitors = self.platform.monitors()?;
        let shown = monitors
            .iter()
            .any(|monitor| monitor.bounds.contains(point));
        shown.then_some(()).ok_or(Error::OffScreen)
    }
}

#[cfg(test)]
#[path = "frame_tests.rs"]
mod tests;
