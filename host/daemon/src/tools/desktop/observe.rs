//! `observe`: looks at windows and their controls, and never moves the focus.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_desktop::{
    Error as Cause, Filter, Frame, Gate, Listing, Session, Target, Window, WindowId,
};
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::{Output, Rest};
use tabhand_protocol::wire::views::AskKind;

use super::errors::{failed, refused};
use super::{DEFAULT_WIDTH, WIDTHS, on_desktop, refuse_unused, within, words};
use crate::services::approvals::Need;
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

/// Enough for a dialog or a toolbar, at some 1,200 tokens.
const DEFAULT_ROWS: u32 = 60;
const MAX_ROWS: i64 = 100;
/// Enough for most programs to start.
const DEFAULT_WAIT_MS: u32 = 10_000;
const MAX_WAIT_MS: i64 = 60_000;
/// Longer than the titles and names that are shown.
pub(super) const MAX_MATCH_CHARS: i64 = 300;

pub struct Observe;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum What {
    Active,
    Windows,
    Window,
    Ui,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// active (default) or window: screenshot and controls. windows: the list. ui: controls only.
    what: Option<What>,
    /// An id from the list of windows.
    window: Option<WindowId>,
    /// Filters windows or ui.
    #[serde(rename = "match")]
    text: Option<String>,
    /// Wait for a window with this in its title, and look at it.
    wait_for: Option<String>,
    /// How long wait_for waits. Default 10000.
    #[schemars(range(max = MAX_WAIT_MS))]
    timeout_ms: Option<u32>,
    /// False leaves the picture out.
    screenshot: Option<bool>,
    /// The picture's width. Default 1280.
    #[schemars(range(min = *WIDTHS.start(), max = *WIDTHS.end()))]
    max_width: Option<u32>,
    /// Controls or windows to list. Default 60.
    #[schemars(range(min = 1, max = MAX_ROWS))]
    max_elements: Option<u32>,
}

struct Observation {
    what: What,
    window: Option<WindowId>,
    filter: Filter,
    wait: Option<(String, Duration)>,
    /// `None`: no screenshot.
    width: Option<u32>,
    rows: usize,
}

impl Tool for Observe {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "observe",
        surface: Surface::Desktop,
        effect: Effect::Reads,
        capabilities: &[Capability::Screen],
        description: "Look at the user's desktop without moving the focus. Gives a screenshot with its \
                      frame id, and controls with refs, both for `computer`. Covered windows can be seen.",
        brief: "{what?:active|windows|window|ui, window?:id, match?, wait_for?:title, screenshot?, max_width?} \
                look at the desktop: a screenshot (frame id) and controls (refs)",
        text_argument: None,
    };

    fn needs(_: &Arguments, _: &Context) -> Result<Vec<Need>> {
        Ok(vec![Need::new(
            AskKind::Screen,
            Self::SPEC.name,
            String::new(),
            String::new(),
        )])
    }

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let look = arguments.into_look()?;
        on_desktop(context, move |session, gate| look.take(session, gate)).await
    }
}

impl Arguments {
    fn into_look(self) -> Result<Observation> {
        let named = self.window.is_some();
        let what = self
            .what
            .unwrap_or(if named { What::Window } else { What::Active });
        let pictured = matches!(what, What::Active | What::Window);
        let shot = pictured && self.screenshot != Some(false);
        refuse_unused(
            "this `what`",
            &[
                (
                    "window",
                    named && matches!(what, What::Active | What::Windows),
                ),
                ("match", self.text.is_some() && pictured),
                ("screenshot", self.screenshot == Some(true) && !pictured),
            ],
        )?;
        refuse_unused(
            "a call with `wait_for`",
            &[("window", named && self.wait_for.is_some())],
        )?;
        refuse_unused(
            "a call without `wait_for`",
            &[(
                "timeout_ms",
                self.timeout_ms.is_some() && self.wait_for.is_none(),
            )],
        )?;
        refuse_unused(
            "a call without a screenshot",
            &[("max_width", self.max_width.is_some() && !shot)],
        )?;
        if what == What::Window && !named && self.wait_for.is_none() {
            return Err(Error::unfit(
                "`what` is window, but neither `window` nor `wait_for` names one",
            ));
        }
        for (name, text) in [
            ("the length of `match`", &self.text),
            ("the length of `wait_for`", &self.wait_for),
        ] {
            let length = text.as_ref().map_or(0, |text| text.chars().count());
            Cause::unless_within(name, length, 0..=MAX_MATCH_CHARS).map_err(refused)?;
        }
        let timeout = within(
            "`timeout_ms`",
            self.timeout_ms.unwrap_or(DEFAULT_WAIT_MS),
            0..=MAX_WAIT_MS,
        )?;
        let width = within(
            "`max_width`",
            self.max_width.unwrap_or(DEFAULT_WIDTH),
            WIDTHS,
        )?;
        Ok(Observation {
            what,
            window: self.window,
            filter: Filter {
                text: self.text.unwrap_or_default(),
                role: String::new(),
            },
            wait: self
                .wait_for
                .map(|title| (title, Duration::from_millis(timeout.into()))),
            width: shot.then_some(width),
            rows: within(
                "`max_elements`",
                self.max_elements.unwrap_or(DEFAULT_ROWS),
                1..=MAX_ROWS,
            )? as usize,
        })
    }
}

