//! Runs the nested Cargo on the generated `wrapper` package, with a code generator's settings.

use std::env;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use warpsmith_abi::Target;
use warpsmith_abi::embedding::TRACE_VARIABLE;

use super::inputs::Inputs;
use super::messages::{Artifact, Messages};
use super::package::Package;
use super::scripts::Watched;
use super::{crash, culprits, generated, stub, wrapper};
use crate::error::{At, Error, Result};
use crate::naming::short_hash;
use crate::toolchain::{TRIPLE, Toolchain};
use crate::tools;

/// The prefixes of the environment variables that describe the host's build, and would mislead the nested one.
const HOST_VARIABLES: &[&str] = &[
    "CARGO_BUILD_",
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PRIMARY_PACKAGE",
    "CARGO_PROFILE_",
    "CLIPPY_",
    "DEP_",
    "OUT_DIR",
];

pub fn without_host_variables(mut cargo: Command) -> Command {
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if HOST_VARIABLES.iter().any(|start| text.starts_with(start)) {
            cargo.env_remove(&name);
        }
    }
    cargo
}

/// The rustc flags for every crate outside the standard library.
pub fn kernel_flags(generator: &str) -> Vec<String> {
    vec![
        // By default rustc inlines `half`'s rounding to `bf16`, and no instruction could then be substituted for it.
        "-Zinline-mir-hint-threshold=75".to_owned(),
        format!("--cfg=warpsmith_generator=\"{generator}\""),
        // A debug build checks the user's code, and not the preconditions of `core`'s unsafe functions.
        "-Zub-checks=no".to_owned(),
    ]
}

/// What a code generator asks of Cargo.
pub struct Build<'a> {
    pub package: &'a Package,
    pub toolchain: &'a Toolchain,
    /// The generator's name, which `warpsmith-device` sees as `cfg(warpsmith_generator)`.
    pub generator: &'a str,
    pub target: Target,
    pub sysroot: PathBuf,
    pub rustflags: Vec<String>,
}

/// How one run of Cargo went.
struct Outcome {
    succeeded: bool,
    messages: Messages,
    /// Cargo's stderr, for people to read.
    report: String,
}

/// Leaves out what Cargo adds when it is verbose, and its remarks on our own settings.
fn without_progress(stderr: &str) -> String {
    let is_progress = |line: &&str| {
        let starts = [
            "Running `",
            "Fresh ",
            "Dirty ",
            "process didn't exit successfully: `CARGO=",
            "warning: ignoring `resolver",
            "warning: profile package spec",
        ];
        starts
            .iter()
            .any(|start| line.trim_start().starts_with(start))
    };
    (stderr
        .split_inclusive('\n')
        .filter(|line| !is_progress(line)))
    .collect()
}

/// Keeps other builds out of the shared target directory. Cargo's own lock would end too early: the
/// artifacts are read after it has exited.
pub fn lock(package: &Package) -> Result<File> {
    tools::lock(&package.target_dir(), "build")
}

