//! One GPU build, from a build script's settings to the files that `#[kernel]` includes.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::str::FromStr;
use std::{env, process};

use warpsmith_abi::Target;
use warpsmith_abi::embedding::{NO_PROGRAMS_HELP, NO_PROGRAMS_VARIABLE};

use crate::cargo::{self, Inputs, Package, variable};
use crate::error::{Error, Result};
use crate::generator::{DEFAULT_TARGETS, Generator};
use crate::nvvm::Search;
use crate::pipeline::for_each_build;
use crate::{application, embed, llvm};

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

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "stock" => Ok(Self::Stock),
            "nvvm" => Ok(Self::Nvvm),
            "libnvvm" => Ok(Self::LibNvvm),
            _ => Err(Error::UnknownGenerator(name.to_owned())),
        }
    }
}

/// Configures the GPU build from `build.rs`. For the default settings, call [`kernels`](crate::kernels) instead.
#[derive(Clone, Debug)]
#[must_use = "nothing is built until `build` is called"]
pub struct Builder {
    /// The targets that the user has added to the default ones.
    targets: BTreeSet<Target>,
    backend: Backend,
    nvvm_toolchain: Option<String>,
    debug_checks: bool,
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
        if let Err(error) = self.try_build() {
            eprintln!("{}", error.for_user());
            process::exit(1);
        }
    }

    fn try_build(&self) -> Result<()> {
        // The nested GPU build runs this same build script again, and must not start another.
        let path = |name| {
            env::var_os(name)
                .map(PathBuf::from)
                .ok_or(Error::NotInBuildScript(name))
        };
        if env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "cuda") {
            return cargo::note_run(&path("OUT_DIR")?);
        } else if application::is_nested() {
            let folder = path("CARGO_MANIFEST_DIR")?;
            cargo::library_root(&folder);
            cargo::watch_inputs(&folder, &path("OUT_DIR")?);
            return Ok(());
        }
        if variable("WARPSMITH_NO_PTX").is_some() {
            println!("cargo::rustc-env=WARPSMITH_NO_PTX=1");
            return Ok(());
        }
        let mut package = Package::from_environment()?;
        embed::name_programs_folder(&package);
        if variable("DOCS_RS").is_some() {
            let why = "DOCS_RS is set, so the kernels were not built for the GPU; unset it to build a program";
            return embed::left_out(&package, why);
        }
        let named = variable("WARPSMITH_BACKEND").map(|name| name.parse());
        let backend = named.unwrap_or(Ok(self.backend))?;
        variable(llvm::VARIABLE);
        let obstacle =
            application::linker::install(&package, self.targets(), self.debug_checks, backend)?;
        if let Some(why) = &obstacle {
            println!("cargo::rustc-env={NO_PROGRAMS_VARIABLE}={why}");
        }
        let library = cargo::library_root(&package.folder);
        if !library.is_some_and(|root| cargo::is_no_std(&root, &package.features)) {
            // None of this package's kernels could ever run.
            if let Some(why) = obstacle {
                return Err(Error::refusal(format!(
                    "{why}\n{NO_PROGRAMS_HELP}\nhelp: a package with no kernels of its own need not call `warpsmith_build::kernels()`"
                )));
            }
            cargo::watch_inputs(&package.folder, &package.out_dir);
            return Ok(());
        }
        cargo::check_is_rlib(&package.folder)?;
        if !self.debug_checks {
            package.checks = cargo::Checks::default();
        }
        self.ship(&package, backend)
    }

    fn targets(&self) -> Vec<Target> {
        self.targets.iter().copied().collect()
    }

    /// Builds the package's library for the GPU, and leaves its kernels for `#[kernel]` to embed.
    fn ship(&self, package: &Package, backend: Backend) -> Result<()> {
        let search = || Search::for_package(package, self.nvvm_toolchain.as_deref());
        let generator = Generator::new(backend, search)?;
        for tool in &generator.tools {
            println!("cargo::rerun-if-changed={}", tool.display());
        }
        let (_lock, mut inputs) = (cargo::lock(package)?, Inputs::default());
        let build = |target| {
            let built = generator.front.build(package, target, &mut inputs)?;
            let source = generator.library(package, &built, target)?;
            let program = generator.link(&source)?;
            Ok((
                source,
                program,
                cargo::asked_about(&inputs.files(), &DEFAULT_TARGETS),
            ))
        };
        let built = for_each_build(&generator, &self.targets(), &package.target_dir(), build);
        match built.map_err(Error::into_parts) {
            Ok(bundle) => embed::kernels(package, &bundle, &inputs).map(|()| inputs.watch(package)),
            Err((ref error @ Error::Compile { ref summary, .. }, ref culprit)) => {
                embed::failure(package, summary, &error.for_user(), culprit.as_deref())
            }
            Err((error, _)) => Err(error),
        }
    }
}
