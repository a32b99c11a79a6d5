//! Models trained on Codex call `apply_patch` as if it were a program.

pub(crate) const PATCH_PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];
const PATCH_START: &str = "*** Begin Patch";

/// A command that is really a patch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PatchCall {
    /// `[cd FOLDER &&] apply_patch <<'EOF' … EOF`, or the patch as the one argument.
    Apply {
        folder: Option<String>,
        patch: String,
    },
    /// A patch with no command around it.
    Bare,
}

/// `None` if the command is anything else, or anything more.
pub fn patch_call(command: &str) -> Option<PatchCall> {
    let command = command.trim();
    if command.starts_with(PATCH_START) {
        return Some(PatchCall::Bare);
    }
    let (folder, call) = match command.strip_prefix("cd ") {
        Some(rest) => {
            let (folder, call) = rest.split_once("&&")?;
            let literal = !folder.contains(['$', '`', ';', '|', '&', '<', '>', '\n']);
            (
                Some(one_word(folder).filter(|_| literal)?),
                call.trim_start(),
            )
        }
        None => (None, command),
    };
    let arguments = PATCH_PROGRAMS
        .iter()
        .find_map(|program| call.strip_prefix(program))?;
    let patch = match arguments.trim_start_matches([' ', '\t']).strip_prefix("<<") {
        Some(document) => here_document(document)?,
        None => one_word(arguments.strip_prefix(' ')?)
            .filter(|patch| patch.trim_start().starts_with(PATCH_START))?,
    };
    Some(PatchCall::Apply { folder, patch })
}

fn one_word(text: &str) -> Option<String> {
    let [word] = <[String; 1]>::try_from(shlex::split(text)?).ok()?;
    Some(word)
}

/// The body is literal even if the delimiter is not quoted: a patch never means `$x` to expand.
fn here_document(document: &str) -> Option<String> {
    let (opener, rest) = document.split_once('\n')?;
    let delimiter = one_word(opener.trim_start_matches('-').trim())?;
    let (body, last) = rest.rsplit_once('\n')?;
    let ends_here = last.trim() == delimiter && !body.lines().any(|line| line == delimiter);
    ends_here.then(|| format!("{body}\n"))
}
