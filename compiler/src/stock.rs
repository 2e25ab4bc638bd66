//! The two ends of the default code generator: stable rustc writes bitcode, and its own LLVM writes PTX.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use warpsmith_abi::Target;

use crate::cargo::{Artifact, Build, Inputs, Package};
use crate::error::{At, Result};
use crate::generator::{BackEnd, FrontEnd, RUSTFLAGS};
use crate::llvm::{Machine, Module};
use crate::sysroot;
use crate::toolchain::Toolchain;

/// rustc, with the code generator that it comes with.
pub struct Rustc(pub Toolchain);

/// LLVM's PTX backend.
pub struct Nvptx;

/// The flags for every crate, `core` included.
pub fn rustflags(target: Target) -> Vec<String> {
    let own = [
        &format!("-Ctarget-cpu={target}"),
        "-Cdebuginfo=line-directives-only",
    ];
    own.into_iter()
        .chain(RUSTFLAGS)
        .map(str::to_owned)
        .collect()
}

/// A program that succeeds and does nothing. Windows has no `true`, but rustc can run a batch file as the linker.
fn idle_linker(package: &Package) -> Result<PathBuf> {
    if !cfg!(windows) {
        return Ok("true".into());
    }
    let folder = package.target_dir();
    let file = folder.join("true.bat");
    fs::create_dir_all(&folder).at(&folder)?;
    fs::write(&file, "@exit /b 0\r\n").at(&file)?;
    Ok(file)
}

impl FrontEnd for Rustc {
    fn sysroot(&self, target: Target) -> Result<PathBuf> {
        sysroot::provide(&self.0, target.name(), &rustflags(target), |source, _| {
            Ok(source)
        })
    }

    fn build(
        &self,
        package: &Package,
        target: Target,
        inputs: &mut Inputs,
    ) -> Result<Vec<Artifact>> {
        let mut rustflags = rustflags(target);
        // A library that is also a `cdylib` gets linked, and nothing here needs the result.
        rustflags.push(format!("-Clinker={}", idle_linker(package)?.display()));
        let build = Build {
            package,
            toolchain: &self.0,
            generator: "stock",
            target,
            sysroot: self.sysroot(target)?,
            rustflags,
        };
        build.run(inputs)
    }

    /// For this target, the object files in an rlib are bitcode. A program has just one such file.
    fn bitcode(&self, rlib: &Path) -> Result<Vec<Vec<u8>>> {
        if rlib.extension() == Some("o".as_ref()) {
            return Ok(vec![fs::read(rlib).at(rlib)?]);
        }
        let (mut archive, mut objects) = (ar::Archive::new(File::open(rlib).at(rlib)?), Vec::new());
        while let Some(entry) = archive.next_entry() {
            let mut entry = entry.at(rlib)?;
            if entry.header().identifier().ends_with(b".o") {
                let bytes = objects.push_mut(vec![0; entry.header().size() as usize]);
                entry.read_exact(bytes).at(rlib)?;
            }
        }
        Ok(objects)
    }

    fn raise(&self, _: &Module) -> Result<()> {
        Ok(())
    }
}

impl BackEnd for Nvptx {
    fn identity(&self) -> &str {
        "nvptx"
    }

    fn emit(&self, module: &Module, machine: &Machine, _: Target) -> Result<String> {
        machine.emit(module)
    }
}
