//! Exit codes that mean "nothing found", not "failed".

use super::lexer::{Token, tokens};
use crate::Dialect;
use crate::shell::program_name;

const SEARCHES: [&str; 6] = ["rg", "ripgrep", "grep", "egrep", "fgrep", "findstr"];
const GIT_LISTINGS: [&str; 5] = ["diff", "log", "show", "status", "blame"];
/// With these, git's exit code is the answer.
const GIT_VERDICTS: [&str; 3] = ["--exit-code", "--quiet", "--check"];

/// Whether `code` says only that a search found nothing, or that PowerShell cut a listing short.
/// `output` is the end of what the command printed.
pub fn is_benign_exit(command: &str, dialect: Dialect, code: i32, output: &str) -> bool {
    if !matches!(code, 1 | -1) || output.lines().any(is_diagnostic) {
        return false;
    }
    let Some(tokens) = tokens(command, dialect) else {
        return false;
    };
    // After `exit` or `set -e`, the last statement may never have run.
    let leaves_early = |statement: &[Token]| {
        matches!(
            words(statement).first().map(String::as_str),
            Some("exit" | "set" | "throw")
        )
    };
    let mut statements = tokens.rsplit(|token| *token == Token::Separator);
    let last = statements
        .by_ref()
        .find(|statement| !statement.is_empty())
        .unwrap_or_default();
    if statements.any(leaves_early) {
        return false;
    }
    let stages: Vec<_> = last
        .split(|token| *token == Token::Pipe)
        .map(words)
        .collect();
    match stages.as_slice() {
        [.., source, cut] if dialect == Dialect::PowerShell && takes_first(cut) => {
            is_search(source) || (is_git_listing(source) && !output.is_empty())
        }
        [.., stage] => code == 1 && is_search(stage),
        [] => false,
    }
}

/// A stage's words, the first as a bare program name.
fn words(stage: &[Token]) -> Vec<String> {
    let word = |(index, token): (usize, &Token)| match token {
        Token::Word(word) if index == 0 => program_name(word),
        Token::Word(word) => word.clone(),
        Token::Computed | Token::Pipe | Token::Separator | Token::Redirect => String::new(),
    };
    stage.iter().enumerate().map(word).collect()
}

fn is_search(stage: &[String]) -> bool {
    match stage {
        [git, subcommand, ..] if git == "git" => subcommand == "grep",
        [program, ..] => SEARCHES.contains(&program.as_str()),
        [] => false,
    }
}

fn is_git_listing(stage: &[String]) -> bool {
    matches!(stage, [git, subcommand, options @ ..] if git == "git"
        && GIT_LISTINGS.contains(&subcommand.as_str())
        && !options.iter().any(|option| GIT_VERDICTS.contains(&option.as_str())))
}

fn takes_first(stage: &[String]) -> bool {
    matches!(stage, [name, option, _] if matches!(name.as_str(), "select-object" | "select")
        && option.eq_ignore_ascii_case("-first"))
}

/// A complaint by the search or the shell, such as `bash: line 1: x: No such file or directory`.
fn is_diagnostic(line: &str) -> bool {
    let speaker = line
        .split_once(':')
        .map(|(speaker, _)| program_name(speaker.trim_end()));
    line.contains("CategoryInfo")
        || line.contains("is not recognized as")
        || speaker.is_some_and(|speaker| {
            speaker == "fatal"
                || SEARCHES.contains(&speaker.as_str())
                || Dialect::of(Some(&speaker)).is_some()
        })
}
