//! The file engine's refusals in words that help the next try.

use std::fmt::Write;
use std::io::ErrorKind;

use tabhand_files::{Fault, FileError, Miss};
use tabhand_protocol::cause::Cause;
use tabhand_protocol::error::{Code, Error};

use crate::services::policy::{Capability, Rights};

const MAX_PATH_CHARS: usize = 300;

/// Why a change was not made. The engine's writer needs one error type for its faults and ours.
pub struct ChangeError(pub Error);

impl From<FileError> for ChangeError {
    fn from(error: FileError) -> Self {
        Self(explain(error, None))
    }
}

impl From<Error> for ChangeError {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<ChangeError> for Error {
    fn from(error: ChangeError) -> Self {
        error.0
    }
}

/// With the caller's `rights`, the message can name its folders and quote its files.
pub fn explain(FileError { path, fault }: FileError, rights: Option<&Rights>) -> Error {
    let may_quote = rights.is_some_and(|rights| rights.require(Capability::Read).is_ok());
    let (code, advice) = match &fault {
        Fault::BadPath(_) | Fault::LinkLoop => (Code::InvalidPath, "Give another path.".into()),
        Fault::NoBase => (Code::WorkspaceRequired, "Give an absolute path.".into()),
        Fault::Outside => (Code::PathOutsideWorkspace, outside(rights)),
        Fault::Closed(_) => (Code::ReadOnlyFolder, "A chat changes only its own folder, and reads another with the user's leave.".into()),
        Fault::ReadOnlyFolder => (Code::ReadOnlyFolder, read_only(rights).into()),
        Fault::Hidden => (Code::PathHidden, "The `hidden` setting keeps it from the file tools; ask the user for what you need.".into()),
        Fault::Own => (Code::PathHidden, "The file tools never reach those.".into()),
        Fault::IsRoot => (Code::InvalidPath, "Name something inside it.".into()),
        Fault::NotFound { folder, near } if may_quote && !near.is_empty() => {
            (Code::NotFound, format!("In `{folder}`, the nearest names first: {}", near.join(", ")))
        }
        Fault::NotFound { .. } => (Code::NotFound, "Check the path.".into()),
        Fault::NoParent => (Code::NotFound, "With `write`, set `create_dirs` to make it.".into()),
        Fault::IsFolder | Fault::Special => (Code::NotAFile, "Name a file.".into()),
        Fault::NotAFolder => (Code::InvalidPath, "Check the path.".into()),
        Fault::NotEmpty => (Code::NotEmpty, "Set `recursive` to delete all that it holds.".into()),
        Fault::TooLarge { .. } => (Code::TooLarge, "Work in smaller parts, or use a command.".into()),
        Fault::TooManyPixels { .. } => (Code::TooLarge, "Make a smaller copy and view that.".into()),
        Fault::ReadOnlyFile => (Code::AccessDenied, "Ask the user whether it should be made writable.".into()),
        Fault::Locked => (Code::FileLocked, "Ask the user to close that program, then try again.".into()),
        Fault::Binary => (Code::UnsupportedEncoding, "Convert it to UTF-8 first, or replace it whole.".into()),
        Fault::BrokenUtf16 => (Code::UnsupportedEncoding, "Mend it with a command, or delete it first.".into()),
        Fault::OtherEncoding => (Code::UnsupportedEncoding, "Add only ASCII, or use a command that writes the file's encoding.".into()),
        Fault::SplitsCharacter { .. } => (Code::UnsupportedEncoding, "Use a command that knows the file's encoding.".into()),
        Fault::Lossy => (Code::UnsupportedEncoding, "Edit only the parts that are ASCII, or use a command that knows the file's encoding.".into()),
        Fault::BadImage(_) => (Code::InvalidImage, "Convert it to one of those first.".into()),
        Fault::BadPattern(_) | Fault::BadEdit { .. } => (Code::InvalidArguments, "Mend it and call again.".into()),
        Fault::NoMatch { miss, .. } => (Code::NoMatch, missed(miss, may_quote)),
        Fault::Ambiguous { lines, .. } => {
            let lines: Vec<_> = lines.iter().map(usize::to_string).collect();
            let advice = "Add lines around it (in a patch, or an `@@` line) that only one place has.";
            (Code::AmbiguousMatch, format!("It fits at lines {}. {advice}", lines.join(", ")))
        }
        Fault::Mask(_) => (Code::InvalidArguments, "A mask can only stay in the file that showed it. Read the file again, or refer to the secret by a variable, or ask the user to put it in.".into()),
        Fault::ChangedMeanwhile => (Code::FileChanged, "Look at it again, then try again.".into()),
        Fault::ChangedSinceRead => (Code::FileChanged, "Call `read` on it again, and keep what was changed.".into()),
        Fault::Conflict => (Code::UndoConflict, "Set those later edits aside first, or do it by hand from `tabhand diff`.".into()),
        Fault::NotKept => (Code::NotUndoable, "Restore it from a backup.".into()),
        Fault::TimedOut => (Code::Timeout, "Use a command to reach that far into the file.".into()),
        Fault::Journal(cause) => match cause.get_ref().and_then(|cause| cause.downcast_ref::<Error>()) {
            Some(failure) => return failure.clone(),
            None => (Code::StoreFailed, "Run `tabhand doctor`.".into()),
        },
        Fault::NoTrash(_) => (Code::TooLarge, "Deleting it would be final, so ask the user to do it.".into()),
        Fault::HalfMade { .. } => (
            Code::OutcomeUnknown,
            "Some files may have changed. The user should mend the cause and run `tabhand stop`; the next start rolls them back.".into(),
        ),
        Fault::Io(cause) => io_advice(cause.kind()),
    };
    let changed_something = matches!(fault, Fault::HalfMade { .. });
    let outcome = if changed_something {
        ""
    } else {
        " Nothing changed."
    };
    let path =
        tabhand_protocol::text::clip(&path, MAX_PATH_CHARS).replace(char::is_control, "\u{fffd}");
    Error::new(code, format!("{path}: {fault}.{outcome} {advice}")).because(Cause::About(path))
}

fn io_advice(kind: ErrorKind) -> (Code, String) {
    let (code, advice) = match kind {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            (Code::DiskFull, "Ask the user to free some space.")
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => (
            Code::AccessDenied,
            "The system forbids it; ask the user to check its permissions and its folder's.",
        ),
        ErrorKind::InvalidFilename => (Code::InvalidPath, "Give a shorter name."),
        _ => (
            Code::IoFailed,
            "Check the file and its folder, then try again.",
        ),
    };
    (code, advice.into())
}

fn outside(rights: Option<&Rights>) -> String {
    let approved = rights.into_iter().flat_map(|rights| &rights.folders);
    let approved: Vec<_> = approved
        .map(|folder| tabhand_files::slashed(&folder.path))
        .collect();
    let list = if approved.is_empty() {
        "none".to_owned()
    } else {
        approved.join(", ")
    };
    format!("Approved: {list}. Only the user can add one, with `tabhand allow FOLDER`.")
}

fn read_only(rights: Option<&Rights>) -> &'static str {
    if rights.is_some_and(|rights| rights.chat.is_some()) {
        "A chat changes only its own folder, and none approved with --read-only."
    } else {
        "Only the user can make it writable, with `tabhand allow FOLDER`."
    }
}

fn missed(miss: &Miss, may_quote: bool) -> String {
    let mut advice = match miss.misplaced_at {
        Some(line) => format!(
            "It is at line {line}, where this change cannot apply: changes go in the file's order, after their `@@` line, \
             and within any range given."
        ),
        None if miss.by_spacing => {
            "The file has it with other white space: mind indents, trailing spaces and blank lines."
                .into()
        }
        None if miss.is_anchor => {
            "What follows `@@` must be a line of the file, or its start; line numbers do not work."
                .into()
        }
        None => "Copy the lines exactly as they are now, without line numbers.".into(),
    };
    if !miss.is_utf8 {
        advice += " The file is not UTF-8, so its non-ASCII characters cannot be matched as typed.";
    }
    advice += "\nExpected:";
    miss.expected
        .iter()
        .for_each(|line| _ = write!(advice, "\n\t{line}"));
    if may_quote && !miss.closest.is_empty() {
        advice += "\nClosest in the file:";
        miss.closest
            .iter()
            .for_each(|(number, line)| _ = write!(advice, "\n{number}\t{line}"));
    }
    advice
}
