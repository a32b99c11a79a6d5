//! Takes a picture of a window or of the screen, and registers its frame.

use std::sync::Arc;

use image::RgbImage;
use image::codecs::png::{CompressionType, FilterType as PngFilter, PngEncoder};
use image::imageops::{self, FilterType};

use crate::frame::Subject;
use crate::geometry::Projection;
use crate::{Error, Frame, FrameId, Rect, Session, Window, WindowId, wait};

/// Bounds a picture of stacked or upright monitors as the widest allowed width bounds others.
const MAX_HEIGHT: f64 = 2560.0;

#[derive(Debug, Clone, Copy)]
pub enum Target {
    /// The active window or, when there is none, the main monitor.
    Active,
    Window(WindowId),
    AllMonitors,
    /// A rectangle of an earlier picture, taken anew and in as much detail as there is.
    Crop(Option<FrameId>, Rect),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    /// The window's own pixels, whatever covers it.
    Window,
    /// The screen where the window lies, because its own pixels could not be had.
    ScreenBehindWindow,
    Screen,
}

#[derive(Debug)]
pub struct Screenshot {
    pub frame: Arc<Frame>,
    pub window: Option<Window>,
    pub source: Source,
    /// Every pixel is black, as on a locked, sleeping or empty screen.
    pub black: bool,
    pub png: Vec<u8>,
}

/// Pixels, at whatever density their monitor has, and the part of the desktop that they show.
struct Piece {
    area: Rect,
    image: RgbImage,
}

impl Session<'_> {
    pub fn screenshot(&self, target: Target, max_width: u32) -> Result<Screenshot, Error> {
        match self.try_screenshot(target, max_width) {
            // As happens when a window closes or shrinks between being found and being read.
            Err(Error::System(_) | Error::WindowHidden(_)) => {
                std::thread::sleep(wait::REDRAW);
                self.try_screenshot(target, max_width)
            }
            other => other,
        }
    }

    fn try_screenshot(&self, target: Target, max_width: u32) -> Result<Screenshot, Error> {
        let (window, area) = self.locate(target)?;
        let own = window.as_ref().map(|window| self.own_pixels(window));
        let (source, pieces) = match own.transpose()? {
            Some(Some(piece)) => (Source::Window, vec![piece]),
            Some(None) => (Source::ScreenBehindWindow, self.screen_pixels(area)?),
            None => (Source::Screen, self.screen_pixels(area)?),
        };
        let subject = match &window {
            Some(window) => Subject::Window(window.clone()),
            None => Subject::Screen {
                monitors: self.platform.monitors()?,
                windows: self.platform.windows()?,
            },
        };
        let image = compose(pieces, area, max_width);
        let mut png = Vec::new();
        let encoder =
            PngEncoder::new_with_quality(&mut png, CompressionType::Fast, PngFilter::Adaptive);
        image.write_with_encoder(encoder).map_err(Error::system)?;
        let frame = self.desktop.frames.add(|id| Frame {
            id,
            width: image.width(),
            height: image.height(),
            area,
            subject,
        });
        Ok(Screenshot {
            frame,
            window,
            source,
            black: is_black(&image),
            png,
        })
    }

    /// The window that `target` is in, if any, and the part of the desktop that it takes up.
    pub(crate) fn locate(&self, target: Target) -> Result<(Option<Window>, Rect), Error> {
        let whole = |window: Window| (Some(window.clone()), window.bounds);
        let screen = |area: Option<Rect>| Ok((None, area.ok_or(Error::OffScreen)?));
        match target {
            Target::Window(id) => self.window(id).map(whole),
            Target::Active => match self.active_window()? {
                Some(window) if !window.hidden => Ok(whole(window)),
                _ => {
                    let monitors = self.platform.monitors()?;
                    let main = monitors.iter().min_by_key(|monitor| !monitor.primary);
                    screen(main.map(|monitor| monitor.bounds))
                }
            },
            Target::AllMonitors => {
                let monitors = self.platform.monitors()?;
                screen(
                    monitors
                        .iter()
                        .map(|monitor| monitor.bounds)
                        .reduce(Rect::union),
                )
            }
            Target::Crop(frame, crop) => {
                let frame = self.frame(frame)?;
                let area = frame.crop(crop)?;
                let Some(id) = frame.window() else {
                    return screen(Some(area));
                };
                self.require_fresh(&frame, area.center())?;
                Ok((Some(self.window(id)?), area))
            }
        }
    }

    fn own_pixels(&self, window: &Window) -> Result<Option<Piece>, Error> {
        if window.hidden {
            return Err(Error::WindowHidden(window.id));
        }
        // Some programs that draw with the GPU hand over a black picture instead of failing.
        let image = self.platform.capture_window(window)?;
        Ok(image.filter(|image| !is_black(image)).map(|image| Piece {
            area: window.bounds,
            image,
        }))
    }

    fn screen_pixels(&self, area: Rect) -> Result<Vec<Piece>, Error> {
        let mut pieces = Vec::new();
        for monitor in self.platform.monitors()? {
            if monitor.bounds.intersection(area).is_some() {
                pieces.push(Piece {
                    area: monitor.bounds,
                    image: self.platform.capture_monitor(&monitor)?,
                });
            }
        }
        if pieces.is_empty() {
            return Err(Error::OffScreen);
        }
        Ok(pieces)
    }
}

fn is_black(image: &RgbImage) -> bool {
    image.as_raw().iter().all(|&channel| channel == 0)
}

/// Draws `area` at one scale, so that one linear mapping holds across monitors of any density.
fn compose(pieces: Vec<Piece>, area: Rect, max_width: u32) -> RgbImage {
    let density = |piece: &Piece| f64::from(piece.image.width()) / f64::from(piece.area.width);
    let (width, height) = (f64::from(area.width), f64::from(area.height));
    let scale = (pieces.iter().map(density).fold(0.0, f64::max))
        .min(f64::from(max_width) / width)
        .min(MAX_HEIGHT / height);
    let scaled = |length: f64| ((length * scale).round() as u32).max(1);
    let whole = Rect::new(0, 0, scaled(width), scaled(height));

    let mut canvas = RgbImage::new(whole.width, whole.height);
    for Piece { area: from, image } in pieces {
        let pixels = Rect::new(0, 0, image.width(), image.height());
        let places = from.intersection(area).and_then(|shown| {
            let source = Projection { from, to: pixels }.rect(shown)?;
            Some((
                source,
                Projection {
                    from: area,
                    to: whole,
                }
                .rect(shown)?,
            ))
        });
        let Some((source, place)) = places else {
            continue;
        };
        let mut part = image;
        if source != pixels {
            let (x, y) = (source.x as u32, source.y as u32);
            part = imageops::crop_imm(&part, x, y, source.width, source.height).to_image();
        }
        if (source.width, source.height) != (place.width, place.height) {
            part = imageops::resize(&part, place.width, place.height, FilterType::Triangle);
        }
        if place == whole {
            return part;
        }
        imageops::replace(&mut canvas, &part, place.x.into(), place.y.into());
    }
    canvas
}
