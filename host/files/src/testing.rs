//! A scratch project and an in-memory journal for this crate's tests.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, io};

use proptest::test_runner::{Config, RngSeed};

use crate::*;

pub struct Project {
    /// Holds the project, so that there is an outside.
    pub outer: PathBuf,
    pub dir: PathBuf,
    _scratch: tempfile::TempDir,
}

#[derive(Default)]
pub struct Memory {
    pub begun: u64,
    pub committed: Vec<u64>,
    pub abandoned: Vec<u64>,
    pub fails_to_commit: bool,
    /// Runs once the change is recorded, to stand for another program.
    pub meanwhile: Option<Box<dyn FnOnce()>>,
}

impl Journal for Memory {
    fn begin(&mut self, _: &[Step]) -> io::Result<u64> {
        self.meanwhile.take().into_iter().for_each(|act| act());
        self.begun += 1;
        Ok(self.begun)
    }

    fn commit(&mut self, id: u64) -> io::Result<()> {
        if self.fails_to_commit {
            return Err(io::ErrorKind::StorageFull.into());
        }
        self.committed.push(id);
        Ok(())
    }

    fn abandon(&mut self, id: u64) -> io::Result<()> {
        self.abandoned.push(id);
        Ok(())
    }
}

impl Project {
    pub fn new(files: &[(&str, &str)]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let outer = scratch.path().canonicalize().unwrap();
        let project = Self {
            dir: outer.join("project"),
            outer,
            _scratch: scratch,
        };
        fs::create_dir(&project.dir).unwrap();
        files
            .iter()
            .for_each(|(path, text)| project.write(path, text));
        project
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn text(&self, path: &str) -> String {
        fs::read_to_string(self.dir.join(path)).unwrap()
    }

    pub fn spec(&self) -> ScopeSpec {
        ScopeSpec {
            roots: vec![Root {
                path: self.dir.clone(),
                writable: true,
            }],
            base: Some(self.dir.clone()),
            hidden: Hidden::new(&[".env", ".env.*", "!.env.example", "secrets/", "id_rsa"])
                .unwrap(),
            own: vec![self.dir.join("home")],
            replica: Some(Replica {
                folder: self.dir.join("home/worktrees/one"),
                original: self.dir.clone(),
            }),
        }
    }

    pub fn scope(&self) -> Scope {
        Scope::new(self.spec())
    }

    pub fn plan(&self, operations: &str) -> Result<Plan, FileError> {
        let patch = format!("*** Begin Patch\n{operations}\n*** End Patch");
        Patch::parse(&patch).unwrap().plan(&self.scope())
    }

    pub fn patch(&self, operations: &str) -> Result<Plan, FileError> {
        make(self.plan(operations))
    }

    /// Every entry with its permissions and content.
    pub fn tree(&self) -> BTreeMap<PathBuf, String> {
        let mut tree = BTreeMap::new();
        describe(&self.dir, &mut tree);
        tree
    }
}

fn describe(folder: &Path, tree: &mut BTreeMap<PathBuf, String>) {
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        let content = if metadata.is_dir() {
            describe(&path, tree);
            "folder".to_owned()
        } else if metadata.is_symlink() {
            format!("link {:?}", path.read_link().unwrap())
        } else {
            fs::read(&path).unwrap().escape_ascii().to_string()
        };
        tree.insert(path, format!("{:?} {content}", metadata.permissions()));
    }
}

/// A writer whose trash lasts as long as the folder that comes with it.
pub fn writer() -> (Writer, tempfile::TempDir) {
    let trash = tempfile::TempDir::new().unwrap();
    (Writer::with_trash(trash.path().to_owned()), trash)
}

pub fn make(plan: Result<Plan, FileError>) -> Result<Plan, FileError> {
    let plan = plan?;
    (writer().0)
        .apply(&mut Memory::default(), || Ok(plan.clone()))
        .map(|(plan, _)| plan)
}

pub fn replay(plan: &Plan, direction: Direction) -> Result<Plan, FileError> {
    replay_all([plan], direction)
}

pub fn replay_all<'a>(
    plans: impl IntoIterator<Item = &'a Plan>,
    direction: Direction,
) -> Result<Plan, FileError> {
    let mut replayer = Replayer::new(direction);
    for plan in plans {
        replayer.add(&plan.steps, |_| false)?;
    }
    make(Ok(replayer.finish()))
}

pub fn far_off() -> Instant {
    Instant::now() + Duration::from_secs(600)
}

pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

macro_rules! assert_fault {
    ($outcome:expr, $fault:pat $(if $guard:expr)?) => {
        match $outcome {
            Err($crate::FileError { fault: $fault, .. }) $(if $guard)? => {}
            other => panic!("{} gave {other:?}", stringify!($outcome)),
        }
    };
}
pub(crate) use assert_fault;
