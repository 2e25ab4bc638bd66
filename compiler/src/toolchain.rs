//! The Rust toolchain in use.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use crate::error::{Result, run};

/// A `rustc`, and what it says of itself.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The program.
    pub rustc: PathBuf,
    /// Its release, such as `1.95.0`.
    pub version: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The folder that holds its libraries.
    pub sysroot: PathBuf,
}

impl Toolchain {
    /// The toolchain that Cargo uses here.
    pub fn current() -> Result<Self> {
        let rustc = PathBuf::from(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        let about = run(Command::new(&rustc).arg("-vV"))?;
        let field = |name| {
            let value = about.lines().find_map(|line| line.strip_prefix(name));
            value.unwrap_or("unknown").to_owned()
        };
        let sysroot = run(Command::new(&rustc).args(["--print", "sysroot"]))?;
        Ok(Self {
            version: field("release: "),
            commit: field("commit-hash: "),
            sysroot: sysroot.trim_end().into(),
            rustc,
        })
    }
}
