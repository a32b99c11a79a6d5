//! What the user does to chats.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tabhand_chats::machine::{Answer, Arming, Ignored, Input, Start, UserAction};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::event::Event;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId, TabId};
use tabhand_protocol::wire::views::{Activity, ChatView, Goal, Mode};

use super::{Methods, Request, modes};
use crate::daemon::Daemon;
use crate::folders;
use crate::routes::relay;
use crate::services::browsers;
use crate::store;

/// An extension that has lost its daemon pairs again within this.
const PAIRING_WAIT: Duration = Duration::from_secs(20);
/// A new tab has this long to load and send.
const START_WAIT: Duration = Duration::from_secs(90);
/// A hand-off goes on past this; only the command stops waiting for it.
const COMPACT_WAIT: Duration = Duration::from_secs(240);

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct OneChat {
    chat: ChatId,
}

pub fn register(methods: &mut Methods) {
    methods.add("chat.of_tab", |request, OneTab { tab }| {
        let browser = request.browser()?;
        Ok(request.daemon.chats.read(|world| {
            world
                .in_tab(browser, tab)
                .filter(|chat| chat.is_shown())
                .map(|chat| world.view(chat))
        }))
    });
    methods.add("chat.view", |request, OneChat { chat }| {
        view(&request.daemon, &chat)
    });
    methods.add_async("chat.arm", arm);
    methods.add_async("chat.start", start);
    methods.add_async(
        "chat.set_mode",
        async |request: Request, SetMode { chat, mode }| {
            modes::check(&request.daemon, mode).await?;
            act(&request, chat, UserAction::SetMode(mode))
        },
    );
    methods.add("chat.set_goal", |request, SetGoal { chat, goal }| {
        act(request, chat, UserAction::SetGoal(goal))
    });
    methods.add("chat.pause", |request, OneChat { chat }| {
        act(request, chat, UserAction::Pause)
    });
    methods.add("chat.stop", |request, OneChat { chat }| {
        act(request, chat, UserAction::Stop)
    });
    methods.add("chat.disarm", |request, OneChat { chat }| {
        act(request, chat, UserAction::Disarm)
    });
    methods.add("chat.continue", |request, OneChat { chat }| {
        act(request, chat, UserAction::Continue)
    });
    methods.add("chat.send_now", |request, OneChat { chat }| {
        request.user()?;
        view(&request.daemon, &chat).map(|_| request.daemon.chats.hurry(&chat))
    });
    methods.add("chat.resend", |request, OneChat { chat }| {
        act(request, chat, UserAction::Resend)
    });
    methods.add("chat.remind", |request, OneChat { chat }| {
        act(request, chat, UserAction::Remind)
    });
    methods.add("chat.skip", |request, OneChat { chat }| {
        act(request, chat, UserAction::Skip)
    });
    methods.add("chat.compact", |request, OneChat { chat }| {
        act(request, chat, UserAction::Compact)
    });
    methods.add("chat.cancel_compact", |request, OneChat { chat }| {
        act(request, chat, UserAction::CancelCompact)
    });
    methods.add_async("chat.compact_and_wait", compact_and_wait);
    methods.add("chat.run", |request, RunReply { chat, message }| {
        let caller = Identity::Vouched(chat.clone());
        act(request, chat, UserAction::RunHeld { message, caller })
    });
    methods.add("chat.queue", |request, ChatText { chat, text }| {
        act(request, chat, UserAction::Queue(text))
    });
    methods.add(
        "chat.edit_queued",
        |request, EditQueued { chat, id, text }| {
            act(request, chat, UserAction::EditQueued { item: id, text })
        },
    );
    methods.add_async(
        "chat.copy_message",
        async |request: Request, OneChat { chat }| {
            relay::message::by_hand(&request.daemon.relay, &chat).await
        },
    );
    methods.add("chat.paste_reply", |request, ChatText { chat, text }| {
        relay::hearing::pasted(&request.daemon.relay, &request.user()?, &chat, text)
    });
}

/// Only the user may grant or start something. What only stops is never refused.
fn act(request: &Request, chat: ChatId, action: UserAction) -> Result<()> {
    use UserAction::{CancelCompact, Disarm, Pause, Stop};
    if !matches!(action, Pause | Stop | Disarm | CancelCompact) {
        request.user()?;
    }
    request
        .daemon
        .chats
        .handle(Input::User(chat, action))
        .map(drop)
}

