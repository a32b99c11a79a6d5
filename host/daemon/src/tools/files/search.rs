//! The catdesk set's `search`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tabhand_files::Target;
use tabhand_protocol::config::Toolset;
use tabhand_protocol::error::Result;
use tabhand_protocol::output::Output;

use super::find::{self, MAX_CONTEXT_LINES, MAX_GLOB_CHARS, MAX_RESULTS};
use super::{Explain, blocking, scan_deadline, scope, within};
use crate::services::policy::Capability;
use crate::tools::{Context, Effect, Spec, Surface, Tool};

// The limits of the tool that models know from CatDesk.
const DEFAULT_MATCHES: usize = 100;

pub struct Search;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Arguments {
    /// The regex to find
    pattern: String,
    /// Where to search
    path: Option<String>,
    /// Only files that match this glob
    glob: Option<String>,
    /// Take pattern as plain text
    #[serde(default)]
    fixed_strings: bool,
    /// Ignore letter case
    #[serde(default)]
    case_insensitive: bool,
    /// Also search dot-files
    #[serde(default)]
    include_hidden: bool,
    /// Also search what .gitignore names
    #[serde(default)]
    no_ignore: bool,
    /// Lines around each match; overrides before and after
    #[schemars(range(max = MAX_CONTEXT_LINES))]
    context: Option<usize>,
    /// Lines before each match
    before: Option<usize>,
    /// Lines after each match
    after: Option<usize>,
    /// Matches in all, default 100
    #[schemars(range(max = MAX_RESULTS))]
    max_matches: Option<usize>,
    /// Matches in one file
    max_matches_per_file: Option<usize>,
}

impl Tool for Search {
    type Arguments = Arguments;
    const SPEC: Spec<'static> = Spec {
        name: "search",
        surface: Surface::Core(Toolset::Catdesk),
        effect: Effect::Reads,
        capabilities: &[Capability::Search],
        description: "Search file contents with a regex, as ripgrep does.",
        brief: "{pattern, path?, glob?, fixed_strings?, case_insensitive?, context?} regex search, as ripgrep",
        text_argument: Some("pattern"),
    };

    async fn run(arguments: Arguments, context: Context) -> Result<Output> {
        find::check_query("`pattern`", &arguments.pattern)?;
        within(
            "the length of `glob`",
            arguments
                .glob
                .as_ref()
                .map_or(0, |glob| glob.chars().count()),
            0..=MAX_GLOB_CHARS,
        )?;
        let lines = |name, given: Option<usize>| {
            given
                .map(|count| within(name, count, 0..=MAX_CONTEXT_LINES))
                .transpose()
        };
        let matches = |name, given: Option<usize>| {
            given
                .map(|count| within(name, count, 1..=MAX_RESULTS))
                .transpose()
        };
        let around = lines("`context`", arguments.context)?;
        let search = tabhand_files::Search {
            target: Target::Contents,
            pattern: arguments.pattern,
            is_regex: !arguments.fixed_strings,
            case_sensitive: !arguments.case_insensitive,
            path: arguments.path,
            glob: arguments.glob,
            skip_folders: Vec::new(),
            output_folders: Vec::new(),
            dot_files: arguments.include_hidden,
            honour_ignore_files: !arguments.no_ignore,
            before: around.or(lines("`before`", arguments.before)?).unwrap_or(0),
            after: around.or(lines("`after`", arguments.after)?).unwrap_or(0),
            max_matches: matches("`max_matches`", arguments.max_matches)?
                .unwrap_or(DEFAULT_MATCHES),
            max_per_file: matches("`max_matches_per_file`", arguments.max_matches_per_file)?
                .map(|count| count as u64),
            deadline: scan_deadline(&context),
        };
        blocking(context, move |context| {
            let findings = tabhand_files::search(&scope(context)?, &search).explain(context)?;
            let results = (findings.hits.iter())
                .map(|hit| json!({ "path": hit.path, "line": hit.line, "text": hit.text, "isContext": hit.is_context }));
            let structured = json!({
                "toolName": Self::SPEC.name,
                "searchResults": results.collect::<Vec<_>>(),
                "matchCount": find::match_count(&findings),
                "searchTruncated": findings.cut.is_some(),
                "searchLimit": search.max_matches,
                "searchBackend": "rg",
                "searchBackendNote": find::caveat(&findings),
                "searchPattern": search.pattern,
                "searchPath": search.path.as_deref().unwrap_or("."),
            });
            Ok(Output { structured: Some(structured), ..find::report(&search, &findings) })
        })
        .await
    }
}
