//! Linux with X11, in pure Rust: no system library is linked.

mod atspi;
mod bus;
mod capture;
mod display;
mod input;
mod keyboard;
mod windows;

use std::cell::OnceCell;
use std::sync::Arc;

use image::RgbImage;

use self::bus::Bus;
use self::display::Display;
use super::{Check, Element, Input, Monitor, Platform};
use crate::{Error, Point, Unavailable, Window};

struct X11 {
    display: Display,
    bus: OnceCell<Result<Bus, Unavailable>>,
}

pub(crate) fn connect() -> Result<Box<dyn Platform>, Error> {
    Ok(Box::new(X11 {
        display: Display::open()?,
        bus: OnceCell::new(),
    }))
}

pub(super) fn health() -> Vec<Check> {
    let check = |name, outcome| Check { name, outcome };
    match Display::open() {
        Err(problem) => vec![check("display", Err(problem))],
        Ok(display) => vec![
            check("display", Ok(format!("X11 at {}", display.name))),
            check(
                "accessibility",
                Bus::open(&display).map(|_| "AT-SPI".to_owned()),
            ),
        ],
    }
}

impl Platform for X11 {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        self.display.monitors()
    }

    fn windows(&self) -> Result<Vec<Window>, Error> {
        self.display.windows()
    }

    fn capture_monitor(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        self.display.pixels(self.display.root, monitor.bounds)
    }

    fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error> {
        self.display.capture_window(window)
    }

    fn reaches(&self, window: &Window, point: Point) -> Result<bool, Error> {
        self.display.reaches(window.id, point)
    }

    fn focus(&self, window: &Window) -> Result<(), Error> {
        self.display.focus(window.id)
    }

    fn root_element(&self, window: &Window) -> Result<Arc<dyn Element>, Error> {
        let bus = self.bus.get_or_init(|| Bus::open(&self.display)).clone()?;
        let shadow = self
            .display
            .numbers(window.id, self.display.atoms._GTK_FRAME_EXTENTS)?;
        let shadow = match shadow[..] {
            [left, _, top, _] => Point {
                x: left as i32,
                y: top as i32,
            },
            _ => Point { x: 0, y: 0 },
        };
        atspi::root_element(&bus, window, shadow)
    }

    fn input(&self) -> Result<Box<dyn Input + '_>, Error> {
        Ok(Box::new(input::XTest::open(&self.display)?))
    }
}
