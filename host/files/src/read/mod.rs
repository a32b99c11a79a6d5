//! Reading files and folders in bounded memory.

mod folder;
mod image;
mod lines;
mod tree;

use std::io::{BufRead, BufReader, Read};
use std::time::{Instant, SystemTime};

use cap_std::fs::{File, Metadata};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::folder::{
    Expansion, FolderEntry, Kind, Listing, MAX_GLOB_ENTRIES, MAX_GLOB_MATCHES, expand_glob,
};
pub use self::image::{Image, MAX_IMAGE_BYTES, load_image, read_image};
pub use self::lines::{Rows, Span, Text};
pub use self::tree::{FileList, list_files};
use crate::error::At;
use crate::paths::Last;
use crate::version::Digesting;
use crate::{Fault, FileError, MAX_EDIT_BYTES, Place, Scope, Version};

const BUFFER_BYTES: usize = 64 << 10;
/// The start of a file, which tells whether it is text and how its lines end.
const HEAD_BYTES: usize = 8 << 10;

#[derive(Debug)]
pub struct Found {
    /// Where the path led, as the caller would write it.
    pub path: String,
    pub size: u64,
    pub modified: Option<SystemTime>,
    pub content: Content,
    /// Set for text.
    pub version: Option<Version>,
}

#[derive(Debug)]
pub enum Content {
    Text(Text),
    Folder(Listing),
    /// It starts like an image. [`read_image`] loads and checks it.
    Image,
    Binary,
}

/// Reads `span` of a text file, or says what else is at `path`.
pub fn read(scope: &Scope, path: &str, span: Span, deadline: Instant) -> Result<Found, FileError> {
    let place = scope.resolve(path, Last::CONTENT)?;
    let opened = place.open_file();
    let metadata = match &opened {
        Ok((_, metadata)) => metadata.clone(),
        Err(_) => (place.metadata().at(path)?).ok_or_else(|| scope.not_found(&place).at(path))?,
    };
    let (content, version) = if metadata.is_dir() {
        (Content::Folder(folder::list(scope, &place).at(path)?), None)
    } else {
        read_file(scope, &place, opened.at(path)?, span, deadline).at(path)?
    };
    Ok(Found {
        path: scope.show(&place.path),
        size: metadata.len(),
        modified: metadata.modified().ok().map(|time| time.into_std()),
        content,
        version,
    })
}

fn read_file(
    scope: &Scope,
    place: &Place,
    (file, metadata): (File, Metadata),
    span: Span,
    deadline: Instant,
) -> Result<(Content, Option<Version>), Fault> {
    let mut file = BufReader::with_capacity(HEAD_BYTES, file);
    if image::starts_like_one(file.fill_buf()?) {
        return Ok((Content::Image, None));
    }
    let mut file = Digesting::new(file, metadata.len() <= MAX_EDIT_BYTES);
    let mut decoded = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(&mut file);
    let mut head = Vec::with_capacity(HEAD_BYTES);
    decoded
        .by_ref()
        .take(HEAD_BYTES as u64)
        .read_to_end(&mut head)?;
    if head.contains(&0) {
        return Ok((Content::Binary, None));
    }
    let ends_lines_with_cr = !head.contains(&b'\n') && head.trim_ascii_end().contains(&b'\r');
    let newline = if ends_lines_with_cr { b'\r' } else { b'\n' };
    let buffer = BUFFER_BYTES.min((metadata.len() as usize).max(HEAD_BYTES));
    let reader = head
        .as_slice()
        .chain(BufReader::with_capacity(buffer, decoded));
    let text = lines::take(reader, newline, span, metadata.len(), deadline, Some(scope))?;
    Ok(if text.text.contains('\0') {
        (Content::Binary, None)
    } else {
        (
            Content::Text(text),
            Some(Version::read(place, &metadata, file)),
        )
    })
}

#[cfg(test)]
mod read_tests;
