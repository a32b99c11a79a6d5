//! Why a file operation was refused.

use std::io;

use crate::Miss;

/// A [`Fault`] and the path that it concerns.
#[derive(Debug, thiserror::Error)]
#[error("{path}: {fault}")]
pub struct FileError {
    pub path: String,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("not a usable path: {0}")]
    BadPath(&'static str),
    #[error("a relative path, but there is no working folder")]
    NoBase,
    #[error("outside the approved folders")]
    Outside,
    /// It holds the approved folder that the path is in.
    #[error("in another project")]
    Closed(std::path::PathBuf),
    #[error("in a folder that is read-only here")]
    ReadOnlyFolder,
    #[error("a hidden file")]
    Hidden,
    #[error("one of Tabhand's own files")]
    Own,
    #[error("an approved folder itself")]
    IsRoot,
    /// `near` holds names from `folder`, the deepest one that exists, the most alike first.
    #[error("no such file or folder")]
    NotFound { folder: String, near: Vec<String> },
    #[error("its folder does not exist")]
    NoParent,
    #[error("a folder, not a file")]
    IsFolder,
    #[error("a part of the path is not a folder")]
    NotAFolder,
    #[error("the folder is not empty")]
    NotEmpty,
    #[error("a pipe, socket or device, not a regular file")]
    Special,
    #[error("its links form a loop")]
    LinkLoop,
    #[error("over the limit of {limit} bytes")]
    TooLarge { limit: u64 },
    #[error("the user has no permission to write it")]
    ReadOnlyFile,
    #[error("another program has the file locked")]
    Locked,
    #[error("the file starts like UTF-16, but is not valid UTF-16")]
    BrokenUtf16,
    #[error("the file holds NUL bytes: it is binary, or UTF-16 without a byte order mark")]
    Binary,
    #[error("the file is not UTF-8, and the new text would write U+FFFD over its real characters")]
    Lossy,
    #[error(
        "the file is not UTF-8, and the new text has characters beyond ASCII, which would be saved in another encoding than the file's"
    )]
    OtherEncoding,
    #[error(
        "the file is not UTF-8, and edit {part} may start in the middle of one of its characters"
    )]
    SplitsCharacter { part: usize },
    #[error("not a valid PNG, JPEG, GIF or WebP image ({0})")]
    BadImage(image::ImageError),
    #[error("the image is {width}x{height}, over the limit of {limit} pixels")]
    TooManyPixels { width: u32, height: u32, limit: u64 },
    #[error("not a valid pattern: {0}")]
    BadPattern(String),
    /// `part` counts a file's chunks or edits from 1.
    #[error("the text of change {part} was not found")]
    NoMatch { part: usize, miss: Box<Miss> },
    #[error("the text of change {part} fits in more than one place")]
    Ambiguous { part: usize, lines: Vec<usize> },
    #[error("edit {part} is invalid: {why}")]
    BadEdit { part: usize, why: &'static str },
    #[error("{0} stands for a secret that this file does not hold, and a mask is never written")]
    Mask(String),
    #[error("something else changed it during this call")]
    ChangedMeanwhile,
    #[error("it has changed since you read it, and replacing it whole would erase that change")]
    ChangedSinceRead,
    #[error("it was changed since, in a way that cannot be merged")]
    Conflict,
    #[error("no copy of it was kept")]
    NotKept,
    #[error("the time limit ran out")]
    TimedOut,
    #[error("the change could not be recorded ({0})")]
    Journal(io::Error),
    #[error("it is too large or unusual to keep for undo, and cannot go to the trash ({0})")]
    NoTrash(io::Error),
    /// The journal still holds the change, so [`crate::Writer::recover`] can try again.
    #[error("{cause}; and putting the old files back failed at {rollback}")]
    HalfMade {
        cause: Box<Fault>,
        rollback: Box<FileError>,
    },
    #[error("{0}")]
    Io(io::Error),
}

impl Fault {
    pub(crate) fn at(self, path: impl Into<String>) -> FileError {
        FileError {
            path: path.into(),
            fault: self,
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        if is_lock(&error) {
            Self::Locked
        } else {
            Self::Io(error)
        }
    }
}

/// Windows' `ERROR_SHARING_VIOLATION` and `ERROR_LOCK_VIOLATION`.
pub(crate) fn is_lock(error: &io::Error) -> bool {
    cfg!(windows) && matches!(error.raw_os_error(), Some(32 | 33))
}

/// Names the path in a failure from a lower layer.
pub(crate) trait At<T> {
    fn at(self, path: &str) -> Result<T, FileError>;
}

impl<T, E: Into<Fault>> At<T> for Result<T, E> {
    fn at(self, path: &str) -> Result<T, FileError> {
        self.map_err(|error| error.into().at(path))
    }
}
