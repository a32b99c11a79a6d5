//! Splits a command line into words and operators.

use std::iter::Peekable;
use std::str::Chars;

use crate::Dialect;

/// Punctuation that is part of an unquoted word, and runs nothing, in every supported shell.
const PLAIN: &str = "-_./:=,+~*?[]";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    /// Without its quotes.
    Word(String),
    /// A word whose value the shell computes: it holds a variable, or punctuation of unsure meaning.
    Computed,
    Pipe,
    /// `;` or a line break.
    Separator,
    Redirect,
}

/// `None` for an open quote, and for syntax that can hide or skip a command: `&&`, `||`, `&`,
/// substitutions, groups, comments and here-documents.
pub(super) fn tokens(command: &str, dialect: Dialect) -> Option<Vec<Token>> {
    let mut rest = command.trim_matches([' ', '\t', '\n']).chars().peekable();
    let mut tokens = Vec::new();
    while let Some(&next) = rest.peek() {
        if !ends_word(next) {
            tokens.push(word(&mut rest, dialect)?);
            continue;
        }
        rest.next();
        match (next, rest.peek()) {
            (' ' | '\t', _) => {}
            (';' | '\n', _) => tokens.push(Token::Separator),
            ('|', Some('|')) | ('<', Some('<')) => return None,
            ('|', _) => tokens.push(Token::Pipe),
            ('<' | '>', _) => {
                rest.next_if_eq(&'&');
                tokens.push(Token::Redirect);
            }
            _ => return None,
        }
    }
    Some(tokens)
}

fn ends_word(character: char) -> bool {
    " \t\n;|&<>()".contains(character)
}

fn word(rest: &mut Peekable<Chars>, dialect: Dialect) -> Option<Token> {
    let posix = dialect == Dialect::Posix;
    let mut text = String::new();
    let mut computed = false;
    let mut quote = None;
    while let Some(character) = rest.next_if(|next| quote.is_some() || !ends_word(*next)) {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"') => quote = Some('"'),
            (None, '\'') if dialect != Dialect::Cmd => quote = Some('\''),
            (Some('\''), _) => text.push(character),
            (_, '`') => return None,
            (None, '#') if text.is_empty() => return None,
            (_, '$') if rest.peek() == Some(&'(') => return None,
            (_, '$') => computed = true,
            (None, '\\') if posix => text.extend(Some(rest.next()?).filter(|next| *next != '\n')),
            (Some(_), '\\') if posix => match rest.next()? {
                '\n' => {}
                escaped @ ('$' | '`' | '"' | '\\') => text.push(escaped),
                other => text.extend(['\\', other]),
            },
            (Some(_), _) => text.push(character),
            (None, _) => {
                let of_dialect = if posix { "@%^#" } else { "\\" };
                let plain = character.is_alphanumeric()
                    || PLAIN.contains(character)
                    || of_dialect.contains(character)
                    || (character == '@' && !text.is_empty());
                computed |= !plain;
                text.push(character);
            }
        }
    }
    quote.is_none().then_some(if computed {
        Token::Computed
    } else {
        Token::Word(text)
    })
}
