//! `view_image`.

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::{Image, Output, Rest};

use super::{Explain, blocking, reading_scope, size};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

pub struct ViewImage;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The image file
    path: String,
    /// Models that know Codex send it. An image is never resized, so it changes nothing.
    #[schemars(skip)]
    #[serde(rename = "detail")]
    _detail: Option<String>,
}

impl Tool for ViewImage {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "view_image",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Reads,
        capabilities: &[Capability::Read],
        description: "See a PNG, JPEG, GIF or WebP file.",
        brief: "{path} see an image",
        text_argument: None,
    };

    async fn run(Arguments { path, .. }: Arguments, context: Context) -> Result<Output> {
        blocking(context, move |context| {
            let mut output = Output::default();
            attach(
                &mut output,
                tabhand_files::read_image(
                    &reading_scope(context, std::slice::from_ref(&path))?,
                    &path,
                )
                .explain(context)?,
            );
            output.summary.target = path;
            Ok(output)
        })
        .await
    }
}

/// Adds an image, and the heading that names it.
pub fn attach(output: &mut Output, image: tabhand_files::Image) {
    let tabhand_files::Image {
        path,
        bytes,
        mime_type,
        width,
        height,
    } = image;
    let heading = format!(
        "--- {path} — {mime_type}, {width}x{height}, {} ---",
        size(bytes.len() as u64)
    );
    output.add(heading, Rest::Heading);
    output.images.push(Image {
        mime: mime_type.to_owned(),
        base64: BASE64_STANDARD.encode(bytes),
    });
}
