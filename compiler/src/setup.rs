//! Provides the tools that a Rust installation may lack, in a per-user cache.

use std::path::{Path, PathBuf};

use warpsmith_abi::Target;

use crate::application::sysroot::Sysroot;
use crate::error::Result;
use crate::generator::{FrontEnd, Generator};
use crate::nvvm::Search;
use crate::stock::Rustc;
use crate::toolchain::Toolchain;
pub use crate::tools::{
    cache, check_cache, find_nvdisasm, find_ptxas, find_rust_source, nvdisasm, ptxas, rust_source,
};
use crate::{Backend, llvm, trial};

/// Loads LLVM, which every code generator needs as a shared library, and returns its file. That is the one that
/// `WARPSMITH_LLVM` names, or else the toolchain's own, or else one in the cache.
pub fn check_llvm(toolchain: &Toolchain) -> Result<PathBuf> {
    Ok(llvm::load(toolchain)?.file)
}

/// As [`check_llvm`], but if there is no LLVM in any of those places, micromamba installs one in the cache.
pub fn provide_llvm(toolchain: &Toolchain) -> Result<PathBuf> {
    Ok(llvm::provide(toolchain, true)?.file)
}

/// Does now what the first build would: checks LLVM, and compiles `core` for the GPU.
pub fn prepare(toolchain: &Toolchain) -> Result<()> {
    check_llvm(toolchain)?;
    Rustc(toolchain.clone()).sysroot(Target::LOWEST).map(drop)
}

/// Compiles `std` for the GPU, which the kernels of a program need. Cargo fetches the few crates that it depends on.
pub fn prepare_std(toolchain: &Toolchain) -> Result<()> {
    Sysroot::provide(toolchain, Target::LOWEST, false).map(drop)
}

/// Compiles a small test kernel with this code generator, in the empty folder `scratch`, and returns its name and its
/// PTX. The kernel takes the address of a `u32`, to which each thread adds one.
pub fn compile_trial(
    backend: Backend,
    search: Search,
    scratch: &Path,
) -> Result<(&'static str, String)> {
    let ptx = trial::compile(&Generator::new(backend, || search)?, scratch)?;
    Ok((trial::KERNEL, ptx))
}
