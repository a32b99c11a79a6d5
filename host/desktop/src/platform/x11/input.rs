//! Pointer and keyboard through XTEST, and knowing when a program has dealt with them.

use std::time::Duration;

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    self, ChangeWindowAttributesAux, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _,
    CreateWindowAux, EventMask, WindowClass,
};
use x11rb::protocol::{Event, xkb, xtest};
use x11rb::{COPY_FROM_PARENT, CURRENT_TIME};

use super::display::{Display, granted};
use super::keyboard::Keyboard;
use crate::keys::Key;
use crate::platform::{Axis, Input};
use crate::{Button, Error, Point, Unavailable};

/// A program that takes longer is busy with what the input started, and need not be waited for.
const SETTLE: Duration = Duration::from_secs(2);
/// For programs, such as xterm, that cannot be asked whether they have caught up.
const BLIND_PAUSE: Duration = Duration::from_millis(100);

pub(super) struct XTest<'a> {
    display: &'a Display,
    /// Prepared by the first key, since preparing it touches the user's keyboard state.
    keyboard: Option<Keyboard<'a>>,
    dragging: bool,
    /// A window manager that has let one wait run out is not waited for after each click.
    manager_answers: bool,
}

impl<'a> XTest<'a> {
    pub fn open(display: &'a Display) -> Result<Self, Error> {
        for extension in [xtest::X11_EXTENSION_NAME, xkb::X11_EXTENSION_NAME] {
            if !display.has(extension) {
                return Err(Unavailable::XServerLacks(extension).into());
            }
        }
        Ok(Self {
            display,
            keyboard: None,
            dragging: false,
            manager_answers: true,
        })
    }

    fn keyboard(&mut self) -> Result<&mut Keyboard<'a>, Error> {
        let keyboard = match self.keyboard.take() {
            Some(keyboard) => keyboard,
            None => Keyboard::prepare(self.display)?,
        };
        Ok(self.keyboard.insert(keyboard))
    }

    fn set_button(&mut self, number: u8, down: bool) -> Result<(), Error> {
        let kind = if down {
            xproto::BUTTON_PRESS_EVENT
        } else {
            xproto::BUTTON_RELEASE_EVENT
        };
        self.display.fake(kind, number, 0, 0)?;
        // The server queues a release while the window manager holds the press, and drops it if
        // the button is down again by then. Two clicks would arrive as one.
        if !down && self.manager_answers {
            self.manager_answers = self.display.wait_for_manager()?;
        }
        Ok(())
    }
}

impl Input for XTest<'_> {
    fn pointer(&self) -> Result<Point, Error> {
        let reply = self.display.x.query_pointer(self.display.root)?.reply()?;
        Ok(Point {
            x: reply.root_x.into(),
            y: reply.root_y.into(),
        })
    }

    fn move_to(&mut self, point: Point) -> Result<(), Error> {
        let (x, y) = (point.x as i16, point.y as i16);
        // A jump into a window only tells it that the pointer came in; hovering takes a movement.
        if !self.dragging {
            self.display
                .fake(xproto::MOTION_NOTIFY_EVENT, 0, x ^ 1, y)?;
        }
        self.display.fake(xproto::MOTION_NOTIFY_EVENT, 0, x, y)
    }

    fn button(&mut self, button: Button, down: bool) -> Result<(), Error> {
        let number = match button {
            Button::Left => 1,
            Button::Middle => 2,
            Button::Right => 3,
        };
        self.dragging = down;
        self.set_button(number, down)
    }

    fn scroll(&mut self, axis: Axis, notches: i32) -> Result<(), Error> {
        let backwards = match axis {
            Axis::Vertical => 4,
            Axis::Horizontal => 6,
        };
        let number = backwards + u8::from(notches > 0);
        (0..notches.abs()).try_for_each(|_| {
            self.set_button(number, true)
                .and(self.set_button(number, false))
        })
    }

    fn key(&mut self, key: Key, down: bool) -> Result<(), Error> {
        self.keyboard()?.key(key, down)
    }

    fn text(&mut self, text: &[char]) -> Result<(), Error> {
        self.keyboard()?.text(text)
    }

    fn settle(&mut self) -> Result<(), Error> {
        self.display.catch_up(SETTLE).map(drop)
    }
}

impl Display {
    pub fn fake(&self, kind: u8, detail: u8, x: i16, y: i16) -> Result<(), Error> {
        let request = xtest::fake_input(&self.x, kind, detail, CURRENT_TIME, self.root, x, y, 0)?;
        // A press leaves together with its release. Were this thread held up between the two, the
        // server would repeat the key.
        if kind != xproto::KEY_PRESS_EVENT {
            request.check()?;
        }
        Ok(())
    }

    /// Whether the active program has handled all input so far, within `timeout`.
    pub fn catch_up(&self, timeout: Duration) -> Result<bool, Error> {
        self.wait_for_manager()?;
        let Self { x, atoms, .. } = self;
        let Some(window) = self.active()? else {
            return Ok(true);
        };
        if !self
            .numbers(window, atoms.WM_PROTOCOLS)?
            .contains(&atoms._NET_WM_PING)
        {
            std::thread::sleep(BLIND_PAUSE);
            return Ok(true);
        }
        // A ping queues behind the input. Its answer goes to the root, where anyone may listen.
        let listen = |mask| ChangeWindowAttributesAux::new().event_mask(mask);
        // GTK addresses it to listeners of the first kind, Qt to those of the second.
        x.change_window_attributes(
            self.root,
            &listen(EventMask::SUBSTRUCTURE_NOTIFY | EventMask::STRUCTURE_NOTIFY),
        )?;
        x.change_window_attributes(window, &listen(EventMask::STRUCTURE_NOTIFY))?;
        let mark = x.generate_id()?;
        let ping = ClientMessageEvent::new(
            32,
            window,
            atoms.WM_PROTOCOLS,
            [atoms._NET_WM_PING, CURRENT_TIME, window, mark, 0],
        );
        if granted(
            x.send_event(false, window, EventMask::NO_EVENT, ping)?
                .check(),
        )?
        .is_none()
        {
            return Ok(true);
        }
        self.event_within(timeout, |event| match event {
            Event::ClientMessage(answer) => {
                let [protocol, _, from, echoed, _] = answer.data.as_data32();
                // Some toolkits build a new message, and leave the mark out.
                protocol == atoms._NET_WM_PING && from == window && (echoed == mark || echoed == 0)
            }
            Event::DestroyNotify(closed) => closed.window == window,
            _ => false,
        })
    }

    /// A window manager sees a click first, to move the focus. Once it has granted a later request
    /// to move a window, it has passed that click on.
    fn wait_for_manager(&self) -> Result<bool, Error> {
        let probe = self.x.generate_id()?;
        let events = CreateWindowAux::new().event_mask(EventMask::STRUCTURE_NOTIFY);
        self.x.create_window(
            0,
            probe,
            self.root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_ONLY,
            COPY_FROM_PARENT,
            &events,
        )?;
        self.x
            .configure_window(probe, &ConfigureWindowAux::new().x(1))?;
        let answered = self.event_within(
            SETTLE,
            |event| matches!(event, Event::ConfigureNotify(moved) if moved.window == probe),
        )?;
        self.x.destroy_window(probe)?;
        Ok(answered)
    }
}
