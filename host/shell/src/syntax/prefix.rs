//! The command prefixes that a user can approve for good.

use super::lexer::{Token, tokens};
use crate::Dialect;
use crate::shell::program_name;

/// Approving one of these would approve every command, or the loss of any file.
const NEVER_OFFERED: &[&str] = &[
    ".",
    "awk",
    "builtin",
    "busybox",
    "call",
    "chroot",
    "command",
    "dd",
    "del",
    "doas",
    "env",
    "eval",
    "exec",
    "find",
    "fish",
    "flock",
    "icm",
    "iex",
    "invoke-command",
    "invoke-expression",
    "nice",
    "nocorrect",
    "noglob",
    "nohup",
    "osascript",
    "parallel",
    "pkexec",
    "rd",
    "remove-item",
    "rm",
    "rmdir",
    "runas",
    "script",
    "sed",
    "setsid",
    "source",
    "ssh",
    "start",
    "start-process",
    "stdbuf",
    "strace",
    "su",
    "sudo",
    "time",
    "timeout",
    "trap",
    "watch",
    "wsl",
    "xargs",
];
/// What these do depends on the next word: a subcommand, a target or a script.
const NEED_NEXT_WORD: &[&str] = &[
    "apt",
    "apt-get",
    "aws",
    "az",
    "brew",
    "bun",
    "bundle",
    "bunx",
    "cargo",
    "composer",
    "conda",
    "dart",
    "deno",
    "docker",
    "dotnet",
    "flutter",
    "gcloud",
    "gem",
    "gh",
    "git",
    "go",
    "gradle",
    "gradlew",
    "helm",
    "java",
    "just",
    "kubectl",
    "lua",
    "make",
    "mix",
    "mvn",
    "node",
    "npm",
    "npx",
    "perl",
    "php",
    "pip",
    "pip3",
    "pipx",
    "pnpm",
    "podman",
    "poetry",
    "py",
    "python",
    "ruby",
    "rustup",
    "swift",
    "systemctl",
    "tabhand",
    "terraform",
    "tsx",
    "uv",
    "uvx",
    "winget",
    "yarn",
];
/// Subcommands that in turn name what to run.
const RUN_NEXT_WORD: &[&str] = &["-m", "compose", "dlx", "exec", "run", "run-script", "x"];
/// Windows hands the arguments of a `.cmd` program, such as npm, to cmd.exe, which acts on these
/// even where PowerShell saw them quoted.
const LIVE_IN_CMD: &str = "&|<>^%!()\n";

/// The words of a command that runs one program with literal arguments. `None` for anything more:
/// a list, a pipe, a redirection, a substitution, a variable or an assignment.
pub fn simple_words(command: &str, dialect: Dialect) -> Option<Vec<String>> {
    let unsure = |character: char| {
        let quote_to_powershell = ('\u{2018}'..='\u{201e}').contains(&character);
        (character.is_control() && !matches!(character, '\t' | '\n'))
            || (dialect != Dialect::Posix
                && (quote_to_powershell || LIVE_IN_CMD.contains(character)))
    };
    if command.trim_end_matches('\n').contains(unsure) {
        return None;
    }
    let words = tokens(command, dialect)?
        .into_iter()
        .map(|token| match token {
            Token::Word(word) => Some(word),
            Token::Computed | Token::Pipe | Token::Separator | Token::Redirect => None,
        });
    let words: Vec<String> = words.collect::<Option<_>>()?;
    (!words.first()?.contains(['=', '*', '?', '['])).then_some(words)
}

/// How many of a simple command's words to offer for "always allow": two of `cargo test -p api`.
/// `None` if no prefix of it would say what is being allowed.
pub fn prefix_length(words: &[String]) -> Option<usize> {
    let mut length = 1;
    loop {
        let program = program_name(words.get(length - 1)?);
        if NEVER_OFFERED.contains(&program.as_str()) || Dialect::of(Some(&program)).is_some() {
            return None;
        }
        let unversioned =
            program.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.');
        if !NEED_NEXT_WORD.contains(&unversioned) {
            break;
        }
        let next = words.get(length)?.as_str();
        // `cargo run` and `dotnet run` run the project itself.
        if RUN_NEXT_WORD.contains(&next) && !matches!(unversioned, "cargo" | "dotnet") {
            length += 2;
        } else {
            length += 1;
            break;
        }
    }
    let last = &words[length - 1];
    (!last.is_empty() && !last.starts_with(['-', '+'])).then_some(length)
}
