//! The command prefixes that a user can approve for good. Only test, build and lint runners and
//! git's reading commands have one, and it covers only arguments that are known to be harmless.

use super::lexer::{Token, tokens};
use super::runners::{CHECKS, COMMON_OPTIONS, LAUNCHERS, RUNNERS, Runner};
use crate::Dialect;
use crate::shell::program_name;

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

/// A command that a prefix may cover, if its operands lead to nothing that the caller can't read.
#[derive(Debug, PartialEq, Eq)]
pub struct Prefixed<'a> {
    /// How many words the prefix has: two of `cargo test -p api`.
    pub length: usize,
    /// Every part of its arguments that a program could take for a path.
    pub operands: Vec<&'a str>,
    /// Those that git would take from the top of the checkout, as in `HEAD:src/a`.
    pub from_top: Vec<&'a str>,
}

/// `None` if only the exact command can be approved.
pub fn prefixed(words: &[String]) -> Option<Prefixed<'_>> {
    let launcher = LAUNCHERS
        .iter()
        .find_map(|launcher| matched(launcher, words));
    // What a launcher starts is a runner in turn.
    let (runner, length) = [0].into_iter().chain(launcher).find_map(|skipped| {
        RUNNERS.iter().find_map(|runner| {
            let mut lengths =
                (runner.commands.iter()).filter_map(|command| matched(command, &words[skipped..]));
            Some((runner, skipped + lengths.next()?))
        })
    })?;
    let is_git = words[..length]
        .iter()
        .any(|word| program_name(word) == "git");
    let (mut operands, mut from_top, mut previous) = (Vec::new(), Vec::new(), "");
    for word in &words[length..] {
        let value = if word.starts_with('-') {
            runner.value_of(word)?
        } else if runner.takes_targets && !is_check(word) && !is_value_of(previous, word) {
            return None;
        } else {
            word
        };
        if is_git && !word.starts_with('-') {
            // These are git's magic paths, such as `:/` and `:(icase)`.
            if word.starts_with(':') {
                return None;
            }
            let paths = word.split(':').skip(1);
            from_top
                .extend(paths.filter(|path| !path.starts_with("./") && !path.starts_with("../")));
        }
        let parts = value.split(['=', ':', ',']).filter(|part| !part.is_empty());
        operands.extend(parts);
        previous = word;
    }
    // The shell or the program would put other names, or a file's words, in the place of these.
    let stands_for_more =
        |part: &&str| part.contains(['*', '?', '[']) || part.starts_with(['~', '@']);
    (!operands.iter().any(stands_for_more)).then_some(Prefixed {
        length,
        operands,
        from_top,
    })
}

/// The number of words in `pattern`, if `words` start with it.
fn matched(pattern: &str, words: &[String]) -> Option<usize> {
    let mut length = 0;
    for choices in pattern.split(' ') {
        let word = words.get(length)?;
        let program = program_name(word);
        let word = match length {
            0 => program.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.'),
            _ => word,
        };
        let fits = |choice| {
            if choice == "CHECK" {
                is_check(word)
            } else {
                choice == word
            }
        };
        if !choices.split('|').any(fits) {
            return None;
        }
        length += 1;
    }
    Some(length)
}

/// Whether a script or target of this name tests, builds or lints: `test`, `lint:css`.
fn is_check(name: &str) -> bool {
    let is_plain = name
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || ":-_".contains(c));
    let mut parts = name.split([':', '-', '_']);
    is_plain
        && parts.next().is_some_and(|first| CHECKS.contains(&first))
        && !parts.any(|part| {
            ["clean", "deploy", "install", "publish", "push", "release"].contains(&part)
        })
}

impl Runner {
    /// What a harmless option carries with it, which may be nothing. `None` for any other option.
    fn value_of<'a>(&self, option: &'a str) -> Option<&'a str> {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let mut known = self.options.split(' ').chain(COMMON_OPTIONS.split(' '));
        if known.any(|known| known == name) {
            return Some(value);
        }
        let is_letter = |c: char| c.is_ascii_digit() || self.letters.contains(c);
        option[1..].chars().all(is_letter).then_some("")
    }
}

/// Whether `word` belongs to the option before it, and so is no target.
fn is_value_of(option: &str, word: &str) -> bool {
    option == "--tests" || (option == "-j" && word.parse::<u32>().is_ok())
}
