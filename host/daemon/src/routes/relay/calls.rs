//! Reads the calls in a reply, with the signatures of the tools that are on offer.

use tabhand_chats::grammar::{self, Fault, Signature, Slip};
use tabhand_chats::machine::{Chat, WrittenCall};
use tabhand_protocol::call::Call;
use tabhand_protocol::error::{Code, Error};
use tabhand_protocol::wire::page::Ending;

use super::Relay;

/// This stands in the journal for the tool of a line that only mentions the tag.
pub const MENTION: &str = "(tag)";
/// This stands there for the tool of a call that names none.
const UNNAMED: &str = "(unnamed)";

/// The calls, and a note on the slips in them that were read as they were meant.
pub fn calls_in(
    relay: &Relay,
    chat: &Chat,
    text: &str,
    ending: Ending,
) -> (Vec<WrittenCall>, Option<String>) {
    let config = (relay.catalogue.settings()).unwrap_or_else(|_| relay.chats.settings());
    let signature = |name: &str| {
        let tool = relay.catalogue.find(&config, name).ok()?;
        let schema = tool.schema();
        let properties = schema.get("properties").and_then(|keys| keys.as_object());
        // Each set's command tool stands for the other's.
        let is_replaced =
            tool.spec().is_of_other_toolset(&config) && grammar::has_other_names(name);
        (!is_replaced).then(|| Signature {
            properties: properties.cloned().unwrap_or_default(),
            text_argument: tool.spec().text_argument.map(String::from),
            is_plugin: tool.definition().is_some(),
        })
    };
    let mut parsed = grammar::parse(text, &chat.tag, signature);
    if let (true, Some(id)) = (parsed.is_empty(), &chat.thread.carried) {
        parsed = grammar::parse_with_id(text, &id.0, signature);
    }
    let mut advice = Vec::new();
    for call in &mut parsed {
        // The model is told that no call without an end line ran, and will write it again.
        if ending != Ending::Finished && call.slips.contains(&Slip::NoEnd) {
            call.arguments = Err(Fault::NoEnd);
        }
        for slip in call.slips.iter().filter(|_| call.arguments.is_ok()) {
            let right = slip.explain(&chat.tag);
            if !advice.contains(&right) {
                advice.push(right);
            }
        }
    }
    let note = (!advice.is_empty()).then(|| {
        format!(
            "Slips in your calls were read as you meant them. Next time, {}.",
            advice.join("; ")
        )
    });
    if chat.work.handoff.is_some() || ending != Ending::Finished {
        // A brief may well mention the tag, and a reply that ended early needs no correction.
        parsed.retain(|call| !matches!(call.arguments, Err(Fault::Mention(_))));
    }
    let written = |grammar::Parsed {
                       tool, arguments, ..
                   }| {
        let tool = match &arguments {
            Err(Fault::Mention(_)) => MENTION.to_owned(),
            _ if tool.is_empty() => UNNAMED.to_owned(),
            _ => tool,
        };
        let fault = arguments.as_ref().err().map(|fault| {
            let code = match fault {
                Fault::UnknownTool => match relay.catalogue.find(&config, &tool) {
                    Err(refusal) if refusal.code == Code::ToolDisabled => return refusal.into(),
                    _ => Code::UnknownTool,
                },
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
    (parsed.into_iter().map(written).collect(), note)
}
