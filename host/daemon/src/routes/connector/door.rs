//! One connector call: who made it, how long it may take, and what rides on its result.

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use rmcp::RoleServer;
use rmcp::model::{CallToolResult, ResourceContents, Tool};
use rmcp::service::RequestContext;
use tabhand_chats::budget::{self, Budget};
use tabhand_chats::machine::World;
use tabhand_chats::tokens;
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::identity::{Identity, Stranger};
use tabhand_protocol::output::{Output, Rest, Verdict};
use tabhand_protocol::wire::browser::Topic;
use tabhand_protocol::wire::connector::LastCall;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::addresses::Entrance;
use super::twins::{Likeness, Twin};
use super::widget;
use crate::chats::hooks;
use crate::daemon::Daemon;
use crate::dispatch::{self, Progress, Terms};
use crate::identity::{Caller, Claim, Finding};
use crate::policy::Rights;
use crate::routes::mcp::{self, Door, Listing};

pub const SESSION_HEADER: &str = "x-openai-session";
/// ChatGPT gives up, and sends the call again, at about 60 s.
const ANSWER_WITHIN: Duration = Duration::from_secs(48);
/// What tools are given, so that theirs is the answer that leaves.
const TOOL_DEADLINE: Duration = Duration::from_secs(45);
/// The page's stream can lag behind the call.
const PROOF_WAIT: Duration = Duration::from_secs(15);

const INSTRUCTIONS: &str = "These tools act on the user's own computer. Every refusal of theirs starts \
    with a code in capitals. If they are missing, or a call is blocked or forbidden without such a code, \
    ChatGPT did not pass it on: tell the user so, and ask them to attach this connector to the message.";

/// A request that the gate has admitted.
#[derive(Clone)]
pub struct Visit {
    pub daemon: Arc<Daemon>,
    pub entrance: Entrance,
    pub arrived: Instant,
    pub revoked: CancellationToken,
}

impl Door for Visit {
    const ANNOUNCES_CHANGES: bool = false;
    const INSTRUCTIONS: Option<&str> = Some(INSTRUCTIONS);

    fn daemon(&self) -> &Arc<Daemon> {
        &self.daemon
    }

    fn listing(&self) -> &Arc<Listing> {
        &self.daemon.connector.listings[self.entrance as usize]
    }

    fn resources(&self) -> Option<Vec<ResourceContents>> {
        Some(widget::resources(self.entrance))
    }

    fn adorn(&self, tools: &mut [Tool]) {
        widget::attach(&self.daemon, self.entrance, tools);
        self.daemon.browsers.changed(Topic::Connector, None);
    }

    async fn answer(
        &self,
        call: Call,
        request: &RequestContext<RoleServer>,
        progress: Option<Progress>,
    ) -> CallToolResult {
        let answer = self.attend(Arc::new(call), request, progress);
        let answer = tokio::time::timeout_at(self.arrived + ANSWER_WITHIN, answer).await;
        let late = || {
            let message = "the call is still running. Send it again unchanged to get its result; it will not run twice.";
            Err(Error::new(Code::Timeout, message))
        };
        (answer.unwrap_or_else(|_| late())).unwrap_or_else(|error| mcp::result_of(error.into()))
    }
}

/// A call's sender, as far as it is known.
#[derive(Clone)]
struct Sender {
    claim: Claim,
    caller: Caller,
    /// Proof may yet come, and has not been waited for.
    worth_waiting: bool,
}

