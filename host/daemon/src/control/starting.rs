//! Gives a chat a task from outside its tab: a new chat's first message, or a later one.

use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use tabhand_chats::machine::{Input, Start, UserAction, Writing};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::output::Image;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::page::Obstacle;
use tabhand_protocol::wire::views::{Activity, ChatView, Goal, Mode, Pause};

use super::chats::{OneChat, act, add_chat, arming, view};
use super::{Methods, Request, catch_up, modes};
use crate::daemon::Daemon;
use crate::routes::images;
use crate::services::browsers;

/// An extension that has lost its daemon pairs again within this.
const PAIRING_WAIT: Duration = Duration::from_secs(20);
/// A browser that has just been started gets this long.
const LAUNCH_WAIT: Duration = Duration::from_secs(60);
/// A new tab has this long to load and send.
const START_WAIT: Duration = Duration::from_secs(90);

pub fn register(methods: &mut Methods) {
    methods.add_async("chat.start", async |request: Request, chat: StartChat| {
        let start = chat.checked(&request).await?;
        pairing(&request.daemon, PAIRING_WAIT).await?;
        let id = add_chat(&request, Input::Start(start))?;
        until_sent(&request, id).await
    });
    // The command line takes the same steps one by one, so that it can be interrupted between them.
    methods.add_async(
        "browser.await",
        async |request: Request, AwaitBrowser { launched }| {
            let limit = if launched { LAUNCH_WAIT } else { PAIRING_WAIT };
            pairing(&request.daemon, limit).await
        },
    );
    methods.add_async(
        "chat.check_start",
        async |request: Request, chat: StartChat| chat.checked(&request).await.map(drop),
    );
    methods.add_async("chat.begin", async |request: Request, chat: StartChat| {
        let start = chat.checked(&request).await?;
        add_chat(&request, Input::Start(start))
    });
    methods.add_async(
        "chat.until_sent",
        async |request: Request, OneChat { chat }| until_sent(&request, chat).await,
    );
    methods.add_async("chat.write", write);
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct AwaitBrowser {
    launched: bool,
}

async fn pairing(daemon: &Daemon, limit: Duration) -> Result<()> {
    let paired = || (!daemon.browsers.paired().is_empty()).then_some(());
    (daemon.events)
        .watch(|event| matches!(event, Event::BrowserPaired { .. }))
        .within(limit, paired)
        .await
        .ok_or_else(browsers::unpaired)
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct StartChat {
    task: String,
    folder: PathBuf,
    mode: Mode,
    model: Option<String>,
    #[cfg_attr(test, ts(optional))]
    effort: Option<String>,
    #[cfg_attr(test, ts(optional))]
    pictures: Option<Vec<Image>>,
    relay: bool,
    goal: Option<Goal>,
}

impl StartChat {
    async fn checked(self, request: &Request) -> Result<Start> {
        request.user()?;
        let pictures = self.pictures.unwrap_or_default();
        images::check_fit(&pictures)?;
        let arming = arming(&request.daemon, &self.folder, self.mode, self.relay)?;
        modes::check(&request.daemon, self.mode).await?;
        Ok(Start {
            arming,
            task: self.task,
            model: self.model,
            effort: self.effort,
            pictures,
            goal: self.goal,
            browser: request.browser().ok().cloned(),
        })
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct WriteToChat {
    chat: ChatId,
    /// Null means Continue.
    text: Option<String>,
    pictures: Vec<Image>,
    /// Each of these that is null stays as it is.
    mode: Option<Mode>,
    effort: Option<String>,
    goal: Option<Goal>,
}

async fn write(request: Request, to: WriteToChat) -> Result<()> {
    request.user()?;
    images::check_fit(&to.pictures)?;
    if let Some(mode) = to.mode {
        modes::check(&request.daemon, mode).await?;
    }
    let caught_up = catch_up::with_tab_of(&request.daemon, &to.chat);
    request.unless_left(caught_up).await?;
    let writing = Writing {
        text: to.text,
        pictures: to.pictures,
        mode: to.mode,
        effort: to.effort,
        goal: to.goal,
    };
    act(&request, to.chat, UserAction::Write(Box::new(writing)))
}

/// Answers once the first message is accepted. A chat that fails to start is not left to send later.
pub(super) async fn until_sent(request: &Request, id: ChatId) -> Result<ChatView> {
    let daemon = &request.daemon;
    let is_under_way = |view: &ChatView| {
        let has_failed = matches!(
            view.activity,
            Activity::Paused { .. }
                | Activity::Unconfirmed
                | Activity::Blocked {
                    obstacle: Obstacle::LoggedOut
                }
        );
        view.conversation.is_none() && !has_failed
    };
    let settled = || Some(view(daemon, &id)).filter(|view| !view.as_ref().is_ok_and(is_under_way));
    let closed = |_| {
        Error::new(
            Code::Cancelled,
            "the new tab was closed or taken elsewhere, and nothing was sent.",
        )
        .because(Cause::TaskTabClosed)
    };
    // A page's obstacle changes no chat, so every step is looked at.
    let view = (daemon.events)
        .watch(|event| matches!(event, Event::ChatsStepped { .. }))
        .within(START_WAIT, settled)
        .await
        .unwrap_or_else(|| view(daemon, &id))
        .map_err(closed)?;
    if view.conversation.is_some() {
        return Ok(view);
    }
    if matches!(view.activity, Activity::Unconfirmed | Activity::Answering) {
        let message = "the task may or may not have been sent. Look at the new tab, and press Resend or Skip there.";
        return Err(Error::new(Code::OutcomeUnknown, message).because(Cause::TaskUnconfirmed));
    }
    act(request, id, UserAction::Disarm)?;
    let notice =
        (view.notice.as_ref()).map_or(String::new(), |notice| format!(" ChatGPT says: {notice:?}"));
    let (why, cause) = why_not_sent(&view);
    let message = format!("the task was not sent: {why}.{notice}");
    Err(Error::new(Code::NotSent, message).because(view.notice.map_or(cause, Cause::TaskNotice)))
}

fn why_not_sent(view: &ChatView) -> (&'static str, Cause) {
    const LOGGED_OUT: &str = "the browser is not logged in to ChatGPT. Log in, then try again";
    const NOT_TAKEN: &str =
        "the page would not take it. If it is long, shorten it; else run `tabhand doctor`";
    match view.activity {
        Activity::Paused { reason } => match reason {
            Pause::RateLimit => (
                "ChatGPT's rate limit is reached. Wait, then try again",
                Cause::TaskLimited,
            ),
            Pause::SafetyBlock => ("ChatGPT blocked it. Look at the tab", Cause::TaskRefused),
            Pause::LoggedOut => (LOGGED_OUT, Cause::TaskLoggedOut),
            Pause::Allowance => (
                "ChatGPT's allowance of messages is spent. Wait until it resets, or name another --model",
                Cause::TaskLimited,
            ),
            Pause::SendDisabled => (
                "a notice keeps ChatGPT's Send off. Do as it says, then try again",
                Cause::TaskRefused,
            ),
            Pause::TurnFailed => (
                "ChatGPT refused it. Look at the tab, then try again",
                Cause::TaskRefused,
            ),
            Pause::WorkMode => (
                "the new chat stayed in Work mode, in which Tabhand never sends. Switch it to Chat, then try again",
                Cause::TaskInWorkMode,
            ),
            Pause::SendBroken => (
                "no way to send works on the page. Run `tabhand doctor`",
                Cause::TaskNotTaken,
            ),
            Pause::User => ("it was paused", Cause::TaskPaused),
            _ => (NOT_TAKEN, Cause::TaskNotTaken),
        },
        Activity::Blocked { obstacle } => match obstacle {
            Obstacle::LoggedOut => (LOGGED_OUT, Cause::TaskLoggedOut),
            Obstacle::Draft => (
                "the new chat holds a draft of yours. Send or clear it, then try again",
                Cause::TaskBehindDraft,
            ),
            Obstacle::NoEditor => (
                "the page shows no message box. Check that the browser is logged in to ChatGPT, then run `tabhand doctor`",
                Cause::TaskWithoutPage,
            ),
            _ => (NOT_TAKEN, Cause::TaskNotTaken),
        },
        _ if view.tab.is_none() => (
            "no new chat loaded in the tab. Check that the browser is logged in to ChatGPT",
            Cause::TaskWithoutPage,
        ),
        _ => (NOT_TAKEN, Cause::TaskNotTaken),
    }
}
