//! The MCP Apps view that shows a call's diff, its token estimate and the mascot inside ChatGPT.

use std::sync::Arc;

use rmcp::model::{MetaObject, ResourceContents, Tool};
use serde_json::json;
use tabhand_protocol::call::Call;
use tabhand_protocol::config::Widget;
use tabhand_protocol::output::{Output, Verdict};
use tabhand_protocol::wire::connector::{WidgetFile, WidgetPayload};

use super::Connector;
use super::addresses::ServedSurface;
use crate::services::record;
use crate::tools::Effect;

/// Built from `widget/` by `tests/unit/widget-bundle.test.js`.
const PAGE: &str = include_str!("../../../../../widget/bundled.html");
const URI: &str = "ui://tabhand/call.html";
const MIME_TYPE: &str = "text/html;profile=mcp-app";
/// In `_meta`, which reaches the view and never the model.
const PAYLOAD_KEY: &str = "tabhand/widget";
/// It is a glance: the side panel and `tabhand diff` have the rest.
const MAX_FILES: usize = 16;
const MAX_DIFF_CHARS: usize = 12_000;
const MAX_TARGET_CHARS: usize = 200;

/// Served also while the widget is off, for ChatGPT keeps an old list of tools until a refresh.
pub fn resources(surface: ServedSurface) -> Vec<ResourceContents> {
    let meta = meta(json!({ "ui": { "prefersBorder": false } }));
    let page = ResourceContents::text(PAGE, URI)
        .with_mime_type(MIME_TYPE)
        .with_meta(meta);
    (surface == ServedSurface::Core)
        .then_some(page)
        .into_iter()
        .collect()
}

/// Each view is a frame in the chat, so only the tools that can change something have one.
fn style(connector: &Connector, surface: ServedSurface, name: &str) -> Option<Widget> {
    let mut specs = connector.catalogue.built_in();
    let changes = specs.any(|spec| {
        spec.name == name && matches!(spec.effect, Effect::ChangesFiles | Effect::Acts)
    });
    let style = connector.config.load().ok()?.connector.widget;
    (changes && surface == ServedSurface::Core && style != Widget::Off).then_some(style)
}

pub fn attach(connector: &Connector, surface: ServedSurface, tools: &mut [Tool]) {
    for tool in tools
        .iter_mut()
        .filter(|tool| style(connector, surface, &tool.name).is_some())
    {
        tool.meta = Some(meta(
            json!({ "ui": { "resourceUri": URI }, "openai/outputTemplate": URI }),
        ));
    }
}

/// What the view shows of a result. It blocks.
pub fn payload(
    connector: &Arc<Connector>,
    surface: ServedSurface,
    call: &Call,
    output: &Output,
) -> Option<MetaObject> {
    let style = style(connector, surface, &call.tool)?;
    let change = (output.summary.change).and_then(|id| connector.changes.view(id).ok());
    let files = change.iter().flat_map(|change| {
        change.files.iter().take(MAX_FILES).map(|file| {
            let diff = connector
                .changes
                .diff(change.id, &file.path)
                .ok()
                .and_then(|diff| diff.text);
            WidgetFile {
                file: file.clone(),
                diff: diff.map(|diff| tabhand_protocol::text::clip(&diff, MAX_DIFF_CHARS)),
            }
        })
    });
    let payload = WidgetPayload {
        open: style == Widget::Open,
        tool: call.tool.clone(),
        target: tabhand_protocol::text::clip(&output.summary.target, MAX_TARGET_CHARS),
        failed: output.verdict != Verdict::Ok,
        added: output.summary.added,
        removed: output.summary.removed,
        files: files.collect(),
        file_count: change.as_ref().map_or(0, |change| change.file_count),
        usage: record::usage::estimate(call, &output.render(), None),
        mascot: connector.mascots.shown(),
    };
    Some(meta(json!({ PAYLOAD_KEY: payload })))
}

fn meta(object: serde_json::Value) -> MetaObject {
    serde_json::from_value(object).unwrap_or_default()
}