impl Visit {
    async fn attend(
        &self,
        call: Arc<Call>,
        request: &RequestContext<RoleServer>,
        progress: Option<Progress>,
    ) -> Result<CallToolResult> {
        let daemon = &self.daemon;
        let sender = self.identify(claim_of(request)).await?;
        *daemon.connector.last_call.lock() = Some(LastCall {
            time: jiff::Timestamp::now().as_millisecond(),
            tool: tabhand_protocol::text::clip(&call.tool, 80),
            proven: !matches!(sender.caller.identity(), Identity::Unproven(_)),
        });
        daemon.browsers.changed(Topic::Connector, None);
        self.listing().admit(daemon, &call.tool).await?;

        let rights = Rights::of(daemon, &sender.caller)?;
        let likeness = Likeness {
            entrance: self.entrance,
            owner: rights.owner.clone(),
            claim: sender.claim.clone(),
            call: call.clone(),
        };
        let (visit, to_run) = (self.clone(), call.clone());
        let twin = daemon
            .connector
            .twins
            .join(likeness, self.arrived, async move {
                (visit.run(sender, &to_run, progress).await).unwrap_or_else(Output::from)
            })?;
        let output = twin.output().await;

        let (visit, hung_up) = (self.clone(), request.ct.clone());
        // Counting tokens takes long enough to hold up other calls.
        let finished = tokio::task::spawn_blocking(move || {
            let output = visit.hand_over(&twin, output, &rights, &hung_up);
            let shown = widget::payload(&visit.daemon, visit.entrance, &call, &output);
            mcp::result_of(output).with_meta(shown)
        });
        Ok(finished.await?)
    }

    /// Fits `output` and the chat's inbox to the budget. Both stay owed if the client has `hung_up`.
    fn hand_over(
        &self,
        twin: &Twin,
        mut output: Output,
        rights: &Rights,
        hung_up: &CancellationToken,
    ) -> Output {
        let daemon = &self.daemon;
        let _one_reader = daemon.connector.inboxes.lock();
        // A plugin's structured result has a shape of its own, with no place for the inbox.
        let chat = (rights.chat.as_ref())
            .filter(|_| output.passed.is_none() || output.structured.is_none());
        let is_heard = !hung_up.is_cancelled();
        let inbox = chat
            .filter(|_| is_heard)
            .and_then(|chat| hooks::inbox(daemon, &chat.id));
        let tokens = rights.config.connector.result_tokens;
        let reserved = inbox.as_ref().map_or(0, |inbox| tokens::count(&inbox.text));
        fit(&mut output, tokens - reserved.min(tokens / 2));
        if hung_up.is_cancelled() {
            return output;
        }
        twin.delivered();
        let Some(inbox) = inbox else {
            return output;
        };
        hooks::inbox_delivered(daemon, &inbox);
        with_inbox(output, inbox.text)
    }

    /// Waits for proof if the call may be an armed chat's.
    async fn identify(&self, claim: Claim) -> Result<Sender> {
        let (evidence, store) = (&self.daemon.evidence, &self.daemon.store);
        let (mut finding, mut held_to) = (evidence.weigh(store, &claim)?, None);
        if !matches!(finding, Finding::Proven(_)) {
            held_to = hooks::answering_mode(&self.daemon).await;
            finding = evidence.weigh(store, &claim)?;
        }
        let waits = held_to.is_some();
        if waits && finding == Finding::Open {
            finding = self.await_proof(&claim).await?;
            // A turn that began during the wait may narrow it further.
            let meanwhile = self.daemon.chats.read(World::answering_mode);
            held_to = held_to.into_iter().chain(meanwhile).min();
        }
        let worth_waiting = !waits && finding == Finding::Open;
        let caller = match finding {
            Finding::Proven(caller) => caller,
            Finding::Open | Finding::Unprovable => Caller::unproven(Stranger {
                owner: format!("connector {}", claim.session().unwrap_or_default()),
                folder: None,
                held_to,
            }),
        };
        Ok(Sender {
            claim,
            caller,
            worth_waiting,
        })
    }

    async fn await_proof(&self, claim: &Claim) -> Result<Finding> {
        let settled = self.daemon.evidence.settled(&self.daemon.store, claim);
        (tokio::time::timeout(PROOF_WAIT, settled).await).unwrap_or(Ok(Finding::Open))
    }

    async fn run(&self, sender: Sender, call: &Call, progress: Option<Progress>) -> Result<Output> {
        let output = self.run_as(&sender.caller, call, progress.clone()).await?;
        if !(sender.worth_waiting && self.entrance != Entrance::Plugins && lacked_proof(&output)) {
            return Ok(output);
        }
        match self.await_proof(&sender.claim).await? {
            Finding::Proven(caller) => self.run_as(&caller, call, progress).await,
            Finding::Open | Finding::Unprovable => Ok(output),
        }
    }

