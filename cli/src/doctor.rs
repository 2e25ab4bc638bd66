//! `cargo warpsmith doctor`.

use std::env;
use std::fmt::Display;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::Value;
use warpsmith::Device;
use warpsmith_build::nvvm::Search;
use warpsmith_build::{Backend, Error, Toolchain, setup};

/// Reports on the toolchain, the code generators and the devices, with the fix for each problem
#[derive(clap::Args)]
pub struct Options {}

/// Prints a line for each check, and counts those that would stop a build or a launch.
#[derive(Default)]
struct Report {
    problems: usize,
}

impl Report {
    fn line(&self, status: &str, topic: &str, text: impl Display) {
        let text = text.to_string().replace('\n', &format!("\n{:24}", ""));
        println!("{status:9}{topic:15}{text}");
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
    stock(&mut report, chosen != Some(Backend::Nvvm));
    nvvm(&mut report, chosen == Some(Backend::Nvvm));
    gpus(&mut report);
    // With no GPU, `best` says on stderr that it uses the simulator.
    report.check("device", true, Device::best(), Device::to_string);
    let count = report.problems;
    ensure!(
        count == 0,
        "found {count} problem{}",
        if count == 1 { "" } else { "s" }
    );
    Ok(())
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn describe(toolchain: &Toolchain) -> String {
    format!(
        "Rust {} in {}",
        toolchain.version,
        toolchain.sysroot.display()
    )
}

fn stock(report: &mut Report, is_needed: bool) {
    let current = Toolchain::current()
        .map_err(|error| format!("{error}\nhelp: install Rust with rustup, or correct RUSTC"));
    let Some(toolchain) = report.check("toolchain", true, current, describe) else {
        return;
    };
    let source = setup::find_rust_source(&toolchain).ok_or_else(|| Error::NoRustSource {
        version: toolchain.version.clone(),
    });
    report.check("rust-src", is_needed, source, |path| {
        path.display().to_string()
    });
    let llvm = setup::check_llvm(&toolchain);
    report.check("libLLVM", is_needed, llvm, |()| {
        "the toolchain's own".to_owned()
    });
    report.check("cache", true, setup::cache(), |path| {
        path.display().to_string()
    });
}

fn nvvm(report: &mut Report, is_needed: bool) {
    let search = Search::new(&target_dir(), setting);
    let backend = report.check("nvvm backend", is_needed, search.backend(), |path| {
        path.display().to_string()
    });
    let loaded = search
        .toolkit()
        .and_then(|toolkit| toolkit.check().map(|()| toolkit));
    report.check("libNVVM", is_needed, loaded, |toolkit| {
        toolkit.libnvvm.display().to_string()
    });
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
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        let output = cargo
            .args(["metadata", "--format-version=1", "--no-deps", "--offline"])
            .output()
            .ok()?;
        let metadata: Value = serde_json::from_slice(&output.stdout).ok()?;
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
