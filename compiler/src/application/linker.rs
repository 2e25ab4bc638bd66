//! Stands in for the linker of a package's programs.
//!
//! rustc links through a C compiler, and a build script can pass options to that compiler. One option chooses the
//! linker that it runs, and we point that at the build script's own executable. This module runs the real linker, and
//! then, if the program lacks any kernels, compiles them and adds them to it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use warpsmith_abi::Target;
use warpsmith_abi::embedding::{DeBin, SerBin};

use super::driver::Hook;
use super::format::Format;
use super::host::Host;
use super::links::{LASTING, name_self, settings_of};
use super::table::{self, Object};
use super::{kernels, tickets};
use crate::builder::Backend;
use crate::cargo::{Package, target_dir};
use crate::embed::{self, Embedded, decode};
use crate::error::{At, Error, Result};
use crate::generator::Generator;
use crate::launches::Wanted;
use crate::marker::own_folder;
use crate::nvvm::Search;
use crate::toolchain::Toolchain;
use crate::tools;

/// What the build script knows, and the linker does not.
#[derive(SerBin, DeBin)]
pub struct Settings {
    /// The program that this one stands in for.
    linker: String,
    pub package: String,
    /// The user's `--cfg` flags.
    pub cfg_flags: Vec<String>,
    pub rustc: String,
    /// The host's target.
    pub triple: String,
    pub is_dev: bool,
    pub debug_checks: bool,
    /// The targets that the user has added.
    pub targets: Vec<Target>,
    /// Whether libNVVM is the back end.
    is_nvvm: bool,
}

/// The paths are those that Cargo gives rustc, which are right even if the package has moved since its script ran.
impl Settings {
    pub fn manifest(&self) -> PathBuf {
        env::var_os("CARGO_MANIFEST_PATH")
            .unwrap_or_default()
            .into()
    }

    pub fn out_dir(&self) -> PathBuf {
        env::var_os("OUT_DIR").unwrap_or_default().into()
    }

    /// The target directory that all GPU builds share.
    pub fn target_dir(&self) -> PathBuf {
        target_dir(&self.out_dir(), Some(&self.triple))
    }
}

/// Makes the package's programs link through this executable. If that cannot work, it returns the reason.
pub fn install(
    package: &Package,
    targets: Vec<Target>,
    debug_checks: bool,
    backend: Backend,
) -> Result<Option<String>> {
    let variable = |name| env::var(name).map_err(|_| Error::NotInBuildScript(name));
    let (triple, folder) = (
        variable("TARGET")?,
        own_folder(&package.out_dir).join("linker"),
    );
    let hook = match Hook::find(&triple, &variable("CARGO_ENCODED_RUSTFLAGS")?) {
        Ok(hook) => hook,
        Err(why) => {
            return Ok(Some(format!(
                "kernels outside a `#![no_std]` library are compiled when their program is linked, and {why}"
            )));
        }
    };
    let settings = Settings {
        package: package.name.clone(),
        cfg_flags: package.cfg_flags.clone(),
        rustc: variable("RUSTC")?,
        is_dev: package.checks.is_dev,
        is_nvvm: backend != Backend::Stock,
        linker: hook.linker.clone(),
        triple,
        debug_checks,
        targets,
    };
    let link = name_self(&folder, hook.name, &settings.serialize_bin(), LASTING)?;
    println!("cargo::rustc-link-arg={}", hook.option(&link));
    Ok(None)
}

/// Acts as the linker, with the `arguments` that are meant for the real one. Returns the exit status.
pub fn run(link: &Path, arguments: Vec<OsString>) -> Result<i32> {
    let settings: Settings = decode(settings_of(link))?;
    let format = Format::of(&settings.triple).expect("there is no hook for other targets");
    let link = |table: Option<&Object>| {
        let mut linker = Command::new(&settings.linker);
        linker
            .args(&arguments)
            .args(table.map_or(Vec::new(), |table| table.arguments(format)));
        Result::Ok(linker.status().at(&settings.linker)?.code().unwrap_or(1))
    };
    let output = arguments.iter().skip_while(|word| *word != "-o").nth(1);
    let (Some(output), Some(host)) = (output.map(Path::new), Host::find()) else {
        return link(None);
    };
    let programs = embed::programs_folder(&settings.out_dir());
    let folder = Embedded::folder_of(&programs, host.root.source.as_ref(), host.root.is_test);
    // With `panic = "abort"`, Cargo can link one program twice at once.
    let _lock = tools::lock(
        &programs,
        &folder.file_name().unwrap_or_default().to_string_lossy(),
    )?;
    let table_folder = folder.with_extension("table");
    let last = Object::find(&table_folder).filter(|_| format.is_editable());
    let status = link(last.as_ref())?;
    if status != 0 {
        return embed::remove(&table_folder).map(|()| status);
    }
    let bytes = fs::read(output).at(output)?;
    let wanted = tickets::lacking(&bytes);
    if wanted.is_empty() {
        embed::remove(&folder).and(embed::remove(&table_folder))?;
        return last.map_or(Ok(0), |_| link(None));
    }
    let finish = || {
        let toolchain = Toolchain::of(settings.rustc.clone().into(), host.cargo.clone())?;
        let table = compile(&settings, &host, toolchain.clone(), &wanted, &folder)?;
        if last.map_or(Ok(false), |last| last.overwrite(output, &bytes, &table))? {
            return Ok(0);
        }
        link(Some(&Object::write(
            table,
            &toolchain,
            &settings.triple,
            format,
            &table_folder,
        )?))
    };
    finish().inspect_err(|_| {
        // Do not leave behind a program that lacks its kernels.
        let _ = fs::remove_file(output);
    })
}

/// Returns the table of the kernels, and leaves them in `folder` for `cargo warpsmith` to show.
fn compile(
    settings: &Settings,
    host: &Host,
    toolchain: Toolchain,
    wanted: &Wanted,
    folder: &Path,
) -> Result<Vec<u8>> {
    // Rust-CUDA's backend cannot compile the host's code, and its toolchain might lay a closure out differently.
    let backend = match settings.is_nvvm {
        true => Backend::LibNvvm,
        false => Backend::Stock,
    };
    let target_dir = &settings.target_dir();
    let search = || Search::new(target_dir, |name| env::var(name).ok());
    let generator = Generator::of(toolchain, backend, search)?;
    let _lock = tools::lock(target_dir, "build")?;
    let compiled = kernels::compile(settings, host, &generator, wanted)?;
    embed::write_bundle(folder, &compiled.bundle)?;
    watch(&host.dep_info, &compiled.sources, target_dir)?;
    Ok(table::encode(&compiled))
}

/// Adds the GPU build's source files to the host's dep-info file, which Cargo reads after rustc has finished. A change
/// to a file that only the GPU build read then rebuilds the program too.
fn watch(dep_info: &Path, sources: &BTreeSet<PathBuf>, generated: &Path) -> Result<()> {
    let rules = fs::read_to_string(dep_info).at(dep_info)?;
    let (first, rest) = rules.split_once('\n').unwrap_or((&rules, ""));
    let sources = sources.iter().filter(|file| !file.starts_with(generated));
    let more: String = (sources.map(|file| file.display().to_string().replace(' ', "\\ ")))
        .flat_map(|file| [" ".to_owned(), file])
        .collect();
    fs::write(dep_info, format!("{first}{more}\n{rest}")).at(dep_info)
}
