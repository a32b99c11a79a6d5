//! How a project is tested, linted and built, as its manifests say.

use std::path::Path;

use serde_json::Value;
use tabhand_files::{Scope, slashed};
use tabhand_protocol::text::clip;

use crate::source::{self, one_line, word};

/// The scripts and targets whose names start so are shown, in this order.
const TASKS: [&str; 12] = [
    "test",
    "check",
    "lint",
    "format",
    "fmt",
    "typecheck",
    "build",
    "dev",
    "start",
    "serve",
    "verify",
    "ci",
];
const MAX_TASKS: usize = 10;
const MAX_SCRIPT_CHARS: usize = 80;
const MAX_PARTS: usize = 4;
const VIRTUAL_ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];
/// Each tool that a Python project's settings may speak of, and its command.
const PYTHON_TOOLS: [(&str, &str); 9] = [
    ("pytest", "pytest"),
    ("ruff", "ruff check"),
    ("ruff", "ruff format"),
    ("black", "black ."),
    ("isort", "isort ."),
    ("flake8", "flake8"),
    ("mypy", "mypy ."),
    ("pyright", "pyright"),
    ("tox", "tox"),
];
const PYTHON_SETTINGS: &str = "pyproject.toml setup.cfg setup.py tox.ini pytest.ini ruff.toml \
    .ruff.toml mypy.ini .flake8 requirements.txt requirements-dev.txt";
/// Manifests whose commands are the same in every project.
const FIXED: [(&str, &[&str]); 10] = [
    (
        "Cargo.toml",
        &["cargo test", "cargo clippy", "cargo fmt", "cargo build"],
    ),
    (
        "go.mod",
        &["go test ./...", "go vet ./...", "go build ./..."],
    ),
    ("pom.xml", &["mvn test", "mvn package"]),
    ("gradlew", &["./gradlew test", "./gradlew build"]),
    (
        "CMakeLists.txt",
        &[
            "cmake -B build",
            "cmake --build build",
            "ctest --test-dir build",
        ],
    ),
    ("mix.exs", &["mix test", "mix format"]),
    ("Package.swift", &["swift test", "swift build"]),
    (".rspec", &["bundle exec rspec"]),
    ("noxfile.py", &["nox"]),
    (".pre-commit-config.yaml", &["pre-commit run --all-files"]),
];

/// One line for each manifest of `folder`, and of a few of the folders right in it, which
/// `files` shows.
pub fn describe(scope: &Scope, folder: &Path, files: &[String]) -> Vec<String> {
    let is_manifest = |name| ["package.json", "pyproject.toml", "go.mod"].contains(&name);
    let mut parts = Vec::from_iter(files.iter().filter_map(|path| {
        let (part, name) = path.split_once('/')?;
        is_manifest(name).then(|| folder.join(part))
    }));
    parts.dedup();
    let folders = std::iter::once(folder).chain(parts.iter().take(MAX_PARTS).map(|part| &**part));
    let mut lines = Vec::new();
    for folder in folders {
        let part = Part { scope, folder };
        let fixed = (FIXED.iter().filter(|(name, _)| part.has(name)))
            .map(|(name, commands)| part.line(name, commands.iter().map(|one| format!("`{one}`"))));
        let read = [
            part.scripts(),
            part.python(),
            part.targets(&["Makefile", "makefile", "GNUmakefile"], "make"),
            part.targets(&["justfile", "Justfile"], "just"),
        ];
        for line in read.into_iter().chain(fixed).chain([part.venv()]).flatten() {
            if !lines.contains(&line) {
                lines.push(line);
            }
        }
    }
    lines
}

fn rank(task: &str) -> Option<usize> {
    TASKS.iter().position(|start| {
        (task.strip_prefix(start))
            .is_some_and(|rest| rest == "s" || !rest.starts_with(|c: char| c.is_ascii_alphabetic()))
    })
}

/// The plain names come before their variants, such as `test:watch`.
fn chosen<'a>(tasks: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut tasks = Vec::from_iter(tasks.filter(|task| rank(task).is_some()));
    tasks.sort_by_key(|task| (!TASKS.contains(task), rank(task), *task));
    tasks.dedup();
    tasks.truncate(MAX_TASKS);
    tasks
}

struct Part<'a> {
    scope: &'a Scope,
    folder: &'a Path,
}

