//! Packages in a temporary folder, and the time that Cargo takes over them.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use tempfile::TempDir;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A copy of this repository, and packages that depend on it.
pub struct Scratch(TempDir);

#[derive(Clone, Copy)]
pub struct Times {
    pub elapsed: f64,
    /// User and system time, of all processes.
    pub cpu: f64,
}

impl Scratch {
    pub fn new() -> Result<Self> {
        let scratch = Self(tempfile::tempdir()?);
        let original = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
        let (files, _) = timed(
            Command::new("git")
                .args(["ls-files", "-z"])
                .current_dir(&original),
        )?;
        for file in files.split_terminator('\0') {
            let copy = scratch.checkout().join(file);
            fs::create_dir_all(copy.with_file_name(""))?;
            fs::copy(original.join(file), copy)?;
        }
        Ok(scratch)
    }

    pub fn checkout(&self) -> PathBuf {
        self.0.path().join("warpsmith")
    }

    /// A file of the package that `cargo warpsmith new` makes.
    pub fn template(&self, file: &str) -> Result<String> {
        Ok(fs::read_to_string(
            self.checkout().join("cli/template").join(file),
        )?)
    }

    /// The source of a `no_std` library that holds the template's kernel.
    pub fn library(&self) -> Result<String> {
        let (kernel, _) = self.template_parts()?;
        Ok(format!(
            "#![no_std]\nuse warpsmith::prelude::*;\n{}",
            kernel.replace("fn ", "pub fn ")
        ))
    }

    /// Splits the template's `main.rs` into its kernel and the rest.
    fn template_parts(&self) -> Result<(String, String)> {
        let text = self.template("src/main.rs")?;
        let [kernel, main] = ["#[kernel]", "fn main"].map(|start| text.find(start));
        let (kernel, main) = kernel.zip(main).ok_or("the template has changed")?;
        Ok((text[kernel..main].to_owned(), text[main..].to_owned()))
    }

    /// Creates the template's package, with its kernel moved to a [`library`](Self::library).
    pub fn package(&self, name: &str, more: &str) -> Result<PathBuf> {
        let (folder, (_, main)) = (self.program(name, more)?, self.template_parts()?);
        fs::write(folder.join("src/lib.rs"), self.library()?)?;
        let imports = format!("use {{{name}::saxpy, warpsmith::{{Device, Grid}}}};\n");
        fs::write(folder.join("src/main.rs"), imports + &main)?;
        Ok(folder)
    }

    /// Creates the template's package. `more` is appended to its `[dependencies]`.
    pub fn program(&self, name: &str, more: &str) -> Result<PathBuf> {
        let source = |folder| format!("path = {:?}", self.checkout().join(folder));
        let dependencies =
            (self
                .template("dependencies.toml")?
                .replacen("SOURCE", &source("runtime"), 1))
            .replace("SOURCE", &source("compiler"))
            .replacen("[dependencies]\n", &format!("[dependencies]\n{more}\n"), 1);
        let folder = self.0.path().join(name);
        fs::create_dir_all(folder.join("src"))?;
        let head = format!("[workspace]\n[package]\nname = \"{name}\"\nedition = \"2024\"\n");
        fs::write(
            folder.join("Cargo.toml"),
            head + &dependencies + &self.template("profile.toml")?,
        )?;
        fs::copy(
            self.checkout().join("Cargo.lock"),
            folder.join("Cargo.lock"),
        )?;
        for file in ["build.rs", "src/main.rs"] {
            fs::write(folder.join(file), self.template(file)?)?;
        }
        Ok(folder)
    }

    /// The target folder that all the packages share.
    pub fn target_dir(&self) -> PathBuf {
        self.0.path().join("target")
    }

    pub fn cargo(&self, folder: &Path, arguments: &str) -> Command {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        cargo.args(arguments.split(' ')).current_dir(folder);
        cargo
            .env("CARGO_TARGET_DIR", self.target_dir())
            .env("WARPSMITH_DEVICE", "sim");
        cargo
    }
}

/// Runs a command, and returns its output and its times.
pub fn timed(command: &mut Command) -> Result<(String, Times)> {
    let (start, used) = (Instant::now(), cpu_time_of_children());
    let output = command.output()?;
    let times = Times {
        elapsed: start.elapsed().as_secs_f64(),
        cpu: (cpu_time_of_children() - used).as_secs_f64(),
    };
    match output.status.success() {
        true => Ok((String::from_utf8(output.stdout)?, times)),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}

/// The median times of `count` edits. `edit` gets the number of each, and runs once more beforehand to build everything.
pub fn median(count: u32, edit: impl FnMut(u32) -> Result<Times>) -> Result<Times> {
    let all = (0..=count).map(edit).collect::<Result<Vec<_>>>()?;
    let of = |clock: fn(&Times) -> f64| {
        let mut times: Vec<_> = all[1..].iter().map(clock).collect();
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    };
    Ok(Times {
        elapsed: of(|times| times.elapsed),
        cpu: of(|times| times.cpu),
    })
}

fn cpu_time_of_children() -> Duration {
    // SAFETY: the struct is all integers, and the call only fills it.
    let usage = unsafe {
        let mut usage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, 1000 * time.tv_usec as u32);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

/// Prints a row of the table of results.
pub fn row(what: &str, Times { elapsed, cpu }: Times, remark: &str) {
    println!("| {what} | {elapsed:.1} s | {cpu:.1} s | {remark} |");
}
