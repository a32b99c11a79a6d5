//! What a call costs in tokens, estimated as CatDesk does it, so that the figures compare.

use serde_json::json;
use tabhand_chats::tokens;
use tabhand_protocol::call::Call;
use tabhand_protocol::wire::record::Usage;

/// Counts the call and its result as MCP's JSON. No more than `budget` tokens of a result reach
/// the model, so no more are counted. It may load the vocabulary: keep it off async threads.
pub fn estimate(call: &Call, result: &str, budget: Option<usize>) -> Usage {
    let input = json!({ "name": call.tool, "arguments": call.arguments }).to_string();
    let output = json!({ "content": [{ "type": "text", "text": result }] }).to_string();
    let budget = budget.unwrap_or(usize::MAX);
    let output_tokens = tokens::count_up_to(&output, budget).min(budget);
    Usage::priced(tokens::count(&input) as u64, output_tokens as u64)
}
