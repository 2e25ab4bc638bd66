//! A user's folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::SystemTime;
use std::{env, fs, thread};

pub const BUILD_SCRIPT: &str = "fn main() { warpsmith_build::kernels(); }";

/// As `cargo warpsmith new` chooses them.
pub const FEATURES: &str = "default-features = false, features = [\"sim\"]";

/// A library whose kernel `apply` sets each `u32` `x` to `expression`. The expression is on line 7.
pub fn library(expression: &str) -> String {
    format!(
        "#![no_std]\nuse warpsmith::prelude::*;\n\n#[kernel]\npub fn apply(values: Out<u32>) {{\n    \
         for (_, x) in values.owned() {{\n        *x = {expression};\n    }}\n}}\n"
    )
}

/// A program that prints what the kernel `apply` of `library` makes of 1, 2 and 3.
pub fn program(library: &str) -> String {
    format!(
        "fn main() -> warpsmith::Result<()> {{
            let device = warpsmith::Device::simulator()?;
            let mut values = device.upload(&[1, 2, 3])?;
            {library}::apply::launch(&device, warpsmith::Grid::linear(3), &mut values)?;
            print!(\"{{:?}}\", values.download()?);
            Ok(())
        }}"
    )
}

pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The manifest of a package that depends on this checkout. `more` continues `[dependencies]`.
pub fn manifest(name: &str, more: &str) -> String {
    let (runtime, compiler) = (checkout().join("runtime"), checkout().join("compiler"));
    format!(
        "[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
         [build-dependencies]\nwarpsmith-build = {{ path = {compiler:?} }}\n\n\
         [dependencies]\nwarpsmith = {{ path = {runtime:?}, {FEATURES} }}\n{more}\n"
    )
}

pub struct Project {
    pub root: PathBuf,
    /// Set if its folder is one of those that [`Project::new`] takes in turn.
    number: Option<usize>,
}

/// The numbers of those folders that are taken.
static TAKEN: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// What a command printed.
pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// An empty folder, but for this checkout's lockfile, whose crates are at hand offline.
    pub fn empty(folder: &str) -> Self {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR"))
            .join("projects")
            .join(folder);
        if root.exists() {
            fs::remove_dir_all(&root).unwrap();
        }
        let project = Self { root, number: None };
        project.write(
            "Cargo.lock",
            &fs::read_to_string(checkout().join("Cargo.lock")).unwrap(),
        );
        project
    }

    /// A package with a [`library`] and a [`program`].
    ///
    /// It reuses the folder of a test that has passed, because the GPU build compiles `warpsmith-device` once for each folder.
    pub fn new(name: &str, expression: &str) -> Self {
        let mut taken = TAKEN.lock().unwrap();
        let number = (0..).find(|&number| taken.insert(number));
        drop(taken);
        let mut project = Self::empty(&format!("package-{}", number.unwrap()));
        project.number = number;
        project.write("Cargo.toml", &manifest(name, "[workspace]"));
        project.write("build.rs", BUILD_SCRIPT);
        project.write("src/lib.rs", &library(expression));
        project.write("src/main.rs", &program(name));
        project
    }

    pub fn write(&self, file: &str, text: &str) {
        let path = self.root.join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// All projects share one target directory, so that the dependencies are built once.
    pub fn target_dir() -> PathBuf {
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects target")
    }

    pub fn cargo(&self, arguments: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        // These are set for the tests' own kernels, and Cargo hands them on to the running tests.
        cargo.env_remove("WARPSMITH_KERNELS");
        cargo.env_remove("WARPSMITH_PROGRAMS");
        cargo
            .env("CARGO_TARGET_DIR", Self::target_dir())
            .env("CARGO_NET_OFFLINE", "true");
        cargo
            .env("CARGO_TERM_COLOR", "never")
            .env("CARGO_INCREMENTAL", "0")
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo.current_dir(&self.root).args(arguments.split(' '));
        cargo
    }

    /// `cargo run` with another profile, a named target, the user's own flags, and Cargo's newer build layout, which has
    /// a folder for each unit. Each of those makes Cargo build the dependencies again, so they go together.
    pub fn run_otherwise(&self) -> Command {
        let mut cargo =
            self.cargo("run --release --config profile.release.opt-level=0 --target host-tuple");
        cargo.env("RUSTFLAGS", "-C target-cpu=native --cfg extra");
        cargo.env("CARGO_UNSTABLE_BUILD_DIR_NEW_LAYOUT", "true");
        cargo.env("RUSTC_BOOTSTRAP", "1");
        cargo
    }

    /// What `cargo run` prints on stdout.
    #[track_caller]
    pub fn run(&self) -> String {
        succeeds(&mut self.cargo("run")).stdout
    }

    /// The errors of a `cargo build` that must fail.
    #[track_caller]
    pub fn errors(&self) -> String {
        finish(&mut self.cargo("build"), false).stderr
    }
}

impl Drop for Project {
    /// A test that fails keeps its folder, so that its files can be looked at.
    fn drop(&mut self) {
        if let Some(number) = self.number.filter(|_| !thread::panicking()) {
            TAKEN.lock().unwrap().remove(&number);
        }
    }
}

/// What the GPU builds have made of the library `name`.
pub fn gpu_files(name: &str) -> impl Iterator<Item = PathBuf> {
    let (mut files, mut pending) = (Vec::new(), vec![Project::target_dir().join("warpsmith")]);
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.flatten().map(|entry| entry.path())),
            Err(_) => files.push(path),
        }
    }
    let start = format!("lib{name}-");
    (files.into_iter()).filter(move |file| {
        file.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with(&start)
    })
}

/// When each was last compiled.
pub fn gpu_builds(name: &str) -> BTreeSet<SystemTime> {
    let builds: BTreeSet<_> = gpu_files(name)
        .map(|file| file.metadata().unwrap().modified().unwrap())
        .collect();
    assert!(!builds.is_empty(), "`{name}` was never built for the GPU");
    builds
}

#[track_caller]
pub fn succeeds(command: &mut Command) -> Printed {
    finish(command, true)
}

#[track_caller]
pub fn finish(command: &mut Command, success: bool) -> Printed {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(
        output.status.success(),
        success,
        "{command:?}\n{stdout}\n{stderr}"
    );
    Printed { stdout, stderr }
}
