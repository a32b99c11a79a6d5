//! Windows. The process is aware of each monitor's DPI, so every coordinate is a physical pixel.

mod uia;

use std::path::Path;
use std::sync::Arc;

use image::RgbImage;
use windows::Win32::Foundation::{E_ACCESSDENIED, HWND, LPARAM, POINT, WPARAM};
use windows::Win32::System::StationsAndDesktops::{
    CloseDesktop, DESKTOP_CONTROL_FLAGS, DESKTOP_READOBJECTS, OpenInputDesktop,
};
use windows::Win32::System::Threading::{
    AttachThreadInput, GetCurrentThreadId, OpenProcess, PROCESS_NAME_WIN32,
    PROCESS_QUERY_LIMITED_INFORMATION, QueryFullProcessImageNameW,
};
use windows::Win32::UI::HiDpi::{
    DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2, SetProcessDpiAwarenessContext,
    SetThreadDpiAwarenessContext,
};
use windows::Win32::UI::Input::KeyboardAndMouse::{
    GetKeyboardLayout, VK_APPS, VK_INSERT, VK_SNAPSHOT, VkKeyScanExW,
};
use windows::Win32::UI::WindowsAndMessaging::{
    GA_ROOT, GWL_STYLE, GetAncestor, GetForegroundWindow, GetWindowLongW, GetWindowThreadProcessId,
    HWND_TOP, IsHungAppWindow, IsIconic, PostMessageW, RegisterWindowMessageW, SW_RESTORE,
    SWP_ASYNCWINDOWPOS, SWP_NOMOVE, SWP_NOSIZE, SetCursorPos, SetForegroundWindow, SetWindowPos,
    ShowWindowAsync, WS_CAPTION, WindowFromPoint,
};
use windows::core::{Owned, PWSTR, w};

use super::enigo_input::{EnigoInput, Stroke};
use super::{Check, Element, Input, Monitor, Platform, xcap_screen};
use crate::keys::Key;
use crate::{Error, Point, Rect, Unavailable, Window};

pub(super) const SCROLL_UNITS_PER_NOTCH: i32 = 1;
/// In UTF-16 units: four times what most programs can even be started from.
const MAX_PROGRAM_PATH: usize = 1040;

struct Win32;

impl From<windows::core::Error> for Error {
    fn from(error: windows::core::Error) -> Self {
        Self::system(error)
    }
}

pub(crate) fn connect() -> Result<Box<dyn Platform>, Error> {
    // SAFETY: neither call takes a pointer. The first fails if the awareness is already set, in
    // which case the second still sets it for this thread.
    unsafe {
        let _ = SetProcessDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
        SetThreadDpiAwarenessContext(DPI_AWARENESS_CONTEXT_PER_MONITOR_AWARE_V2);
    }
    require_unlocked()?;
    Ok(Box::new(Win32))
}

pub(super) fn health() -> Vec<Check> {
    let outcome = require_unlocked().map(|()| "an interactive desktop".to_owned());
    vec![Check {
        name: "display",
        outcome,
    }]
}

/// The sign-in screen and elevation prompts are on a desktop that programs may not open.
fn require_unlocked() -> Result<(), Unavailable> {
    // SAFETY: the handle is closed at once, and not used again.
    let opened = unsafe {
        OpenInputDesktop(DESKTOP_CONTROL_FLAGS(0), false, DESKTOP_READOBJECTS)
            .map(|desktop| CloseDesktop(desktop))
    };
    opened.map(drop).map_err(|_| Unavailable::Locked)
}

/// A program that runs as administrator takes no input, and no message, from one that does not.
pub(super) fn require_input_allowed() -> Result<(), Error> {
    // SAFETY: the message has no parameters, and no program gives it a meaning.
    let posted = unsafe {
        let window = GetForegroundWindow();
        if window.is_invalid() {
            return Ok(());
        }
        PostMessageW(
            Some(window),
            RegisterWindowMessageW(w!("TabhandProbe")),
            WPARAM(0),
            LPARAM(0),
        )
    };
    match posted {
        Err(error) if error.code() == E_ACCESSDENIED => Err(Unavailable::Elevated.into()),
        _ => Ok(()),
    }
}

pub(super) fn move_pointer(point: Point) -> Result<(), Error> {
    // SAFETY: takes plain numbers.
    Ok(unsafe { SetCursorPos(point.x, point.y) }?)
}

pub(super) fn stroke(key: Key) -> Option<Stroke> {
    let plain = |code| {
        Some(Stroke {
            code,
            shifted: false,
        })
    };
    match key {
        Key::Insert => plain(VK_INSERT.0),
        Key::Menu => plain(VK_APPS.0),
        Key::PrintScreen => plain(VK_SNAPSHOT.0),
        // These have the code of their capital on every layout, Cyrillic ones too.
        Key::Char(letter) if letter.is_ascii_alphanumeric() => {
            plain(letter.to_ascii_uppercase() as u16)
        }
        Key::Char(letter) => {
            let unit = u16::try_from(u32::from(letter)).ok()?;
            // SAFETY: these take no pointers, and a stale window only gives this thread's layout.
            let found =
                unsafe { VkKeyScanExW(unit, GetKeyboardLayout(thread_of(GetForegroundWindow()))) };
            // The second byte tells the modifiers: 1 is Shift, and all bits set is "no such key".
            let [code, modifiers] = found.to_le_bytes();
            (modifiers <= 1).then_some(Stroke {
                code: code.into(),
                shifted: modifiers == 1,
            })
        }
        _ => None,
    }
}

