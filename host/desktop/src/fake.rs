//! A desktop in memory, for the layouts and failures that a test display cannot have.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use image::{Rgb, RgbImage};

use crate::keys::Key;
use crate::platform::{Axis, Element, Input, Monitor, Platform};
use crate::{Button, Desktop, Error, Halt, Need, Point, Rect, Session, Window};

pub const MARK: Rgb<u8> = Rgb([255, 0, 0]);
const BACKGROUND: Rgb<u8> = Rgb([0, 0, 255]);

#[derive(Default)]
pub struct State {
    /// Each with its pixels per desktop unit.
    pub monitors: Vec<(Rect, f64)>,
    pub windows: Vec<Window>,
    /// The one thing that is drawn, in desktop units.
    pub mark: Rect,
    /// Windows hand over a black picture.
    pub black_windows: bool,
    pub events: Vec<String>,
    /// The event that fails, after it has gone out.
    pub failing: Option<String>,
}

#[derive(Clone)]
pub struct Fake(pub Rc<RefCell<State>>);

pub fn allow(_: Option<Need>) -> Result<(), Halt> {
    Ok(())
}

pub fn window(id: u32, program: &str, bounds: Rect) -> Window {
    let (title, program) = (format!("window {id}"), program.to_owned());
    Window {
        id,
        title,
        program,
        bounds,
        ..Window::default()
    }
}

impl Fake {
    pub fn new(monitors: &[(Rect, f64)]) -> Self {
        Self(Rc::new(RefCell::new(State {
            monitors: monitors.to_vec(),
            ..State::default()
        })))
    }

    pub fn session<'a>(&self, desktop: &'a Desktop) -> Session<'a> {
        Session {
            desktop,
            platform: Box::new(self.clone()),
        }
    }

    pub fn events(&self) -> Vec<String> {
        self.0.borrow().events.clone()
    }

    fn draw(&self, area: Rect) -> RgbImage {
        let state = self.0.borrow();
        let under = state
            .monitors
            .iter()
            .find(|(bounds, _)| bounds.contains(area.center()));
        let density = under.map_or(1.0, |(_, density)| *density);
        let pixels = |units: u32| (f64::from(units) * density) as u32;
        let units = |pixels: u32| (f64::from(pixels) / density) as i32;
        RgbImage::from_fn(pixels(area.width), pixels(area.height), |x, y| {
            let point = Point {
                x: area.x + units(x),
                y: area.y + units(y),
            };
            if state.mark.contains(point) {
                MARK
            } else {
                BACKGROUND
            }
        })
    }

    fn note(&self, event: String) -> Result<(), Error> {
        let mut state = self.0.borrow_mut();
        let fails = state.failing.as_ref() == Some(&event);
        state.events.push(event);
        if fails {
            Err(Error::system("unplugged"))
        } else {
            Ok(())
        }
    }
}

impl Platform for Fake {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        let monitor = |&(bounds, _): &(Rect, f64)| Monitor {
            bounds,
            primary: (bounds.x, bounds.y) == (0, 0),
        };
        Ok(self.0.borrow().monitors.iter().map(monitor).collect())
    }

    fn windows(&self) -> Result<Vec<Window>, Error> {
        Ok(self.0.borrow().windows.clone())
    }

    fn capture_monitor(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        Ok(self.draw(monitor.bounds))
    }

    fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error> {
        let black = self.0.borrow().black_windows;
        Ok(Some(if black {
            RgbImage::new(1, 1)
        } else {
            self.draw(window.bounds)
        }))
    }

    fn reaches(&self, _: &Window, _: Point) -> Result<bool, Error> {
        Ok(true)
    }

    fn focus(&self, wanted: &Window) -> Result<(), Error> {
        for window in &mut self.0.borrow_mut().windows {
            window.active = window.id == wanted.id;
        }
        Ok(())
    }

    fn root_element(&self, _: &Window) -> Result<Arc<dyn Element>, Error> {
        Err(Error::NoControls)
    }

    fn input(&self) -> Result<Box<dyn Input + '_>, Error> {
        Ok(Box::new(self.clone()))
    }
}

fn sign(down: bool) -> char {
    if down { '+' } else { '-' }
}

impl Input for Fake {
    fn pointer(&self) -> Result<Point, Error> {
        let events = self.events();
        let last = events
            .iter()
            .rev()
            .find_map(|event| event.strip_prefix("to ")?.split_once(','));
        let (x, y) = last.unwrap();
        Ok(Point {
            x: x.parse().unwrap(),
            y: y.parse().unwrap(),
        })
    }

    fn move_to(&mut self, point: Point) -> Result<(), Error> {
        self.note(format!("to {point}"))
    }

    fn button(&mut self, button: Button, down: bool) -> Result<(), Error> {
        self.note(format!("{}{button:?}", sign(down)))
    }

    fn scroll(&mut self, axis: Axis, notches: i32) -> Result<(), Error> {
        self.note(format!("{axis:?} {notches}"))
    }

    fn key(&mut self, key: Key, down: bool) -> Result<(), Error> {
        self.note(format!("{}{key}", sign(down)))
    }

    fn text(&mut self, text: &[char]) -> Result<(), Error> {
        self.note(text.iter().collect())
    }

    fn settle(&mut self) -> Result<(), Error> {
        Ok(())
    }
}
