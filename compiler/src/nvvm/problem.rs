//! Why the nvvm code generator is not available.

use std::path::PathBuf;

/// Rust-CUDA's own instructions.
const GUIDE: &str = "https://rust-gpu.github.io/rust-cuda/guide/getting_started.html";

/// What the nvvm code generator lacks. A build that asks for it never falls back to the other.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each is")]
pub enum Problem {
    #[error(
        "the nvvm code generator needs `{file}`, which is neither in {} nor on the library path\n\
         help: build Rust-CUDA's `rustc_codegen_nvvm` ({GUIDE}) and set WARPSMITH_NVVM_BACKEND to the library, \
         or set WARPSMITH_BACKEND=stock",
        target_dir.display()
    )]
    NoBackend { file: String, target_dir: PathBuf },
    #[error(
        "WARPSMITH_NVVM_BACKEND is `{}`, which is not {reason}\n\
         help: set it to the full path of the `rustc_codegen_nvvm` library",
        path.display()
    )]
    BadBackendPath { path: PathBuf, reason: &'static str },
    #[error(
        "the nvvm code generator needs libNVVM, and found no `nvvm` folder with it in {searched}\n\
         help: install the CUDA toolkit, and set CUDA_PATH to its folder"
    )]
    NoToolkit { searched: String },
    #[error(
        "cannot use {}: {reason}\n\
         help: set CUDA_PATH to the CUDA toolkit that the backend was built with",
        library.display()
    )]
    BadToolkit { library: PathBuf, reason: String },
    #[error(
        "the nvvm backend's toolchain, `{name}`, is neither a folder with `bin/rustc` nor known to rustup\n\
         help: run `rustup toolchain install {name} --component rust-src`, or correct WARPSMITH_NVVM_TOOLCHAIN"
    )]
    NoToolchain { name: String },
    #[error(
        "Rust {version} cannot run {} as the nvvm backend: {reason}\n\
         help: set WARPSMITH_NVVM_TOOLCHAIN to the toolchain that built it, which Rust-CUDA's `rust-toolchain.toml` names",
        backend.display()
    )]
    WrongToolchain {
        version: String,
        backend: PathBuf,
        reason: String,
    },
    #[error(
        "the nvvm backend's toolchain, Rust {version}, lacks the source of its standard library\n\
         help: run `rustup component add rust-src --toolchain {name}`"
    )]
    NoRustSource { version: String, name: String },
    #[error(
        "this toolchain's `core` is not one that can be made right for the nvvm backend: {file} lacks `{expected}`\n\
         help: use the revision of Rust-CUDA that docs/reference/code-generators.md names, or set WARPSMITH_BACKEND=stock"
    )]
    UnknownCore {
        file: &'static str,
        expected: &'static str,
    },
}
