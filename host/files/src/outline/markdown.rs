//! The headings of a Markdown document, each with its section.

use super::Definition;

const MAX_LEVEL: usize = 6;

pub(super) fn headings(text: &str) -> Vec<Definition> {
    let lines: Vec<_> = text.lines().map(str::trim_end).collect();
    let front_matter = (lines.first() == Some(&"---"))
        .then(|| lines.iter().skip(1).position(|line| *line == "---"))
        .flatten()
        .map_or(0, |end| end + 2);
    let mut found: Vec<Definition> = Vec::new();
    // The sections that have not ended, each with its level.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let mut fence: Option<&str> = None;
    for (index, line) in lines.iter().enumerate().skip(front_matter) {
        let bare = line.trim_start();
        let marks = &bare[..bare.len() - bare.trim_start_matches(['`', '~']).len()];
        match fence {
            Some(opener) if marks == bare && marks.starts_with(opener) => fence = None,
            Some(_) => {}
            None if marks.len() >= 3 && !bare[marks.len()..].contains('`') => fence = Some(marks),
            None => {
                if let Some((level, title)) = heading(line, lines.get(index + 1).copied()) {
                    while open.pop_if(|(_, outer)| *outer >= level).is_some() {}
                    open.push((found.len(), level));
                    found.push(Definition {
                        name: title.to_owned(),
                        label: format!("{} {title}", "#".repeat(level)),
                        depth: 0,
                        lead: index + 1,
                        first: index + 1,
                        last: index + 1,
                    });
                }
            }
        }
        for (place, _) in open.iter().filter(|_| !line.is_empty()) {
            found[*place].last = index + 1;
        }
    }
    found
}

fn heading<'a>(line: &'a str, next: Option<&str>) -> Option<(usize, &'a str)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    if (1..=MAX_LEVEL).contains(&level) && title.starts_with([' ', '\t']) {
        let unclosed = title.trim_end_matches('#');
        let title = unclosed.strip_suffix(' ').unwrap_or(title);
        return Some((level, title.trim()));
    }
    let underline =
        next.filter(|next| next.len() >= 2 && line.starts_with(char::is_alphanumeric))?;
    let level = ['=', '-']
        .into_iter()
        .position(|mark| underline.chars().all(|c| c == mark))?;
    Some((level + 1, line))
}