    async fn run_as(
        &self,
        caller: &Caller,
        call: &Call,
        progress: Option<Progress>,
    ) -> Result<Output> {
        let daemon = &self.daemon;
        let rights = Rights::of(daemon, caller)?;
        let chat = rights.chat.map(|chat| chat.id);
        let is_paused =
            || (daemon.chats).read(|world| chat.iter().any(|chat| world.bars_calls(chat)));
        if is_paused() {
            // The message that began this turn may have ended the pause.
            hooks::catch_up(daemon).await;
        }
        if is_paused() {
            let message =
                "this chat is paused, so nothing ran. End your reply and wait for the user.";
            return Err(Error::new(Code::Skipped, message));
        }
        let signals = chat
            .as_ref()
            .map(|chat| daemon.chats.signals(chat))
            .unwrap_or_default();
        let (cancel, budget) = (
            signals.stop.child_token(),
            rights.config.connector.result_tokens,
        );
        let terms = Terms {
            deadline: Some(self.arrived + TOOL_DEADLINE),
            budget: Some(budget),
            cancel: cancel.clone(),
            withdraw: signals.pause,
            progress,
            chat: chat.clone(),
            ..Terms::default()
        };
        let mut running = std::pin::pin!(dispatch::dispatch(daemon, caller, call, terms));
        let output = tokio::select! {
            output = &mut running => output,
            () = self.revoked.cancelled() => {
                cancel.cancel();
                running.await
            }
        };
        if let Some(chat) = chat {
            let changed =
                output.verdict == Verdict::Ok && dispatch::could_change(daemon, &call.tool);
            let result = tokens::estimate(&output.render()).min(budget as u64);
            hooks::called(
                daemon,
                &chat,
                changed,
                result + tokens::estimate(&serde_json::to_string(call)?),
            );
        }
        Ok(output)
    }
}

fn claim_of(request: &RequestContext<RoleServer>) -> Claim {
    let headers = request.extensions.get::<Parts>().map(|head| &head.headers);
    let header = |name: &str| headers?.get(name)?.to_str().ok();
    let in_meta = request
        .meta
        .get("openai/session")
        .and_then(|session| session.as_str());
    Claim::new(header("x-request-id"), [in_meta, header(SESSION_HEADER)])
}

/// Whether the tool refused, with nothing run, for want of a proven caller.
fn lacked_proof(output: &Output) -> bool {
    let codes = [Code::UnidentifiedCaller, Code::CallerIdentityRequired];
    output.verdict == Verdict::Error
        && codes
            .iter()
            .any(|code| output.render().starts_with(&format!("{code}:")))
}

/// ChatGPT drops a result that is too long, and shows structured content in place of the text.
fn fit(output: &mut Output, tokens: usize) {
    let (whole, promised) = (
        output.render(),
        output.passed.is_some() && output.structured.is_some(),
    );
    budget::fit(
        std::slice::from_mut(output),
        Budget {
            tokens,
            chars: usize::MAX,
        },
    );
    output.structured.take_if(|structured| {
        let json = structured.to_string();
        json.len() > tokens && tokens::count_up_to(&json, tokens) > tokens
    });
    if output.render() != whole {
        output.passed = None;
    }
    // A client that holds a plugin to its output schema takes only an error without that content.
    if promised && output.structured.is_none() && output.verdict != Verdict::Error {
        let message =
            "the call ran, but its result is too long to pass on whole. Do not repeat a change.";
        let refusal = Output::from(Error::new(Code::PluginResultTooLarge, message));
        output.sections.splice(0..0, refusal.sections);
        (output.verdict, output.passed) = (Verdict::Error, None);
    }
}

fn with_inbox(mut output: Output, inbox: String) -> Output {
    if let Some(serde_json::Value::Object(structured)) = &mut output.structured {
        structured.insert("supplemental_context".into(), inbox.clone().into());
    }
    if let Some(blocks) = &mut output.passed {
        blocks.push(serde_json::json!(rmcp::model::ContentBlock::text(&inbox)));
    }
    output.with(inbox, Rest::Heading)
}
