//! The Rust toolchain in use.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result, run};

/// rustc's name for NVIDIA GPUs.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// The newest release that the tests have passed with.
const NEWEST_TRIED: &str = "1.100";

/// A `rustc`, and what it says of itself.
#[derive(Clone, Debug)]
pub struct Toolchain {
    /// The program.
    pub rustc: PathBuf,
    /// The Cargo that goes with it.
    pub(crate) cargo: PathBuf,
    /// What both need in their environment.
    pub(crate) environment: Vec<(&'static str, OsString)>,
    /// Its release, such as `1.95.0`.
    pub version: String,
    /// The commit that it was built from.
    pub commit: String,
    /// The target that it runs on.
    pub(crate) host: String,
    /// The major version of the LLVM in it, or zero if it does not say.
    pub(crate) llvm_major: u32,
    /// The folder that holds its libraries.
    pub sysroot: PathBuf,
}

impl Toolchain {
    /// The toolchain that Cargo uses here.
    pub fn current() -> Result<Self> {
        let program = |variable, name: &str| env::var_os(variable).unwrap_or_else(|| name.into());
        Self::of(
            program("RUSTC", "rustc").into(),
            program("CARGO", "cargo").into(),
        )
    }

    pub(crate) fn of(rustc: PathBuf, cargo: PathBuf) -> Result<Self> {
        let about = run(Command::new(&rustc).arg("-vV"))?;
        let field = |name| {
            let value = about.lines().find_map(|line| line.strip_prefix(name));
            value.unwrap_or("unknown").to_owned()
        };
        let sysroot = run(Command::new(&rustc).args(["--print", "sysroot"]))?;
        Ok(Self {
            version: field("release: "),
            commit: field("commit-hash: "),
            host: field("host: "),
            llvm_major: release(&field("LLVM version: "))
                .first()
                .copied()
                .unwrap_or(0),
            sysroot: sysroot.trim_end().into(),
            rustc,
            cargo,
            environment: Vec::new(),
        })
    }

    /// Refuses a release that is too old. In a build, Cargo does that by itself.
    pub fn check_version(&self) -> Result<()> {
        match release(&self.version) < release(env!("CARGO_PKG_RUST_VERSION")) {
            true => Err(Error::OldToolchain {
                version: self.version.clone(),
            }),
            false => Ok(()),
        }
    }

    /// A note to add to a failure, if this release is newer than any that was tested.
    pub fn caveat(&self) -> Option<String> {
        (release(&self.version) > release(NEWEST_TRIED)).then(|| {
            format!(
                "note: the GPU build uses parts of Rust that change between releases, and was tried up to \
                 {NEWEST_TRIED}; this is {}\n\
                 help: if it fails outside your own code, update warpsmith, or run `rustup override set {NEWEST_TRIED}`",
                self.version
            )
        })
    }

    /// A command that runs one of the toolchain's programs.
    pub(crate) fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.envs(self.environment.iter().cloned());
        command
    }
}

/// The major and minor number of a version.
fn release(version: &str) -> Vec<u32> {
    let numbers = version.split('.').take(2);
    numbers.map_while(|number| number.parse().ok()).collect()
}
