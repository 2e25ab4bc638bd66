//! `cargo warpsmith doctor`.

use std::env;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use warpsmith::{Device, Grid, Parameters, Value};
use warpsmith_build::nvvm::Search;
use warpsmith_build::{Backend, Error, Toolchain, setup};

use crate::cargo;

/// Reports on the toolchain, the code generators and the devices, with the fix for each problem
#[derive(clap::Args)]
pub struct Options {}

/// Prints a line for each check, and counts those that would stop a build or a launch.
#[derive(Default)]
struct Report {
    problems: usize,
    /// Why a line could not be printed. The checks go on, since the exit status depends on them.
    failure: Option<io::Error>,
}

impl Report {
    fn line(&mut self, status: &str, topic: &str, text: impl Display) {
        let text = text.to_string().replace('\n', &format!("\n{:24}", ""));
        let printed = writeln!(io::stdout(), "{status:9}{topic:15}{text}");
        self.failure = self.failure.take().or(printed.err());
    }

    fn lacks(&mut self, topic: &str, is_needed: bool, why: impl Display) {
        self.problems += usize::from(is_needed);
        self.line(if is_needed { "problem" } else { "absent" }, topic, why);
    }

    /// Reports `result`, as `describe` puts it if it is good, and hands that on.
    fn check<T>(
        &mut self,
        topic: &str,
        is_needed: bool,
        result: Result<T, impl Display>,
        describe: impl Fn(&T) -> String,
    ) -> Option<T> {
        match &result {
            Ok(found) => self.line("ok", topic, describe(found)),
            Err(why) => self.lacks(topic, is_needed, why),
        }
        result.ok()
    }
}

pub fn run() -> Result<()> {
    let mut report = Report::default();
    let name = setting("WARPSMITH_BACKEND").unwrap_or_else(|| "stock".to_owned());
    let chosen = report.check("generator", true, name.parse(), |_| name.clone());
    switches(&mut report);
    stock(&mut report, chosen != Some(Backend::Nvvm));
    let search = Search::new(&target_dir(), setting);
    nvvm(&mut report, &search, chosen);
    let can_build = report.problems == 0;
    report.check("ptxas", false, setup::find_ptxas(), display);
    report.check("nvdisasm", false, setup::find_nvdisasm(), display);
    gpus(&mut report);
    // With no GPU, `best` says on stderr that it uses the simulator.
    let device = report.check("device", true, Device::best(), Device::to_string);
    match chosen.filter(|_| can_build).zip(device) {
        Some((backend, device)) => {
            let tried = try_kernel(backend, search, &device).map_err(|error| format!("{error:#}"));
            report.check("kernel", true, tried, |()| {
                format!("compiled by {name}, and ran")
            });
        }
        None => report.line(
            "untried",
            "kernel",
            "it needs all that a build and a launch do",
        ),
    }
    let count = report.problems;
    ensure!(
        count == 0,
        "found {count} problem{}",
        if count == 1 { "" } else { "s" }
    );
    report.failure.map_or(Ok(()), |failure| Err(failure.into()))
}

