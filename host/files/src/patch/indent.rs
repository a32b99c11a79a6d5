//! The indentation of new lines, where a chunk's old lines are indented otherwise than the file's.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::paths::names::{is_invisible, look_alike};
use crate::text::shown_lines;

/// Enough of a file to tell how it indents.
const MAX_SAMPLED_LINES: usize = 5000;

/// The indentation of one old line: as the patch typed it, and as the file has it.
#[derive(Clone, Copy)]
pub(super) struct Pair<'a> {
    pub typed: &'a str,
    pub real: &'a str,
    pub is_context: bool,
}

/// A line's indentation and the rest. Invisible characters before the indentation are in neither.
pub(super) fn split(line: &str) -> (&str, &str) {
    let visible = line.trim_start_matches(is_invisible);
    match visible.len() - visible.trim_start().len() {
        0 => ("", line),
        length => visible.split_at(length),
    }
}

/// What each indentation in `added` stands for in the file. `None` if any of them is in doubt,
/// since a guess could change what a program means.
pub(super) fn translate<'a>(
    mut pairs: Vec<Pair>,
    added: &HashSet<&'a str>,
    body: &[u8],
) -> Option<HashMap<&'a str, String>> {
    let is_right = |pair: &Pair| look_alike(pair.typed) == look_alike(pair.real);
    if pairs.iter().all(is_right) {
        let real: HashMap<_, _> = pairs.iter().map(|pair| (pair.typed, pair.real)).collect();
        let same = |typed: &&'a str| (*typed, real.get(typed).unwrap_or(typed).to_string());
        return Some(added.iter().map(same).collect());
    }
    // A context line that lacks its leading space looks indented by one less, and says nothing of new lines.
    for pair in &mut pairs {
        let lacks_sign = pair.is_context && pair.real.strip_prefix(' ') == Some(pair.typed);
        if lacks_sign && !added.contains(pair.typed) {
            pair.typed = pair.real;
        }
    }
    let mut known: HashMap<&str, Option<&str>> = HashMap::new();
    for pair in &pairs {
        let real = known.entry(pair.typed).or_insert(Some(pair.real));
        *real = real.filter(|real| *real == pair.real);
    }
    // Lines that take the place of rightly indented ones are right too, whatever slip the context has.
    let (right, wrong): (Vec<&Pair>, Vec<_>) =
        (pairs.iter().filter(|pair| !pair.is_context)).partition(|pair| pair.typed == pair.real);
    if wrong.is_empty() {
        known.extend(right.iter().map(|pair| (pair.typed, Some(pair.real))));
    }
    let unit = Run::unit_of(body);
    let shares_mistake =
        (added.iter()).any(|typed| matches!(known.get(typed), Some(Some(real)) if real != typed));
    let (all_right, rule) = (
        pairs.iter().all(is_right),
        Rule::fitting(&pairs, added, unit, shares_mistake),
    );
    let translated = |typed: &'a str| match known.get(typed) {
        Some(real) => real.map(str::to_owned),
        None if all_right => Run::of(typed)?.is_whole(unit).then(|| typed.to_owned()),
        None => rule.as_ref()?.apply(typed),
    };
    (added.iter())
        .map(|typed| Some((*typed, translated(typed)?)))
        .collect()
}

/// Indentation that is all tabs or all spaces.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    tabs: bool,
    width: isize,
}

impl Run {
    fn of(indent: &str) -> Option<Self> {
        let tabs = indent.starts_with('\t');
        let is_pure = (indent.bytes()).all(|byte| byte == if tabs { b'\t' } else { b' ' });
        let width = indent.len() as isize;
        is_pure.then_some(Self { tabs, width })
    }

    /// The step by which the file most often indents.
    fn unit_of(body: &[u8]) -> Self {
        let (mut steps, mut last) = (BTreeMap::new(), 0);
        for line in shown_lines(body).take(MAX_SAMPLED_LINES) {
            if let (indent, rest) = split(&line)
                && let Some(run) = Self::of(indent).filter(|_| !rest.is_empty())
            {
                // One space deeper is the inside of a block comment.
                if run.width - last > isize::from(!run.tabs) {
                    let width = if run.tabs { 1 } else { run.width - last };
                    *steps.entry(Self { width, ..run }).or_insert(0) += 1;
                }
                last = run.width;
            }
        }
        let commonest = steps.into_iter().rev().max_by_key(|(_, count)| *count);
        let usual = Self {
            tabs: false,
            width: 4,
        };
        commonest.map_or(usual, |(step, _)| step)
    }

    fn is_whole(self, unit: Self) -> bool {
        self.width == 0 || (self.tabs == unit.tabs && self.width % unit.width == 0)
    }
}

/// The patch counts levels in steps of its own, and from a margin of its own.
struct Rule {
    step: isize,
    unit: Run,
    /// A width in the patch, and the width that it has in the file.
    origin: (isize, isize),
}

impl Rule {
    /// The rule that explains every pair, if new lines can be trusted to follow it too.
    fn fitting(
        pairs: &[Pair],
        added: &HashSet<&str>,
        unit: Run,
        shares_mistake: bool,
    ) -> Option<Self> {
        let typed = pairs
            .iter()
            .map(|pair| pair.typed)
            .chain(added.iter().copied());
        let typed: Vec<_> = typed.map(Run::of).collect::<Option<_>>()?;
        let tabs = typed.iter().any(|run| run.tabs);
        if typed.iter().any(|run| run.width > 0 && run.tabs != tabs) {
            return None;
        }
        let origin = (typed.first()?.width, Run::of(pairs.first()?.real)?.width);
        let other_kind = tabs != unit.tabs;
        let start = if other_kind { origin.0 } else { 0 };
        let common = (typed.iter()).fold(start, |common, run| gcd(common, run.width - origin.0));
        let steps = match (tabs, other_kind) {
            (true, _) => [Some(1), None],
            (false, true) => [[2, 4, 8].contains(&common).then_some(common), None],
            (false, false) => [[2, 4].contains(&common).then_some(common), Some(unit.width)],
        };
        let mut rules = (steps.into_iter().flatten()).map(|step| Self { step, unit, origin });
        let rule = rules.find(|rule| {
            (pairs.iter()).all(|pair| rule.apply(pair.typed).as_deref() == Some(pair.real))
        })?;
        // Otherwise the new lines may be right as they are, and only the old ones mistyped.
        let only_kind_differs = other_kind && rule.apply("").as_deref() == Some("");
        (shares_mistake || only_kind_differs).then_some(rule)
    }

    fn apply(&self, typed: &str) -> Option<String> {
        let distance = typed.len() as isize - self.origin.0;
        let width = self.origin.1 + distance / self.step * self.unit.width;
        let width = usize::try_from(width).ok()?;
        (distance % self.step == 0).then(|| if self.unit.tabs { "\t" } else { " " }.repeat(width))
    }
}

fn gcd(one: isize, other: isize) -> isize {
    if other == 0 {
        one.abs()
    } else {
        gcd(other, one % other)
    }
}
