//! Carries out one action, against the desktop as it is at that moment.

use std::time::Duration;

use crate::controls::Found;
use crate::hands::{Hands, with_line_feeds};
use crate::keys::Key;
use crate::{
    Action, Button, Chord, ClipboardText, Error, FrameId, Gate, Point, Rect, Route, Session,
    Window, WindowId, wait,
};

/// For a window to come forward or a value to show, on a busy machine too.
const REACTION: Duration = Duration::from_secs(3);
/// Enough of a wrong value to see what the program made of it.
const SHOWN_VALUE_CHARS: usize = 200;

pub(crate) struct Runner<'a> {
    pub session: &'a Session<'a>,
    pub frame: Option<FrameId>,
    pub gate: Gate<'a>,
    /// Opened by the first step that needs them.
    pub hands: Option<Hands<'a>>,
    /// Whether a step has settled which window gets the keys.
    pub directed: bool,
    /// The route that the current step is taking.
    pub route: Route,
    pub clipboard: Vec<ClipboardText>,
}

impl<'a> Runner<'a> {
    pub fn perform(&mut self, action: &Action) -> Result<(), Error> {
        self.route = action.route();
        (self.gate)(action.need())?;
        let (session, gate) = (self.session, self.gate);
        let path = self.aim(action)?;
        if self.route == Route::Keyboard
            && !self.directed
            && let Some(window) = session.displaced_window(self.frame)?
        {
            let window = session
                .still_open(&window)?
                .ok_or(Error::WindowNotFound(window.id))?;
            self.focus(window.id)?;
        }
        match action {
            Action::ClickRef(reference) => self.click_ref(reference)?,
            Action::SetValue { reference, text } => self.set_value(reference, text)?,
            Action::Click(_, button) => self.hands()?.click(path[0], *button, 1)?,
            Action::DoubleClick(_, button) => self.hands()?.click(path[0], *button, 2)?,
            Action::Move(_) => self.hands()?.0.move_to(path[0])?,
            Action::Drag(_, button) => self.hands()?.drag(&path, *button)?,
            Action::Scroll { x, y, .. } => self.hands()?.scroll(path[0], *x, *y)?,
            Action::Type(text) => self.hands()?.type_text(text, gate)?,
            Action::Keypress(names) => {
                let chord = Chord::parse(names)?;
                chord.require_harmless_in(session.active_window()?.as_ref())?;
                self.hands()?.chord(&chord)?;
            }
            Action::Focus(id) => self.focus(*id)?,
            Action::Wait(time) => {
                wait::holds_within(*time, || Ok(gate(None).map(|()| false)?))?;
            }
            Action::ReadClipboard => {
                let read = session.desktop.clipboard.read(&self.clipboard)?;
                self.clipboard.push(read);
            }
            Action::WriteClipboard(text) => session.desktop.clipboard.write(text)?,
        }
        self.directed |= matches!(
            self.route,
            Route::Pointer | Route::Keyboard | Route::WindowManager
        ) && !matches!(action, Action::Move(_) | Action::Scroll { .. });
        match self.route {
            // Each route has its own queue, so the next step could otherwise overtake this one.
            Route::Pointer | Route::Keyboard => self.hands()?.0.settle(),
            Route::Accessibility | Route::WindowManager | Route::Clipboard | Route::Timer => Ok(()),
        }
    }

    /// Maps an action's points to the desktop, and makes sure that the first will hit its window.
    fn aim(&self, action: &Action) -> Result<Vec<Point>, Error> {
        let path = self.session.map_points(self.frame, action)?;
        let Some(&start) = path.first() else {
            return Ok(path);
        };
        let frame = self.session.frame(self.frame)?;
        if let Some(id) = frame.window() {
            let clicks = !matches!(action, Action::Move(_) | Action::Scroll { .. });
            self.uncover(&self.session.window(id)?, start, clicks)?;
            self.session.require_fresh(&frame, start)?;
        }
        Ok(path)
    }

    /// A picture shows a covered window, but the pointer reaches only what is on top.
    fn uncover(&self, window: &Window, point: Point, clicks: bool) -> Result<(), Error> {
        let platform = &self.session.platform;
        if (window.active || !clicks) && platform.reaches(window, point)? {
            return Ok(());
        }
        platform.focus(window)?;
        wait::holds_within(REACTION, || {
            Ok(self.session.window(window.id)?.active && platform.reaches(window, point)?)
        })?;
        // A panel or a palette takes clicks without ever becoming active.
        platform
            .reaches(window, point)?
            .then_some(())
            .ok_or(Error::Covered(window.id))
    }

