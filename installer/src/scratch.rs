//! A machine and a home inside a temporary folder, for tests.

use std::fs;
use std::path::PathBuf;

use tabhand_ipc::{Home, resolve};

use crate::browsers::System;
use crate::{Installer, Machine, SetupOutcome, SetupRequest};

pub struct Scratch {
    pub machine: Machine,
    pub home: Home,
    _dir: tempfile::TempDir,
}

impl Scratch {
    pub fn new(system: System) -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = resolve(dir.path());
        let user_dir = root.join("王 小明");
        let machine = Machine {
            system,
            browser_data_dir: user_dir.join("browsers"),
            program_dirs: vec![root.join("programs")],
            user_dir: user_dir.clone(),
            root,
        };
        let scratch = Self {
            machine,
            home: Home::at(user_dir.join("tabhand")),
            _dir: dir,
        };
        scratch.write("download", "first build");
        scratch
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.machine.root.join(relative)
    }

    pub fn write(&self, relative: &str, text: &str) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path
    }

    pub fn installer(&self) -> Installer {
        Installer::lock(&self.home, self.machine.clone()).unwrap()
    }

    pub fn install(&self) -> SetupOutcome {
        let program = &self.path("download");
        let request = SetupRequest {
            program,
            profile: None,
            extension_ids: &[],
        };
        self.installer().install(request).unwrap()
    }
}
