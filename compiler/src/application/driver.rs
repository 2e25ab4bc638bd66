//! Finds out how to make the C compiler that drives the linker run another linker.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::format::Format;
use super::roles;
use crate::error::run;
use crate::toolchain::Toolchain;

/// GCC looks for a program of this name in the folders that `-B` names, and runs it to link.
pub const FOR_GCC: &str = "collect2";
/// Clang runs the program that `--ld-path` names, whatever it is called.
pub const FOR_CLANG: &str = "warpsmith-ld";

/// A place in the link at which this program can step in.
pub struct Hook {
    /// The name that this program needs: [`FOR_GCC`] or [`FOR_CLANG`].
    pub name: &'static str,
    /// The program that the C compiler would have run.
    pub linker: String,
}

impl Hook {
    /// The hook for programs of the target `triple`, or why there is none.
    pub fn find(triple: &str, rustflags: &str) -> Result<Self, String> {
        if triple.ends_with("-msvc") {
            return Err("MSVC's linker has no way to start that step".to_owned());
        } else if Format::of(triple).is_none() {
            return Err(format!("that is not supported for the target {triple}"));
        } else if !roles::ARE_TAKEN {
            return Err("that needs a build on Linux with glibc, macOS or Windows".to_owned());
        }
        let flagged = (rustflags.rsplit('\x1f'))
            .find_map(|flag| Some(flag.split_once("linker=")?.1.to_owned()));
        let named = flagged.or_else(|| env::var("RUSTC_LINKER").ok());
        let driver = named.map_or_else(|| default_driver(triple), PathBuf::from);
        Self::of(&driver, rustflags).ok_or_else(|| {
            format!(
                "that needs GCC, or Clang 12 or later, to drive the linker, and `{}` did not answer as either",
                driver.display()
            )
        })
    }

    fn of(driver: &Path, rustflags: &str) -> Option<Self> {
        let ask = |option: &str| run(Command::new(driver).args(option.split(' '))).ok();
        let path_of = |program: &str| {
            // Clang would put a prefix before a whole path too.
            if Path::new(program).is_absolute() {
                return Some(program.to_owned());
            }
            Some(
                ask(&format!("-print-prog-name={program}"))?
                    .trim_end()
                    .to_owned(),
            )
        };
        if !ask("--version")?.contains("clang") {
            // GCC prints the bare name of a program that it lacks, and with no `collect2` it runs `ld` itself.
            let collect2 = path_of(FOR_GCC).filter(|path| Path::new(path).is_absolute());
            let linker = collect2.or_else(|| path_of("ld"))?;
            return Some(Self {
                name: FOR_GCC,
                linker,
            });
        }
        // Before version 12, Clang lacks this option.
        ask("--ld-path=ld --version")?;
        let chosen =
            last_value(rustflags, "-fuse-ld=").map(|name| match Path::new(&name).is_absolute() {
                true => name,
                false if env::var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|it| it == "apple") => {
                    format!("ld64.{name}")
                }
                false => format!("ld.{name}"),
            });
        let program = last_value(rustflags, "--ld-path=").or(chosen);
        let linker = path_of(program.as_deref().unwrap_or("ld"))?;
        Some(Self {
            name: FOR_CLANG,
            linker,
        })
    }

    /// The option that makes the C compiler run `link`, which has this hook's name.
    pub fn option(&self, link: &Path) -> String {
        match self.name {
            FOR_GCC => format!("-B{}/", link.parent().unwrap_or(link).display()),
            _ => format!("--ld-path={}", link.display()),
        }
    }
}

/// What follows the last `start` in the flags.
fn last_value(rustflags: &str, start: &str) -> Option<String> {
    let mut words = rustflags.rsplit(['\x1f', ' ']);
    words.find_map(|word| Some(word.split_once(start)?.1.to_owned()))
}

/// The C compiler that rustc links with when the user names none.
fn default_driver(triple: &str) -> PathBuf {
    let arch = triple.split('-').next().unwrap_or_default();
    match triple.rsplit_once("-windows-") {
        Some((_, "gnullvm")) => format!("{arch}-w64-mingw32-clang").into(),
        Some(_) => bundled_or_on_path(&format!("{arch}-w64-mingw32-gcc")),
        None => "cc".into(),
    }
}

/// Rust for MinGW comes with a GCC that can only link, which rustc uses if `PATH` has none.
fn bundled_or_on_path(name: &str) -> PathBuf {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    let path = env::var_os("PATH").unwrap_or_default();
    let bundled = Toolchain::current().map(|Toolchain { sysroot, host, .. }| {
        sysroot.join(format!("lib/rustlib/{host}/bin/self-contained"))
    });
    let mut files = (env::split_paths(&path).chain(bundled)).map(|folder| folder.join(&file));
    files.find(|file| file.is_file()).unwrap_or(name.into())
}