    fn focus(&self, id: WindowId) -> Result<(), Error> {
        self.session.platform.focus(&self.session.window(id)?)?;
        let focused = wait::holds_within(REACTION, || {
            let window = self.session.window(id)?;
            Ok(window.active && !window.hidden)
        })?;
        focused.then_some(()).ok_or(Error::FocusRefused(id))
    }

    fn enabled(&self, reference: &str) -> Result<(Window, Found), Error> {
        let (window, found) = self.session.resolve(reference)?;
        if found.control.disabled {
            return Err(Error::Disabled);
        }
        Ok((window, found))
    }

    fn click_ref(&mut self, reference: &str) -> Result<(), Error> {
        let (_, Found { element, control }) = self.enabled(reference)?;
        let may_open_dialog = matches!(control.role.as_str(), "button" | "menuitem");
        let pointer_is_safer =
            may_open_dialog && element.press_may_block() && self.place(reference).is_ok();
        // A text field's own action is what Enter does, not what a click does.
        if !control.editable && !pointer_is_safer && element.press()? {
            return Ok(());
        }
        self.click_with_pointer(reference)
    }

    fn click_with_pointer(&mut self, reference: &str) -> Result<(), Error> {
        self.route = Route::Pointer;
        let (window, point) = self.place(reference)?;
        self.uncover(&window, point, true)?;
        // Coming forward may have moved it.
        let (_, point) = self.place(reference)?;
        self.hands()?.click(point, Button::Left, 1)
    }

    /// Where on the screen a control is to be clicked.
    fn place(&self, reference: &str) -> Result<(Window, Point), Error> {
        let (window, Found { control, .. }) = self.session.resolve(reference)?;
        // Only a menu reaches out of its window.
        let visible = |bounds: Rect| {
            if control.role.contains("menu") {
                Some(bounds)
            } else {
                bounds.intersection(window.bounds)
            }
        };
        let point = control
            .bounds
            .and_then(visible)
            .ok_or(Error::NotClickable)?
            .center();
        self.session.require_on_screen(point)?;
        Ok((window, point))
    }

    fn set_value(&mut self, reference: &str, text: &str) -> Result<(), Error> {
        let (window, Found { element, control }) = self.enabled(reference)?;
        if !element.set_value(text)? {
            // Typed into a field, Enter would submit it and Tab would leave it.
            if !control.editable || text.contains(char::is_control) {
                return Err(Error::NotSettable);
            }
            self.click_with_pointer(reference)?;
            self.retype(text)?;
        }
        let mut held = None;
        let taken = wait::holds_within(REACTION, || {
            held = element.describe(&window)?.and_then(|control| control.value);
            Ok(held
                .as_deref()
                .is_none_or(|held| same_value(held, text, control.role != "textbox")))
        })?;
        let shown = held
            .unwrap_or_default()
            .chars()
            .take(SHOWN_VALUE_CHARS)
            .collect();
        taken.then_some(()).ok_or(Error::ValueDiffers(shown))
    }

    /// For fields, such as Chromium's on Linux, that can be edited but not set.
    fn retype(&mut self, text: &str) -> Result<(), Error> {
        self.route = Route::Keyboard;
        let command = if cfg!(target_os = "macos") {
            Key::Meta
        } else {
            Key::Control
        };
        let gate = self.gate;
        let hands = self.hands()?;
        hands.0.settle()?;
        hands.chord(&Chord(vec![command, Key::Char('a')]))?;
        hands.chord(&Chord(vec![Key::Backspace]))?;
        hands.type_text(text, gate)
    }

    fn hands(&mut self) -> Result<&mut Hands<'a>, Error> {
        let hands = match self.hands.take() {
            Some(hands) => hands,
            None => Hands(self.session.platform.input()?),
        };
        Ok(self.hands.insert(hands))
    }
}

/// A slider that was given `7` may report `7.0`.
fn same_value(held: &str, given: &str, numeric: bool) -> bool {
    let number = |text: &str| text.trim().parse::<f64>().ok().filter(|_| numeric);
    with_line_feeds(held) == with_line_feeds(given)
        || number(held).is_some_and(|held| Some(held) == number(given))
}
