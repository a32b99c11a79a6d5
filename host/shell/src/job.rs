//! A running command: the handle that callers hold, and the task that watches its processes.

use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tempfile::TempPath;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::{mpsc, watch};
use tokio::time::{sleep, timeout};

use crate::coloured::ColouredTails;
use crate::escapes::Escapes;
use crate::process::{Effort, Reader, Signal, Started, Tree, Writer};
use crate::sandbox::ForbiddenPointers;
use crate::{Error, Filters, Log, Stream};

/// How long a command has to end by itself after Ctrl-C, before its tree is killed.
pub const INTERRUPT_GRACE: Duration = Duration::from_secs(2);
/// The same after a request to terminate: enough for git to remove its lock files.
const TERMINATE_GRACE: Duration = Duration::from_millis(300);
/// How long the end of the output is awaited once the shell has exited. It passes only when a
/// background process holds the pipe open.
const DRAIN_LIMIT: Duration = Duration::from_millis(100);
/// A killed process that is stuck in the kernel, on a dead network drive say, is given up on.
const KILL_LIMIT: Duration = Duration::from_secs(2);
/// How often background processes that closed their output are looked for.
const LEFTOVER_CHECK: Duration = Duration::from_secs(2);
/// Writes that may wait for a command which is not reading.
const QUEUED_WRITES: usize = 16;
/// A pipe's usual capacity.
const READ_BYTES: usize = 64 << 10;
const CTRL_C: &str = "\u{3}";

/// Why a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// By itself, or after Ctrl-C.
    Exited,
    Cancelled,
    TimedOut,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ending {
    pub outcome: Outcome,
    /// As a shell reports it: 128 plus the number of a fatal signal.
    pub code: i32,
    pub at: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// Set once the shell has ended and its output is in the log.
    pub ending: Option<Ending>,
    /// Whether any process is left. Background ones may outlive the shell: they are still logged,
    /// timed and killed with the job.
    pub alive: bool,
    /// Set once none is. Its outcome is `Exited` only if the last one ended by itself.
    pub gone: Option<Ending>,
    /// The shell's running time.
    pub elapsed: Duration,
    /// The same, with the time that background processes ran on.
    pub lifetime: Duration,
}

/// What to wait for.
#[derive(Clone, Copy, Debug)]
pub enum Until<'a> {
    Ended,
    /// Any output after this position, or the end.
    Output(u64),
    /// This text after this position, or no more hope of it: a background process may still print
    /// it after the shell has succeeded.
    Text(u64, &'a str),
    /// No process is left.
    Gone,
}

#[derive(Debug)]
struct State {
    log: Log,
    coloured: ColouredTails,
    ending: Option<Ending>,
    gone: Option<Ending>,
}

#[derive(Clone, Copy, Debug)]
enum Stop {
    Interrupt,
    Cancel,
    Timeout,
}

/// A handle on a command. Dropping the last one cancels it.
#[derive(Clone, Debug)]
pub struct Job {
    state: watch::Receiver<State>,
    stop: mpsc::Sender<Stop>,
    input: Option<mpsc::Sender<String>>,
    /// Whether the last thing typed was a lone Ctrl-C.
    interrupted: Arc<AtomicBool>,
    tree: Weak<Tree>,
    pid: u32,
    started: Instant,
}

impl Job {
    pub(crate) fn watch(
        process: Started,
        limit: Option<Duration>,
        filters: Option<Filters>,
        files: Vec<TempPath>,
        pointers: ForbiddenPointers,
    ) -> Self {
        let (state, watched) = watch::channel(State {
            log: Log::default(),
            coloured: ColouredTails::default(),
            ending: None,
            gone: None,
        });
        let (stop, stops) = mpsc::channel(1);
        let (input, writes) = mpsc::channel(QUEUED_WRITES);
        let job = Self {
            state: watched,
            stop,
            input: process.input.is_some().then_some(input),
            interrupted: Arc::default(),
            tree: Arc::downgrade(&process.tree),
            pid: process.tree.pid(),
            started: Instant::now(),
        };
        tokio::spawn(async move {
            supervise(
                process,
                &state,
                first_stop(stops, limit),
                writes,
                filters.as_ref(),
                pointers,
            )
            .await;
            drop(files);
        });
        job
    }

