//! What every system's accessibility code shares.

/// A web page can have a million elements, and each costs a few round trips to its program.
pub(crate) const MAX_VISITED: usize = 5_000;

/// One spelling for what AT-SPI, UI Automation and AX each call a role.
pub(crate) fn role_word(role: &str) -> String {
    let mut word = role.strip_prefix("AX").unwrap_or(role).to_lowercase();
    word.retain(char::is_alphanumeric);
    let common = match word.as_str() {
        "pushbutton" => "button",
        "edit" | "entry" | "passwordtext" | "text" | "textarea" | "textfield" => "textbox",
        "static" | "statictext" => "label",
        "hyperlink" => "link",
        "popupbutton" => "combobox",
        "pagetab" | "tabitem" => "tab",
        "pagetablist" | "tabgroup" => "tablist",
        "documentweb" | "webarea" => "document",
        "incrementor" | "spinner" => "spinbutton",
        _ => return word,
    };
    common.to_owned()
}
