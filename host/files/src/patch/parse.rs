//! The grammar of `apply_patch`.

use std::iter::Peekable;

use super::{Chunk, Line, Operation, Patch};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} of the patch: {problem}")]
pub struct PatchError {
    pub line: usize,
    pub problem: Problem,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("the first line must be '{BEGIN}'")]
    NoBegin,
    #[error("the last line must be '{END}'")]
    NoEnd,
    #[error("the patch names no file")]
    NoOperations,
    #[error("expected '{ADD} PATH', '{UPDATE} PATH' or '{DELETE} PATH'")]
    BadHeader,
    #[error("the header has no path")]
    NoPath,
    #[error("each line of an added file must start with '+'")]
    BadAddLine,
    #[error("an update needs at least one chunk, or '{MOVE} PATH'")]
    EmptyUpdate,
    #[error("the chunk has no lines")]
    EmptyChunk,
    #[error("each line of a chunk must start with a space, '-' or '+'")]
    BadChunkLine,
    #[error("only '@@' or another file may follow '{END_OF_FILE}'")]
    AfterEndOfFile,
}

impl Problem {
    fn on(self, line: usize) -> PatchError {
        PatchError {
            line,
            problem: self,
        }
    }
}

/// A line of the patch and its number.
type Numbered<'a> = (usize, &'a str);

impl Patch {
    pub fn parse(text: &str) -> Result<Self, PatchError> {
        let lines: Vec<Numbered> = (1..)
            .zip(text.trim_start_matches('\u{feff}').trim().lines())
            .collect();
        let inner = match lines.as_slice() {
            [
                (_, "<<EOF" | "<<'EOF'" | "<<\"EOF\""),
                inner @ ..,
                (_, last),
            ] if last.ends_with("EOF") => inner,
            all => all,
        };
        let body = match inner {
            [(_, first), body @ .., (_, last)] if first.trim() == BEGIN && last.trim() == END => {
                body
            }
            [(_, first), ..] if first.trim() == BEGIN => return Err(Problem::NoEnd.on(lines.len())),
            _ => return Err(Problem::NoBegin.on(1)),
        };
        let mut rest = body.iter().copied().peekable();
        let mut operations = Vec::new();
        while let Some((number, line)) = rest.next() {
            let line = line.trim();
            if let Some(path) = path_after(ADD, (number, line))? {
                operations.push(Operation::Add {
                    path,
                    content: added(&mut rest)?,
                });
            } else if let Some(path) = path_after(DELETE, (number, line))? {
                operations.push(Operation::Delete { path });
            } else if let Some(path) = path_after(UPDATE, (number, line))? {
                operations.push(update(path, number, &mut rest)?);
            } else if !line.is_empty() {
                return Err(Problem::BadHeader.on(number));
            }
        }
        if operations.is_empty() {
            Err(Problem::NoOperations.on(lines.len()))
        } else {
            Ok(Self { operations })
        }
    }
}

fn path_after(header: &str, (number, line): Numbered) -> Result<Option<String>, PatchError> {
    match line.strip_prefix(header).map(str::trim) {
        Some("") => Err(Problem::NoPath.on(number)),
        path => Ok(path.map(str::to_owned)),
    }
}

fn is_header(line: &str) -> bool {
    [ADD, DELETE, UPDATE]
        .iter()
        .any(|header| line.starts_with(header))
}

fn added<'a>(
    rest: &mut Peekable<impl Iterator<Item = Numbered<'a>>>,
) -> Result<String, PatchError> {
    let mut content = String::new();
    // A blank line may part two files, but inside one it is a line that lost its `+`.
    let mut blank = None;
    while let Some((number, line)) = rest.next_if(|(_, line)| !is_header(line.trim_start())) {
        match line.strip_prefix('+') {
            Some(text) if blank.is_none() => content.extend([text, "\n"]),
            None if line.trim().is_empty() => blank = blank.or(Some(number)),
            _ => return Err(Problem::BadAddLine.on(blank.unwrap_or(number))),
        }
    }
    Ok(content)
}

fn update<'a>(
    path: String,
    header_line: usize,
    rest: &mut Peekable<impl Iterator<Item = Numbered<'a>>>,
) -> Result<Operation, PatchError> {
    let move_to = match rest.next_if(|(_, line)| line.starts_with(MOVE)) {
        Some(line) => path_after(MOVE, line)?,
        None => None,
    };
    let mut chunks = Vec::new();
    loop {
        while rest.next_if(|(_, line)| line.is_empty()).is_some() {}
        match rest.peek() {
            Some(&(number, line)) if !is_header(line) => chunks.push(chunk(number, rest)?),
            _ => break,
        }
    }
    if chunks.is_empty() && move_to.is_none() {
        return Err(Problem::EmptyUpdate.on(header_line));
    }
    Ok(Operation::Update {
        path,
        move_to,
        chunks,
    })
}

/// `-3,4 +3,5 @@`, as a unified diff has. Models miscount them, so the chunk's lines must place it.
fn is_line_ranges(anchor: &str) -> bool {
    let is_range = |word: &str, sign| {
        (word.strip_prefix(sign))
            .is_some_and(|range| range.split(',').all(|number| number.parse::<u32>().is_ok()))
    };
    let words = Vec::from_iter(anchor.split(' ').take(3));
    matches!(words[..], [old, new, "@@"] if is_range(old, '-') && is_range(new, '+'))
}

fn chunk<'a>(
    first_line: usize,
    rest: &mut Peekable<impl Iterator<Item = Numbered<'a>>>,
) -> Result<Chunk, PatchError> {
    let mut chunk = Chunk::default();
    while let Some((_, line)) = rest.next_if(|(_, line)| line.starts_with("@@")) {
        let anchor = line[2..].strip_prefix(' ').unwrap_or(&line[2..]).trim_end();
        if is_line_ranges(anchor) {
            chunk.had_ranges = true;
            continue;
        }
        chunk
            .anchors
            .extend((!anchor.is_empty()).then(|| anchor.to_owned()));
    }
    let mut trailing_blanks = 0;
    while let Some((number, line)) =
        rest.next_if(|(_, line)| !line.starts_with("@@") && !is_header(line))
    {
        if chunk.at_end {
            if line.trim().is_empty() {
                continue;
            }
            return Err(Problem::AfterEndOfFile.on(number));
        }
        if line.trim_end() == END_OF_FILE {
            chunk.at_end = true;
            continue;
        }
        trailing_blanks = if line.is_empty() {
            trailing_blanks + 1
        } else {
            0
        };
        chunk.lines.push(match line.split_at_checked(1) {
            Some((" ", text)) => Line::Keep(text.to_owned()),
            Some(("-", text)) => Line::Remove(text.to_owned()),
            Some(("+", text)) => Line::Add(text.to_owned()),
            _ if line.is_empty() => Line::Keep(String::new()),
            _ => return Err(Problem::BadChunkLine.on(number)),
        });
    }
    // Spacing after a pure insertion is not context: it would pull the lines to some blank line.
    let spoken = chunk.lines.len() - trailing_blanks;
    if chunk.lines[..spoken]
        .iter()
        .all(|line| matches!(line, Line::Add(_)))
    {
        chunk.lines.truncate(spoken);
    }
    if chunk.lines.is_empty() {
        Err(Problem::EmptyChunk.on(first_line))
    } else {
        Ok(chunk)
    }
}