    /// The id of the shell's process.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    pub fn status(&self) -> Status {
        self.read(|_, status| status)
    }

    /// Whether any process is left.
    pub fn is_alive(&self) -> bool {
        self.state.borrow().gone.is_none()
    }

    /// Looks at the output and the status of one and the same moment.
    pub fn read<T>(&self, look: impl FnOnce(&Log, Status) -> T) -> T {
        let state = self.state.borrow();
        let now = Instant::now();
        let time_to = |ending: Option<Ending>| {
            let until = ending.map_or(now, |ending| ending.at);
            until.saturating_duration_since(self.started)
        };
        look(
            &state.log,
            Status {
                ending: state.ending,
                alive: state.gone.is_none(),
                gone: state.gone,
                elapsed: time_to(state.ending),
                lifetime: time_to(state.gone),
            },
        )
    }

    /// The end of each stream that has had escape sequences, just as it was printed. No filter has
    /// seen this, so it serves only to colour what the log holds.
    pub fn coloured_tails(&self) -> Vec<String> {
        self.state.borrow().coloured.all()
    }

    /// Returns as soon as the condition holds. The caller sets the time limit.
    pub async fn wait(&self, until: Until<'_>) {
        let mut searched = 0;
        let holds = |state: &State| match until {
            Until::Ended => state.ending.is_some(),
            Until::Output(after) => state.ending.is_some() || state.log.end() > after,
            Until::Text(after, text) => {
                let found = state.log.contains(after.max(searched), text);
                searched = state.log.end().saturating_sub(text.len() as u64);
                found || state.gone.is_some() || state.ending.is_some_and(|ending| ending.code != 0)
            }
            Until::Gone => state.gone.is_some(),
        };
        // An error means that the runtime is shutting down, and there is nothing left to wait for.
        let _ = self.state.clone().wait_for(holds).await;
    }

    /// Whether its terminal has had a Ctrl-C, and nothing since.
    pub fn is_interrupted(&self) -> bool {
        self.interrupted.load(Ordering::Relaxed)
    }

    /// Whether writing `text` would end the job for certain. A lone Ctrl-C does, except that a
    /// program in a terminal gets the first one to deal with as it likes.
    pub fn is_stopped_by(&self, text: &str) -> bool {
        text == CTRL_C
            && (self.input.is_none() || self.is_interrupted() || self.status().ending.is_some())
    }

    /// Types into the job's terminal.
    pub fn write(&self, text: &str) -> Result<(), Error> {
        if self.is_stopped_by(text) {
            // A shell starts its background processes deaf to Ctrl-C.
            let stop = self
                .status()
                .ending
                .map_or(Stop::Interrupt, |_| Stop::Cancel);
            let _ = self.stop.try_send(stop);
            return Ok(());
        }
        if self.status().ending.is_some() {
            return Err(Error::Ended);
        }
        let input = self.input.as_ref().ok_or(Error::InputClosed)?;
        self.interrupted.store(text == CTRL_C, Ordering::Relaxed);
        // A Windows console takes only a carriage return for Enter.
        let keys = if cfg!(windows) {
            text.replace("\r\n", "\r").replace('\n', "\r")
        } else {
            text.to_owned()
        };
        input.try_send(keys).map_err(|error| match error {
            mpsc::error::TrySendError::Full(_) => Error::InputFull,
            mpsc::error::TrySendError::Closed(_) => Error::Ended,
        })
    }

    /// What its processes have done so far. It reads the system's whole process table.
    pub async fn effort(&self) -> Effort {
        let tree = self.tree.clone();
        let look = move || tree.upgrade().map(|tree| tree.effort());
        (tokio::task::spawn_blocking(look).await.ok().flatten()).unwrap_or_default()
    }

    /// Ends it as its time limit would.
    pub fn time_out(&self) {
        let _ = self.stop.try_send(Stop::Timeout);
    }

    /// Begins to kill the whole tree. [`Until::Gone`] follows within five seconds.
    pub fn cancel(&self) {
        let _ = self.stop.try_send(Stop::Cancel);
    }
}

async fn first_stop(mut stops: mpsc::Receiver<Stop>, limit: Option<Duration>) -> Stop {
    let asked = timeout(limit.unwrap_or(Duration::MAX), stops.recv()).await;
    asked.map_or(Stop::Timeout, |stop| stop.unwrap_or(Stop::Cancel))
}

/// A future whose value can be awaited again after it is ready.
struct Settled<'a, T> {
    future: Pin<&'a mut (dyn Future<Output = T> + Send)>,
    value: Option<T>,
}

impl<T: Copy> Settled<'_, T> {
    async fn get(&mut self) -> T {
        match self.value {
            Some(value) => value,
            None => *self.value.insert(self.future.as_mut().await),
        }
    }
}

/// The two things that end when a command does, in either order.
struct Running<'a> {
    exit: Settled<'a, i32>,
    output: Settled<'a, ()>,
}