impl Build<'_> {
    /// Builds the package, adds what it read to `inputs`, and returns the GPU's artifacts.
    pub fn run(&self, inputs: &mut Inputs) -> Result<Vec<Artifact>> {
        let manifest = wrapper::write(self.package)?;
        if let Some((file, flags)) = self.remapping() {
            fs::write(&file, flags).at(&file)?;
        }
        let mut watched = Watched::open(&self.target_dir())?;
        let command = |verb, has_stub| {
            let mut cargo = self.command(verb, &manifest);
            if has_stub {
                stub::ask_for(&mut cargo);
            }
            cargo
        };
        let mut build = |has_stub| {
            let mut attempt = |offline: bool| {
                let mut cargo = command("build", has_stub);
                cargo.args(offline.then_some("--offline"));
                self.attempt(cargo, &manifest, &mut watched)
            };
            // The host's build has usually fetched all that is needed.
            let outcome = attempt(true)?;
            match outcome.succeeded || outcome.messages.started || self.package.workspace.offline {
                true => Ok(outcome),
                false => attempt(false),
            }
        };
        let mut outcome = build(true)?;
        let has_stub = !stub::may_be_at_fault(&outcome.messages, &outcome.report);
        if !has_stub {
            outcome = build(false)?;
        }
        if generated::expire_stale(self.package, &outcome.messages)? {
            outcome = build(has_stub)?;
        }
        let (mut messages, report) = (outcome.messages, outcome.report);
        if !outcome.succeeded {
            let known = crash::explain(&report, &self.package.folder);
            let blamed = culprits::blame(&messages, |package, name| {
                let mut cargo = command("rustc", has_stub);
                cargo.args(["--offline", "--package", package, "--lib"]);
                cargo.args(["--", culprits::TRACE_FLAG]);
                Messages::of(cargo.env(TRACE_VARIABLE, name))
            })?;
            return Err(known
                .or(blamed)
                .or(messages.compile_error())
                .unwrap_or_else(|| Error::Command {
                    command: format!("cargo build --target {TRIPLE}"),
                    output: report,
                }));
        }
        inputs.record(self.package, &messages, watched.variables)?;
        let for_gpu = self.target_dir().join(TRIPLE);
        (messages.artifacts).retain(|artifact| artifact.file.starts_with(&for_gpu));
        inputs.record_doubts(self.package, &messages)?;
        Ok(messages.artifacts)
    }

    fn attempt(
        &self,
        mut cargo: Command,
        manifest: &Path,
        watched: &mut Watched,
    ) -> Result<Outcome> {
        let (program, log) = (&self.toolchain.cargo, manifest.with_file_name("stderr.txt"));
        cargo.stdout(Stdio::piped());
        cargo.stderr(File::create(&log).at(&log)?);
        let mut cargo = cargo.spawn().at(program)?;
        let stdout = BufReader::new(cargo.stdout.take().expect("it was piped"));
        let mut messages = Messages::default();
        for line in stdout.split(b'\n') {
            let line = line.at(program)?;
            let line = String::from_utf8_lossy(&line);
            watched.note(&line)?;
            messages.add(&line);
        }
        let succeeded = cargo.wait().at(program)?.success();
        let stderr = fs::read(&log).at(&log)?;
        Ok(Outcome {
            succeeded,
            messages,
            report: without_progress(&String::from_utf8_lossy(&stderr)),
        })
    }

    fn target_dir(&self) -> PathBuf {
        self.package.target_dir().join(self.generator)
    }

    /// A response file's path, and its contents: the flags that make paths in errors and panics read as they do on the
    /// host.
    ///
    /// The flags go in a file to hide them from Cargo. If Cargo saw them, it would give the same artifact names to
    /// builds with different flags, and two targets would rebuild each other's dependencies after every edit.
    fn remapping(&self) -> Option<(PathBuf, String)> {
        let root = self.package.workspace.root.as_ref()?.display();
        let flags = format!("--remap-path-prefix={root}=\n--remap-path-scope=macro,diagnostics\n");
        let hash = short_hash(&flags);
        let name = format!("paths-{hash}");
        Some((self.package.target_dir().join(name), flags))
    }

    pub fn command(&self, verb: &str, manifest: &Path) -> Command {
        let mut rustflags = self.rustflags.clone();
        rustflags.push(format!("--sysroot={}", self.sysroot.display()));
        rustflags.extend(kernel_flags(self.generator));
        // No code tests this `cfg`. It makes Cargo keep separate artifacts, and separate runs of build scripts, for
        // each target and profile.
        let root = wrapper::root_profile(self.package);
        rustflags.push(format!("--cfg=warpsmith_build=\"{} {root}\"", self.target));
        // Lints are left to the host's build. Here, what only the host uses would look dead.
        // Not `allow`, which would also silence the warnings from which Cargo learns what the target supports.
        rustflags.push("--cap-lints=warn".to_owned());
        rustflags.extend(
            self.remapping()
                .map(|(file, _)| format!("@{}", file.display())),
        );
        rustflags.extend_from_slice(&self.package.cfg_flags);

        let mut cargo = without_host_variables(self.toolchain.command(&self.toolchain.cargo));
        cargo
            .current_dir(&self.package.workspace.working_dir)
            .args([verb, "--message-format=json", "--color=never", "-vv"])
            .args(["--target", TRIPLE, "--profile", wrapper::PROFILE])
            .arg("--manifest-path")
            .arg(manifest)
            .env("CARGO_TARGET_DIR", self.target_dir())
            .env("CARGO_BUILD_BUILD_DIR", self.target_dir())
            // The user's configuration must not move these, or make an error of a warning.
            .env(
                "CARGO_RESOLVER_LOCKFILE_PATH",
                manifest.with_file_name("Cargo.lock"),
            )
            .env("CARGO_BUILD_DEP_INFO_BASEDIR", manifest.with_file_name(""))
            .env("CARGO_BUILD_WARNINGS", "allow")
            .env("CARGO_ENCODED_RUSTFLAGS", rustflags.join("\x1f"))
            // An empty value turns the wrappers off. Those of clippy and rust-analyzer would generate no code.
            .env("RUSTC_WRAPPER", "")
            .env("RUSTC_WORKSPACE_WRAPPER", "")
            // If it crashes, rustc must not leave a report among the user's files.
            .env("RUSTC_ICE", "0")
            .env("RUSTC_BOOTSTRAP", "1");
        cargo
    }
}
