//! Every decision about chats, the grammar of a relayed call, and the budget of a message.
//! Nothing here has a clock, a disk or a browser, so all of it can be simulated.

mod armed;
pub mod budget;
pub mod grammar;
pub mod machine;
pub mod stored_output;
#[cfg(test)]
#[path = "../../protocol/src/testing.rs"]
mod testing;
pub mod tokens;

pub use armed::{Armed, Worktree};
