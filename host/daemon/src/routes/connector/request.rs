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
use tabhand_protocol::event::Event;
use tabhand_protocol::identity::{Identity, UnprovenCaller};
use tabhand_protocol::output::{Output, Verdict};
use tabhand_protocol::wire::connector::LastCall;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::addresses::ServedSurface;
use super::inbox::Inbox;
use super::twins::{CallFingerprint, Twin};
use super::{Connector, widget};
use crate::routes::mcp::{self, Listing, McpRoute};
use crate::services::identity::{Caller, Claim, Finding};
use crate::services::policy::Rights;
use crate::services::terms::{Progress, Terms};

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
pub struct AdmittedRequest {
    pub connector: Arc<Connector>,
    pub surface: ServedSurface,
    pub arrived: Instant,
    pub revoked: CancellationToken,
}

impl McpRoute for AdmittedRequest {
    const INSTRUCTIONS: Option<&str> = Some(INSTRUCTIONS);

    fn listing(&self) -> &Arc<Listing> {
        &self.connector.serving.listings[self.surface as usize]
    }

    fn resources(&self) -> Option<Vec<ResourceContents>> {
        Some(widget::resources(self.surface))
    }

    fn adorn(&self, tools: &mut [Tool]) {
        widget::attach(&self.connector, self.surface, tools);
        self.connector.events.publish(Event::ConnectorChanged);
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

impl AdmittedRequest {
    async fn attend(
        &self,
        call: Arc<Call>,
        request: &RequestContext<RoleServer>,
        progress: Option<Progress>,
    ) -> Result<CallToolResult> {
        let connector = &self.connector;
        tracing::debug!(surface = ?self.surface, "the connector took a call");
        let sender = self.identify(claim_of(request)).await?;
        *connector.serving.last_call.lock() = Some(LastCall {
            time: jiff::Timestamp::now().as_millisecond(),
            tool: tabhand_protocol::text::clip(&call.tool, 80),
            proven: !matches!(sender.caller.identity(), Identity::Unproven(_)),
        });
        self.connector.events.publish(Event::ConnectorChanged);
        self.listing().admit(&call.tool).await?;

        let rights = connector.policy.rights(&sender.caller)?;
        let fingerprint = CallFingerprint {
            surface: self.surface,
            owner: rights.owner.clone(),
            claim: sender.claim.clone(),
            call: call.clone(),
        };
        let (admitted, to_run) = (self.clone(), call.clone());
        let twin = connector
            .serving
            .twins
            .join(fingerprint, self.arrived, async move {
                (admitted.run(sender, &to_run, progress).await).unwrap_or_else(Output::from)
            })?;
        let output = twin.output().await;

        let (admitted, hung_up) = (self.clone(), request.ct.clone());
        // Counting tokens takes long enough to hold up other calls.
        let finished = tokio::task::spawn_blocking(move || {
            let output = admitted.hand_over(&twin, output, &rights, &hung_up);
            let shown = widget::payload(&admitted.connector, admitted.surface, &call, &output);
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
        let connector = &self.connector;
        let _one_reader = connector.serving.inboxes.lock();
        // A plugin's structured result has a shape of its own, with no place for the inbox.
        let chat = (rights.chat.as_ref())
            .filter(|_| output.passed.is_none() || output.structured.is_none());
        let is_heard = !hung_up.is_cancelled();
        let inbox = chat
            .filter(|_| is_heard)
            .and_then(|chat| Inbox::of(&connector.chats, &chat.id));
        let tokens = rights.config.connector.result_tokens;
        let reserved = inbox.as_ref().map_or(0, |inbox| tokens::count(&inbox.text));
        let guidance = output.take_guidance(&mut (tokens * 3 / 2)).join("\n");
        let left = tokens - reserved.min(tokens / 2);
        fit(
            &mut output,
            left - tokens::count(&guidance).min(left * 3 / 4),
        );
        let output = mcp::with_supplement(output, guidance);
        if hung_up.is_cancelled() {
            return output;
        }
        twin.delivered();
        let Some(inbox) = inbox else {
            return output;
        };
        inbox.mark_delivered(&connector.chats);
        mcp::with_supplement(output, inbox.text)
    }

    /// Waits for proof if the call may be an armed chat's.
    async fn identify(&self, claim: Claim) -> Result<Sender> {
        let identities = &self.connector.identities;
        let (mut finding, mut held_to) = (identities.weigh(&claim)?, None);
        if !matches!(finding, Finding::Proven(_)) {
            held_to = self.connector.answering_mode().await;
            finding = identities.weigh(&claim)?;
        }
        let waits = held_to.is_some();
        if waits && finding == Finding::Open {
            finding = self.await_proof(&claim).await?;
            // A turn that began during the wait may narrow it further.
            let meanwhile = self.connector.chats.read(World::answering_mode);
            held_to = held_to.into_iter().chain(meanwhile).min();
        }
        let worth_waiting = !waits && finding == Finding::Open;
        let caller = match finding {
            Finding::Proven(caller) => caller,
            Finding::Open | Finding::Unprovable => Caller::unproven(UnprovenCaller {
                owner: format!("connector {}", claim.session().unwrap_or_default()),
                folder: None,
                held_to,
                is_remote: true,
            }),
        };
        Ok(Sender {
            claim,
            caller,
            worth_waiting,
        })
    }

    async fn await_proof(&self, claim: &Claim) -> Result<Finding> {
        let settled = self.connector.identities.settled(claim);
        (tokio::time::timeout(PROOF_WAIT, settled).await).unwrap_or(Ok(Finding::Open))
    }

    async fn run(&self, sender: Sender, call: &Call, progress: Option<Progress>) -> Result<Output> {
        let output = self.run_as(&sender.caller, call, progress.clone()).await?;
        if !(sender.worth_waiting
            && self.surface != ServedSurface::Plugins
            && lacked_proof(&output))
        {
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
        let connector = &self.connector;
        let rights = connector.policy.rights(caller)?;
        let chat = rights.chat.map(|chat| chat.id);
        let is_paused =
            || (connector.chats).read(|world| chat.iter().any(|chat| world.bars_calls(chat)));
        if is_paused() {
            // The message that began this turn may have ended the pause.
            connector.catch_up().await;
        }
        if is_paused() {
            let message =
                "this chat is paused, so nothing ran. End your reply and wait for the user.";
            return Err(Error::new(Code::Skipped, message));
        }
        let signals = chat
            .as_ref()
            .map(|chat| connector.chats.signals(chat))
            .unwrap_or_default();
        let (cancel, budget) = (
            signals.stop.child_token(),
            rights.config.connector.result_tokens,
        );
        let terms = Terms {
            deadline: Some(self.arrived + TOOL_DEADLINE),
            budget: Some(budget),
            introduces: true,
            cancel: cancel.clone(),
            withdraw: signals.pause,
            progress,
            chat: chat.clone(),
            ..Terms::default()
        };
        let mut running = std::pin::pin!(connector.dispatcher.dispatch(caller, call, terms));
        let output = tokio::select! {
            output = &mut running => output,
            () = self.revoked.cancelled() => {
                cancel.cancel();
                running.await
            }
        };
        if let Some(chat) = chat {
            let changed =
                output.verdict == Verdict::Ok && connector.catalogue.could_change(&call.tool);
            let result = tokens::estimate(&output.render()).min(budget as u64);
            connector.chats.called(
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
    matches!(
        output.code,
        Some(Code::UnidentifiedCaller | Code::CallerIdentityRequired)
    )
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
        (output.verdict, output.code, output.passed) = (Verdict::Error, refusal.code, None);
    }
}
