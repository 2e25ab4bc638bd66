//! The processes that started this one, on systems that have no `/proc`.

use std::ffi::OsString;
use std::iter;
use std::path::{Path, PathBuf};
use std::prelude::rust_2024::*;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// A running process. Cargo tells neither a build script nor a macro what it was asked to do, so they look.
pub struct Process {
    parent: Option<Pid>,
    program: Option<PathBuf>,
    working_dir: Option<PathBuf>,
    arguments: Vec<OsString>,
    environment: Vec<OsString>,
}

impl Process {
    /// The processes above this one, the parent first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        let own = Self::read(Pid::from_u32(std::process::id()));
        iter::successors(own, |child| Self::read(child.parent?)).skip(1)
    }

    fn read(id: Pid) -> Option<Self> {
        let wanted = ProcessRefreshKind::nothing()
            .with_exe(UpdateKind::Always)
            .with_cwd(UpdateKind::Always)
            .with_cmd(UpdateKind::Always)
            .with_environ(UpdateKind::Always);
        let mut system = System::new().ok()?;
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[id]), false, wanted);
        let process = system.process(id)?;
        Some(Self {
            parent: process.parent(),
            program: process.exe().map(Path::to_owned),
            working_dir: process.cwd().map(|folder| folder.components().collect()),
            arguments: process.cmd().to_vec(),
            environment: process.environ().to_vec(),
        })
    }

    /// The file that it runs.
    pub fn program(&self) -> Option<PathBuf> {
        self.program.clone()
    }

    /// Its current directory.
    pub fn working_dir(&self) -> Option<PathBuf> {
        self.working_dir.clone()
    }

    /// Its command line, with the program's name first.
    pub fn arguments(&self) -> Vec<String> {
        (self.arguments.iter().map(|word| word.display().to_string())).collect()
    }

    /// Its environment variables.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let variable = |setting: &OsString| {
            // Windows keeps each drive's current directory under a name that starts with `=`. Those are left out.
            let (name, value) = setting.to_str()?.split_once('=')?;
            (!name.is_empty()).then(|| (name.into(), value.into()))
        };
        self.environment.iter().filter_map(variable).collect()
    }
}
