//! One GPU build, from a build script's settings to the files that `#[kernel]` includes.

use std::env;
use std::path::PathBuf;
use std::str::FromStr;

use warpsmith_abi::Target;
use warpsmith_abi::embedding::{NO_PROGRAMS_HELP, NO_PROGRAMS_VARIABLE};

use crate::builder::{Backend, Builder};
use crate::cargo::{self, Inputs, Package, variable};
use crate::error::{Error, Result};
use crate::generator::{DEFAULT_TARGETS, Generator};
use crate::nvvm::Search;
use crate::pipeline::for_each_build;
use crate::{application, embed, llvm};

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

impl Builder {
    pub(crate) fn try_build(&self) -> Result<()> {
        let path = |name| {
            env::var_os(name)
                .map(PathBuf::from)
                .ok_or(Error::NotInBuildScript(name))
        };
        if application::is_nested() {
            let folder = path("CARGO_MANIFEST_DIR")?;
            cargo::Library::of(&folder);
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
        let library = cargo::Library::of(&package.folder);
        let Some(library) = library.filter(|library| library.is_no_std(&package.features)) else {
            // None of this package's kernels could ever run.
            if let Some(why) = obstacle {
                return Err(Error::refusal(format!(
                    "{why}\n{NO_PROGRAMS_HELP}\nhelp: a package with no kernels of its own need not call `warpsmith_build::kernels()`"
                )));
            }
            cargo::watch_inputs(&package.folder, &package.out_dir);
            return Ok(());
        };
        library.check_is_rlib()?;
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
