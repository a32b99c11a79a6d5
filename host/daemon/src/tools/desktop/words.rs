//! Windows, controls and screenshots as a model reads them.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use tabhand_desktop::{Control, Frame, Route, Screenshot, Source, Window};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Image;

/// What clients take in one result.
const MAX_IMAGE_BASE64: usize = 8 << 20;
/// Enough to recognise a title, a name or a value.
const SHOWN_CHARS: usize = 200;

/// Other programs choose these texts, so they must not be able to start a line of their own.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(tabhand_protocol::text::clip(text, SHOWN_CHARS)).to_string()
}

fn flags(flags: &[(bool, &str)]) -> String {
    flags
        .iter()
        .filter(|(set, _)| *set)
        .flat_map(|(_, word)| [" ", word])
        .collect()
}

pub fn window(window: &Window) -> String {
    let (title, program) = (quoted(&window.title), quoted(&window.program));
    let state = flags(&[(window.active, "active"), (window.hidden, "hidden")]);
    format!("{} {title} program={program}{state}", window.id)
}

pub fn control(control: &Control, frame: Option<&Frame>) -> String {
    let mut line = format!("{} {}", control.role, quoted(&control.name));
    if let Some(value) = control.value.as_ref().filter(|value| !value.is_empty()) {
        line += &format!(" value={}", quoted(value));
    }
    line += &flags(&[
        (control.checked, "checked"),
        (control.disabled, "disabled"),
        (control.focused, "focused"),
    ]);
    if let Some(center) = frame
        .zip(control.bounds)
        .and_then(|(frame, bounds)| frame.to_image(bounds.center()))
    {
        line += &format!(" image_center={center}");
    }
    line
}

pub fn route(route: Route) -> &'static str {
    match route {
        Route::Accessibility => "accessibility",
        Route::Pointer => "pointer",
        Route::Keyboard => "keyboard",
        Route::WindowManager => "window manager",
        Route::Clipboard => "clipboard",
        Route::Timer => "timer",
    }
}

/// The lines that name the frame, and its picture.
pub fn screenshot(shot: &Screenshot) -> Result<(String, Image)> {
    let Frame {
        id,
        width,
        height,
        area,
        ..
    } = &*shot.frame;
    let base64 = BASE64_STANDARD.encode(&shot.png);
    if base64.len() > MAX_IMAGE_BASE64 {
        let message = format!(
            "the {width}x{height} screenshot is over {} MiB, so it was not sent. Ask for a narrower one.",
            MAX_IMAGE_BASE64 >> 20
        );
        return Err(Error::new(Code::DesktopResultTooLarge, message));
    }
    let mut lines = format!("frame: {id} {width}x{height}");
    match shot.source {
        Source::Window => {}
        Source::Screen => lines += &format!(" of the screen at {area}"),
        Source::ScreenBehindWindow => {
            lines += "\nnote: the window's own pixels could not be read, so this is a crop of the \
                      screen, and may show other windows that cover it.";
        }
    }
    if shot.black {
        lines += "\nnote: the picture is all black: the screen is empty, asleep or locked.";
    }
    let mime = "image/png".to_owned();
    Ok((lines, Image { mime, base64 }))
}
