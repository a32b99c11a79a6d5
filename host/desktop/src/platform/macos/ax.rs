//! Controls through the AX API.
//!
//! The bindings mark every call unsafe. Those here pass only objects that they hold a reference
//! to, and pointers to locals of the type that the call writes.

use std::ptr::{self, NonNull};
use std::sync::Arc;

use objc2_application_services::{AXError, AXUIElement, AXValue, AXValueType};
use objc2_core_foundation::{
    CFArray, CFBoolean, CFNumber, CFRetained, CFString, CFType, CGRect, ConcreteType, Type,
};

use super::rect;
use crate::platform::Element;
use crate::roles::{MAX_VISITED, role_word};
use crate::{Control, Error, Point, Rect, Window};

/// A program that has not answered by then is hung.
const TIMEOUT_SECONDS: f32 = 3.0;

pub(super) struct Ax(CFRetained<AXUIElement>);

// SAFETY: an element is an immutable token for an object in another process, and each call on it
// is a message to that process.
unsafe impl Send for Ax {}
// SAFETY: as above.
unsafe impl Sync for Ax {}

/// Takes ownership of what a `Copy` function wrote, which is nothing if it failed.
fn copied<T: Type>(
    copy: impl FnOnce(NonNull<*const T>) -> AXError,
) -> Result<CFRetained<T>, AXError> {
    let mut value = ptr::null();
    let status = copy(NonNull::from(&mut value));
    let value = NonNull::new(value.cast_mut()).ok_or(status)?;
    Ok(unsafe { CFRetained::from_raw(value) })
}

impl Ax {
    fn system() -> Self {
        let system = unsafe { AXUIElement::new_system_wide() };
        // Set on this element, the limit holds for all.
        unsafe { system.set_messaging_timeout(TIMEOUT_SECONDS) };
        Self(system)
    }

    fn program(window: &Window) -> Result<Self, Error> {
        let pid = window.pid.ok_or(Error::NoControls)?;
        Ok(Self(unsafe { AXUIElement::new_application(pid as i32) }))
    }

    /// The program that has the keyboard, and where its focused window is.
    pub fn focused_window() -> Option<(u32, Option<Rect>)> {
        let program = Self(Self::system().get("AXFocusedApplication")?);
        let window = program.get("AXFocusedWindow").map(Self);
        Some((program.pid()?, window.and_then(|window| window.bounds())))
    }

    pub fn program_at(point: Point) -> Option<u32> {
        let (system, x, y) = (Self::system(), point.x as f32, point.y as f32);
        Self(copied(|out| unsafe { system.0.copy_element_at_position(x, y, out) }).ok()?).pid()
    }

    /// No public call links a window's number to its element, so it is known by place and title.
    pub fn window(window: &Window) -> Result<Self, Error> {
        let windows = Self::program(window)?.elements("AXWindows");
        let sheets: Vec<_> = (windows
            .iter()
            .flat_map(|window| window.elements("AXChildren")))
        .filter(|child| child.text("AXRole").as_deref() == Some("AXSheet"))
        .collect();
        let placed = windows
            .into_iter()
            .chain(sheets)
            .filter(|found| found.bounds() == Some(window.bounds));
        let titled =
            placed.min_by_key(|found| found.text("AXTitle").as_ref() != Some(&window.title));
        titled.ok_or(Error::NoControls)
    }

    pub fn raise(window: &Window) -> Result<(), Error> {
        Self::program(window)?.set("AXFrontmost", CFBoolean::new(true));
        if let Ok(window) = Self::window(window) {
            window.set("AXMain", CFBoolean::new(true));
            window.perform("AXRaise");
        }
        Ok(())
    }

    fn attribute(&self, name: &str) -> Result<CFRetained<CFType>, AXError> {
        copied(|out| unsafe { self.0.copy_attribute_value(&CFString::from_str(name), out) })
    }

    fn get<T: ConcreteType>(&self, name: &str) -> Option<CFRetained<T>> {
        self.attribute(name).ok()?.downcast().ok()
    }

    fn text(&self, name: &str) -> Option<String> {
        self.get::<CFString>(name).map(|text| text.to_string())
    }

    fn flag(&self, name: &str) -> Option<bool> {
        self.get::<CFBoolean>(name).map(|flag| flag.as_bool())
    }

    fn number(&self) -> Option<f64> {
        self.get::<CFNumber>("AXValue")?.as_f64()
    }