fn add_chat(request: &Request, input: Input) -> Result<ChatId> {
    request.user()?;
    match request.daemon.chats.handle(input)? {
        Answer::Armed(id) => Ok(id),
        _ => Err(Ignored::Gone.into()),
    }
}

fn view(daemon: &Daemon, chat: &ChatId) -> Result<ChatView> {
    daemon
        .chats
        .read(|world| Ok(world.view(world.known(chat)?)))
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct OneTab {
    tab: TabId,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SetMode {
    chat: ChatId,
    mode: Mode,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct SetGoal {
    chat: ChatId,
    goal: Option<Goal>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ChatText {
    chat: ChatId,
    text: String,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct EditQueued {
    chat: ChatId,
    id: u64,
    /// Null withdraws it.
    text: Option<String>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct RunReply {
    chat: ChatId,
    message: MessageId,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct ArmTab {
    tab: TabId,
    folder: PathBuf,
    mode: Mode,
    relay: bool,
}

async fn arm(
    request: Request,
    ArmTab {
        tab,
        folder,
        mode,
        relay,
    }: ArmTab,
) -> Result<ChatView> {
    modes::check(&request.daemon, mode).await?;
    let (browser, arming) = (
        request.browser()?.clone(),
        arming(&request.daemon, &folder, mode, relay)?,
    );
    view(
        &request.daemon,
        &add_chat(
            &request,
            Input::Arm {
                browser,
                tab,
                arming,
            },
        )?,
    )
}

fn arming(daemon: &Daemon, folder: &std::path::Path, mode: Mode, relay: bool) -> Result<Arming> {
    daemon.config.load()?;
    let folder = folders::resolve(folder)?;
    if folders::holding(&daemon.store.read(store::folders::all)?, &folder).is_none() {
        let message = format!(
            "{0} is not approved. Run `tabhand allow {0}` first.",
            folder.display()
        );
        return Err(Error::new(Code::WorkspaceRequired, message));
    }
    Ok(Arming {
        folder,
        mode,
        relay,
    })
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct StartChat {
    task: String,
    folder: PathBuf,
    mode: Mode,
    model: Option<String>,
    relay: bool,
    goal: Option<Goal>,
}

/// Answers once the first message is accepted. A chat that fails to start is not left to send later.
async fn start(
    request: Request,
    StartChat {
        task,
        folder,
        mode,
        model,
        relay,
        goal,
    }: StartChat,
) -> Result<ChatView> {
    let daemon = &request.daemon;
    let arming = arming(daemon, &folder, mode, relay)?;
    modes::check(daemon, mode).await?;
    let start = Start {
        arming,
        task,
        model,
        goal,
        browser: request.browser().ok().cloned(),
    };
    let paired = || (!daemon.browsers.paired().is_empty()).then_some(());
    daemon
        .events
        .watch(|event| matches!(event, Event::BrowserPaired { .. }))
        .within(PAIRING_WAIT, paired)
        .await
        .ok_or_else(browsers::unpaired)?;
    let id = add_chat(&request, Input::Start(start))?;
    let settled = || match view(daemon, &id) {
        Ok(view)
            if view.conversation.is_none()
                && !matches!(
                    view.activity,
                    Activity::Paused { .. } | Activity::Unconfirmed
                ) =>
        {
            None
        }
        view => Some(view),
    };
    let closed = |_| {
        Error::new(
            Code::Cancelled,
            "the new tab was closed or taken elsewhere, and nothing was sent.",
        )
    };
    let view = daemon
        .chats
        .watch()
        .within(START_WAIT, settled)
        .await
        .unwrap_or_else(|| view(daemon, &id))
        .map_err(closed)?;
    if view.conversation.is_some() {
        return Ok(view);
    }
    if matches!(view.activity, Activity::Unconfirmed | Activity::Answering) {
        let message = "the task may or may not have been sent. Look at the new tab, and press Resend or Skip there.";
        return Err(Error::new(Code::OutcomeUnknown, message));
    }
    act(&request, id, UserAction::Disarm)?;
    let notice =
        (view.notice.as_ref()).map_or(String::new(), |notice| format!(" ChatGPT says: {notice:?}"));
    let message = format!("the task was not sent: {}.{notice}", why_not_sent(&view));
    Err(Error::new(Code::NotSent, message))
}

fn why_not_sent(view: &ChatView) -> &'static str {
    use tabhand_protocol::wire::page::Obstacle::Draft;
    use tabhand_protocol::wire::views::Pause::{
        Allowance, LoggedOut, RateLimit, SafetyBlock, SendBroken, SendDisabled, TurnFailed, User,
        WorkMode,
    };
    match view.activity {
        Activity::Paused { reason: RateLimit } => {
            "ChatGPT's rate limit is reached. Wait, then try again"
        }
        Activity::Paused {
            reason: SafetyBlock,
        } => "ChatGPT blocked it. Look at the tab",
        Activity::Paused { reason: LoggedOut } => {
            "the browser is not logged in to ChatGPT. Log in, then try again"
        }
        Activity::Paused { reason: Allowance } => {
            "ChatGPT's allowance of messages is spent. Wait until it resets, or name another --model"
        }
        Activity::Paused {
            reason: SendDisabled,
        } => "a notice keeps ChatGPT's Send off. Do as it says, then try again",
        Activity::Paused { reason: TurnFailed } => {
            "ChatGPT refused it. Look at the tab, then try again"
        }
        Activity::Paused { reason: WorkMode } => {
            "the new chat stayed in Work mode, in which Tabhand never sends. Switch it to Chat, then try again"
        }
        Activity::Paused { reason: SendBroken } => {
            "no way to send works on the page. Run `tabhand doctor`"
        }
        Activity::Paused { reason: User } => "it was paused",
        Activity::Blocked { obstacle: Draft } => {
            "the new chat holds a draft of yours. Send or clear it, then try again"
        }
        _ if view.tab.is_none() => {
            "no new chat loaded in the tab. Check that the browser is logged in to ChatGPT"
        }
        _ => "the page would not take it. If it is long, shorten it; else run `tabhand doctor`",
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct CompactNamed {
    /// The start of a conversation's id. Null: the only chat that is armed in or around `folder`.
    start: Option<String>,
    folder: PathBuf,
}

/// Gives the new conversation, or null if the hand-off is still under way.
async fn compact_and_wait(
    request: Request,
    CompactNamed { start, folder }: CompactNamed,
) -> Result<Option<ConversationId>> {
    let daemon = &request.daemon;
    let id = start.map_or_else(
        || only_chat(daemon, &folder),
        |start| daemon.chats.named(&start),
    )?;
    let old = view(daemon, &id)?.conversation;
    act(&request, id.clone(), UserAction::Compact)?;
    let ended = || {
        daemon.chats.read(|world| {
            Some(world.known(&id).cloned())
                .filter(|chat| !chat.as_ref().is_ok_and(|chat| chat.work.handoff.is_some()))
        })
    };
    match daemon
        .chats
        .watch()
        .within(COMPACT_WAIT, ended)
        .await
        .transpose()?
    {
        Some(chat) if chat.conversation == old => Err(Error::new(
            Code::NotSent,
            "the hand-off failed or was cancelled. The old chat works on; look at its tab, then try again.",
        )),
        chat => Ok(chat.and_then(|chat| chat.conversation)),
    }
}

fn only_chat(daemon: &Arc<Daemon>, folder: &std::path::Path) -> Result<ChatId> {
    daemon.chats.read(|world| {
        let primes: Vec<_> = world
            .all_chats()
            .filter(|chat| chat.is_prime() && chat.conversation.is_some())
            .collect();
        let here: Vec<_> = primes
            .iter()
            .copied()
            .filter(|chat| folder.starts_with(&chat.folder))
            .collect();
        match (primes.as_slice(), here.as_slice()) {
            ([only], _) | (_, [only]) => Ok(only.id.clone()),
            ([], _) => Err(Error::new(
                Code::NotFound,
                "no chat is armed. `tabhand chat` starts one.",
            )),
            _ => Err(Error::invalid(
                "several chats are armed. Name one with --chat; `tabhand status` lists them.",
            )),
        }
    })
}
