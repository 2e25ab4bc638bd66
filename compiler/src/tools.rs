//! The per-user cache, and the tools that are installed into it.

use std::env::{self, consts::EXE_EXTENSION};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_abi::system::cache_folder;

use crate::error::{At, Error, Result, run};
use crate::toolchain::{TRIPLE, Toolchain};

/// The CUDA release that `ptxas` and `nvdisasm` are taken from.
const CUDA_VERSION: &str = "13.0";
/// Where `rust-src` lies, in a toolchain and in a conda environment alike. On Windows, conda can put it below `Library`.
const LIBRARY: &str = "lib/rustlib/src/rust/library";
/// Where a conda environment has its programs.
const PROGRAMS: &str = if cfg!(windows) { "Library\\bin" } else { "bin" };

/// The per-user cache: `WARPSMITH_CACHE_DIR`, or `warpsmith` in the user's cache folder.
pub fn cache() -> Result<PathBuf> {
    let folder = cache_folder().ok_or(Error::NoCache)?;
    std::path::absolute(&folder).at(folder)
}

/// The cache, if it can be written to and has lost none of the libraries that were built in it.
pub fn check_cache() -> Result<PathBuf> {
    let cache = cache()?;
    lock_cache(&cache, "check")?;
    for entry in fs::read_dir(&cache).at(&cache)?.flatten() {
        let libraries = entry.path().join("lib/rustlib").join(TRIPLE).join("lib");
        let has = |file| fs::metadata(libraries.join(file)).is_ok_and(|file| file.len() > 0);
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_sysroot =
            name.starts_with("core-") && !name.ends_with(".lock") && !name.ends_with(".partial");
        if is_sysroot && !(has("libcore.rlib") && has("libcompiler_builtins.rlib")) {
            return Err(Error::DamagedCache(entry.path()));
        }
    }
    Ok(cache)
}

fn lock_cache(cache: &Path, name: &str) -> Result<File> {
    lock(cache, name).map_err(|error| match error {
        Error::Io { source, .. } => Error::UnwritableCache {
            path: cache.to_owned(),
            source,
        },
        other => other,
    })
}

/// The path of the cache's entry `name`, which `make` fills if it is missing.
///
/// One process makes the entry while any others wait. It is built under a temporary name and renamed when it is
/// complete, so an interruption leaves nothing that looks finished.
pub(crate) fn cached(name: &str, make: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache()?;
    let entry = cache.join(name);
    if entry.exists() {
        return Ok(entry);
    }
    let _lock = lock_cache(&cache, name)?;
    if !entry.exists() {
        // Each process has its own draft, because the children of an interrupted process may still be writing to
        // theirs.
        let drafts = cache.join(format!("{name}.partial"));
        let _ = fs::remove_dir_all(&drafts);
        fs::create_dir_all(&drafts).at(&drafts)?;
        let draft = drafts.join(std::process::id().to_string());
        let made = make(&draft).and_then(|()| fs::rename(&draft, &entry).at(&entry));
        let _ = fs::remove_dir_all(&drafts);
        made?;
    }
    Ok(entry)
}

/// Waits for the lock `name` in `folder`. The system releases it if its holder dies.
pub(crate) fn lock(folder: &Path, name: &str) -> Result<File> {
    fs::create_dir_all(folder).at(folder)?;
    let path = folder.join(format!("{name}.lock"));
    // Not `File::create`: on Windows a lock keeps others from changing the file, and that would truncate it.
    let file = (File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path))
    .at(&path)?;
    file.lock().at(&path)?;
    Ok(file)
}

/// The source of the toolchain's standard library, if the toolchain or the cache has it.
pub fn find_rust_source(toolchain: &Toolchain) -> Option<PathBuf> {
    let in_cache = cache()
        .ok()
        .map(|cache| cache.join(source_entry(toolchain)));
    (std::iter::once(toolchain.sysroot.clone()).chain(in_cache))
        .flat_map(|root| [root.join(LIBRARY), root.join("Library").join(LIBRARY)])
        .map(|library| PathBuf::from_iter(library.components()))
        .find(|library| library.join("core/src/lib.rs").exists())
}

