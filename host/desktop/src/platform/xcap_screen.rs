//! Monitors and pixels on Windows and macOS.

use image::RgbImage;
use image::buffer::ConvertBuffer;
use xcap::{XCapError, XCapResult};

use super::Monitor;
use crate::{Error, Rect, Window};

impl From<XCapError> for Error {
    fn from(error: XCapError) -> Self {
        Self::system(error.to_string())
    }
}

pub(super) fn monitors() -> Result<Vec<Monitor>, Error> {
    Ok(xcap::Monitor::all()?
        .iter()
        .map(describe)
        .collect::<XCapResult<_>>()?)
}

fn describe(monitor: &xcap::Monitor) -> XCapResult<Monitor> {
    Ok(Monitor {
        bounds: Rect::new(
            monitor.x()?,
            monitor.y()?,
            monitor.width()?,
            monitor.height()?,
        ),
        primary: monitor.is_primary()?,
    })
}

pub(super) fn capture_monitor(monitor: &Monitor) -> Result<RgbImage, Error> {
    let center = monitor.bounds.center();
    let image = xcap::Monitor::from_point(center.x, center.y)?.capture_image()?;
    Ok(image.convert())
}

pub(super) fn capture_window(window: &Window) -> Result<Option<RgbImage>, Error> {
    let all = xcap::Window::all()?;
    let found = all
        .iter()
        .find(|other| other.id().is_ok_and(|id| id == window.id));
    let image = found.and_then(|found| found.capture_image().ok());
    Ok(image.map(|image| image.convert()))
}
