//! Reads the calls in a reply, with the signatures of the tools that are on offer.

use tabhand_chats::grammar::{self, Fault, Signature};
use tabhand_chats::machine::{Chat, WrittenCall};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::wire::page::Ending;

use super::Relay;

/// This stands in the journal for the tool of a line that only mentions the tag.
pub const MENTION: &str = "(tag)";
/// This stands there for the tool of a call that names none.
const UNNAMED: &str = "(unnamed)";

pub fn calls_in(relay: &Relay, chat: &Chat, text: &str, ending: Ending) -> Vec<WrittenCall> {
    let config = relay.chats.read(|world| world.config().clone());
    let signature = |name: &str| {
        let tool = relay.catalogue.find(&config, name).ok()?;
        let schema = tool.schema();
        let keys = schema
            .get("properties")
            .and_then(|keys| keys.as_object())
            .into_iter()
            .flat_map(|keys| keys.keys());
        Some(Signature {
            keys: keys.cloned().collect(),
            text_argument: tool.spec().text_argument.map(String::from),
        })
    };
    let mut parsed = grammar::parse(text, &chat.tag, signature);
    if chat.work.handoff.is_some() || ending != Ending::Finished {
        // A brief may well mention the tag, and a reply that ended early needs no correction.
        parsed.retain(|call| !matches!(call.arguments, Err(Fault::Mention(_))));
    }
    let written = |grammar::Parsed { tool, arguments }| {
        let tool = match &arguments {
            Err(Fault::Mention(_)) => MENTION.to_owned(),
            _ if tool.is_empty() => UNNAMED.to_owned(),
            _ => tool,
        };
        let fault = arguments.as_ref().err().map(|fault| {
            let code = match fault {
                Fault::UnknownTool => Code::UnknownTool,
                _ => Code::MalformedCall,
            };
            let cause = fault.explain(&chat.tag);
            Error::new(code, format!("this call did not run: {cause}.")).into()
        });
        let arguments = arguments.unwrap_or_default();
        WrittenCall {
            call: Call { tool, arguments },
            fault,
        }
    };
    parsed.into_iter().map(written).collect()
}
