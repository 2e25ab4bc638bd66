//! Finds LLVM as a shared library.
//!
//! It must be of the same major version as the one in rustc, whose bitcode it reads. Most toolchains ship theirs as a
//! library. For the others, `cargo warpsmith setup` installs one in the cache, or the user names one.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::toolchain::Toolchain;
use crate::tools;

/// Names the library, or a folder in which LLVM is installed.
pub const VARIABLE: &str = "WARPSMITH_LLVM";

/// The files that may be the library, from the first place that has any: the variable, the toolchain, or the cache.
/// If none has, and one `may_install` it, it is installed in the cache.
pub fn candidates(toolchain: &Toolchain, may_install: bool) -> Result<Vec<PathBuf>> {
    if let Some(named) = env::var_os(VARIABLE).filter(|value| !value.is_empty()) {
        return named_by_user(named.into());
    }
    let mut roots = [toolchain.sysroot.clone()]
        .into_iter()
        .chain(tools::llvm_folder(toolchain).ok());
    let found = roots.find_map(|root| Some(libraries_in(&root)).filter(|files| !files.is_empty()));
    if found.is_none() && may_install {
        tools::install_llvm(toolchain)?;
        return candidates(toolchain, false);
    }
    found.ok_or_else(|| Error::LacksLlvm {
        sysroot: toolchain.sysroot.clone(),
        major: toolchain.llvm_major,
    })
}

fn named_by_user(path: PathBuf) -> Result<Vec<PathBuf>> {
    let files = match path.is_file() {
        true => vec![path.clone()],
        false => libraries_in(&path),
    };
    // A build script runs in its package's folder, which need not be the user's.
    let reason = match (path.is_absolute(), files.is_empty()) {
        (true, false) => return Ok(files),
        (true, true) => "neither a file nor a folder with LLVM's shared library",
        (false, _) => "not an absolute path",
    };
    Err(Error::BadLlvmPath { path, reason })
}

/// Windows keeps shared libraries beside the programs, and conda keeps both in `Library` there.
fn libraries_in(root: &Path) -> Vec<PathBuf> {
    let folders = ["", "lib", "bin", "Library\\bin"].map(|folder| root.join(folder));
    let entries = folders.iter().flat_map(fs::read_dir).flatten().flatten();
    let entries = entries.filter(|entry| is_library(&entry.file_name().to_string_lossy()));
    let mut files = Vec::from_iter(entries.map(|entry| entry.path()));
    files.sort();
    files
}

/// A version can follow the suffix, as in `libLLVM.so.22.1`. A build with MSVC has only the C API, in `LLVM-C.dll`.
fn is_library(name: &str) -> bool {
    let starts = ["libLLVM.", "libLLVM-", "LLVM-C."];
    starts.iter().any(|start| name.starts_with(start))
        && name.contains(consts::DLL_SUFFIX)
        && !name.ends_with(".a")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_gives_its_shared_libraries_and_no_other_file() {
        let root = tempfile::tempdir().unwrap();
        let named = |name: &str| root.path().join(name.replace(".so", consts::DLL_SUFFIX));
        let shared = ["bin/LLVM-C.so", "lib/libLLVM-22.so", "lib/libLLVM.so.22.1"].map(named);
        let others = [
            "lib/libLLVMCore.so",
            "lib/libLLVM-22.so.a",
            "lib/LLVM-C.lib",
        ]
        .map(named);
        for file in shared.iter().chain(&others) {
            fs::create_dir_all(file.with_file_name("")).unwrap();
            fs::write(file, "").unwrap();
        }
        assert_eq!(named_by_user(root.path().to_owned()).unwrap(), shared);
        assert_eq!(named_by_user(others[0].clone()).unwrap(), others[..1]);
        for (path, reason) in [(named("nothing"), "neither"), (".".into(), "absolute")] {
            let error = named_by_user(path).unwrap_err().to_string();
            assert!(error.contains(reason), "{error}");
        }
    }
}