    fn elements(&self, name: &str) -> Vec<Self> {
        let Some(list) = self.get::<CFArray>(name) else {
            return Vec::new();
        };
        // SAFETY: every item of an attribute's array is a Core Foundation object.
        let list: CFRetained<CFArray<CFType>> = unsafe { CFRetained::cast_unchecked(list) };
        list.iter()
            .take(MAX_VISITED)
            .filter_map(|item| item.downcast().ok())
            .map(Self)
            .collect()
    }

    fn pid(&self) -> Option<u32> {
        let mut pid = -1;
        unsafe { self.0.pid(NonNull::from(&mut pid)) };
        pid.try_into().ok()
    }

    fn bounds(&self) -> Option<Rect> {
        let (position, size) = (
            self.get::<AXValue>("AXPosition")?,
            self.get::<AXValue>("AXSize")?,
        );
        let mut bounds = CGRect::ZERO;
        let read = unsafe {
            position.value(
                AXValueType::CGPoint,
                NonNull::from(&mut bounds.origin).cast(),
            ) && size.value(AXValueType::CGSize, NonNull::from(&mut bounds.size).cast())
        };
        rect(bounds).filter(|_| read)
    }

    fn is_settable(&self) -> bool {
        let mut settable = 0;
        unsafe {
            self.0
                .is_attribute_settable(&CFString::from_str("AXValue"), NonNull::from(&mut settable))
        };
        settable != 0
    }

    fn set(&self, name: &str, value: &CFType) -> AXError {
        unsafe { self.0.set_attribute_value(&CFString::from_str(name), value) }
    }

    fn perform(&self, action: &str) -> AXError {
        unsafe { self.0.perform_action(&CFString::from_str(action)) }
    }

    fn name(&self, role: &str) -> String {
        let said = |name| self.text(name).filter(|text| !text.is_empty());
        let label = || Self(self.get("AXTitleUIElement")?).text("AXValue");
        let own_text = || said("AXValue").filter(|_| role == "label");
        let name = said("AXTitle")
            .or_else(own_text)
            .or_else(|| said("AXDescription"));
        name.or_else(label).unwrap_or_default()
    }
}

impl Element for Ax {
    fn describe(&self, _: &Window) -> Result<Option<Control>, Error> {
        let role = match self.attribute("AXRole") {
            Ok(role) => role_word(
                &role
                    .downcast_ref()
                    .map(CFString::to_string)
                    .unwrap_or_default(),
            ),
            Err(AXError::CannotComplete) => return Err(Error::NotResponding),
            Err(_) => return Ok(None),
        };
        let switches = matches!(role.as_str(), "checkbox" | "radiobutton");
        let secret = self.text("AXSubrole").as_deref() == Some("AXSecureTextField");
        let value = || {
            self.text("AXValue")
                .or_else(|| Some(self.number()?.to_string()))
        };
        let bounds = self.bounds();
        Ok(Some(Control {
            name: self.name(&role),
            value: if switches || secret || role == "label" {
                None
            } else {
                value()
            },
            bounds,
            // A closed menu stays in the tree, with no size.
            hidden: role == "menu" && bounds.is_none(),
            disabled: self.flag("AXEnabled") == Some(false),
            focused: self.flag("AXFocused") == Some(true),
            checked: switches && self.number() == Some(1.0),
            editable: matches!(role.as_str(), "textbox" | "combobox") && self.is_settable(),
            role,
        }))
    }

    fn children(&self) -> Result<Vec<Arc<dyn Element>>, Error> {
        let children = self.elements("AXChildren").into_iter();
        Ok(children
            .map(|child| Arc::new(child) as Arc<dyn Element>)
            .collect())
    }

    fn press(&self) -> Result<bool, Error> {
        // A button that opens a dialog or a menu may not answer until that is closed.
        Ok(matches!(
            self.perform("AXPress"),
            AXError::Success | AXError::CannotComplete
        ))
    }

    fn set_value(&self, text: &str) -> Result<bool, Error> {
        let status = match self.number() {
            Some(_) => {
                let number = text.trim().parse().map_err(|_| Error::NotSettable)?;
                self.set("AXValue", &CFNumber::new_f64(number))
            }
            None => self.set("AXValue", &CFString::from_str(text)),
        };
        Ok(status == AXError::Success)
    }
}
