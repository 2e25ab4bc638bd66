//! The processes that started this one, as Linux shows them in `/proc`. This spares every build there a large dependency.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::prelude::rust_2024::*;
use std::{fs, iter};

/// A running process. Cargo tells neither a build script nor a macro what it was asked to do, so they look.
pub struct Process(PathBuf);

impl Process {
    /// The processes above this one, the parent first.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        iter::successors(Self("/proc/self".into()).parent(), Self::parent)
    }

    fn parent(&self) -> Option<Self> {
        let status = fs::read_to_string(self.0.join("status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        Some(Self(Path::new("/proc").join(parent.trim())))
    }

    /// The file that it runs.
    pub fn program(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join("exe")).ok()
    }

    /// Its current directory.
    pub fn working_dir(&self) -> Option<PathBuf> {
        fs::read_link(self.0.join("cwd")).ok()
    }

    /// Its command line, with the program's name first.
    pub fn arguments(&self) -> Vec<String> {
        let words = fs::read(self.0.join("cmdline")).unwrap_or_default();
        let words = String::from_utf8_lossy(&words);
        words.split_terminator('\0').map(str::to_owned).collect()
    }

    /// The environment variables that it was started with.
    pub fn environment(&self) -> Vec<(OsString, OsString)> {
        let all = fs::read(self.0.join("environ")).unwrap_or_default();
        let variable = |setting: &[u8]| {
            let mut parts = setting.splitn(2, |&byte| byte == b'=');
            let mut next = || parts.next().map(|part| OsString::from_vec(part.to_vec()));
            next().zip(next())
        };
        all.split(|&byte| byte == 0).filter_map(variable).collect()
    }
}
