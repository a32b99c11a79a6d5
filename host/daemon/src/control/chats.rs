//! What the user does to chats.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tabhand_chats::machine::{Answer, Arming, Ignored, Input, UserAction};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, MessageId, TabId};
use tabhand_protocol::wire::views::{ChatView, Goal, Mode};

use super::views::Circumstances;
use super::{Methods, Request, modes};
use crate::daemon::Daemon;
use crate::folders;
use crate::routes::relay;

/// A hand-off goes on past this; only the command stops waiting for it.
const COMPACT_WAIT: Duration = Duration::from_secs(240);

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(super) struct OneChat {
    pub chat: ChatId,
}

pub fn register(methods: &mut Methods) {
    methods.add("chat.of_tab", |request, OneTab { tab }| {
        let browser = request.browser()?;
        let circumstances = Circumstances::of(&request.daemon);
        Ok(request.daemon.chats.read(|world| {
            world
                .in_tab(browser, tab)
                .filter(|chat| chat.is_shown())
                .map(|chat| circumstances.complete(world, world.view(chat)))
        }))
    });
    methods.add("chat.moved_from_tab", |request, OneTab { tab }| {
        let (browser, daemon) = (request.browser()?, &request.daemon);
        let moved = (daemon.chats).read(|world| Some(world.moved_from(browser, tab)?.id.clone()));
        moved.map(|chat| view(daemon, &chat)).transpose()
    });
    methods.add("chat.view", |request, OneChat { chat }| {
        view(&request.daemon, &chat)
    });
    methods.add_async("chat.arm", arm);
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
    methods.add(
        "chat.hold_queued",
        |request, HoldQueued { chat, id, editing }| {
            act(request, chat, UserAction::HoldQueued { item: id, editing })
        },
    );
    methods.add("chat.last_copied", |request, OneChat { chat }| {
        (request.daemon.chats)
            .read(|world| Ok(world.known(&chat)?.thread.hand_work.copied_text.clone()))
    });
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
pub(super) fn act(request: &Request, chat: ChatId, action: UserAction) -> Result<()> {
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

pub(super) fn add_chat(request: &Request, input: Input) -> Result<ChatId> {
    request.user()?;
    match request.daemon.chats.handle(input)? {
        Answer::Armed(id) => Ok(id),
        _ => Err(Ignored::Gone.into()),
    }
}

pub(super) fn view(daemon: &Daemon, chat: &ChatId) -> Result<ChatView> {
    let circumstances = Circumstances::of(daemon);
    daemon
        .chats
        .read(|world| Ok(circumstances.complete(world, world.view(world.known(chat)?))))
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
struct HoldQueued {
    chat: ChatId,
    id: u64,
    /// False lets it go unchanged.
    editing: bool,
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

pub(super) fn arming(
    daemon: &Daemon,
    folder: &std::path::Path,
    mode: Mode,
    relay: bool,
) -> Result<Arming> {
    daemon.config.load()?;
    let folder = folders::resolve(folder)?;
    if folders::holding(&daemon.store.approved_folders()?, &folder).is_none() {
        let message = format!(
            "{0} is not approved. Run `tabhand allow {0}` first.",
            folder.display()
        );
        return Err(Error::new(Code::WorkspaceRequired, message)
            .because(Cause::FolderNotApproved(folder.display().to_string())));
    }
    Ok(Arming {
        folder,
        mode,
        relay,
    })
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