fn try_kernel(backend: Backend, search: Search, device: &Device) -> Result<()> {
    const THREADS: usize = 32;
    let scratch = tempfile::tempdir()?;
    let (name, ptx) = setup::compile_trial(backend, search, scratch.path())?;
    let (function, mut count) = (
        device.load_ptx(&ptx)?.function(name)?,
        device.zeros::<u32>(1)?,
    );
    let parameters = Parameters::from_values([Value::from(&mut count)])?;
    // SAFETY: the kernel takes the address of one `u32`.
    unsafe {
        function.launch(
            device,
            Grid::blocks([1; 3]).block([THREADS, 1, 1]),
            &parameters,
        )?
    };
    let counted = count.download()?;
    ensure!(
        counted == [THREADS as u32],
        "{THREADS} threads counted to {counted:?}"
    );
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[allow(clippy::ptr_arg, reason = "it is what `Report::check` passes")]
fn display(path: &PathBuf) -> String {
    path.display().to_string()
}

fn describe(toolchain: &Toolchain) -> String {
    format!(
        "Rust {} in {}",
        toolchain.version,
        toolchain.sysroot.display()
    )
}

/// `is_needed` says whether the toolchain compiles the kernels. Its LLVM always does.
fn stock(report: &mut Report, is_needed: bool) {
    let current = Toolchain::current()
        .map_err(|error| format!("{error}\nhelp: install Rust with rustup, or correct RUSTC"))
        .and_then(|toolchain| match toolchain.check_version() {
            Ok(()) => Ok(toolchain),
            Err(old) => Err(old.to_string()),
        });
    let Some(toolchain) = report.check("toolchain", true, current, describe) else {
        return;
    };
    if let Some(caveat) = toolchain.caveat() {
        report.line("untried", "toolchain", caveat);
    }
    let source = setup::find_rust_source(&toolchain).ok_or_else(|| Error::NoRustSource {
        version: toolchain.version.clone(),
    });
    let source = report.check("rust-src", is_needed, source, display);
    let llvm = setup::check_llvm(&toolchain);
    let llvm = report.check("libLLVM", true, llvm, display);
    let cache = report.check("cache", true, setup::check_cache(), display);
    if is_needed && source.and(llvm).and(cache).is_some() {
        let core = setup::prepare(&toolchain).map_err(|error| {
            let fix = "help: rust-src must be whole, and of this very release; remove it, and run `cargo warpsmith setup`";
            format!("{}\n{fix}", error.to_string().lines().take(6).collect::<Vec<_>>().join("\n"))
        });
        report.check("core", true, core, |()| "built for the GPU".to_owned());
    }
}

/// Those that turn the GPU build off.
fn switches(report: &mut Report) {
    for name in ["WARPSMITH_NO_PTX", "DOCS_RS"] {
        if setting(name).is_some() {
            let why = format!("{name} is set, so no kernel is built for the GPU\nhelp: unset it");
            report.lacks("environment", true, why);
        }
    }
}

fn nvvm(report: &mut Report, search: &Search, chosen: Option<Backend>) {
    let is_needed = chosen == Some(Backend::Nvvm);
    let backend = report.check("nvvm backend", is_needed, search.backend(), display);
    let loaded = search
        .toolkit()
        .and_then(|toolkit| toolkit.check().map(|()| toolkit));
    report.check(
        "libNVVM",
        is_needed || chosen == Some(Backend::LibNvvm),
        loaded,
        |toolkit| toolkit.libnvvm.display().to_string(),
    );
    match (backend, search.toolkit()) {
        (Some(backend), Ok(toolkit)) => {
            let toolchain = search.toolchain(&backend, &toolkit);
            report.check("nvvm toolchain", is_needed, toolchain, describe);
        }
        _ => report.line(
            "untried",
            "nvvm toolchain",
            "it needs the backend and libNVVM",
        ),
    }
}

/// Where Cargo would build from here, which is one place to find the nvvm backend.
fn target_dir() -> PathBuf {
    let from_cargo = || {
        let metadata = cargo::metadata(None).ok()?;
        metadata["target_directory"].as_str().map(PathBuf::from)
    };
    from_cargo().unwrap_or_else(|| env::current_dir().unwrap_or_default().join("target"))
}

/// A GPU that cannot be used is no problem in itself: whether kernels can run is the next check.
fn gpus(report: &mut Report) {
    use warpsmith::Error::{NoGpu, NoSuchGpu, OldGpu};
    for index in 0.. {
        let topic = format!("cuda:{index}");
        match Device::cuda(index) {
            Ok(device) => {
                let (major, minor) = device.properties().compute_capability;
                report.line(
                    "ok",
                    &topic,
                    format!("{device}, compute capability {major}.{minor}"),
                );
            }
            Err(old @ OldGpu { .. }) => report.lacks(&topic, false, old),
            Err(NoSuchGpu { .. }) => return report.line("ok", "driver", "new enough, and working"),
            Err(NoGpu(reason)) => {
                let fix = "help: for a GPU, install the NVIDIA driver, release 525 or later; the simulator needs none";
                return report.lacks("driver", false, format!("{reason}\n{fix}"));
            }
            Err(error) => {
                let fix = "help: see that `nvidia-smi` works, or set WARPSMITH_DEVICE=sim";
                return report.lacks("driver", false, format!("{error}\n{fix}"));
            }
        }
    }
}
