//! `find`: by file name or by content.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use tabhand_files::{Cut, Findings, Hit, Search, Target};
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

/// Dependencies and build output, for projects whose `.gitignore` does not name them.
const SKIPPED_FOLDERS: &str = "node_modules bower_components dist build out target venv .venv __pycache__ .tox \
                               .mypy_cache .pytest_cache .ruff_cache .gradle .next .nuxt .turbo .cache .hg .svn Pods";

pub struct Find;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The text to find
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
        description: "Find text in file names or contents. Honours .gitignore.",
        brief: "{query, mode?:\"name\"|\"content\", path?, include?:glob, regex?} search; by name unless told",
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
        let search = Search {
            target: if matches!(mode, Some(Mode::Content)) {
                Target::Contents
            } else {
                Target::Names
            },
            pattern: query,
            is_regex: regex,
            case_sensitive,
            path,
            glob: include,
            skip_folders: exclude.unwrap_or_else(|| {
                SKIPPED_FOLDERS
                    .split_whitespace()
                    .map(String::from)
                    .collect()
            }),
            dot_files: true,
            honour_ignore_files: true,
            before: 0,
            after: 0,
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
            if findings.hits.is_empty() && search.target == Target::Names {
                output.add("Only file names were searched, for this text and not as a glob; `mode` \"content\" looks inside.", Rest::Heading);
            }
            let footer = format!(
                "files_scanned: {}, elapsed_ms: {}, results_returned: {}, truncated: {}",
                findings.files_scanned,
                started.elapsed().as_millis(),
                findings.hits.len(),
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
        .reduce(|cut, skipped| format!("{cut} {skipped}"))
}
