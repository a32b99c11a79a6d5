//! `status` and `stop`, which every version answers for every other.

use serde::{Deserialize, Serialize};
use tabhand_chats::machine::Input;
use tabhand_protocol::error::Result;
use tabhand_protocol::wire::ids::ConversationId;
use tabhand_protocol::wire::views::{BrowserView, ChatView};

use super::jobs::JobView;
use super::views::Circumstances;
use super::{Methods, Nothing, Request};
use crate::folders::Folder;

pub fn register(methods: &mut Methods) {
    methods.add("status", status);
    methods.add("stop", stop);
}

#[derive(Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Status {
    pub version: String,
    pub pid: u32,
    /// Those paired now.
    pub browsers: Vec<BrowserView>,
    pub folders: Vec<Folder>,
    /// Those that a tab shows or that have work waiting.
    pub chats: Vec<ChatView>,
    /// The number of the other armed chats.
    #[serde(default)]
    pub closed_chats: usize,
    /// The conversations whose stored chats could not be read.
    #[serde(default)]
    pub set_aside: Vec<ConversationId>,
    /// Those that run now.
    pub jobs: Vec<JobView>,
    /// The number of approvals that wait.
    #[serde(default)]
    pub approvals: usize,
    /// Whether `relay.max_auto_messages` is 0.
    #[serde(default)]
    pub uncapped: bool,
    /// Why calls are refused, while the config is broken or the store fails.
    pub problem: Option<String>,
}

fn status(request: &Request, _: Nothing) -> Result<Status> {
    let daemon = &request.daemon;
    let browsers = (daemon.browsers.paired().into_iter())
        .map(|(id, name)| BrowserView {
            tabs: daemon.chats.tabs_of(&id),
            id,
            name,
        })
        .collect();
    let circumstances = Circumstances::of(daemon);
    let (chats, closed_chats) = daemon.chats.read(|world| {
        let (views, closed) = world.listed();
        let complete = |view| circumstances.complete(world, view);
        (views.into_iter().map(complete).collect(), closed)
    });
    Ok(Status {
        version: tabhand_protocol::wire::VERSION.to_owned(),
        pid: std::process::id(),
        browsers,
        folders: daemon.store.approved_folders()?,
        chats,
        closed_chats,
        set_aside: daemon.chats.set_aside()?,
        jobs: daemon
            .jobs
            .running()
            .iter()
            .map(|entry| JobView::of(entry))
            .collect(),
        approvals: circumstances.approvals.len(),
        uncapped: (daemon.config.load()).is_ok_and(|config| config.relay.max_auto_messages == 0),
        problem: (daemon.store.check_present().err())
            .or(daemon.config.load().err())
            .or(daemon.chats.failure.lock().clone())
            .map(|error| error.to_string()),
    })
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(default)]
pub struct Stop {
    /// For an upgrade: chats go on under the next daemon.
    pub keep_chats_going: bool,
}

fn stop(request: &Request, stop: Stop) -> Result<()> {
    let paused = if stop.keep_chats_going {
        Ok(())
    } else {
        request.daemon.chats.handle(Input::StopAll).map(drop)
    };
    request.daemon.stopping.cancel();
    paused
}
