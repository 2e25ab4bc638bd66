//! Runs rustc with Rust-CUDA's backend, only to get bitcode. Nothing is linked, so the backend never calls libNVVM
//! itself.

use std::fs;
use std::path::{Path, PathBuf};

use warpsmith_abi::Target;

use super::flags::{features, rustflags};
use super::{Search, core_edits, folding, raise, stamp};
use crate::cargo::{Artifact, Build, Inputs, Package};
use crate::error::{At, Result};
use crate::generator::FrontEnd;
use crate::llvm::Module;
use crate::naming::short_hash;
use crate::sysroot;
use crate::toolchain::Toolchain;

pub struct RustCuda {
    pub backend: PathBuf,
    /// Identifies this build of the backend.
    pub(super) identity: String,
    pub(super) toolchain: Toolchain,
}

impl RustCuda {
    pub fn new(search: &Search) -> Result<Self> {
        let backend = search.backend()?;
        Ok(Self {
            toolchain: search.toolchain(&backend, &search.toolkit()?)?,
            identity: stamp(&backend)?,
            backend,
        })
    }

    pub(super) fn command<'a>(
        &'a self,
        package: &'a Package,
        sysroot: PathBuf,
        target: Target,
    ) -> Build<'a> {
        let mut rustflags = rustflags(&self.backend, target);
        let more = [
            // At any other level the backend emits type information, and crashes on some types of `core`.
            "-Cdebuginfo=limited",
            "--emit=mir,obj",
            "-Zcrate-attr=feature(register_tool)",
            "-Zcrate-attr=register_tool(nvvm_internal)",
        ];
        rustflags.extend(more.map(str::to_owned));
        Build {
            package,
            toolchain: &self.toolchain,
            generator: "nvvm",
            target,
            sysroot,
            rustflags,
        }
    }
}

impl FrontEnd for RustCuda {
    /// One `core` serves all targets, since its IR is the same for each.
    fn sysroot(&self, _: Target) -> Result<PathBuf> {
        // Cargo does not notice a rebuilt backend, but it does notice another sysroot.
        let key = short_hash((&self.identity, core_edits::ALL));
        let mut flags = rustflags(&self.backend, Target::LOWEST);
        flags.push("--emit=link,obj".to_owned());
        sysroot::provide(
            &self.toolchain,
            &format!("nvvm-{key}"),
            &flags,
            core_edits::edited_copy,
        )
    }

    fn build(
        &self,
        package: &Package,
        target: Target,
        inputs: &mut Inputs,
    ) -> Result<Vec<Artifact>> {
        let mut build = self.command(package, self.sysroot(target)?, target);
        build.rustflags.extend(features(&self.toolchain, target)?);
        let mut artifacts = build.run(inputs)?;
        // The wrapper has no code, and Cargo reports a copy of its rlib.
        artifacts.retain(|artifact| !artifact.manifest.starts_with(&package.out_dir));
        for artifact in &artifacts {
            let mir = emitted_with(&artifact.file, "mir");
            folding::refuse(&artifact.crate_name, &fs::read_to_string(&mir).at(&mir)?)?;
        }
        Ok(artifacts)
    }

    fn bitcode(&self, rlib: &Path) -> Result<Vec<Vec<u8>>> {
        let object = emitted_with(rlib, "o");
        Ok(vec![fs::read(&object).at(&object)?])
    }

    fn raise(&self, module: &Module) -> Result<()> {
        raise::run(module)
    }
}

/// The other file that `--emit` has rustc leave beside an rlib.
fn emitted_with(rlib: &Path, extension: &str) -> PathBuf {
    let name = rlib.file_stem().unwrap_or_default().to_string_lossy();
    rlib.with_file_name(format!(
        "{}.{extension}",
        name.strip_prefix("lib").unwrap_or(&name)
    ))
}
