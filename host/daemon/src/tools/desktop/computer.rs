//! `computer`: runs a batch of actions, verifies its outcome and shows the result.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_desktop::{
    Batch, CaptureRequest, ClipboardText, Condition, Error as Cause, Failure, Filter, FrameId,
    Need, Outcome, Rect, Target, Verify, WindowId,
};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest, Verdict};
use tabhand_protocol::wire::views::AskKind;

use super::errors::{failed, refused};
use super::observe::MAX_MATCH_CHARS;
use super::steps::Step;
use super::{DEFAULT_WIDTH, WIDTHS, capability, on_desktop, refuse_unused, within, words};
use crate::services::approvals::{self, Freeze};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

const DEFAULT_VERIFY_MS: u32 = 2_000;
/// A batch's last click reaches Tabhand by way of the browser, a moment after the batch has ended.
const CLICK_IN_FLIGHT: Duration = Duration::from_millis(1500);

pub struct Computer;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Arguments {
    /// The actions, in order.
    #[schemars(length(min = 1, max = 20))]
    actions: Vec<Step>,
    /// The screenshot whose pixels x, y, path and captureCrop are in.
    frame_id: Option<FrameId>,
    /// Screenshot of the active window afterwards.
    #[serde(default)]
    capture_after: bool,
    /// The screenshot's greatest width.
    capture_max_width: Option<u32>,
    /// Screenshot of this window afterwards.
    capture_window: Option<WindowId>,
    /// Screenshot of all monitors afterwards.
    #[serde(default)]
    capture_full: bool,
    /// Screenshot of this part of the frame afterwards, in full detail.
    capture_crop: Option<Crop>,
    /// A condition to wait for after the actions.
    verify: Option<Expectation>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Crop {
    /// The left edge.
    x: i32,
    /// The top edge.
    y: i32,
    /// In pixels.
    width: u32,
    /// In pixels.
    height: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Expectation {
    /// What to wait for.
    until: Until,
    /// The window that it concerns.
    window: Option<WindowId>,
    /// Part of a window's title, or of a control's name or value.
    #[serde(rename = "match")]
    text: Option<String>,
    /// The control's role, for ui_appears and ui_disappears.
    role: Option<String>,
    /// How long to wait; 2000 by default.
    #[schemars(range(max = 10_000))]
    timeout_ms: Option<u32>,
    /// When to take a screenshot; on_change: if the condition came true.
    capture: Option<When>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Until {
    Foreground,
    WindowExists,
    WindowClosed,
    UiAppears,
    UiDisappears,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum When {
    OnChange,
    Always,
    Never,
}

impl Tool for Computer {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "computer",
        surface: Surface::Desktop,
        effect: Effect::Acts,
        capabilities: &[
            Capability::Control,
            Capability::ClipboardRead,
            Capability::ClipboardWrite,
        ],
        description: "Act on the user's desktop, after `observe`. Actions run in order: click_ref{ref} \
                      set_value{ref,text} (prefer these), click/double_click{x,y,button?} move{x,y} \
                      drag{path,button?} scroll{x,y,scroll_x?,scroll_y?} type{text} keypress{keys} \
                      focus{window} wait{ms?} read_clipboard write_clipboard{text}. Coordinates need \
                      frameId. Click or focus before typing. `verify` waits for the outcome.",
        brief: "{actions:[{type,…}], frameId?, captureAfter?, captureFull?, \
                verify?:{until:foreground|window_exists|window_closed|ui_appears|ui_disappears, match?, window?}} \
                types: click_ref{ref} set_value{ref,text} click/double_click/move{x,y} drag{path:[{x,y}]} \
                scroll{x,y,scroll_y} type{text} keypress{keys:[…]} focus{window} wait{ms} read_clipboard \
                write_clipboard{text}; x,y are pixels of screenshot frameId; click or focus before typing",
        text_argument: None,
    };

    fn needs(arguments: &Arguments, context: &Context) -> Result<Vec<approvals::Need>> {
        // The user is not asked about a batch that would be refused anyway.
        arguments.to_batch(context)?;
        let line = |step: &Step| {
            let control = step
                .reference
                .as_ref()
                .and_then(|name| context.services.desktop.recall(name));
            let control = control
                .map(|control| format!(" on {} {}", control.role, words::quoted(&control.name)));
            let fields = serde_json::Value::from(step.fields());
            format!("{}{} {fields}\n", step.name(), control.unwrap_or_default())
        };
        let detail = arguments.actions.iter().map(line).collect();
        Ok(vec![approvals::Need::new(
            AskKind::Desktop,
            "computer",
            arguments.names().join(", "),
            detail,
        )])
    }

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let batch = arguments.to_batch(&context)?;
        let drives = batch.needs().any(|need| need == Need::Control);
        let freeze = drives.then(|| context.services.approvals.freeze());
        on_desktop(context, move |session, gate| {
            let outcome = session.run(&batch, gate).map_err(refused)?;
            if let Some(freeze) = freeze {
                thaw_later(freeze);
            }
            Ok(report(&arguments.names(), outcome))
        })
        .await
    }
}

fn thaw_later(freeze: Freeze) {
    tokio::spawn(async move {
        tokio::time::sleep(CLICK_IN_FLIGHT).await;
        drop(freeze);
    });
}

impl Arguments {
    fn names(&self) -> Vec<String> {
        self.actions.iter().map(Step::name).collect()
    }

    fn to_batch(&self, context: &Context) -> Result<Batch> {
        let actions = self
            .actions
            .iter()
            .enumerate()
            .map(|(index, step)| step.to_action(index));
        let batch = Batch {
            actions: actions.collect::<Result<_>>()?,
            frame: self.frame_id,
            verify: self
                .verify
                .as_ref()
                .map(Expectation::to_verify)
                .transpose()?,
            capture: self.capture()?,
        };
        batch.validate().map_err(refused)?;
        batch
            .needs()
            .try_for_each(|need| context.rights.require(capability(need)))?;
        Ok(batch)
    }

    fn capture(&self) -> Result<Option<CaptureRequest>> {
        let crop =
            |Crop {
                 x,
                 y,
                 width,
                 height,
             }| Target::Crop(self.frame_id, Rect::new(x, y, width, height));
        let mut targets = (self.capture_window.map(Target::Window).into_iter())
            .chain(self.capture_full.then_some(Target::AllMonitors))
            .chain(self.capture_crop.map(crop));
        let target = targets.next();
        if targets.next().is_some() {
            return Err(Error::unfit(
                "give only one of `captureWindow`, `captureFull` and `captureCrop`",
            ));
        }
        let unsaid = if target.is_some() {
            When::Always
        } else {
            When::Never
        };
        let when = match self.verify.as_ref().and_then(|verify| verify.capture) {
            _ if self.capture_after => When::Always,
            said => said.unwrap_or(unsaid),
        };
        let max_width = within(
            "`captureMaxWidth`",
            self.capture_max_width.unwrap_or(DEFAULT_WIDTH),
            WIDTHS,
        )?;
        Ok((when != When::Never).then_some(CaptureRequest {
            target: target.unwrap_or(Target::Active),
            max_width,
            only_on_success: when == When::OnChange,
        }))
    }
}

impl Expectation {
    fn to_verify(&self) -> Result<Verify> {
        let (window, text) = (self.window, self.text.clone().unwrap_or_default());
        Cause::unless_within(
            "the length of `match`",
            text.chars().count(),
            0..=MAX_MATCH_CHARS,
        )
        .map_err(refused)?;
        let of_controls = matches!(self.until, Until::UiAppears | Until::UiDisappears);
        let of_focus = matches!(self.until, Until::Foreground);
        let unused = [
            ("role", self.role.is_some() && !of_controls),
            ("match", self.text.is_some() && of_focus),
        ];
        refuse_unused("this `verify.until`", &unused)?;
        if text.is_empty() && (of_controls || window.is_none()) {
            return Err(Error::unfit(if of_focus {
                "`verify` needs `window`"
            } else {
                "`verify` needs `match`"
            }));
        }
        let filter = |text| Filter {
            text,
            role: self.role.clone().unwrap_or_default(),
        };
        Ok(Verify {
            condition: match self.until {
                Until::Foreground => Condition::Foreground(window.unwrap_or_default()),
                Until::WindowExists => Condition::WindowExists(window, text),
                Until::WindowClosed => Condition::WindowClosed(window, text),
                Until::UiAppears => Condition::UiAppears(window, filter(text)),
                Until::UiDisappears => Condition::UiDisappears(window, filter(text)),
            },
            timeout: Duration::from_millis(self.timeout_ms.unwrap_or(DEFAULT_VERIFY_MS).into()),
        })
    }
}

/// Whatever fails, the result still says what ran: the model must not repeat that.
fn report(names: &[String], outcome: Outcome) -> Output {
    let mut routes = Vec::new();
    for route in outcome.completed.iter().copied().map(words::route) {
        if !routes.contains(&route) {
            routes.push(route);
        }
    }
    let count = outcome.completed.len();
    let via = if count == 0 { "" } else { " via " };
    let mut lines = vec![format!(
        "Done {count}/{}{via}{}",
        names.len(),
        routes.join(", ")
    )];
    lines.extend(
        outcome
            .pointer
            .map(|point| format!("pointer: {point} on the desktop")),
    );

    let mut errors: Vec<_> = outcome
        .failure
        .map(|failure| partial(names, count, failure))
        .into_iter()
        .collect();
    match outcome.verified {
        Some(Ok(())) => lines.push("verified".to_owned()),
        Some(Err(cause)) => errors.push(after_batch("the outcome was not verified", failed(cause))),
        None => {}
    }
    let mut images = Vec::new();
    if let Some(shot) = outcome.screenshot {
        let shown = shot
            .map_err(failed)
            .and_then(|shot| Ok((words::screenshot(&shot)?, shot.window)));
        match shown {
            Ok(((frame, image), window)) => {
                lines.extend(window.map(|window| format!("window: {}", words::window(&window))));
                lines.push(frame);
                images.push(image);
            }
            Err(error) if errors.is_empty() => {
                errors.push(after_batch("there is no screenshot", error))
            }
            Err(_) => lines.push("No screenshot could be taken.".to_owned()),
        }
    }

    let text: Vec<_> = errors.iter().map(Error::to_string).chain(lines).collect();
    let mut output = outcome
        .clipboard
        .iter()
        .fold(Output::text(text.join("\n")), with_clipboard);
    output.images = images;
    output.code = errors.first().map(|error| error.code);
    output.verdict = if errors.is_empty() {
        Verdict::Ok
    } else {
        Verdict::Error
    };
    output.summary.target = names.join(", ");
    output
}

fn partial(names: &[String], index: usize, Failure { route, error }: Failure) -> Error {
    let message = format!(
        "completed_count={index} failed_index={index}. actions[{index}] ({}) failed via {}, perhaps \
         partway, and no later action ran. {}",
        names[index],
        words::route(route),
        failed(error),
    );
    Error::new(Code::PartialBatch, message)
}

fn after_batch(lack: &str, Error { code, message, .. }: Error) -> Error {
    Error::new(code, format!("all actions ran, but {lack}: {message}"))
}

fn with_clipboard(output: Output, ClipboardText { text, left_out }: &ClipboardText) -> Output {
    let title = match (text.chars().count(), left_out) {
        (0, 0) => return output.with("clipboard: no text", Rest::Heading),
        (count, 0) => format!("clipboard: {count} characters"),
        (count, _) => format!(
            "clipboard: the first {count} of {} characters",
            count + left_out
        ),
    };
    let advice = "Paste it into a file to read the rest.".to_owned();
    output
        .with(title, Rest::Heading)
        .with(text, Rest::Rows { advice })
}
