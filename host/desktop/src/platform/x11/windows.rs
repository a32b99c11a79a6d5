//! Windows as the window manager lists them (EWMH), or as the server does where none runs.

use x11rb::connection::Connection;
use x11rb::protocol::xproto::{
    AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask, InputFocus,
    MapState, StackMode, WindowClass,
};
use x11rb::{CURRENT_TIME, NONE};

use super::display::{Display, granted};
use crate::{Error, Point, Rect, Window, WindowId};

/// Marks a request as the user's own, which a window manager does not treat as focus stealing.
const FROM_PAGER: u32 = 2;

/// A child of the root: a window manager's frame, a menu, a tooltip.
pub(super) struct Layer {
    pub id: WindowId,
    pub bounds: Rect,
    /// Placed by its program and not by the window manager.
    pub popup: bool,
}

impl Display {
    pub fn windows(&self) -> Result<Vec<Window>, Error> {
        let ids = if self.is_managed()? {
            self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?
        } else {
            self.layers()?
                .iter()
                .filter(|layer| !layer.popup)
                .map(|layer| layer.id)
                .collect()
        };
        let active = self.active()?;
        let described = ids
            .into_iter()
            .rev()
            .map(|id| self.describe(id, Some(id) == active));
        described.filter_map(Result::transpose).collect()
    }

    pub fn active(&self) -> Result<Option<WindowId>, Error> {
        if self.is_managed()? {
            let active = self.numbers(self.root, self.atoms._NET_ACTIVE_WINDOW)?;
            return Ok(active.first().copied().filter(|&id| id != NONE));
        }
        let focus = self.x.get_input_focus()?.reply()?.focus;
        if focus == u32::from(InputFocus::POINTER_ROOT) {
            return Ok(
                Some(self.x.query_pointer(self.root)?.reply()?.child).filter(|&id| id != NONE)
            );
        }
        self.layer_of(focus)
    }

    fn is_managed(&self) -> Result<bool, Error> {
        // A window manager that has died leaves its properties on the root, but not its window.
        let check = self.atoms._NET_SUPPORTING_WM_CHECK;
        match self.numbers(self.root, check)?.first() {
            Some(&manager) => Ok(!self.numbers(manager, check)?.is_empty()),
            None => Ok(false),
        }
    }

    fn describe(&self, id: WindowId, active: bool) -> Result<Option<Window>, Error> {
        let attributes = granted(self.x.get_window_attributes(id)?.reply())?;
        let Some((attributes, bounds)) = attributes.zip(self.bounds(id)?) else {
            return Ok(None);
        };
        let mut title = self.text(id, self.atoms._NET_WM_NAME)?;
        if title.is_empty() {
            title = self.text(id, AtomEnum::WM_NAME)?;
        }
        let instance_and_class = self.text(id, AtomEnum::WM_CLASS)?;
        let state = self.numbers(id, self.atoms._NET_WM_STATE)?;
        Ok(Some(Window {
            id,
            title,
            program: instance_and_class
                .split('\0')
                .nth(1)
                .unwrap_or_default()
                .to_owned(),
            pid: self.numbers(id, self.atoms._NET_WM_PID)?.first().copied(),
            bounds,
            active,
            hidden: attributes.map_state != MapState::VIEWABLE
                || state.contains(&self.atoms._NET_WM_STATE_HIDDEN),
        }))
    }

    pub fn bounds(&self, id: WindowId) -> Result<Option<Rect>, Error> {
        let size = self.x.get_geometry(id)?;
        let origin = granted(self.x.translate_coordinates(id, self.root, 0, 0)?.reply())?;
        Ok(origin.zip(granted(size.reply())?).map(|(origin, size)| {
            Rect::new(
                origin.dst_x.into(),
                origin.dst_y.into(),
                size.width.into(),
                size.height.into(),
            )
        }))
    }

    /// All that is drawn on the screen, back to front.
    pub fn layers(&self) -> Result<Vec<Layer>, Error> {
        let children = self.x.query_tree(self.root)?.reply()?.children;
        // Asked all at once: a desktop has hundreds, nearly all of them unmapped.
        let asked: Vec<_> = children
            .iter()
            .map(|&id| self.x.get_window_attributes(id))
            .collect();
        let mut layers = Vec::new();
        for (id, attributes) in children.into_iter().zip(asked) {
            if let Some(attributes) = granted(attributes?.reply())?
                && attributes.map_state == MapState::VIEWABLE
                && attributes.class == WindowClass::INPUT_OUTPUT
                && let Some(bounds) = self.bounds(id)?
            {
                let popup = attributes.override_redirect;
                layers.push(Layer { id, bounds, popup });
            }
        }
        Ok(layers)
    }

    /// The child of the root that holds `id`.
    pub fn layer_of(&self, mut id: WindowId) -> Result<Option<WindowId>, Error> {
        while let Some(tree) = granted(self.x.query_tree(id)?.reply())? {
            if tree.parent == self.root {
                return Ok(Some(id));
            }
            id = tree.parent;
        }
        Ok(None)
    }

    /// Whether `layer` is a menu or tooltip of the program that made `window`.
    pub fn is_popup_of(&self, layer: &Layer, window: WindowId) -> bool {
        // The bits of an id above this mask tell which client made it.
        layer.popup && (layer.id ^ window) & !self.x.setup().resource_id_mask == 0
    }

    pub fn reaches(&self, window: WindowId, point: Point) -> Result<bool, Error> {
        let (x, y) = (point.x as i16, point.y as i16);
        let top = self
            .x
            .translate_coordinates(self.root, self.root, x, y)?
            .reply()?
            .child;
        Ok(Some(top) == self.layer_of(window)?
            || self
                .layers()?
                .iter()
                .any(|layer| layer.id == top && self.is_popup_of(layer, window)))
    }

    pub fn focus(&self, id: WindowId) -> Result<(), Error> {
        if self.is_managed()? {
            let data = [FROM_PAGER, CURRENT_TIME, NONE, 0, 0];
            let request = ClientMessageEvent::new(32, id, self.atoms._NET_ACTIVE_WINDOW, data);
            let manager = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
            return Ok(self
                .x
                .send_event(false, self.root, manager, request)?
                .check()?);
        }
        self.x
            .configure_window(id, &ConfigureWindowAux::new().stack_mode(StackMode::ABOVE))?;
        Ok(self
            .x
            .set_input_focus(InputFocus::POINTER_ROOT, id, CURRENT_TIME)?
            .check()?)
    }
}
