//! A plugin's tool as one of ours, and `plugin_schema`, which the relay's short primer needs.

use std::sync::Arc;

use base64::prelude::*;
use futures::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tabhand_protocol::call::{Call, JsonObject};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Image, Output, Rest, Verdict};
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::views::AskKind;

use super::{AnyTool, Context, Effect, Spec, Surface, Tool};
use crate::services::approvals::Need;
use crate::services::changes::Noted;
use crate::services::jobs::OwnEdits;
use crate::services::plugins::{Fault, Plugin, publish};
use crate::services::policy::Capability;

/// The formats that ChatGPT takes as attachments.
const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const BRIEF_ARGUMENT_CHARS: usize = 160;

struct PluginTool {
    plugin: Arc<Plugin>,
    definition: rmcp::model::Tool,
    brief: String,
}

pub fn tool(plugin: Arc<Plugin>, definition: rmcp::model::Tool) -> Arc<dyn AnyTool> {
    let schema = &definition.input_schema;
    let required = schema.get("required").and_then(Value::as_array);
    let names = schema
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let mut names: Vec<_> = names
        .map(
            |(name, _)| match required.is_some_and(|required| required.contains(&json!(name))) {
                true => name.escape_debug().to_string(),
                false => format!("{}?", name.escape_debug()),
            },
        )
        .collect();
    names.sort_by_key(|name| name.ends_with('?'));
    let brief = format!(
        "{{{}}} {}",
        clip(&names.join(", "), BRIEF_ARGUMENT_CHARS),
        publish::summary(definition.description.as_deref().unwrap_or_default())
    );
    Arc::new(PluginTool {
        plugin,
        definition,
        brief,
    })
}

impl AnyTool for PluginTool {
    fn spec(&self) -> Spec<'_> {
        let hints = self.definition.annotations.as_ref();
        Spec {
            name: &self.definition.name,
            surface: Surface::Plugins,
            // The hint orders the calls of a message. It is the plugin's word, so it grants nothing.
            effect: match hints.and_then(|hints| hints.read_only_hint) {
                Some(true) => Effect::Reads,
                Some(false) | None => Effect::Acts,
            },
            capabilities: &[Capability::Plugin],
            description: self.definition.description.as_deref().unwrap_or_default(),
            brief: &self.brief,
            text_argument: None,
        }
    }

    fn schema(&self) -> Arc<JsonObject> {
        self.definition.input_schema.clone()
    }

    fn definition(&self) -> Option<&rmcp::model::Tool> {
        Some(&self.definition)
    }

    fn needs(&self, arguments: &JsonObject, _: &Context) -> Result<Vec<Need>> {
        let (target, detail) = (
            self.plugin.name.clone(),
            serde_json::to_string_pretty(arguments)?,
        );
        Ok(vec![Need::new(
            AskKind::Plugin,
            &self.definition.name,
            target,
            detail,
        )])
    }

    fn run<'a>(
        &'a self,
        arguments: &'a JsonObject,
        context: Context,
    ) -> BoxFuture<'a, Result<Output>> {
        Box::pin(async move {
            let call = Call {
                tool: self.definition.name.to_string(),
                arguments: arguments.clone(),
            };
            let name = &self.plugin.name;
            let watch = context.watch(&self.definition.name, None).await?;
            let owner = context.rights.owner.clone();
            let own_edits = OwnEdits::claim(context.services.seen.clone(), owner);
            let result = self.plugin.call(call, &context.terms).await;
            own_edits.accept();
            let noted = match watch {
                Some(watch) => watch.close(true).await,
                None => Noted::default(),
            };
            let mut output = output_of(result.map_err(|failure| {
                let code = match failure.fault {
                    Fault::Cancelled => Code::Cancelled,
                    _ => Code::PluginFailed,
                };
                let advice = match failure.sent {
                    true => "The call was not retried, and its change may have happened: check before you repeat it.",
                    false => "Nothing ran. The user can look into it with `tabhand plugin list`.",
                };
                let changed = noted.line.iter().map(|line| format!(" {line}")).collect::<String>();
                Error::new(code, format!("the plugin `{name}` {}. {advice}{changed}", failure.fault)).because(failure.fault.cause(name))
            })?);
            output.summary.target = name.clone();
            noted.add_to(&mut output.summary);
            if let Some(line) = noted.line {
                output.passed.iter_mut().for_each(|blocks| {
                    blocks.push(serde_json::json!({ "type": "text", "text": line }));
                });
                output.add(line, Rest::Heading);
            }
            Ok(output)
        })
    }
}

/// MCP clients get the plugin's own blocks; the sections and images say the same to a relayed chat.
fn output_of(result: CallToolResult) -> Output {
    let (mut texts, mut images) = (Vec::new(), Vec::new());
    for block in &result.content {
        match block {
            ContentBlock::Text(block) => texts.push(block.text.clone()),
            ContentBlock::Image(image)
                if IMAGE_TYPES.contains(&image.mime_type.as_str())
                    && BASE64_STANDARD
                        .decode(&image.data)
                        .is_ok_and(|bytes| !bytes.is_empty()) =>
            {
                images.push(Image {
                    mime: image.mime_type.clone(),
                    base64: image.data.clone(),
                });
            }
            ContentBlock::Resource(embedded) => texts.push(match &embedded.resource {
                ResourceContents::TextResourceContents { uri, text, .. } => {
                    format!("{uri}\n{text}")
                }
                _ => "[a binary resource, which cannot be shown here]".to_owned(),
            }),
            ContentBlock::ResourceLink(link) => texts.push(format!("{}: {}", link.name, link.uri)),
            _ => texts.push("[audio or an image, of a kind that cannot be shown here]".to_owned()),
        }
    }
    if texts.is_empty() {
        texts.extend(result.structured_content.as_ref().map(Value::to_string));
    }
    let output = Output {
        images,
        verdict: if result.is_error == Some(true) {
            Verdict::Error
        } else {
            Verdict::Ok
        },
        structured: result.structured_content,
        passed: Some(
            result
                .content
                .iter()
                .map(|block| serde_json::json!(block))
                .collect(),
        ),
        ..Output::default()
    };
    if texts.is_empty() {
        return output;
    }
    let advice = "Ask the tool for less, if it has a way.".to_owned();
    output.with(texts.join("\n"), Rest::Rows { advice })
}

pub fn schema_tool() -> Arc<dyn AnyTool> {
    super::erased::<PluginSchema>()
}

struct PluginSchema;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Arguments {
    /// The name of a plugin's tool
    tool: String,
}

impl Tool for PluginSchema {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: publish::SCHEMA_TOOL,
        surface: Surface::Plugins,
        effect: Effect::Reads,
        capabilities: &[Capability::Plugin],
        description: "Shows a tool's whole description and input schema.",
        brief: "{tool} the whole description and JSON schema of a tool above",
        text_argument: None,
    };

    async fn run(Arguments { tool: name }: Arguments, context: Context) -> Result<Output> {
        let tool = context
            .services
            .catalogue
            .find(&context.rights.config, &name)?;
        let advice = "The rest cannot be shown.".to_owned();
        let mut output = Output::text(format!("{name}: {}", tool.spec().description))
            .with(json!(tool.schema()).to_string(), Rest::Rows { advice });
        output.summary.target = name;
        Ok(output)
    }
}