impl Running<'_> {
    /// The shell's exit code, once all that it printed is logged.
    async fn shell_exit(&mut self) -> i32 {
        let code = tokio::select! {
            code = self.exit.get() => code,
            () = self.output.get() => self.exit.get().await,
        };
        let _ = timeout(DRAIN_LIMIT, self.output.get()).await;
        code
    }

    async fn has_leftovers(&mut self, tree: &Arc<Tree>) -> bool {
        self.output.value.is_none() || tree.is_alive().await
    }

    async fn kill(&mut self, tree: &Arc<Tree>, stop: Stop) -> i32 {
        let (signal, grace) = match stop {
            Stop::Interrupt => (Signal::Interrupt, INTERRUPT_GRACE),
            Stop::Cancel | Stop::Timeout => (Signal::Terminate, TERMINATE_GRACE),
        };
        tree.end(signal, grace, async {
            tokio::join!(self.exit.get(), self.output.get())
        })
        .await;
        timeout(KILL_LIMIT, self.shell_exit()).await.unwrap_or(-1)
    }
}

async fn supervise(
    process: Started,
    state: &watch::Sender<State>,
    stop: impl Future<Output = Stop>,
    writes: mpsc::Receiver<String>,
    filters: Option<&Filters>,
    pointers: ForbiddenPointers,
) {
    let Started {
        tree,
        mut exit,
        stdout,
        stderr,
        input,
    } = process;
    let terminal = input.is_some();
    let typist = input.map(|input| tokio::spawn(type_into(input, writes)));
    let output = pin!(async {
        tokio::join!(
            record(stdout, Stream::Stdout, terminal, filters, state),
            async {
                if let Some(stderr) = stderr {
                    record(stderr, Stream::Stderr, terminal, filters, state).await;
                }
            }
        );
    });
    let mut running = Running {
        exit: Settled {
            future: exit.as_mut(),
            value: None,
        },
        output: Settled {
            future: output,
            value: None,
        },
    };
    let ending = |outcome, code| Ending {
        outcome,
        code,
        at: Instant::now(),
    };
    let by_itself = async {
        let code = running.shell_exit().await;
        while running.has_leftovers(&tree).await {
            pointers.remove();
            state
                .send_modify(|state| _ = state.ending.get_or_insert(ending(Outcome::Exited, code)));
            match running.output.value {
                None => running.output.get().await,
                Some(()) => sleep(LEFTOVER_CHECK).await,
            }
        }
        code
    };
    let (outcome, last, code) = tokio::select! {
        // In this order, or endless output would use up every turn of the task.
        biased;
        stop = stop => {
            let (outcome, last) = match stop {
                Stop::Interrupt => (Outcome::Exited, Outcome::Cancelled),
                Stop::Cancel => (Outcome::Cancelled, Outcome::Cancelled),
                Stop::Timeout => (Outcome::TimedOut, Outcome::TimedOut),
            };
            (outcome, last, running.kill(&tree, stop).await)
        }
        code = by_itself => (Outcome::Exited, Outcome::Exited, code),
    };
    tree.release();
    drop(pointers);
    if let Some(typist) = typist {
        typist.abort();
    }
    state.send_modify(|state| {
        let gone = ending(last, code);
        state.ending.get_or_insert(Ending { outcome, ..gone });
        state.gone = Some(gone);
    });
}

async fn type_into(mut input: Writer, mut writes: mpsc::Receiver<String>) {
    while let Some(keys) = writes.recv().await {
        if input.write_all(keys.as_bytes()).await.is_err() {
            return;
        }
    }
}

/// Logs a stream as text until it ends. A terminal ends with an error, not with an empty read.
async fn record(
    mut reader: Reader,
    stream: Stream,
    terminal: bool,
    filters: Option<&Filters>,
    state: &watch::Sender<State>,
) {
    let mut filter = filters.map(|Filters(make)| make());
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    let mut escapes = Escapes::new(terminal);
    let mut bytes = Vec::with_capacity(READ_BYTES);
    loop {
        bytes.clear();
        let ended = reader.read_buf(&mut bytes).await.unwrap_or(0) == 0;
        let room = decoder
            .max_utf8_buffer_length(bytes.len())
            .unwrap_or_default();
        let mut text = String::with_capacity(room);
        let _ = decoder.decode_to_string(&bytes, &mut text, ended);
        // Nobody waits for this, so nobody is woken.
        state.send_if_modified(|state| {
            state.coloured.push(stream, &text);
            false
        });
        text = escapes.strip(&text);
        if let Some(filter) = &mut filter {
            text = filter(&text, ended);
        }
        if !text.is_empty() {
            state.send_modify(|state| state.log.push(stream, &text));
        }
        if ended {
            return;
        }
    }
}

#[cfg(test)]
#[cfg(unix)]
#[path = "job_tests.rs"]
mod tests;
