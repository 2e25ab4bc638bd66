//! Compiles a package's kernels to PTX. Call it from `build.rs`:
//!
//! ```no_run
//! warpsmith_build::kernels();
//! ```
//!
//! [`Builder`] does the same with other settings, such as an extra GPU architecture or another code generator. The
//! public modules serve tools such as `cargo warpsmith`: [`setup`] installs what a build needs, [`ptxas`] reports the
//! registers and memory that a kernel uses, and [`machine_code`] lists its instructions.
//!
//! # Reading the source
//!
//! The unit of compilation is one instance of one kernel. `builder` drives these steps:
//!
//! 1. rustc compiles the code for the GPU. `cargo` does that for a `no_std` library, against a `sysroot` of our own.
//!    `application` does it for a whole program, when the program is linked.
//! 2. The `pipeline` turns the bitcode into PTX. `link` joins the crates, and `collect` and `launches` find the
//!    kernels. `program` and `sites` give each kernel a key, and a kernel that is not in the `cache` goes through the
//!    `passes`. All of these use `llvm`. A `generator` supplies the front end and the back end, from `stock` or [`nvvm`].
//! 3. `ptx` holds each kernel's code, `bundle` collects it in one table, and `embed` writes that where `#[kernel]`
//!    includes it.

mod application;
mod builder;
mod bundle;
mod cache;
mod cargo;
mod chains;
mod collect;
mod embed;
mod error;
mod generator;
mod halves;
mod launches;
mod link;
mod llvm;
pub mod machine_code;
mod naming;
pub mod nvvm;
mod panics;
mod passes;
mod paths;
mod pipeline;
mod program;
mod ptx;
pub mod ptxas;
pub mod setup;
mod shared_library;
mod sites;
mod stock;
mod sysroot;
mod toolchain;
mod tools;
mod trial;

pub use builder::{Backend, Builder};
pub use embed::Embedded;
pub use error::Error;
pub use toolchain::Toolchain;
pub use warpsmith_abi::Target as Arch;

/// Has the package's kernels built for the GPU, with the default settings.
pub fn kernels() {
    Builder::new().build();
}
