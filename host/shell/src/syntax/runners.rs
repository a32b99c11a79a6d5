//! The programs that may have a prefix, each with the options that neither run another program nor
//! name a file to write. An option that is not listed makes the command ask.

pub(super) struct Runner {
    /// Words, with `|` between the choices for one. `CHECK` is a name that starts with one of [`CHECKS`].
    pub commands: &'static [&'static str],
    /// Options of one letter, which may be joined to each other and to digits.
    pub letters: &'static str,
    pub options: &'static str,
    /// Whether its operands name more things to do, as those of `make` do.
    pub takes_targets: bool,
}

pub(super) const CHECKS: [&str; 9] = [
    "test",
    "tests",
    "build",
    "lint",
    "check",
    "typecheck",
    "compile",
    "verify",
    "vet",
];

/// These start the program that follows them.
pub(super) const LAUNCHERS: [&str; 5] = [
    "python|py -m",
    "uv|poetry|pipenv run",
    "npx|bunx",
    "npm|pnpm|yarn|bundle exec",
    "pnpm|yarn",
];

pub(super) const COMMON_OPTIONS: &str = "-- --color --no-color --quiet --verbose";

const fn runner(
    commands: &'static [&'static str],
    letters: &'static str,
    options: &'static str,
) -> Runner {
    Runner {
        commands,
        letters,
        options,
        takes_targets: false,
    }
}

pub(super) const RUNNERS: &[Runner] = &[
    runner(
        &[
            "git status|diff|log|show|blame|grep|shortlog|describe|ls-files|ls-tree|rev-parse|rev-list|merge-base",
        ],
        "abceilnpqrsuvwzABCEFGHILMPRSUW",
        "--abbrev-commit --abbrev-ref --after --all --always --author --before --branch --cached --check \
         --count --date --decorate --diff-filter --exclude-standard --exit-code --find-renames \
         --first-parent --follow --format --graph --grep --ignore-all-space --ignore-case --ignored \
         --line-number --max-count --merges --name-only --name-status --no-ext-diff --no-merges \
         --no-patch --numstat --oneline --others --patch --porcelain --pretty --reverse --short \
         --shortstat --show-toplevel --since --staged --stat --summary --tags --unified --until \
         --untracked-files --verify --word-diff",
    ),
    runner(
        &["cargo test|build|check|clippy|bench", "cargo nextest run"],
        "jpqrvADFW",
        "--all --all-features --all-targets --bench --benches --bin --bins --doc --exact --example \
         --examples --exclude --features --frozen --ignored --include-ignored --jobs --keep-going --lib \
         --list --locked --message-format --no-capture --no-default-features --no-deps --no-fail-fast \
         --no-run --nocapture --offline --package --profile --release --show-output --skip --test \
         --test-threads --tests --workspace",
    ),
    runner(
        &["go test|build|vet", "golangci-lint run"],
        "v",
        "-bench -benchmem -count -cover -failfast -json -list -parallel -race -run -short -shuffle \
         -skip -tags -timeout",
    ),
    runner(
        &[
            "npm|pnpm|yarn|bun run CHECK",
            "npm|bun test",
            "pnpm|yarn CHECK",
            "node --test",
            "deno test|lint|check",
            "vitest run",
            "jest|mocha|eslint|tsc",
            "playwright test",
        ],
        "gt",
        "--bail --ci --coverage --filter --grep --if-present --max-warnings --noEmit --passWithNoTests \
         --pretty --run --runInBand --silent --test-name-pattern --test-only --testNamePattern \
         --testPathPattern --timeout --watch --watchAll --workspace --workspaces",
    ),
    runner(
        &["pytest|unittest|mypy|pyright|flake|pylint", "ruff check"],
        "klmnqsvx",
        "-ra -rA --co --collect-only --deselect --disable-warnings --durations --exitfirst --failfast \
         --ff --ignore --last-failed --lf --maxfail --no-header --select --strict --tb",
    ),
    runner(
        &[
            "dotnet|swift test|build",
            "mix test|compile",
            "dart|flutter test|analyze",
            "rspec|rubocop|phpunit|ctest|shellcheck",
        ],
        "jv",
        "--configuration --fail-fast --filter --no-build --no-restore --nologo --output-on-failure --verbosity",
    ),
    Runner {
        takes_targets: true,
        ..runner(&["make CHECK"], "jks", "--keep-going --silent")
    },
    Runner {
        takes_targets: true,
        ..runner(
            &["just|gradle|gradlew|mvn|mvnw CHECK"],
            "q",
            "-Dtest --info --offline --stacktrace --tests",
        )
    },
];
