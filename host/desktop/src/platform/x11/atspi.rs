//! Controls through AT-SPI.

use std::sync::Arc;

use super::bus::{Bus, Link, Object, PROPERTIES};
use crate::action::MAX_VALUE_CHARS;
use crate::platform::Element;
use crate::roles::{MAX_VISITED, role_word};
use crate::{Control, Error, Point, Rect, Window};

const ROOT: &str = "/org/a11y/atspi/accessible/root";
const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
const ACTION: &str = "org.a11y.atspi.Action";
const APPLICATION: &str = "org.a11y.atspi.Application";
const COMPONENT: &str = "org.a11y.atspi.Component";
const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
const TEXT: &str = "org.a11y.atspi.Text";
const VALUE: &str = "org.a11y.atspi.Value";

// Bits of the first word of a state set, from AtspiStateType.
const CHECKED: u32 = 1 << 4;
const DEFUNCT: u32 = 1 << 6;
const EDITABLE: u32 = 1 << 7;
const ENABLED: u32 = 1 << 8;
const FOCUSED: u32 = 1 << 12;
const SENSITIVE: u32 = 1 << 24;
const SHOWING: u32 = 1 << 25;
const VISIBLE: u32 = 1 << 30;
// From AtspiCoordType and AtspiRelationType.
const ON_SCREEN: u32 = 0;
const IN_WINDOW: u32 = 1;
const LABELLED_BY: u32 = 2;

/// What GTK, Qt, Firefox and Chromium call the action of a plain click.
const CLICKS: &[&str] = &["check", "click", "jump", "press", "toggle", "uncheck"];
/// A title bar and borders add at most this much to a window's side.
const MAX_DECORATION: u32 = 100;

#[derive(Clone)]
struct Accessible {
    object: Object,
    /// GTK on a scaled display counts in units of several pixels.
    scale: i32,
    /// Where the content starts in a window that draws its own shadow.
    shadow: Point,
    toolkit: Toolkit,
}

#[derive(Clone, Copy, PartialEq)]
enum Toolkit {
    /// Runs an action inside its bus handler, so one that opens a dialog leaves it deaf on the bus.
    Gtk3,
    /// Knows no screen coordinates, and may mark only its windows as showing.
    Gtk4,
    Other,
}

/// The accessible that stands for `window`, whose content starts at `shadow` if it draws one.
pub(super) fn root_element(
    bus: &Bus,
    window: &Window,
    shadow: Point,
) -> Result<Arc<dyn Element>, Error> {
    let registry = bus.object("org.a11y.atspi.Registry", ROOT);
    let broker = bus.object("org.freedesktop.DBus", "/org/freedesktop/DBus");
    let (mut own, mut others) = (Vec::new(), Vec::new());
    for program in children(&registry)? {
        let pid = broker.call(
            "org.freedesktop.DBus",
            "GetConnectionUnixProcessID",
            &program.owner,
        )?;
        if pid.is_some() && pid == window.pid {
            &mut own
        } else {
            &mut others
        }
        .push(program);
    }
    let mut candidates = Vec::new();
    for program in &own {
        candidates.extend(frames(program, window)?);
    }
    if own.is_empty() {
        // A sandbox hides a program's real pid, so there both the title and the size must fit.
        let all = others
            .iter()
            .filter_map(|program| frames(program, window).ok())
            .flatten();
        candidates.extend(all.filter(|frame| frame.titled && frame.sized));
    }
    let frame = candidates
        .into_iter()
        .filter(|frame| frame.titled || frame.sized);
    let frame = frame
        .min_by_key(|frame| (!frame.titled, frame.distance))
        .ok_or(Error::NoControls)?;
    Ok(Arc::new(Accessible {
        toolkit: toolkit(&frame.object.sibling(ROOT))?,
        object: frame.object,
        scale: frame.scale as i32,
        shadow,
    }))
}

/// One of a program's top-level accessibles, and how well it fits a window.
struct Candidate {
    object: Object,
    titled: bool,
    sized: bool,
    distance: u32,
    scale: u32,
}

