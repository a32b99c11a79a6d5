//! `agents`: a prime chat hires worker chats and writes to them. Who is calling comes from the
//! dispatcher's proof alone; no argument can name a caller.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tabhand_chats::machine::{self, Chat, Hire, Input, Launch, Letter, PRIME, ToolAction, World};
use tabhand_chats::{Armed, Worktree};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::config::{MAX_WORKERS, Toolset};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::ChatId;

use super::{Context, Effect, Spec, Surface, Tool, check_length};
use crate::services::policy::Capability;

const MAX_TEXT_CHARS: usize = 4000;
const MAX_LABEL_CHARS: usize = 60;
const MAX_NAME_CHARS: usize = 40;
const MAX_LETTERS: usize = 16;

pub const WORKER_BRIEF: &str =
    r#"{action:"message", to:"prime"} asks the prime; {action:"finish"} reports and sleeps"#;

pub struct Agents;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// What to do
    action: Action,
    /// Your team's id; can be left out
    run_id: Option<String>,
    /// spawn: text for every worker
    context: Option<String>,
    /// spawn: one for each worker
    workers: Option<Vec<Wanted>>,
    /// message: a worker's name, or prime
    to: Option<String>,
    /// message: what to say
    text: Option<String>,
    /// message: several at once
    messages: Option<Vec<Message>>,
    /// finish: your report
    result: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Action {
    Spawn,
    Message,
    Status,
    Finish,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Wanted {
    /// All that it must know and do
    task: String,
    /// A short title, for the user
    label: Option<String>,
    /// One of models_seen
    model: Option<String>,
    /// How long it thinks
    reasoning_effort: Option<Effort>,
    /// Give it its own git checkout
    #[serde(default)]
    worktree: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
    Ultra,
    Pro,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Message {
    /// A worker's name, or prime
    to: String,
    /// What to say
    text: String,
}

impl Tool for Agents {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "agents",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Acts,
        capabilities: &[],
        description: "Worker chats. spawn(workers, shared context); message(to+text, or messages) wakes one; status; finish(result) by a worker. Reports wake you: never poll.",
        brief: r#"{action:"spawn", context?, workers:[{task, label?, model?, reasoning_effort?, worktree?}]} starts worker chats; their reports wake you. {action:"message", to}, {action:"status"}"#,
        text_argument: Some("text"),
    };

    async fn run(mut arguments: Arguments, context: Context) -> Result<Output> {
        let caller = context.rights.proven_chat()?;
        // A worker that is already at work can still report.
        if !context.rights.config.agents.enabled && caller.worker.is_none() {
            let message = "`agents.enabled` is off, so nothing ran. Only the user can turn it on.";
            return Err(Error::new(Code::ToolDisabled, message)
                .because(Cause::Setting("agents.enabled".into())));
        }
        // On the relay a body is `text`, whichever the action.
        if arguments.action == Action::Finish && arguments.result.is_none() {
            arguments.result = arguments.text.take();
        }
        arguments.check_fields(caller)?;
        let mut answer =
            json!({ "action": arguments.action, "run_id": caller.lead(), "self": name_of(caller) });
        let (fields, advice) = match arguments.action {
            Action::Spawn => {
                spawn(
                    &context,
                    caller,
                    arguments.context,
                    arguments.workers.unwrap_or_default(),
                )
                .await?
            }
            Action::Message => message(&context, caller, arguments.letters()?)?,
            Action::Status => context.services.chats.read(|world| status(world, caller))?,
            Action::Finish => finish(&context, caller, &arguments.result.unwrap_or_default())?,
        };
        for (key, value) in fields.as_object().into_iter().flatten() {
            answer[key] = value.clone();
        }
        let mut output = Output::text(format!("{advice}\n{answer}"));
        output.summary.target = answer["action"].as_str().unwrap_or_default().to_owned();
        answer["note"] = advice.into();
        output.structured = Some(answer);
        Ok(output)
    }
}

impl Arguments {
    fn check_fields(&self, caller: &Armed) -> Result<()> {
        let fields = [
            ("context", self.context.is_some(), Action::Spawn),
            ("workers", self.workers.is_some(), Action::Spawn),
            ("to", self.to.is_some(), Action::Message),
            ("text", self.text.is_some(), Action::Message),
            ("messages", self.messages.is_some(), Action::Message),
            ("result", self.result.is_some(), Action::Finish),
        ];
        if let Some((name, ..)) = fields
            .iter()
            .find(|(_, given, action)| *given && *action != self.action)
        {
            return Err(Error::invalid(format!(
                "`{name}` does not belong to this action. Nothing was done."
            )));
        }
        if self
            .run_id
            .as_ref()
            .is_some_and(|run| *run != caller.lead().0)
        {
            return Err(Error::invalid(
                "that `run_id` is not your team's. Nothing was done; leave it out.",
            ));
        }
        Ok(())
    }

    fn letters(self) -> Result<Vec<Letter>> {
        let messages = match (self.to, self.text, self.messages) {
            (Some(to), Some(text), None) => vec![Message { to, text }],
            (None, None, Some(messages)) if (1..=MAX_LETTERS).contains(&messages.len()) => messages,
            _ => {
                return Err(Error::invalid(format!(
                    "give `to` and `text`, or 1 to {MAX_LETTERS} `messages`. Nothing was sent."
                )));
            }
        };
        let letter = |Message { to, text }| {
            check_length("to", &to, 1..=MAX_NAME_CHARS)?;
            check_length("text", text.trim(), 1..=MAX_TEXT_CHARS)?;
            Ok(Letter {
                to: to.trim().to_lowercase(),
                text,
            })
        };
        messages.into_iter().map(letter).collect()
    }
}

fn name_of(caller: &Armed) -> &str {
    caller.worker.as_ref().map_or(PRIME, |(_, name)| name)
}

/// The fields of the answer, and a sentence on what to do next.
type Answer = (Value, String);

async fn spawn(
    context: &Context,
    caller: &Armed,
    shared: Option<String>,
    wanted: Vec<Wanted>,
) -> Result<Answer> {
    let services = &context.services;
    if !(1..=MAX_WORKERS).contains(&wanted.len()) {
        return Err(Error::invalid(format!(
            "`workers` takes 1 to {MAX_WORKERS} entries. Nothing was done."
        )));
    }
    check_length(
        "context",
        shared.as_deref().unwrap_or_default(),
        0..=MAX_TEXT_CHARS,
    )?;
    for worker in &wanted {
        check_length("task", worker.task.trim(), 1..=MAX_TEXT_CHARS)?;
        check_length(
            "label",
            worker.label.as_deref().unwrap_or_default(),
            0..=MAX_LABEL_CHARS,
        )?;
    }
    let request = tabhand_protocol::digest::digest(&json!([shared, wanted]).to_string());
    let (earlier, first) = services.chats.read(|world| {
        Ok::<_, Error>((
            world.check_spawn(&caller.id, &request, wanted.len())?,
            world.workers_of(&caller.id).is_empty(),
        ))
    })?;
    let mut trees = Vec::new();
    let hired = match earlier {
        Some(earlier) => Ok((earlier, true)),
        None => hire(context, caller, &request, shared, wanted, &mut trees).await,
    };
    if !matches!(hired, Ok((_, false))) {
        for tree in &trees {
            services
                .worktrees
                .tidy(tree, &caller.folder, &Default::default())
                .await;
        }
    }
    let (ids, repeated) = hired?;
    let (workers, models) = services.chats.read(|world| {
        (
            ids.iter()
                .filter_map(|id| world.get(id))
                .map(|chat| describe(world, chat))
                .collect::<Vec<_>>(),
            world.models().to_vec(),
        )
    });
    let advice = if repeated {
        "You made this request before; these are its workers. Use `message` to give them more, and spawn the task of one that has failed by itself."
    } else {
        "The workers are starting. Do your own part or end your turn: their reports will wake you."
    };
    Ok((
        json!({ "became_prime": first, "workers": workers, "models_seen": models }),
        advice.to_owned(),
    ))
}

async fn hire(
    context: &Context,
    caller: &Armed,
    request: &str,
    shared: Option<String>,
    wanted: Vec<Wanted>,
    trees: &mut Vec<Worktree>,
) -> Result<(Vec<ChatId>, bool)> {
    let mut hires = Vec::new();
    for Wanted {
        task,
        label,
        model,
        reasoning_effort,
        worktree,
    } in wanted
    {
        let mut assignment = shared.as_ref().map_or(task.clone(), |shared| {
            format!("{shared}\n\nYour task: {task}")
        });
        if worktree {
            context.rights.require(Capability::Create)?;
            let folder = context.rights.workspace()?;
            if crate::folders::holding(&context.rights.folders, folder)
                .is_none_or(|approved| approved.read_only)
            {
                return Err(crate::services::policy::disabled(
                    "this folder is approved read-only",
                    "allow changes to it",
                )
                .because(Cause::ReadOnlyFolder));
            }
            let worktrees = &context.services.worktrees;
            let tree = worktrees.create(folder, caller.mode).await?;
            // Only commands have a use for installed packages.
            if context.rights.require(Capability::Command).is_ok() {
                let due = context.terms.deadline.map(Into::into);
                let packages = worktrees.furnish(&tree, folder, due).await;
                assignment.extend((!packages.is_empty()).then(|| format!("\n\n{packages}")));
            }
            trees.push(tree);
        }
        hires.push(Hire {
            assignment,
            label,
            launch: Launch {
                model,
                effort: json!(reasoning_effort).as_str().map(String::from),
            },
            worktree: trees.last().filter(|_| worktree).cloned(),
        });
    }
    let request = request.to_owned();
    act(context, caller, ToolAction::Spawn { request, hires })
}

/// Gives the workers that the action concerns, and whether it only repeated an earlier one.
fn act(context: &Context, caller: &Armed, action: ToolAction) -> Result<(Vec<ChatId>, bool)> {
    Ok(
        match context
            .services
            .chats
            .handle(Input::Tool(caller.id.clone(), action))?
        {
            machine::Answer::Workers(workers) => (workers, false),
            machine::Answer::Repeated(workers) => (workers, true),
            _ => (Vec::new(), false),
        },
    )
}

fn message(context: &Context, caller: &Armed, letters: Vec<Letter>) -> Result<Answer> {
    let queued: Vec<_> = letters
        .iter()
        .map(|letter| json!({ "to": letter.to }))
        .collect();
    let (woken, _) = act(context, caller, ToolAction::Post(letters))?;
    let waking = context.services.chats.read(|world| {
        Vec::from_iter(
            woken
                .iter()
                .filter_map(|id| Some(world.get(id)?.worker()?.name())),
        )
    });
    Ok((
        json!({ "queued": queued, "waking": waking }),
        "Queued. An answer will wake you.".to_owned(),
    ))
}

fn finish(context: &Context, caller: &Armed, result: &str) -> Result<Answer> {
    check_length("result", result.trim(), 1..=MAX_TEXT_CHARS)?;
    let (_, repeat) = act(context, caller, ToolAction::Finish(result.to_owned()))?;
    let state = (context.services.chats).read(|world| Some(world.get(&caller.id)?.worker()?.state));
    Ok((
        json!({ "state": state, "repeat": repeat }),
        "Your report went to the prime.".to_owned(),
    ))
}

fn status(world: &World, caller: &Armed) -> Result<Answer> {
    let workers = world
        .workers_of(caller.lead())
        .into_iter()
        .map(|(chat, _)| chat);
    let agents: Vec<_> = std::iter::once(world.known(caller.lead())?)
        .chain(workers)
        .map(|chat| describe(world, chat))
        .collect();
    let fields = json!({ "free_worker_slots": world.free_slots(caller.lead()), "agents": agents, "models_seen": world.models() });
    Ok((
        fields,
        "Reports arrive by themselves; there is no need to ask again.".to_owned(),
    ))
}

/// `model` and `reasoning_effort` are what its page's request carried, so null until it has sent one.
fn describe(world: &World, chat: &Chat) -> Value {
    let (model, effort) = (&chat.thread.model, &chat.thread.effort);
    let Some(worker) = chat.worker() else {
        return json!({ "id": PRIME, "role": "prime", "state": "active", "model": model, "reasoning_effort": effort });
    };
    let mut described = json!({
        "id": worker.name(),
        "role": "worker",
        "label": worker.label,
        "state": worker.state,
        "model": model,
        "reasoning_effort": effort,
        "revivable": !worker.is_retired(),
        "waiting": chat.unread_letters(),
        "result": worker.report,
    });
    let launch = chat.thread.launch.clone().unwrap_or_default();
    let extras = [
        ("requested_model", launch.model),
        ("requested_reasoning_effort", launch.effort),
        (
            "branch",
            worker.worktree.as_ref().map(|tree| tree.branch.clone()),
        ),
        ("mismatch", world.level_mismatch(chat)),
    ];
    for (key, value) in extras.into_iter().filter(|(_, value)| value.is_some()) {
        described[key] = value.into();
    }
    described
}
