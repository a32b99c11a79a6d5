//! Controls through UI Automation.
//!
//! The bindings mark every COM call unsafe. Those here pass only values and interfaces that they
//! hold a reference to, so each is sound for that one reason.

use std::sync::Arc;

use windows::Win32::Foundation::HWND;
use windows::Win32::System::Com::{CLSCTX_INPROC_SERVER, CoCreateInstance, CoIncrementMTAUsage};
use windows::Win32::UI::Accessibility::{
    CUIAutomation8, ExpandCollapseState_Collapsed, IUIAutomation, IUIAutomationCondition,
    IUIAutomationElement, IUIAutomationExpandCollapsePattern, IUIAutomationInvokePattern,
    IUIAutomationRangeValuePattern, IUIAutomationSelectionItemPattern, IUIAutomationTogglePattern,
    IUIAutomationValuePattern, ToggleState_On, TreeScope_Children, UIA_ButtonControlTypeId,
    UIA_E_TIMEOUT, UIA_ExpandCollapsePatternId, UIA_InvokePatternId, UIA_PATTERN_ID,
    UIA_RangeValuePatternId, UIA_SelectionItemPatternId, UIA_TogglePatternId, UIA_ValuePatternId,
};
use windows::core::{BSTR, Interface, Result as Com};

use crate::platform::Element;
use crate::roles::{MAX_VISITED, role_word};
use crate::{Control, Error, Rect, Window};

/// Control types in the order of their ids, from Button on. The names that UI Automation itself
/// gives are in the user's language.
const ROLES: &str = "button calendar checkbox combobox edit hyperlink image listitem list menu \
    menubar menuitem progressbar radiobutton scrollbar slider spinner statusbar tablist tabitem \
    label toolbar tooltip tree treeitem custom group thumb datagrid dataitem document splitbutton \
    window pane header headeritem table titlebar separator semanticzoom appbar";

struct Uia {
    element: IUIAutomationElement,
    is_control: IUIAutomationCondition,
}

// SAFETY: the objects live in COM's multithreaded apartment, where any thread may use them, and
// which `root_element` keeps open for all of this process's threads.
unsafe impl Send for Uia {}
// SAFETY: as above.
unsafe impl Sync for Uia {}

pub(super) fn root_element(window: HWND) -> Result<Arc<dyn Element>, Error> {
    let root = unsafe {
        CoIncrementMTAUsage()?;
        let automation: Com<IUIAutomation> =
            CoCreateInstance(&CUIAutomation8, None, CLSCTX_INPROC_SERVER);
        automation.and_then(|automation| {
            Ok(Uia {
                element: automation.ElementFromHandle(window)?,
                is_control: automation.ControlViewCondition()?,
            })
        })
    };
    Ok(Arc::new(answered(root)?.ok_or(Error::NoControls)?))
}

fn timed_out(error: &windows::core::Error) -> bool {
    error.code().0 as u32 == UIA_E_TIMEOUT
}

/// `None` if the element has gone, which programs report with all sorts of codes.
fn answered<T>(result: Com<T>) -> Result<Option<T>, Error> {
    match result {
        Err(error) if timed_out(&error) => Err(Error::NotResponding),
        other => Ok(other.ok()),
    }
}

impl Uia {
    fn pattern<T: Interface>(&self, id: UIA_PATTERN_ID) -> Option<T> {
        unsafe { self.element.GetCurrentPatternAs(id) }.ok()
    }

    fn text(&self) -> Option<IUIAutomationValuePattern> {
        self.pattern(UIA_ValuePatternId)
    }

    fn range(&self) -> Option<IUIAutomationRangeValuePattern> {
        self.pattern(UIA_RangeValuePatternId)
    }

    fn toggle(&self) -> Option<IUIAutomationTogglePattern> {
        self.pattern(UIA_TogglePatternId)
    }