impl Part<'_> {
    fn has(&self, name: &str) -> bool {
        let path = slashed(&self.folder.join(name));
        self.scope.locate(&path).is_some()
    }

    /// Lock files and dependencies lie at the top of a workspace.
    fn nearest(&self, name: &str) -> Option<&Path> {
        let has_it = |folder: &&Path| self.scope.locate(&slashed(&folder.join(name))).is_some();
        self.folder.ancestors().find(has_it)
    }

    fn text(&self, name: &str) -> Option<String> {
        source::text(self.scope, &self.folder.join(name))
    }

    fn line(&self, manifest: &str, commands: impl Iterator<Item = String>) -> Option<String> {
        let commands = Vec::from_iter(commands);
        let shown = word(&self.scope.show(&self.folder.join(manifest)));
        (!commands.is_empty()).then(|| format!("{shown}: {}", commands.join(", ")))
    }

    fn scripts(&self) -> Option<String> {
        let manifest: Value = serde_json::from_str(&self.text("package.json")?).ok()?;
        let named = manifest["packageManager"].as_str().unwrap_or_default();
        let managers = [
            ("npm", "package-lock.json"),
            ("pnpm", "pnpm-lock.yaml"),
            ("yarn", "yarn.lock"),
            ("bun", "bun.lock"),
            ("bun", "bun.lockb"),
        ];
        let (manager, _) = (managers.iter().find(|(name, _)| named.starts_with(name)))
            .or_else(|| (managers.iter()).find(|(_, lock)| self.nearest(lock).is_some()))
            .unwrap_or(&managers[0]);
        let scripts = manifest["scripts"].as_object()?;
        let commands = chosen(scripts.keys().map(String::as_str)).into_iter();
        let commands = commands.map(|name| {
            let script = one_line(scripts[name].as_str().unwrap_or_default());
            let script = clip(&script, MAX_SCRIPT_CHARS);
            format!("`{manager} run {}` ({script})", word(name))
        });
        let needs_packages = ["dependencies", "devDependencies"]
            .map(|key| manifest[key].as_object().is_some_and(|all| !all.is_empty()))
            .contains(&true);
        let is_installed = ["node_modules", ".pnp.cjs"].map(|name| self.nearest(name).is_some());
        let install = (needs_packages && !is_installed.contains(&true))
            .then(|| format!("but first `{manager} install`"));
        self.line("package.json", commands.chain(install))
    }

    fn python(&self) -> Option<String> {
        let names = PYTHON_SETTINGS.split_whitespace();
        let found = Vec::from_iter(names.filter_map(|name| Some((name, self.text(name)?))));
        let speaks_of = |tool: &str| {
            found.iter().any(|(name, text)| {
                let mut words = text.split(|c: char| !c.is_ascii_alphanumeric());
                name.contains(tool) || words.any(|word| word == tool)
            })
        };
        let runner = ["uv", "poetry", "pdm"]
            .into_iter()
            .find(|tool| self.nearest(&format!("{tool}.lock")).is_some())
            .map_or(String::new(), |tool| format!("{tool} run "));
        let commands = (PYTHON_TOOLS.iter().filter(|(tool, _)| speaks_of(tool)))
            .map(|(_, command)| format!("`{runner}{command}`"));
        self.line(found.first()?.0, commands)
    }

    fn targets(&self, names: &[&str], program: &str) -> Option<String> {
        let (name, text) = names
            .iter()
            .find_map(|name| Some((name, self.text(name)?)))?;
        let targets = text.lines().filter_map(|line| {
            let (head, rest) = line.split_once(':')?;
            let target = head.split(' ').next()?;
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
            let is_rule = !rest.starts_with('=') && !head.contains(" =");
            (is_rule && target.chars().all(is_plain)).then_some(target)
        });
        let commands = chosen(targets).into_iter();
        self.line(name, commands.map(|name| format!("`{program} {name}`")))
    }

    /// Each command has a fresh shell, so `activate` would be lost. Its programs work without it.
    fn venv(&self) -> Option<String> {
        let venv = VIRTUAL_ENVIRONMENTS
            .iter()
            .find_map(|name| Some(self.nearest(&format!("{name}/pyvenv.cfg"))?.join(name)))?;
        let (programs, ending) = if venv.join("Scripts").is_dir() {
            ("Scripts", ".exe")
        } else {
            ("bin", "")
        };
        let is_there = |tool: &&str| {
            let program = venv.join(programs).join(format!("{tool}{ending}"));
            program.symlink_metadata().is_ok()
        };
        let tools = PYTHON_TOOLS.iter().map(|(tool, _)| *tool).chain(["pip"]);
        let mut tools = Vec::from_iter(tools.filter(is_there));
        tools.dedup();
        let shown = self.scope.show(&venv);
        let python = word(&format!("{shown}/{programs}/python"));
        let mut line = format!(
            "{} is a virtual environment, and is not activated: run `{python} -m MODULE`.",
            word(&shown)
        );
        if !tools.is_empty() {
            line += &format!(" It has {}.", tools.join(", "));
        }
        Some(line)
    }
}
