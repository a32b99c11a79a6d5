//! `find`: by file name or by content.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_files::{Cut, Findings, Hit, PassedOver, Reason, Search, Target};
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::{Error, Result};
use tabhand_protocol::output::{Output, Rest};

use super::{Explain, blocking, counted, scan_deadline, scope, within};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

// The limits of the tool that models know from Chat On Steroids.
pub const MAX_QUERY_CHARS: usize = 1000;
pub const MAX_GLOB_CHARS: usize = 200;
const MAX_EXCLUDED: usize = 50;
const DEFAULT_RESULTS: usize = 50;
pub const MAX_RESULTS: usize = 500;
pub const MAX_CONTEXT_LINES: usize = 20;

/// Dependencies and build output, for projects whose `.gitignore` does not name them.
const SKIPPED_FOLDERS: &str = "node_modules bower_components .venv __pycache__ .tox \
                               .mypy_cache .pytest_cache .ruff_cache .gradle .next .nuxt .turbo .cache .hg .svn Pods";
/// Projects also keep source code under these names.
const OUTPUT_FOLDERS: &str = "dist build out target venv";

pub struct Find;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The text to find, or a glob of names
    query: String,
    /// Where to search
    path: Option<String>,
    /// Search file names (default) or contents
    mode: Option<Mode>,
    /// Only files that match this glob
    include: Option<String>,
    /// Folder names to skip, replacing node_modules, build and the like
    exclude: Option<Vec<String>>,
    /// Match letter case
    #[serde(default)]
    case_sensitive: bool,
    /// Take query as a regex
    #[serde(default)]
    regex: bool,
    /// Results to give, default 50
    #[schemars(range(max = MAX_RESULTS))]
    max_results: Option<usize>,
    /// Lines around a match
    #[schemars(range(max = MAX_CONTEXT_LINES))]
    context: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Mode {
    Name,
    Content,
}

impl Tool for Find {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "find",
        surface: Surface::Core(Toolset::Codex),
        effect: Effect::Reads,
        capabilities: &[Capability::Search],
        description: "Find files by name or glob, or text in their contents. Honours .gitignore.",
        brief: "{query, mode?:\"name\"|\"content\", path?, include?:glob, regex?, context?:lines} search; by name or glob unless told",
        text_argument: Some("query"),
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        let Arguments {
            query,
            path,
            mode,
            include,
            exclude,
            case_sensitive,
            regex,
            max_results,
            context: around,
        } = arguments;
        check_query("`query`", &query)?;
        within(
            "the length of `include`",
            include.as_ref().map_or(0, |glob| glob.chars().count()),
            0..=MAX_GLOB_CHARS,
        )?;
        within(
            "the number of `exclude` names",
            exclude.as_ref().map_or(0, Vec::len),
            0..=MAX_EXCLUDED,
        )?;
        let lines = within("`context`", around.unwrap_or(0), 0..=MAX_CONTEXT_LINES)?;
        let usual = |names: &str| {
            let names = names.split_whitespace().filter(|_| exclude.is_none());
            Vec::from_iter(names.map(String::from))
        };
        let search = Search {
            target: match mode {
                Some(Mode::Content) => Target::Contents,
                // Only lines have lines around them.
                None if lines > 0 => Target::Contents,
                Some(Mode::Name) | None => Target::Names,
            },
            pattern: query,
            is_regex: regex,
            case_sensitive,
            path,
            glob: include,
            skip_folders: (exclude.clone()).unwrap_or_else(|| usual(SKIPPED_FOLDERS)),
            output_folders: usual(OUTPUT_FOLDERS),
            dot_files: true,
            honour_ignore_files: true,
            before: lines,
            after: lines,
            max_matches: within(
                "`max_results`",
                max_results.unwrap_or(DEFAULT_RESULTS),
                1..=MAX_RESULTS,
            )?,
            max_per_file: None,
            deadline: scan_deadline(&context),
        };
        blocking(context, move |context| {
            let started = Instant::now();
            let findings = tabhand_files::search(&scope(context)?, &search).explain(context)?;
            let mut output = report(&search, &findings);
            if search.target == Target::Names {
                output.add(
                    "[Only file names were searched; `mode` \"content\" looks inside.]",
                    Rest::Heading,
                );
            }
            let footer = format!(
                "files_scanned: {}, elapsed_ms: {}, results_returned: {}, truncated: {}",
                findings.files_scanned,
                started.elapsed().as_millis(),
                match_count(&findings),
                findings.cut.is_some()
            );
            Ok(output.with(footer, Rest::Heading))
        })
        .await
    }
}

pub fn check_query(name: &str, query: &str) -> Result<()> {
    if query.trim().is_empty() || query.contains('\n') {
        return Err(Error::unfit(format_args!(
            "{name} must be one line, and not blank"
        )));
    }
    within(
        &format!("the length of {name}"),
        query.chars().count(),
        1..=MAX_QUERY_CHARS,
    )
    .map(drop)
}

pub fn match_count(findings: &Findings) -> usize {
    findings.hits.iter().filter(|hit| !hit.is_context).count()
}

/// The count, the rows, and whatever kept the search from being complete.
pub fn report(search: &Search, findings: &Findings) -> Output {
    let rows = findings.hits.iter().map(
        |Hit {
             path,
             line,
             text,
             is_context,
         }| match line {
            Some(line) if *is_context => format!("{path}-{line}- {text}\n"),
            Some(line) => format!("{path}:{line}: {text}\n"),
            None => format!("{path}\n"),
        },
    );
    let rest = Rest::Rows {
        advice: "Narrow the search to see the others.".to_owned(),
    };
    let mut output = Output::text(counted(match_count(findings), "match", "matches"))
        .with(rows.collect::<String>(), rest);
    if let Some(caveat) = caveat(findings) {
        output.add(format!("[{caveat}]"), Rest::Heading);
    }
    output.summary.target.clone_from(&search.pattern);
    output
}

pub fn caveat(findings: &Findings) -> Option<String> {
    let cut = findings.cut.map(|cut| match cut {
        Cut::Matches => {
            "There are more matches than the limit; narrow the search, or raise it.".to_owned()
        }
        Cut::Time => "The time ran out before all was searched; give a narrower `path`.".to_owned(),
    });
    let skipped = counted(findings.skipped, "file or folder", "files or folders");
    let skipped = (findings.skipped > 0)
        .then(|| format!("{skipped} skipped: unreadable, or with a line over 16 MiB."));
    cut.into_iter()
        .chain(skipped)
        .chain(passed_over(findings))
        .reduce(|cut, skipped| format!("{cut} {skipped}"))
}

fn passed_over(findings: &Findings) -> Option<String> {
    let kinds = (findings.passed_over.iter()).map(|(reason, PassedOver { count, paths })| {
        let kind = match reason {
            Reason::SkippedFolder => "skipped folders",
            Reason::Ignored => "ignored by git",
            Reason::DotFile => "dot-files",
            Reason::Link => "links",
            Reason::Binary => "binary files",
            Reason::NotUtf8 => "not UTF-8, so only ASCII text can match",
        };
        let more = match count - paths.len() {
            0 => String::new(),
            more => format!(" and {more} more"),
        };
        format!("{kind} ({}{more})", paths.join(", ").replace('\n', "\\n"))
    });
    let kinds = kinds.reduce(|all, kind| format!("{all}; {kind}"))?;
    let is_reachable = (findings.passed_over.keys()).any(|reason| *reason != Reason::NotUtf8);
    let advice = if is_reachable {
        " To search one, give it as `path`."
    } else {
        ""
    };
    Some(format!("Not searched: {kinds}.{advice}"))
}
