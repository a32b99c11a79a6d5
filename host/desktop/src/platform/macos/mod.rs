//! macOS. Coordinates are points, from the top left of the main display.

mod ax;
mod keyboard;

use std::sync::Arc;

use image::RgbImage;
use objc2_application_services::{
    AXIsProcessTrusted, AXIsProcessTrustedWithOptions, kAXTrustedCheckOptionPrompt,
};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFDictionary, CFNumber, CFRetained, CFString, CFType, CGRect, ConcreteType,
};
use objc2_core_graphics::{
    CGPreflightScreenCaptureAccess, CGRectMakeWithDictionaryRepresentation,
    CGRequestScreenCaptureAccess, CGWindowListCopyWindowInfo, CGWindowListOption,
};

use self::ax::Ax;
pub(super) use self::keyboard::stroke;
use super::enigo_input::EnigoInput;
use super::{Check, Element, Input, Monitor, Platform, xcap_screen};
use crate::{Error, Point, Rect, Unavailable, Window};

/// enigo scrolls by lines here.
pub(super) const SCROLL_UNITS_PER_NOTCH: i32 = 3;
/// From ordinary windows up to modal panels. Above them lie the Dock, the menu bar and menus.
const PROGRAM_LAYERS: std::ops::RangeInclusive<i64> = 0..=8;

struct Quartz;

pub(crate) fn connect() -> Result<Box<dyn Platform>, Error> {
    Ok(Box::new(Quartz))
}

pub(super) fn health() -> Vec<Check> {
    let check = |name, granted: bool, denied| Check {
        name,
        outcome: granted.then(|| "permitted".to_owned()).ok_or(denied),
    };
    vec![
        check(
            "display",
            CGPreflightScreenCaptureAccess(),
            Unavailable::ScreenRecordingDenied,
        ),
        // SAFETY: takes no arguments.
        check(
            "accessibility",
            unsafe { AXIsProcessTrusted() },
            Unavailable::AccessibilityDenied,
        ),
    ]
}

/// Without the permission macOS reports no error: it shows the wallpaper, and no titles. Asking
/// also puts Tabhand in the list where the user can allow it.
fn require_screen_recording() -> Result<(), Unavailable> {
    let granted = CGPreflightScreenCaptureAccess() || CGRequestScreenCaptureAccess();
    granted
        .then_some(())
        .ok_or(Unavailable::ScreenRecordingDenied)
}

pub(super) fn require_input_allowed() -> Result<(), Error> {
    // SAFETY: the key is the framework's own constant, and its value is the boolean it expects.
    let granted = unsafe {
        let ask =
            CFDictionary::from_slices(&[kAXTrustedCheckOptionPrompt], &[CFBoolean::new(true)]);
        AXIsProcessTrustedWithOptions(Some(ask.as_opaque()))
    };
    granted
        .then_some(())
        .ok_or(Unavailable::AccessibilityDenied.into())
}

fn rect(rect: CGRect) -> Option<Rect> {
    let (min, max) = (rect.min(), rect.max());
    Rect::between(min.x as i32, min.y as i32, max.x as i32, max.y as i32)
}

type Info = CFDictionary<CFString, CFType>;

fn field<T: ConcreteType>(info: &Info, key: &str) -> Option<CFRetained<T>> {
    info.get(&CFString::from_str(key))?.downcast().ok()
}

fn describe(info: &Info) -> Option<Window> {
    let number = |key| field::<CFNumber>(info, key)?.as_i64();
    let text = |key| {
        field::<CFString>(info, key)
            .map(|text| text.to_string())
            .unwrap_or_default()
    };
    let visible = field::<CFNumber>(info, "kCGWindowAlpha")?.as_f64()? > 0.0;
    if !visible || !PROGRAM_LAYERS.contains(&number("kCGWindowLayer")?) {
        return None;
    }
    let (written, mut bounds) = (
        field::<CFDictionary>(info, "kCGWindowBounds")?,
        CGRect::ZERO,
    );
    // SAFETY: the dictionary is a rectangle's, and the pointer is to a live `CGRect`.
    unsafe { CGRectMakeWithDictionaryRepresentation(Some(&written), &raw mut bounds) };
    Some(Window {
        id: number("kCGWindowNumber")?.try_into().ok()?,
        title: text("kCGWindowName"),
        program: text("kCGWindowOwnerName"),
        pid: number("kCGWindowOwnerPID")?.try_into().ok(),
        bounds: rect(bounds)?,
        active: false,
        hidden: false,
    })
}

impl Platform for Quartz {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        xcap_screen::monitors()
    }

    /// xcap would fetch the whole list again for each field of each window, and tells no layers.
    fn windows(&self) -> Result<Vec<Window>, Error> {
        require_screen_recording()?;
        let which =
            CGWindowListOption::OptionOnScreenOnly | CGWindowListOption::ExcludeDesktopElements;
        let list = CGWindowListCopyWindowInfo(which, 0).ok_or(Unavailable::Locked)?;
        // SAFETY: the list is documented to hold dictionaries with string keys.
        let list: CFRetained<CFArray<Info>> = unsafe { CFRetained::cast_unchecked(list) };
        let mut windows: Vec<_> = list.iter().filter_map(|info| describe(&info)).collect();

        // Without the Accessibility permission, the front window is the best that can be known.
        let active = match Ax::focused_window() {
            Some((pid, bounds)) => {
                let own = windows.iter_mut().filter(|window| window.pid == Some(pid));
                own.min_by_key(|window| Some(window.bounds) != bounds)
            }
            None => windows.first_mut(),
        };
        if let Some(window) = active {
            window.active = true;
        }
        Ok(windows)
    }

    fn capture_monitor(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        require_screen_recording()?;
        xcap_screen::capture_monitor(monitor)
    }

    fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error> {
        require_screen_recording()?;
        xcap_screen::capture_window(window)
    }

    fn reaches(&self, window: &Window, point: Point) -> Result<bool, Error> {
        // The hit test sees the Dock and sees through overlays, but tells only the program.
        let hit = Ax::program_at(point);
        let mut rivals = self.windows()?;
        rivals.retain(|other| {
            other.bounds.contains(point) && hit.is_none_or(|pid| other.pid == Some(pid))
        });
        Ok(rivals.first().is_some_and(|top| top.id == window.id))
    }

    fn focus(&self, window: &Window) -> Result<(), Error> {
        require_input_allowed()?;
        Ax::raise(window)
    }

    fn root_element(&self, window: &Window) -> Result<Arc<dyn Element>, Error> {
        require_input_allowed()?;
        Ok(Arc::new(Ax::window(window)?))
    }

    fn input(&self) -> Result<Box<dyn Input + '_>, Error> {
        Ok(Box::new(EnigoInput::open()?))
    }
}
