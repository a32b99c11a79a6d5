//! Reads pixels. X11 keeps none for the covered part of a window, unless the window is redirected
//! to a buffer of its own: by a compositor, or here for a moment.

use std::time::{Duration, Instant};

use image::{RgbImage, imageops};
use x11rb::connection::Connection;
use x11rb::protocol::composite::{self, Redirect};
use x11rb::protocol::xproto::{ConnectionExt as _, Drawable, ImageFormat, ImageOrder};
use x11rb::protocol::{Event, damage};
use x11rb::wrapper::ConnectionExt as _;

use super::display::{Display, granted};
use super::windows::Layer;
use crate::{Error, Rect, Unavailable, Window, WindowId};

/// A program that has not drawn itself by then is hung; a video never stops drawing.
const MAX_REPAINT: Duration = Duration::from_secs(3);
const MAX_DRAWING: Duration = Duration::from_millis(500);
/// A repaint is over after this long without drawing.
const QUIET: Duration = Duration::from_millis(60);

impl Display {
    pub fn pixels(&self, drawable: Drawable, area: Rect) -> Result<RgbImage, Error> {
        let (x, y, width, height) = (
            area.x as i16,
            area.y as i16,
            area.width as u16,
            area.height as u16,
        );
        let reply = self
            .x
            .get_image(ImageFormat::Z_PIXMAP, drawable, x, y, width, height, !0)?
            .reply()?;
        let pixels = area.width as usize * area.height as usize;
        let little_endian = self.x.setup().image_byte_order == ImageOrder::LSB_FIRST;
        if !little_endian || reply.data.len() != pixels * 4 {
            return Err(Unavailable::XServerLacks("24-bit colour").into());
        }
        // Each pixel holds red, green and blue from the high bits down, in 8 or 10 bits each.
        let bits = if reply.depth == 30 { 10 } else { 8 };
        let mut image = RgbImage::new(area.width, area.height);
        let (rgb, _) = image.as_chunks_mut::<3>();
        for (rgb, bytes) in rgb.iter_mut().zip(reply.data.as_chunks::<4>().0) {
            let pixel = u32::from_le_bytes(*bytes) >> (bits - 8);
            *rgb = [
                (pixel >> (2 * bits)) as u8,
                (pixel >> bits) as u8,
                pixel as u8,
            ];
        }
        Ok(image)
    }

    pub fn capture_window(&self, window: &Window) -> Result<Option<RgbImage>, Error> {
        let frame = self.layer_of(window.id)?;
        let mut layers = self
            .layers()?
            .into_iter()
            .skip_while(|layer| Some(layer.id) != frame);
        let frame = layers.next().ok_or(Error::WindowHidden(window.id))?;
        let (menus, covers): (Vec<_>, Vec<_>) = layers
            .filter(|layer| layer.bounds.intersection(window.bounds).is_some())
            .partition(|layer| self.is_popup_of(layer, window.id));

        let image = if covers.is_empty()
            && window.bounds.intersection(self.screen) == Some(window.bounds)
        {
            Some(self.pixels(window.id, relative(window.bounds, window.bounds))?)
        } else {
            self.redirected(window, &frame)?
        };
        let Some(mut image) = image else {
            return Ok(None);
        };
        // An open menu is a window of its own, but whoever looks at the program needs to see it.
        for menu in menus {
            let shown = menu.bounds.intersection(window.bounds);
            if let Some(area) = shown.and_then(|area| area.intersection(self.screen)) {
                let place = relative(area, window.bounds);
                imageops::replace(
                    &mut image,
                    &self.pixels(self.root, area)?,
                    place.x.into(),
                    place.y.into(),
                );
            }
        }
        Ok(Some(image))
    }

    fn redirected(&self, window: &Window, frame: &Layer) -> Result<Option<RgbImage>, Error> {
        if !self.has(composite::X11_EXTENSION_NAME) || !self.has(damage::X11_EXTENSION_NAME) {
            return Ok(None);
        }
        composite::query_version(&self.x, 0, 4)?.reply()?;
        damage::query_version(&self.x, 1, 1)?.reply()?;
        if let Some(image) = self.buffer(window, frame)? {
            return Ok(Some(image));
        }
        // Should an error skip the clean-up below, closing the connection does it.
        let watch = self.redirect(window.id, frame.id)?;
        let image = if self.repainted(watch)? {
            self.buffer(window, frame)?
        } else {
            None
        };
        damage::destroy(&self.x, watch)?;
        composite::unredirect_window(&self.x, frame.id, Redirect::AUTOMATIC)?;
        self.x.flush()?;
        Ok(image)
    }

    /// Gives the frame a buffer, and starts to watch for the program's drawing in it.
    fn redirect(&self, window: WindowId, frame: WindowId) -> Result<damage::Damage, Error> {
        let watch = self.x.generate_id()?;
        // With other clients held back, what is reported now is the server's own doing.
        self.x.grab_server()?;
        composite::redirect_window(&self.x, frame, Redirect::AUTOMATIC)?;
        damage::create(&self.x, watch, window, damage::ReportLevel::RAW_RECTANGLES)?;
        self.x.sync()?;
        self.event_within(Duration::ZERO, |_| false)?;
        self.x.ungrab_server()?;
        Ok(watch)
    }

    fn repainted(&self, watch: damage::Damage) -> Result<bool, Error> {
        let drew =
            |event: &Event| matches!(event, Event::DamageNotify(drawn) if drawn.damage == watch);
        if !self.event_within(MAX_REPAINT, drew)? {
            return Ok(false);
        }
        let start = Instant::now();
        while start.elapsed() < MAX_DRAWING && self.event_within(QUIET, drew)? {}
        Ok(true)
    }

    /// The window's part of its frame's buffer, if the frame has one.
    fn buffer(&self, window: &Window, frame: &Layer) -> Result<Option<RgbImage>, Error> {
        let pixmap = self.x.generate_id()?;
        if granted(composite::name_window_pixmap(&self.x, frame.id, pixmap)?.check())?.is_none() {
            return Ok(None);
        }
        // The buffer includes the frame's border, which its bounds do not.
        let border = i32::from(self.x.get_geometry(frame.id)?.reply()?.border_width);
        let area = relative(window.bounds, frame.bounds);
        let image = self.pixels(
            pixmap,
            Rect {
                x: area.x + border,
                y: area.y + border,
                ..area
            },
        );
        self.x.free_pixmap(pixmap)?;
        image.map(Some)
    }
}

fn relative(area: Rect, origin: Rect) -> Rect {
    Rect {
        x: area.x - origin.x,
        y: area.y - origin.y,
        ..area
    }
}
