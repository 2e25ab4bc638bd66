//! Finds the backend, the toolchain that it was built with, and the CUDA toolkit.

use std::env::{self, consts};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use warpsmith_abi::Target;

use super::flags::rustflags;
use super::problem::Problem;
use crate::cargo::{Package, variable};
use crate::error::{Error, Result, run};
use crate::toolchain::{TRIPLE, Toolchain};
use crate::tools;

/// The variable with the folders in which the system looks for shared libraries.
const LIBRARY_PATH: &str = cfg_select! {
    windows => "PATH",
    target_os = "macos" => "DYLD_FALLBACK_LIBRARY_PATH",
    _ => "LD_LIBRARY_PATH",
};
/// The files that libNVVM can be, within the toolkit. On Windows, CUDA 13 has moved it to `x64`.
const LIBNVVM: [&str; 2] = cfg_select! {
    windows => ["nvvm/bin/x64/nvvm64_40_0.dll", "nvvm/bin/nvvm64_40_0.dll"],
    _ => ["nvvm/lib64/libnvvm.so", "nvvm/lib64/libnvvm.so.4"],
};
/// The variables that name the CUDA toolkit, and where installers put it.
const TOOLKIT_VARIABLES: [&str; 4] = [
    "CUDA_PATH",
    "CUDA_ROOT",
    "CUDA_TOOLKIT_ROOT_DIR",
    "CUDA_HOME",
];
const TOOLKIT_FOLDERS: [&str; 3] = ["/usr/lib/cuda", "/usr/local/cuda", "/opt/cuda"];

/// Where to look for what the nvvm code generator needs.
#[derive(Debug)]
pub struct Search {
    named_backend: Option<PathBuf>,
    named_toolchain: Option<String>,
    target_dir: PathBuf,
    library_path: Vec<PathBuf>,
    toolkits: Vec<PathBuf>,
}

/// The part of the CUDA toolkit that turns NVVM IR into PTX.
#[derive(Clone, Debug)]
pub struct Toolkit {
    /// The compiler, a shared library.
    pub libnvvm: PathBuf,
}

impl Search {
    /// `target_dir` is Cargo's, and `setting` reads an environment variable.
    pub fn new(target_dir: &Path, setting: impl Fn(&str) -> Option<String>) -> Self {
        let mut toolkits: Vec<_> = (TOOLKIT_VARIABLES.into_iter())
            .filter_map(|name| setting(name).map(PathBuf::from))
            .collect();
        if toolkits.is_empty() {
            toolkits.extend(TOOLKIT_FOLDERS.map(PathBuf::from));
        }
        // Cargo is not told to watch this variable, because `cargo run` and `cargo test` extend it for the programs
        // that they start.
        let library_path = env::var_os(LIBRARY_PATH).unwrap_or_default();
        Self {
            named_backend: setting("WARPSMITH_NVVM_BACKEND").map(PathBuf::from),
            named_toolchain: setting("WARPSMITH_NVVM_TOOLCHAIN"),
            target_dir: target_dir.to_owned(),
            library_path: env::split_paths(&library_path)
                .filter(|p| p.is_absolute())
                .collect(),
            toolkits,
        }
    }

    /// The search for a build script. `toolchain` is used unless a variable names another.
    pub(crate) fn for_package(package: &Package, toolchain: Option<&str>) -> Self {
        let gpu_target_dir = package.target_dir();
        let mut search = Self::new(gpu_target_dir.parent().unwrap_or(&gpu_target_dir), variable);
        search.named_toolchain = search.named_toolchain.or(toolchain.map(str::to_owned));
        search
    }

    /// The library that `WARPSMITH_NVVM_BACKEND` names, or else one where `cuda_builder` would find
    /// it: in the target directory or on the library path.
    pub fn backend(&self) -> Result<PathBuf> {
        if let Some(path) = self.named_backend.clone() {
            // A build script runs in its package's folder, which need not be the user's.
            let reason = match (path.is_absolute(), path.is_file()) {
                (true, true) => return Ok(path),
                (true, false) => "a file",
                (false, _) => "an absolute path",
            };
            return Err(Problem::BadBackendPath { path, reason }.into());
        }
        let stem = format!("{}rustc_codegen_nvvm", consts::DLL_PREFIX);
        let file = format!("{stem}{}", consts::DLL_SUFFIX);
        let roots = [
            self.target_dir.clone(),
            self.target_dir.join("cuda-builder-codegen"),
        ];
        let profiles =
            (roots.iter()).flat_map(|root| ["release", "debug"].map(|name| root.join(name)));
        // Cargo does not say where it leaves a dependency, so the last two places are only guesses.
        let built = profiles.flat_map(|profile| {
            let units = fs::read_dir(profile.join("build/rustc_codegen_nvvm"));
            let units = units.into_iter().flatten().flatten();
            let units = units.map(|unit| unit.path().join("out"));
            [profile.clone(), profile.join("deps")]
                .into_iter()
                .chain(units)
        });
        let is_backend = |name: &str| {
            name == file
                || name.starts_with(&format!("{stem}-")) && name.ends_with(consts::DLL_SUFFIX)
        };
        let newest_in = |folder| {
            (fs::read_dir(folder).ok()?.flatten())
                .filter(|entry| is_backend(&entry.file_name().to_string_lossy()))
                .max_by_key(|entry| entry.metadata().and_then(|about| about.modified()).ok())
        };
        match built.chain(self.library_path.clone()).find_map(newest_in) {
            Some(entry) => Ok(entry.path()),
            None => Err(Problem::NoBackend {
                file,
                target_dir: self.target_dir.clone(),
            }
            .into()),
        }
    }

