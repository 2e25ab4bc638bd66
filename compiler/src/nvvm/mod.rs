//! The second code generator: Rust-CUDA's `rustc_codegen_nvvm`, then NVIDIA's libNVVM.
//!
//! The backend turns the package into one module of NVVM IR. It would hand that straight to libNVVM,
//! but the IR lacks `convergent` and gets some safe Rust wrong, and neither can be mended in PTX. So
//! the backend writes the module out unoptimised, and libNVVM compiles it here once it is repaired.
//!
//! Reading order: [`Search`] finds the tools, and a [`Problem`] says which is missing. `core_edits`
//! steers `core` around what the backend cannot compile, `casts` refuses what is past repair, `ir`
//! repairs the module, `libnvvm` compiles it, and `finish` takes the PTX apart by kernel.

mod casts;
mod core_edits;
mod finish;
mod flags;
mod ir;
mod libnvvm;
mod problem;
mod renaming;
mod search;
#[cfg(test)]
mod tests;

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub use problem::Problem;
pub use search::{Search, Toolkit};

use warpsmith_abi::Target;

use crate::cargo::{Artifact, Build, Inputs, Package, variable};
use crate::error::{At, Error, Result};
use crate::generator::{Generator, library_folders, targets_of_kernel};
use crate::ptx::{Code, Files};
use crate::sysroot;
use crate::toolchain::Toolchain;
use flags::rustflags;

/// Where the backend writes the linked module. The backend splits its options at spaces, so this is
/// relative: to the wrapper's folder, where rustc runs.
const LINKED_MODULE: &str = "linked.ll";

/// For later targets libNVVM reads only a newer dialect of IR as text. PTX for this one runs on them.
const NEWEST_TARGET: Target = Target::Sm90;

pub(crate) struct Nvvm {
    backend: PathBuf,
    toolchain: Toolchain,
    toolkit: Toolkit,
}

impl Nvvm {
    pub(crate) fn new(package: &Package, toolchain: Option<&str>) -> Result<Self> {
        let gpu_target_dir = package.target_dir();
        let target_dir = gpu_target_dir.parent().unwrap_or(&gpu_target_dir);
        let mut search = Search::new(target_dir, variable);
        search.default_toolchain(toolchain);
        let (backend, toolkit) = (search.backend()?, search.toolkit()?);
        let toolchain = search.toolchain(&backend, &toolkit)?;
        toolkit.check()?;
        for tool in [&backend, &toolkit.libnvvm] {
            println!("cargo::rerun-if-changed={}", tool.display());
        }
        Ok(Self {
            backend,
            toolchain,
            toolkit,
        })
    }

    /// One `core` serves all targets, since its IR is the same for each.
    fn sysroot(&self) -> Result<PathBuf> {
        // Cargo does not notice a rebuilt backend, but it does notice another sysroot.
        let backend = fs::metadata(&self.backend).at(&self.backend)?;
        let mut key = DefaultHasher::new();
        (backend.len(), backend.modified().ok(), core_edits::ALL).hash(&mut key);
        let label = format!("nvvm-{:016x}", key.finish());
        let flags = rustflags(&self.backend, Target::LOWEST);
        sysroot::provide(&self.toolchain, &label, &flags, core_edits::edited_copy)
    }

    fn command<'a>(&'a self, package: &'a Package, sysroot: &Path, target: Target) -> Build<'a> {
        let mut rustflags = rustflags(&self.backend, target.min(NEWEST_TARGET));
        rustflags.extend([
            format!("--sysroot={}", sysroot.display()),
            // At every other level the backend describes types, and crashes on some of `core`.
            "-Cdebuginfo=limited".to_owned(),
            "--emit=mir".to_owned(),
            "-Zcrate-attr=feature(register_tool)".to_owned(),
            "-Zcrate-attr=register_tool(nvvm_internal)".to_owned(),
        ]);
        Build {
            package,
            toolchain: &self.toolchain,
            generator: "nvvm",
            target,
            crate_type: "cdylib",
            rustflags,
            link_flags: vec![format!("-Cllvm-args=--final-module-path {LINKED_MODULE}")],
        }
    }
}

impl Generator for Nvvm {
    fn build(
        &self,
        package: &Package,
        target: Target,
        inputs: &mut Inputs,
    ) -> Result<Vec<Artifact>> {
        let artifacts = self
            .command(package, &self.sysroot()?, target)
            .run(inputs)
            .map_err(explain_rejection)?;
        for artifact in artifacts
            .iter()
            .filter(|artifact| artifact.file.extension() == Some("rlib".as_ref()))
        {
            let name = artifact
                .file
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy();
            let mir = (artifact.file)
                .with_file_name(format!("{}.mir", name.strip_prefix("lib").unwrap_or(&name)));
            casts::refuse_folded(&artifact.crate_name, &fs::read_to_string(&mir).at(&mir)?)?;
        }
        Ok(artifacts)
    }

    /// libNVVM compiles all kernels at once, and again for each target at which the device library would choose otherwise.
    fn compile(
        &self,
        package: &Package,
        artifacts: &[Artifact],
        targets: &[Target],
        files: &mut Files,
    ) -> Result<Vec<Code>> {
        let missing = |what| Error::Generator(format!("Cargo did not report {what}"));
        let built_in =
            |folder: &Path| (artifacts.iter()).find(|artifact| artifact.folder() == folder);
        let own = built_in(&package.folder).ok_or_else(|| missing("the package"))?;
        let wrapper = (artifacts
            .iter()
            .find(|a| a.manifest.starts_with(&package.out_dir)))
        .ok_or_else(|| missing("the wrapper"))?;
        let linked = wrapper.manifest.with_file_name(LINKED_MODULE);
        let text = fs::read_to_string(&linked).at(&linked)?;
        let (mut codes, mut same_below) = (Vec::new(), 0);
        for (i, &target) in targets.iter().enumerate() {
            if target.version() < same_below {
                continue;
            }
            let repaired = ir::repair(&text, &own.crate_name, target)?;
            same_below = repaired.same_below;
            // Kept, since libNVVM's errors give lines in it.
            let file = linked.with_file_name("repaired.ll");
            fs::write(&file, &repaired.text).at(&file)?;
            let ptx = libnvvm::compile(
                &self.toolkit,
                &repaired.text,
                &file,
                target.min(NEWEST_TARGET),
            )?;
            // What only later GPUs have is inline PTX, so a kernel's own target changes only the header.
            let declared = |lowest| targets_of_kernel(lowest, &targets[i..]).first().copied();
            codes.extend(finish::kernels(
                &ptx,
                &repaired.kernels,
                declared,
                &library_folders(artifacts),
                files,
            )?);
        }
        Ok(codes)
    }
}

/// The backend has libNVVM verify its module, and panics if that fails. This keeps the verifier's words.
fn explain_rejection(error: Error) -> Error {
    let log = match &error {
        Error::Command { output, .. } => output.split_once("dumping verifier log:"),
        _ => None,
    };
    let Some((log, _)) = log.and_then(|(_, rest)| rest.split_once("If you plan")) else {
        return error;
    };
    let log = log.trim();
    let cause = match log.contains("Atomic operations on non-i32") {
        true => "nvvm has no read-modify-write on 8- and 16-bit atomics; use `AtomicU32`",
        false => "libNVVM does not take what the nvvm backend made of this code",
    };
    Error::refusal(format!(
        "{cause}\n  = help: or set WARPSMITH_BACKEND=stock\n  = note: libNVVM says:\n{log}"
    ))
}
