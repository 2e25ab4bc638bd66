//! Runs Cargo on a program for the GPU.
//!
//! It is the outer command again, in the same workspace, so the versions, features and debug checks are the host's.

use std::path::{Path, PathBuf};
use std::{env, fs};

use warpsmith_abi::embedding::{SerBin, TRACE_VARIABLE};

use super::host::Host;
use super::linker::Settings;
use super::sysroot::Sysroot;
use super::unit::Unit;
use super::wrapper::{Program, TWINS, VERSION, Wrapper};
use super::{reuse, variables};
use crate::cargo::{Messages, crash, culprits, kernel_flags, variables_read_by};
use crate::embed;
use crate::error::{At, Error, Result};
use crate::marker::own_folder;
use crate::naming::short_hash;

/// An environment variable that is set for every process of this nested build.
const NESTED: &str = "WARPSMITH_NESTED";

const WHOLE: &str =
    "  = note: a program with kernels is compiled whole for the GPU, with its dependencies\n";
const OWN_WAY_OUT: &str = "  = help: put code that only the host can compile under `cfg(not(target_arch = \"nvptx64\"))`\n";
const WAY_OUT: &str = "  = help: list it under `[target.'cfg(not(target_arch = \"nvptx64\"))'.dependencies]`, and put the code that uses it under that `cfg`
  = help: or move the kernels to a `#![no_std]` library that does not depend on it, and list their `instances` there
";

/// Whether this process is a part of such a build.
pub fn is_nested() -> bool {
    env::var_os(NESTED).is_some()
}

/// The crates of a program, each before its dependencies. The first is the program's own.
pub struct Built {
    pub units: Vec<Unit>,
    /// The folder with the files of the program's own crate. The next build replaces it.
    pub folder: PathBuf,
}

pub fn run(settings: &Settings, host: &Host, sysroot: &Sysroot) -> Result<Built> {
    let mut flags = [
        sysroot.flags(),
        kernel_flags("stock"),
        settings.cfg_flags.clone(),
    ]
    .concat();
    // Whatever the user remaps, the lines of a kernel must lead to its files.
    flags.push("--remap-path-scope=macro,diagnostics".to_owned());
    // Units refer to each other by absolute paths, so the key includes the folder, and a build that has moved starts
    // again.
    let all_builds = settings.target_dir();
    let key = (&flags, settings.debug_checks, VERSION, &all_builds);
    let key = short_hash(key);
    let target_dir = all_builds.join(format!("std-{key}"));
    let [folder, twins, remembered] =
        ["program", TWINS, "variables"].map(|name| target_dir.join(name));
    embed::remove(&twins)?;
    if is_first_build(settings, &target_dir)? {
        let mut as_on_host = host.repeat(&settings.manifest(), settings.is_dev)?;
        as_on_host.args(host.target_option());
        reuse::list(
            as_on_host,
            all_builds.parent().unwrap_or(&all_builds),
            &twins,
        )?;
    }
    let mut wrapper = Wrapper {
        flags,
        debug_checks: settings.debug_checks,
        program: Some(Program {
            root: host.root.clone(),
            folder: folder.display().to_string(),
            packages: host.needed_packages(&settings.manifest(), &settings.package)?,
            cfgs: host.cfgs(),
            variables: variables_read_by(&host.dep_info)?,
        }),
        variables: embed::decode(remembered.clone()).unwrap_or_default(),
    };
    let attempt = |wrapper: &Wrapper| attempt(settings, host, wrapper, &target_dir, &folder);
    let mut units = attempt(&wrapper)?;
    let differing = variables::differing(&units[1..], host, &folder)?;
    if !differing.is_empty() {
        for (unit, variables) in differing {
            unit.expire()?;
            wrapper
                .variables
                .retain(|(folder, _)| *folder != unit.folder);
            wrapper.variables.push((unit.folder.clone(), variables));
        }
        fs::write(&remembered, wrapper.variables.serialize_bin()).at(remembered)?;
        units = attempt(&wrapper)?;
    }
    Ok(Built { units, folder })
}

fn attempt(
    settings: &Settings,
    host: &Host,
    wrapper: &Wrapper,
    target_dir: &Path,
    folder: &Path,
) -> Result<Vec<Unit>> {
    embed::remove(folder)?;
    let mut cargo = host.repeat(&settings.manifest(), settings.is_dev)?;
    cargo.arg("--message-format=json").env(NESTED, "1");
    cargo.env("RUSTC", &settings.rustc);
    wrapper.install(&mut cargo, &settings.triple, target_dir)?;
    // Few crates have a dependency that only this build needs, and Cargo goes online for nothing else.
    cargo.args(host.is_offline().then_some("--offline"));
    let output = cargo.output().at(cargo.get_program())?;

    let own = Wrapper::program_unit(&host.root, folder);
    if own.with_extension("o").exists() {
        return Unit::all_from(&own);
    } else if output.status.success() {
        let source = &host.root.source;
        return Err(Error::Generator(format!(
            "Cargo did not build {source} for the GPU"
        )));
    }
    let messages = Messages::read(&output.stdout);
    // The wrapper adds the flag.
    let repeat = |_: &str, name: &str| Messages::of(cargo.env(TRACE_VARIABLE, name));
    if let Some(blamed) = culprits::blame(&messages, repeat)? {
        return Err(blamed);
    }
    Err(failure(
        settings,
        own.exists(),
        &messages,
        &String::from_utf8_lossy(&output.stderr),
    ))
}

/// Whether the package has had no such build yet, with this profile and these features.
fn is_first_build(settings: &Settings, target_dir: &Path) -> Result<bool> {
    let mark = own_folder(&settings.out_dir()).join("built");
    let is_first = !mark.exists() || !target_dir.exists();
    fs::write(&mark, "").at(mark).map(|()| is_first)
}

/// `is_own` says whether rustc got as far as the program's own crate.
fn failure(settings: &Settings, is_own: bool, messages: &Messages, report: &str) -> Error {
    if let Some(known) = crash::explain(report, &settings.manifest().with_file_name("")) {
        return known;
    }
    let is_progress = |line: &&str| line.trim_start().starts_with("Compiling ");
    let plain = || {
        report
            .split_inclusive('\n')
            .filter(|line| !is_progress(line))
            .collect()
    };
    let errors = messages
        .compile_error()
        .map_or_else(plain, |error| error.to_string());
    let starts = [
        "could not compile `",
        "failed to run custom build command for `",
    ];
    let culprit = (starts.iter().find_map(|start| report.split_once(start)))
        .and_then(|(_, rest)| rest.split(['`', ' ']).next())
        .filter(|name| !is_own && *name != settings.package);
    let rendered = match culprit {
        Some(name) => format!(
            "error: the dependency `{name}` does not build for the GPU\n{WHOLE}{WAY_OUT}\n{errors}"
        ),
        None => format!(
            "error: `{}` does not build for the GPU\n{WHOLE}{OWN_WAY_OUT}\n{errors}",
            settings.package
        ),
    };
    Error::Compile {
        summary: rendered.lines().next().unwrap_or_default().to_owned(),
        rendered,
    }
}
