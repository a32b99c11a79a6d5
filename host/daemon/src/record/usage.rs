//! What a call costs in tokens, estimated as CatDesk does it, so that the figures compare.

use serde_json::json;
use tabhand_chats::tokens;
use tabhand_protocol::call::Call;
use tabhand_protocol::wire::record::Usage;

/// Dollars for a million tokens. The model writes the calls, so those are the dear ones.
const INPUT_PRICE: f64 = 30.0;
const OUTPUT_PRICE: f64 = 5.0;

pub fn priced(input_tokens: u64, output_tokens: u64) -> Usage {
    Usage {
        input_tokens,
        output_tokens,
        total_tokens: input_tokens + output_tokens,
        estimated_usd: (input_tokens as f64 * INPUT_PRICE + output_tokens as f64 * OUTPUT_PRICE)
            / 1e6,
    }
}

/// Counts the call and its result as MCP's JSON. No more than `budget` tokens of a result reach
/// the model, so no more are counted. It may load the vocabulary: keep it off async threads.
pub fn estimate(call: &Call, result: &str, budget: Option<usize>) -> Usage {
    let input = json!({ "name": call.tool, "arguments": call.arguments }).to_string();
    let output = json!({ "content": [{ "type": "text", "text": result }] }).to_string();
    let budget = budget.unwrap_or(usize::MAX);
    let output_tokens = tokens::count_up_to(&output, budget).min(budget);
    priced(tokens::count(&input) as u64, output_tokens as u64)
}