    fn choice(&self) -> Option<IUIAutomationSelectionItemPattern> {
        self.pattern(UIA_SelectionItemPatternId)
    }

    fn read(&self) -> Com<Control> {
        let element = &self.element;
        unsafe {
            let kind = element.CurrentControlType()?.0 - UIA_ButtonControlTypeId.0;
            let role = role_word(ROLES.split(' ').nth(kind as usize).unwrap_or("custom"));
            let edges = element.CurrentBoundingRectangle()?;
            let text = self.text();
            let value = match (self.range(), &text) {
                _ if element.CurrentIsPassword()?.as_bool() => None,
                (Some(range), _) => range.CurrentValue().ok().map(|number| number.to_string()),
                (None, Some(text)) => text.CurrentValue().ok().map(|text| text.to_string()),
                (None, None) => None,
            };
            // A file in Explorer has a writable value too: its name.
            let is_field = matches!(role.as_str(), "textbox" | "document");
            Ok(Control {
                name: element.CurrentName()?.to_string(),
                value,
                bounds: Rect::between(edges.left, edges.top, edges.right, edges.bottom),
                hidden: element.CurrentIsOffscreen()?.as_bool(),
                disabled: !element.CurrentIsEnabled()?.as_bool(),
                focused: element.CurrentHasKeyboardFocus()?.as_bool(),
                checked: self
                    .toggle()
                    .is_some_and(|toggle| toggle.CurrentToggleState() == Ok(ToggleState_On))
                    || self
                        .choice()
                        .is_some_and(|choice| choice.CurrentIsSelected() == Ok(true.into())),
                editable: is_field
                    && text.is_some_and(|text| text.CurrentIsReadOnly() == Ok(false.into())),
                role,
            })
        }
    }

    fn act(&self) -> Option<Com<()>> {
        unsafe {
            if let Some(toggle) = self.toggle() {
                Some(toggle.Toggle())
            } else if let Some(choice) = self.choice() {
                // Before Invoke, which on a list's item is a double click.
                Some(choice.Select())
            } else if let Some(button) =
                self.pattern::<IUIAutomationInvokePattern>(UIA_InvokePatternId)
            {
                Some(button.Invoke())
            } else {
                let menu: IUIAutomationExpandCollapsePattern =
                    self.pattern(UIA_ExpandCollapsePatternId)?;
                let closed = menu.CurrentExpandCollapseState() == Ok(ExpandCollapseState_Collapsed);
                Some(if closed {
                    menu.Expand()
                } else {
                    menu.Collapse()
                })
            }
        }
    }
}

impl Element for Uia {
    fn describe(&self, _: &Window) -> Result<Option<Control>, Error> {
        answered(self.read())
    }

    fn children(&self) -> Result<Vec<Arc<dyn Element>>, Error> {
        let list = || unsafe {
            let found = self.element.FindAll(TreeScope_Children, &self.is_control)?;
            let child = |index| {
                let (element, is_control) = (found.GetElement(index)?, self.is_control.clone());
                Ok(Arc::new(Self {
                    element,
                    is_control,
                }) as Arc<dyn Element>)
            };
            (0..found.Length()?).take(MAX_VISITED).map(child).collect()
        };
        Ok(answered(list())?.unwrap_or_default())
    }

    fn press(&self) -> Result<bool, Error> {
        match self.act() {
            None => Ok(false),
            // A button that opens a dialog may not answer until the dialog is closed.
            Some(Err(error)) if !timed_out(&error) => Err(error.into()),
            Some(_) => Ok(true),
        }
    }

    fn set_value(&self, text: &str) -> Result<bool, Error> {
        let set = match (self.range(), text.trim().parse(), self.text()) {
            (Some(range), Ok(number), _) => unsafe { range.SetValue(number) },
            (_, _, Some(field)) => unsafe { field.SetValue(&BSTR::from(text)) },
            _ => return Ok(false),
        };
        Ok(answered(set)?.is_some())
    }
}
