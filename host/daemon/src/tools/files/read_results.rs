//! What the results of both sets' `read` have in common: folders, images and the verdict.

use tabhand_files::{Image, Kind, Listing, Scope};
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::output::{Output, Rest, Verdict};

use super::{Explain, counted, size};
use crate::tools::Context;

const MAX_IMAGES: usize = 4;
const MAX_IMAGES_BASE64: usize = 12 << 20;

/// Returns the rows that it added.
pub fn add_listing(
    output: &mut Output,
    path: &str,
    Listing { entries, total }: &Listing,
) -> String {
    let part = if entries.len() < *total {
        format!(", the first {} shown", entries.len())
    } else {
        String::new()
    };
    output.add(
        format!(
            "--- {path} — folder, {}{part} ---",
            counted(*total, "entry", "entries")
        ),
        Rest::Heading,
    );
    let rows = entries.iter().map(|entry| {
        let name = entry.name.replace('\n', "\\n");
        match entry.kind {
            Kind::Folder => format!("d {name}\n"),
            Kind::File => format!("f {name} {}\n", size(entry.size)),
            Kind::Link => format!("l {name}\n"),
            Kind::Special => format!("? {name}\n"),
        }
    });
    let rows: String = rows.collect();
    output.add(
        &rows,
        Rest::Rows {
            advice: "Narrow it with a glob or a search.".to_owned(),
        },
    );
    rows
}

/// Loads an image, if `output` has room for one more.
pub fn next_image(output: &Output, scope: &Scope, path: &str, context: &Context) -> Result<Image> {
    if output.images.len() == MAX_IMAGES {
        return Err(over(&format!("{MAX_IMAGES} images")));
    }
    let image = tabhand_files::read_image(scope, path).explain(context)?;
    let attached: usize = output.images.iter().map(|image| image.base64.len()).sum();
    if attached + image.bytes.len().div_ceil(3) * 4 > MAX_IMAGES_BASE64 {
        return Err(over(&format!(
            "{} of encoded images",
            size(MAX_IMAGES_BASE64 as u64)
        )));
    }
    Ok(image)
}

/// Makes `output` an error if each of its `targets` failed.
pub fn judge(
    mut output: Output,
    paths: &[String],
    targets: usize,
    failures: &[Error],
) -> Result<Output> {
    match failures {
        [only] if targets == 1 => return Err(only.clone()),
        [first, ..] if failures.len() == targets => {
            output.sections.splice(
                0..0,
                Output::from(Error::new(first.code, "no path could be read.")).sections,
            );
            (output.verdict, output.code) = (Verdict::Error, Some(first.code));
        }
        _ => {}
    }
    output.summary.target = paths.join(", ");
    Ok(output)
}

pub fn over(limit: &str) -> Error {
    Error::new(
        Code::TooLarge,
        format!("not read, since one call returns at most {limit}. Read it in another call."),
    )
}