/// Handles have 32 significant bits, and are widened with their sign.
fn handle(window: &Window) -> HWND {
    HWND(window.id as i32 as isize as *mut _)
}

fn thread_of(window: HWND) -> u32 {
    // SAFETY: gives 0 for a handle that is no longer valid.
    unsafe { GetWindowThreadProcessId(window, None) }
}

/// The file's name, such as `msedge`. xcap gives a description, which may be translated or missing.
fn program_name(pid: u32) -> Option<String> {
    let mut path = [0; MAX_PROGRAM_PATH];
    let mut length = path.len() as u32;
    // SAFETY: the handle is this function's own, and `length` tells the room in `path`.
    unsafe {
        let process = Owned::new(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, pid).ok()?);
        QueryFullProcessImageNameW(
            *process,
            PROCESS_NAME_WIN32,
            PWSTR(path.as_mut_ptr()),
            &raw mut length,
        )
        .ok()?;
    }
    let path = String::from_utf16_lossy(&path[..length as usize]);
    Some(Path::new(&path).file_stem()?.to_str()?.to_owned())
}

fn describe(window: &xcap::Window) -> xcap::XCapResult<Window> {
    Ok(Window {
        id: window.id()?,
        title: window.title().unwrap_or_default(),
        program: window.pid().ok().and_then(program_name).unwrap_or_default(),
        pid: window.pid().ok(),
        bounds: Rect::new(window.x()?, window.y()?, window.width()?, window.height()?),
        active: window.is_focused()?,
        hidden: window.is_minimized()?,
    })
}

impl Platform for Win32 {
    fn monitors(&self) -> Result<Vec<Monitor>, Error> {
        xcap_screen::monitors()
    }

    fn windows(&self) -> Result<Vec<Window>, Error> {
        // One that cannot be described has closed meanwhile.
        Ok(xcap::Window::all()?
            .iter()
            .filter_map(|window| describe(window).ok())
            .collect())
    }

    fn capture_monitor(&self, monitor: &Monitor) -> Result<RgbImage, Error> {
        xcap_screen::capture_monitor(monitor)
    }

    fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error> {
        // The capture asks the program to draw, and would wait for a hung one for ever.
        // SAFETY: any handle may be asked about.
        if unsafe { IsHungAppWindow(handle(window)) }.as_bool() {
            return Ok(None);
        }
        xcap_screen::capture_window(window)
    }

    fn reaches(&self, window: &Window, point: Point) -> Result<bool, Error> {
        // SAFETY: these take no pointers, and accept a null or stale handle.
        let (top, style) = unsafe {
            let top = GetAncestor(
                WindowFromPoint(POINT {
                    x: point.x,
                    y: point.y,
                }),
                GA_ROOT,
            );
            (top, GetWindowLongW(top, GWL_STYLE) as u32)
        };
        let is_menu =
            thread_of(top) == thread_of(handle(window)) && style & WS_CAPTION.0 != WS_CAPTION.0;
        Ok(top == handle(window) || is_menu)
    }

    fn focus(&self, window: &Window) -> Result<(), Error> {
        let window = handle(window);
        // SAFETY: these take no pointers, and fail harmlessly on a stale handle. The caller looks
        // at which window is in front afterwards, so their results add nothing.
        unsafe {
            if IsIconic(window).as_bool() {
                let _ = ShowWindowAsync(window, SW_RESTORE);
            }
            let front = GetForegroundWindow();
            if !SetForegroundWindow(window).as_bool() && !IsHungAppWindow(front).as_bool() {
                // Only the program in front may hand the focus on, so borrow its input queue.
                let (own, theirs) = (GetCurrentThreadId(), thread_of(front));
                let _ = AttachThreadInput(own, theirs, true);
                let _ = SetForegroundWindow(window);
                let _ = AttachThreadInput(own, theirs, false);
            }
            // Activating a window does not always raise it.
            let in_place = SWP_NOMOVE | SWP_NOSIZE | SWP_ASYNCWINDOWPOS;
            let _ = SetWindowPos(window, Some(HWND_TOP), 0, 0, 0, 0, in_place);
        }
        Ok(())
    }

    fn root_element(&self, window: &Window) -> Result<Arc<dyn Element>, Error> {
        uia::root_element(handle(window))
    }

    fn input(&self) -> Result<Box<dyn Input + '_>, Error> {
        Ok(Box::new(EnigoInput::open()?))
    }
}