fn frames(program: &Object, window: &Window) -> Result<Vec<Candidate>, Error> {
    let bounds = window.bounds;
    let mut frames = Vec::new();
    for object in children(program)? {
        let Some(extents) = extents(&object, ON_SCREEN)? else {
            continue;
        };
        let scale = ((bounds.width + extents.width / 2) / extents.width).max(1);
        let extents = scaled(extents, scale as i32, Point { x: 0, y: 0 });
        let misfit = extents
            .width
            .abs_diff(bounds.width)
            .max(extents.height.abs_diff(bounds.height));
        frames.push(Candidate {
            titled: name(&object)? == window.title,
            sized: misfit <= MAX_DECORATION * scale,
            distance: extents
                .x
                .abs_diff(bounds.x)
                .saturating_add(extents.y.abs_diff(bounds.y))
                .saturating_add(misfit),
            scale,
            object,
        });
    }
    Ok(frames)
}

fn toolkit(program: &Object) -> Result<Toolkit, Error> {
    let said = |name| {
        program
            .property::<String>(APPLICATION, name)
            .map(Option::unwrap_or_default)
    };
    Ok(match said("ToolkitName")?.to_lowercase().as_str() {
        "gtk" if said("Version")?.starts_with('4') => Toolkit::Gtk4,
        "gtk" | "gail" => Toolkit::Gtk3,
        _ => Toolkit::Other,
    })
}

fn name(object: &Object) -> Result<String, Error> {
    Ok(object.property(ACCESSIBLE, "Name")?.unwrap_or_default())
}

fn children(object: &Object) -> Result<Vec<Object>, Error> {
    let count: i32 = object
        .property(ACCESSIBLE, "ChildCount")?
        .unwrap_or_default();
    let links: Vec<Link> = if count <= 0 {
        Vec::new()
    } else if count as usize <= MAX_VISITED {
        object
            .call(ACCESSIBLE, "GetChildren", &())?
            .unwrap_or_default()
    } else {
        // Asking a spreadsheet for all its cells at once would hang it.
        let each =
            (0..MAX_VISITED as i32).map(|index| object.call(ACCESSIBLE, "GetChildAtIndex", &index));
        each.filter_map(Result::transpose)
            .collect::<Result<_, _>>()?
    };
    Ok(links.iter().map(|link| object.follow(link)).collect())
}

fn extents(object: &Object, coordinates: u32) -> Result<Option<Rect>, Error> {
    let extents: Option<(i32, i32, i32, i32)> =
        object.call(COMPONENT, "GetExtents", &coordinates)?;
    let placed = extents.filter(|&(x, y, ..)| x != i32::MIN && y != i32::MIN);
    Ok(placed.and_then(|(x, y, width, height)| {
        Rect::between(x, y, x.saturating_add(width), y.saturating_add(height))
    }))
}

fn scaled(rect: Rect, scale: i32, origin: Point) -> Rect {
    Rect::new(
        rect.x.saturating_mul(scale).saturating_add(origin.x),
        rect.y.saturating_mul(scale).saturating_add(origin.y),
        rect.width.saturating_mul(scale.unsigned_abs()),
        rect.height.saturating_mul(scale.unsigned_abs()),
    )
}

impl Accessible {
    /// Asked first, because a toolkit logs a warning at a call that an object does not support.
    fn supports(&self) -> Result<impl Fn(&str) -> bool, Error> {
        let names: Vec<String> = self
            .object
            .call(ACCESSIBLE, "GetInterfaces", &())?
            .unwrap_or_default();
        Ok(move |interface: &str| names.iter().any(|name| name == interface))
    }

    /// A field has no name of its own, but the label beside it has.
    fn label(&self) -> Result<String, Error> {
        let relations: Option<Vec<(u32, Vec<Link>)>> =
            self.object.call(ACCESSIBLE, "GetRelationSet", &())?;
        let labels = relations
            .iter()
            .flatten()
            .filter(|(kind, _)| *kind == LABELLED_BY);
        match labels.flat_map(|(_, links)| links).next() {
            Some(link) => name(&self.object.follow(link)),
            None => Ok(String::new()),
        }
    }

