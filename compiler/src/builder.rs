//! The settings of a GPU build, which a build script chooses.

use std::collections::BTreeSet;
use std::{env, process};

use warpsmith_abi::Target;

use crate::marker;

/// A code generator: the tools that turn Rust into PTX. The same kernels build with each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Backend {
    /// rustc's own LLVM. It needs only stable Rust.
    Stock,
    /// Rust-CUDA's `rustc_codegen_nvvm` and NVIDIA's libNVVM; see [`nvvm`](crate::nvvm).
    Nvvm,
    /// Stable Rust, and then NVIDIA's libNVVM. It needs the CUDA toolkit.
    LibNvvm,
}

/// Configures the GPU build from `build.rs`. For the default settings, call [`kernels`](crate::kernels) instead.
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `build` is called"]
pub struct Builder {
    /// The targets that the user has added to the default ones.
    pub(crate) targets: BTreeSet<Target>,
    pub(crate) backend: Backend,
    pub(crate) nvvm_toolchain: Option<String>,
    pub(crate) debug_checks: bool,
}

impl Default for Builder {
    fn default() -> Self {
        Self::new()
    }
}

impl Builder {
    /// Builds for sm_75, and for sm_80 and sm_90 where a kernel gains from their instructions.
    pub fn new() -> Self {
        Self {
            targets: BTreeSet::new(),
            backend: Backend::Stock,
            nvvm_toolchain: None,
            debug_checks: true,
        }
    }

    /// Also builds for `arch`, with `cfg(target_feature)` set for it. A launch uses the highest target that its device
    /// can run.
    pub fn target(mut self, arch: Target) -> Self {
        self.targets.insert(arch);
        self
    }

    /// Chooses the code generator, unless `WARPSMITH_BACKEND` names one.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = backend;
        self
    }

    /// Sets the toolchain that the nvvm backend was built with, as a rustup name or a folder. Only the GPU build uses
    /// it, and `WARPSMITH_NVVM_TOOLCHAIN` overrides it.
    pub fn nvvm_toolchain(mut self, toolchain: &str) -> Self {
        self.nvvm_toolchain = Some(toolchain.to_owned());
        self
    }

    /// Builds the kernels with overflow checks and `debug_assertions` off in every profile, as a release build does.
    /// This suits a tested library or a benchmark. The host's build is not affected, and bounds checks stay on.
    pub fn without_debug_checks(mut self) -> Self {
        self.debug_checks = false;
        self
    }

    /// Compiles the kernels that a `no_std` library ships, and arranges for each of the package's programs to get its
    /// own kernels when it is linked.
    ///
    /// A mistake in the package's code is reported later, when the package itself is compiled. Any other failure prints
    /// its cause and ends the build script.
    pub fn build(self) {
        // The nested GPU build runs this same build script again, and must not start another.
        let result = match env::var("CARGO_CFG_TARGET_OS").as_deref() {
            Ok("cuda") => marker::note_run(),
            _ => cfg_select! {
                warpsmith_stub => Err("error: the stub of warpsmith-build compiles no kernels".to_owned()),
                _ => self.try_build().map_err(|error| error.for_user()),
            },
        };
        if let Err(error) = result {
            eprintln!("{error}");
            process::exit(1);
        }
    }
}