/// The source of the toolchain's standard library. If it is missing, rustup installs it or, where
/// that fails, micromamba.
pub fn rust_source(toolchain: &Toolchain) -> Result<PathBuf> {
    if let Some(source) = find_rust_source(toolchain) {
        return Ok(source);
    }
    let rustup = run(Command::new("rustup").args(["component", "add", "rust-src"]));
    if let Some(source) = find_rust_source(toolchain) {
        return Ok(source);
    }
    let rustup = rustup.map_or_else(
        |error| error.to_string(),
        |_| "rustup does not manage this toolchain".to_owned(),
    );
    let package = format!("rust-src=={}", toolchain.version);
    cached(&source_entry(toolchain), |to| {
        conda(to, &["--no-deps", &package])
    })
    .and_then(|root| find_rust_source(toolchain).ok_or(Error::DamagedCache(root)))
    .map_err(|conda| Error::Setup {
        what: format!("rust-src {}", toolchain.version),
        attempts: format!("{rustup}\n{conda}\nhelp: install rustup or micromamba, and go online"),
    })
}

/// Where [`install_llvm`] puts it.
pub(crate) fn llvm_folder(toolchain: &Toolchain) -> Result<PathBuf> {
    Ok(cache()?.join(llvm_entry(toolchain)))
}

/// Has micromamba install a shared library of LLVM, of the toolchain's major version.
pub(crate) fn install_llvm(toolchain: &Toolchain) -> Result<PathBuf> {
    let major = toolchain.llvm_major;
    // On Windows, conda-forge's `libllvm` is empty, and `libllvm-c` has the library.
    let package = format!("libllvm{}{major}", if cfg!(windows) { "-c" } else { "" });
    cached(&llvm_entry(toolchain), |to| conda(to, &[&package])).map_err(|conda| Error::Setup {
        what: format!("LLVM {major}"),
        attempts: format!(
            "{conda}\nhelp: install micromamba, and go online; or set WARPSMITH_LLVM to a shared library of LLVM {major}"
        ),
    })
}

/// Whether the user lets a build install what it lacks.
pub(crate) fn may_install() -> bool {
    env::var_os("WARPSMITH_AUTO_SETUP").is_some_and(|value| value == "1")
}

/// NVIDIA's assembler, from `PATH` or the cache.
pub fn find_ptxas() -> Result<PathBuf> {
    find_cuda_tool("ptxas").ok_or(Error::NoPtxas)
}

/// NVIDIA's disassembler, from `PATH` or the cache.
pub fn find_nvdisasm() -> Result<PathBuf> {
    find_cuda_tool("nvdisasm").ok_or(Error::NoNvdisasm)
}

/// NVIDIA's assembler, which checks PTX without a GPU. If the cache lacks it, micromamba installs it.
pub fn ptxas() -> Result<PathBuf> {
    cuda_tool("ptxas", "cuda-nvcc-tools")
}

/// NVIDIA's disassembler, which lists machine code. If the cache lacks it, micromamba installs it.
pub fn nvdisasm() -> Result<PathBuf> {
    cuda_tool("nvdisasm", "cuda-nvdisasm")
}

fn find_cuda_tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let in_cache = cache().map(|cache| cache.join(cuda_entry(name)).join(PROGRAMS));
    (env::split_paths(&path).chain(in_cache))
        .map(|folder| folder.join(name).with_extension(EXE_EXTENSION))
        .find(|tool| tool.is_file())
}

fn cuda_tool(name: &str, package: &str) -> Result<PathBuf> {
    let version = format!("cuda-version={CUDA_VERSION}");
    cached(&cuda_entry(name), |to| conda(to, &[package, &version]))
        .map(|root| root.join(PROGRAMS).join(name).with_extension(EXE_EXTENSION))
        .map_err(|conda| Error::Setup {
            what: name.to_owned(),
            attempts: format!("{conda}\nhelp: install micromamba, and go online"),
        })
}

fn cuda_entry(tool: &str) -> String {
    format!("{tool}-{CUDA_VERSION}")
}

fn llvm_entry(toolchain: &Toolchain) -> String {
    format!("llvm-{}", toolchain.llvm_major)
}

fn source_entry(toolchain: &Toolchain) -> String {
    format!("rust-src-{}", toolchain.version)
}

fn conda(prefix: &Path, packages: &[&str]) -> Result<()> {
    let mut micromamba = Command::new("micromamba");
    micromamba.args(["create", "--yes", "--quiet", "--override-channels"]);
    micromamba.args(["--channel", "conda-forge", "--prefix"]);
    run(micromamba.arg(prefix).args(packages)).map(drop)
}