    fn bounds(&self, window: &Window) -> Result<Option<Rect>, Error> {
        // Coordinates in the window are a last resort: Qt and menus count them from elsewhere.
        let (coordinates, x, y) = match self.toolkit {
            Toolkit::Gtk4 => (
                IN_WINDOW,
                window.bounds.x + self.shadow.x,
                window.bounds.y + self.shadow.y,
            ),
            Toolkit::Gtk3 | Toolkit::Other => (ON_SCREEN, 0, 0),
        };
        Ok(extents(&self.object, coordinates)?
            .map(|extents| scaled(extents, self.scale, Point { x, y })))
    }

    fn text(&self) -> Result<Option<String>, Error> {
        let count: i32 = self
            .object
            .property(TEXT, "CharacterCount")?
            .unwrap_or_default();
        self.object
            .call(TEXT, "GetText", &(0, count.min(MAX_VALUE_CHARS as i32 + 1)))
    }
}

impl Element for Accessible {
    fn describe(&self, window: &Window) -> Result<Option<Control>, Error> {
        let object = &self.object;
        let states: Option<Vec<u32>> = object.call(ACCESSIBLE, "GetState", &())?;
        let state = states
            .and_then(|words| words.first().copied())
            .unwrap_or(DEFUNCT);
        let is = |flags| state & flags != 0;
        if is(DEFUNCT) {
            return Ok(None);
        }
        if !is(if self.toolkit == Toolkit::Gtk4 {
            VISIBLE
        } else {
            SHOWING
        }) {
            return Ok(Some(Control {
                hidden: true,
                ..Control::default()
            }));
        }
        let role: String = object
            .call(ACCESSIBLE, "GetRoleName", &())?
            .unwrap_or_default();
        let supports = self.supports()?;
        let mut name = name(object)?;
        if name.is_empty() {
            name = self.label()?;
        }
        let value = if role == "password text" {
            None
        } else if supports(VALUE) {
            object
                .property::<f64>(VALUE, "CurrentValue")?
                .map(|number| number.to_string())
        } else if supports(TEXT)
            && (is(EDITABLE) || matches!(role.as_str(), "text" | "entry" | "terminal"))
        {
            self.text()?
        } else {
            None
        };
        let bounds = if supports(COMPONENT) {
            self.bounds(window)?
        } else {
            None
        };
        Ok(Some(Control {
            role: role_word(&role),
            name,
            value,
            bounds,
            hidden: false,
            disabled: !is(ENABLED | SENSITIVE),
            focused: is(FOCUSED),
            checked: is(CHECKED),
            editable: is(EDITABLE),
        }))
    }

    fn children(&self) -> Result<Vec<Arc<dyn Element>>, Error> {
        let child = |object| Arc::new(Self { object, ..*self }) as Arc<dyn Element>;
        Ok(children(&self.object)?.into_iter().map(child).collect())
    }

    fn press_may_block(&self) -> bool {
        self.toolkit == Toolkit::Gtk3
    }

    fn press(&self) -> Result<bool, Error> {
        if !self.supports()?(ACTION) {
            return Ok(false);
        }
        for index in 0..self
            .object
            .property::<i32>(ACTION, "NActions")?
            .unwrap_or_default()
        {
            let name: String = self
                .object
                .call(ACTION, "GetName", &index)?
                .unwrap_or_default();
            if CLICKS.contains(&name.to_lowercase().as_str()) {
                // No answer means that the action has closed the program.
                return Ok(self
                    .object
                    .call(ACTION, "DoAction", &index)?
                    .unwrap_or(true));
            }
        }
        Ok(false)
    }

    fn set_value(&self, text: &str) -> Result<bool, Error> {
        let supports = self.supports()?;
        if supports(VALUE) {
            let Some(number) = text
                .trim()
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
            else {
                return Err(Error::NotSettable);
            };
            let arguments = (VALUE, "CurrentValue", zbus::Variant::from(number));
            return Ok(self
                .object
                .call::<()>(PROPERTIES, "Set", &arguments)?
                .is_some());
        }
        Ok(supports(EDITABLE_TEXT)
            && self.object.call(EDITABLE_TEXT, "SetTextContents", &text)? == Some(true))
    }
}
