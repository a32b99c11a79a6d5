//! The actions of `computer` as a model writes them.
//!
//! One object with optional fields, since a schema with thirteen alternatives would cost every chat
//! several times the tokens.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tabhand_desktop::{Action, Button, Point, WindowId};
use tabhand_protocol::error::{Error, Result};

use super::refuse_unused;

/// What models mean by a wait that names no time.
const DEFAULT_WAIT_MS: u32 = 1_000;

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Kind {
    ClickRef,
    SetValue,
    Click,
    DoubleClick,
    Move,
    Drag,
    Scroll,
    Type,
    Keypress,
    Focus,
    Wait,
    ReadClipboard,
    WriteClipboard,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum ButtonName {
    Left,
    Right,
    Middle,
}

#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Place {
    /// Pixels from the left.
    x: f64,
    /// Pixels from the top.
    y: f64,
}

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// What to do.
    #[serde(rename = "type")]
    kind: Kind,
    /// A control from observe, for click_ref and set_value.
    #[serde(rename = "ref")]
    pub reference: Option<String>,
    /// For type, set_value and write_clipboard.
    text: Option<String>,
    /// Pixels from the left.
    x: Option<f64>,
    /// Pixels from the top.
    y: Option<f64>,
    /// The mouse button; left by default.
    button: Option<ButtonName>,
    /// The points of a drag, in order.
    path: Option<Vec<Place>>,
    /// Pixels; positive is right.
    scroll_x: Option<i32>,
    /// Pixels; positive is down.
    scroll_y: Option<i32>,
    /// Held together, such as ["ctrl","s"].
    keys: Option<Vec<String>>,
    /// The window to focus.
    window: Option<WindowId>,
    /// How long to wait; 1000 by default.
    ms: Option<u32>,
}

impl Step {
    pub fn name(&self) -> String {
        let name = serde_json::to_value(self.kind).unwrap_or_default();
        name.as_str().unwrap_or_default().to_owned()
    }

    /// The fields that are set, but for `type`.
    pub fn fields(&self) -> tabhand_protocol::call::JsonObject {
        let mut all = serde_json::to_value(self).unwrap_or_default();
        let mut fields = all.as_object_mut().map(std::mem::take).unwrap_or_default();
        fields.retain(|name, value| name != "type" && !value.is_null());
        fields
    }

    pub fn to_action(&self, index: usize) -> Result<Action> {
        let title = format!("actions[{index}] ({})", self.name());
        let mut left = self.clone();
        let action = left
            .take_action()
            .map_err(|Missing(name)| Error::unfit(format!("{title} needs `{name}`")))?;
        let fields = left.fields();
        let unused: Vec<_> = fields.keys().map(|name| (name.as_str(), true)).collect();
        refuse_unused(&title, &unused).map(|()| action)
    }

    /// Takes the fields that its kind uses, and leaves the others.
    fn take_action(&mut self) -> Result<Action, Missing> {
        Ok(match self.kind {
            Kind::ClickRef => Action::ClickRef(take(&mut self.reference, "ref")?),
            Kind::SetValue => Action::SetValue {
                reference: take(&mut self.reference, "ref")?,
                text: take(&mut self.text, "text")?,
            },
            Kind::Click => Action::Click(self.take_point()?, self.take_button()),
            Kind::DoubleClick => Action::DoubleClick(self.take_point()?, self.take_button()),
            Kind::Move => Action::Move(self.take_point()?),
            Kind::Drag => {
                let path = take(&mut self.path, "path")?.into_iter().map(Place::pixel);
                Action::Drag(path.collect(), self.take_button())
            }
            Kind::Scroll => Action::Scroll {
                at: self.take_point()?,
                x: self.scroll_x.take().unwrap_or(0),
                y: self.scroll_y.take().unwrap_or(0),
            },
            Kind::Type => Action::Type(take(&mut self.text, "text")?),
            Kind::Keypress => Action::Keypress(take(&mut self.keys, "keys")?),
            Kind::Focus => Action::Focus(take(&mut self.window, "window")?),
            Kind::Wait => Action::Wait(Duration::from_millis(
                self.ms.take().unwrap_or(DEFAULT_WAIT_MS).into(),
            )),
            Kind::ReadClipboard => Action::ReadClipboard,
            Kind::WriteClipboard => Action::WriteClipboard(take(&mut self.text, "text")?),
        })
    }

    fn take_point(&mut self) -> Result<Point, Missing> {
        let (x, y) = (take(&mut self.x, "x")?, take(&mut self.y, "y")?);
        Ok(Place { x, y }.pixel())
    }

    fn take_button(&mut self) -> Button {
        match self.button.take() {
            None | Some(ButtonName::Left) => Button::Left,
            Some(ButtonName::Right) => Button::Right,
            Some(ButtonName::Middle) => Button::Middle,
        }
    }
}

impl Place {
    /// A model that halves a box to find its middle may give half a pixel.
    fn pixel(self) -> Point {
        Point {
            x: self.x.floor() as i32,
            y: self.y.floor() as i32,
        }
    }
}

struct Missing(&'static str);

fn take<T>(field: &mut Option<T>, name: &'static str) -> Result<T, Missing> {
    field.take().ok_or(Missing(name))
}