impl Observation {
    fn take(&self, session: &Session, gate: Gate) -> Result<Output> {
        let window = match (&self.wait, self.window) {
            (Some((title, timeout)), _) => session.wait_for_window(title, *timeout, gate).map(Some),
            (None, Some(id)) => session.window(id).map(Some),
            (None, None) => session.active_window(),
        };
        match (self.what, window.map_err(failed)?) {
            (What::Windows, _) => self.list_windows(session),
            (What::Ui, None) => Err(failed(Cause::NoActiveWindow)),
            (What::Ui, Some(window)) => {
                let listing = session
                    .controls(&window, &self.filter, self.rows)
                    .map_err(failed)?;
                Ok(with_controls(heading(&window), &listing, None))
            }
            (What::Active | What::Window, window) => self.show(session, window),
        }
    }

    fn list_windows(&self, session: &Session) -> Result<Output> {
        let windows = session.windows(&self.filter.text).map_err(failed)?;
        let row = |window: &Window| format!("{} bounds={}\n", words::window(window), window.bounds);
        let advice = "Narrow the list with `match`.".to_owned();
        let mut title = format!("windows: {}, front to back", windows.len());
        if windows.len() > self.rows {
            title += &format!("; the first {} follow. {advice}", self.rows);
        }
        let rows: String = windows.iter().take(self.rows).map(row).collect();
        let mut output = Output::text(title).with(rows, Rest::Rows { advice });
        output.summary.target = "windows".to_owned();
        Ok(output)
    }

    fn show(&self, session: &Session, window: Option<Window>) -> Result<Output> {
        let target = window
            .as_ref()
            .map_or(Target::Active, |window| Target::Window(window.id));
        let shot = self
            .width
            .map(|width| session.screenshot(target, width))
            .transpose()
            .map_err(failed)?;
        // The window as it was when its picture was taken, so that the two agree.
        let window = shot.as_ref().map_or(window, |shot| shot.window.clone());
        let mut output = window
            .as_ref()
            .map_or_else(|| Output::text("window: none is active"), heading);
        if let Some(shot) = &shot {
            let (lines, image) = words::screenshot(shot)?;
            output = output.with(lines, Rest::Heading);
            output.images.push(image);
        }
        let Some(window) = window else {
            return Ok(output);
        };
        Ok(match session.controls(&window, &self.filter, self.rows) {
            Ok(listing) => with_controls(output, &listing, shot.as_ref().map(|shot| &*shot.frame)),
            Err(cause) => output.with(
                format!("controls: none, since {}", failed(cause).message),
                Rest::Heading,
            ),
        })
    }
}

fn heading(window: &Window) -> Output {
    let mut output = Output::text(format!(
        "window: {}\nbounds: {}",
        words::window(window),
        window.bounds
    ));
    output.summary.target.clone_from(&window.title);
    output
}

fn with_controls(output: Output, listing: &Listing, frame: Option<&Frame>) -> Output {
    let advice = "Find others with {\"what\":\"ui\"} and `match`.".to_owned();
    let mut title = format!(
        "snapshot: {}\ncontrols: {}",
        listing.snapshot,
        listing.controls.len()
    );
    if !listing.complete {
        title += &format!(", and not all were read. {advice}");
    }
    let rows = listing
        .controls
        .iter()
        .map(|(reference, control)| format!("{reference} {}\n", words::control(control, frame)));
    output
        .with(title, Rest::Heading)
        .with(rows.collect::<String>(), Rest::Rows { advice })
}
