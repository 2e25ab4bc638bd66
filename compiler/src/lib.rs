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
//! The unit of compilation is one instance of one kernel. `builder` holds the settings, and `script` drives these steps:
//!
//! 1. rustc compiles the code for the GPU. `cargo` does that for a `no_std` library, against a `sysroot` of our own.
//!    `application` does it for a whole program, when the program is linked.
//! 2. The `pipeline` turns the bitcode into PTX. `link` joins the crates, and `collect` and `launches` find the
//!    kernels. `program` and `sites` give each kernel a key, and a kernel that is not in the `cache` goes through the
//!    `passes`. All of these use `llvm`. A `generator` supplies the front end and the back end, from `stock` or [`nvvm`].
//! 3. `ptx` holds each kernel's code, `bundle` collects it in one table, and `embed` writes that where `#[kernel]`
//!    includes it.
//!
//! The nested build of a library runs the package's build script again, and there it only leaves a `marker`. So that
//! build gets a stub of this crate, with `cfg(warpsmith_stub)`, which has no compiler and none of its dependencies.

mod builder;
mod marker;

/// All that the stub leaves out.
#[cfg(not(warpsmith_stub))]
#[path = ""]
mod compiler {
    pub(crate) mod application;
    pub(crate) mod bundle;
    pub(crate) mod cache;
    pub(crate) mod cargo;
    pub(crate) mod chains;
    pub(crate) mod collect;
    pub(crate) mod embed;
    pub(crate) mod error;
    pub(crate) mod generator;
    pub(crate) mod halves;
    pub(crate) mod launches;
    pub(crate) mod link;
    pub(crate) mod llvm;
    pub mod machine_code;
    pub(crate) mod naming;
    pub mod nvvm;
    pub(crate) mod panics;
    pub(crate) mod passes;
    pub(crate) mod paths;
    pub(crate) mod pipeline;
    pub(crate) mod program;
    pub(crate) mod ptx;
    pub mod ptxas;
    pub(crate) mod script;
    pub mod setup;
    pub(crate) mod shared_library;
    pub(crate) mod sites;
    pub(crate) mod stock;
    pub(crate) mod sysroot;
    pub(crate) mod toolchain;
    pub(crate) mod tools;
    pub(crate) mod trial;

    pub use embed::Embedded;
    pub use error::Error;
    pub use toolchain::Toolchain;
}

pub use builder::{Backend, Builder};
#[cfg(not(warpsmith_stub))]
pub use compiler::*;
pub use warpsmith_abi::Target as Arch;

/// Has the package's kernels built for the GPU, with the default settings.
pub fn kernels() {
    Builder::new().build();
}