    /// The toolkit that `CUDA_PATH` or a like variable names, or else one in a usual place.
    pub fn toolkit(&self) -> Result<Toolkit> {
        let found = self.toolkits.iter().find_map(|root| {
            let names = LIBNVVM.map(|name| root.join(name));
            Some(Toolkit {
                libnvvm: names.into_iter().find(|file| file.is_file())?,
            })
        });
        found.ok_or_else(|| {
            let folders: Vec<_> = self
                .toolkits
                .iter()
                .map(|root| root.to_string_lossy())
                .collect();
            Problem::NoToolkit {
                searched: folders.join(", "),
            }
            .into()
        })
    }

    /// The toolchain that `WARPSMITH_NVVM_TOOLCHAIN` names, or else the current one, once it has
    /// shown that it can run `backend` and build `core`.
    pub fn toolchain(&self, backend: &Path, toolkit: &Toolkit) -> Result<Toolchain> {
        let mut toolchain = match &self.named_toolchain {
            Some(name) => named_toolchain(name)?,
            None => Toolchain::current()?,
        };
        // The backend is linked against libNVVM, and may have other libraries beside it. For a build script, Cargo puts
        // `lib/rustlib` on this path, where `rustc-dev` has a copy of rustc's driver but none of the LLVM that it needs.
        let own = toolchain.sysroot.join("lib");
        let folders = [backend, &toolkit.libnvvm]
            .into_iter()
            .filter_map(Path::parent)
            .chain([&*own]);
        let path = env::join_paths(folders.chain(self.library_path.iter().map(PathBuf::as_path)))
            .map_err(|error| Error::Generator(format!("{LIBRARY_PATH}: {error}")))?;
        toolchain.environment = vec![
            (LIBRARY_PATH, path),
            ("RUSTC", toolchain.rustc.clone().into()),
        ];
        try_backend(&toolchain, backend)?;
        if tools::find_rust_source(&toolchain).is_none() {
            let name = self
                .named_toolchain
                .clone()
                .unwrap_or_else(|| toolchain.version.clone());
            return Err(Problem::NoRustSource {
                version: toolchain.version,
                name,
            }
            .into());
        }
        Ok(toolchain)
    }
}

fn named_toolchain(name: &str) -> Result<Toolchain> {
    let in_folder = Some(Path::new(name).join(format!("bin/rustc{}", consts::EXE_SUFFIX)))
        .filter(|rustc| rustc.is_absolute());
    let from_rustup = || {
        let mut rustup = Command::new("rustup");
        // A build downloads nothing.
        rustup.env("RUSTUP_AUTO_INSTALL", "0");
        let rustc = run(rustup.args(["which", "--toolchain", name, "rustc"])).ok()?;
        Some(PathBuf::from(rustc.trim_end()))
    };
    let rustc = (in_folder
        .or_else(from_rustup)
        .filter(|rustc| rustc.is_file()))
    .ok_or_else(|| Problem::NoToolchain {
        name: name.to_owned(),
    })?;
    // A newer Cargo may pass flags that this rustc does not know.
    let cargo = match rustc.with_file_name(format!("cargo{}", consts::EXE_SUFFIX)) {
        own if own.is_file() => own,
        _ => Toolchain::current()?.cargo,
    };
    Toolchain::of(rustc, cargo)
}

/// Checks that `toolchain` can load `backend`, which works only in the exact compiler that it was built with.
/// Rust-CUDA's backend is recognised by the way it turns `-arch` into a target feature.
fn try_backend(toolchain: &Toolchain, backend: &Path) -> Result<()> {
    let mut rustc = toolchain.command(&toolchain.rustc);
    rustc
        .env("RUSTC_BOOTSTRAP", "1")
        .args(rustflags(backend, Target::LOWEST));
    let reason = match run(rustc.args(["--target", TRIPLE, "--print=cfg"])) {
        Ok(cfg) if cfg.contains("target_feature=\"compute_75\"") => return Ok(()),
        Ok(_) => "it is another backend".to_owned(),
        Err(Error::Command { output, .. }) => {
            let first = output.lines().next().unwrap_or("rustc crashed");
            first.trim_start_matches("error: ").to_owned()
        }
        Err(error) => return Err(error),
    };
    let (version, backend) = (toolchain.version.clone(), backend.to_owned());
    Err(Problem::WrongToolchain {
        version,
        backend,
        reason,
    }
    .into())
}
