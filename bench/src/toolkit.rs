//! Runs the CUDA toolkit, which `WARPSMITH_NVCC` or `PATH` leads to.

use libloading::Library;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs, io};
use tempfile::NamedTempFile;
use warpsmith_build::Arch;
use warpsmith_build::machine_code::{Kernel, Tools};

/// Why the toolkit gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A tool could not be started.
    #[error("cannot run `{tool}` ({source}); put nvcc on PATH or name it in WARPSMITH_NVCC")]
    Missing {
        /// The tool.
        tool: String,
        /// The operating system's error.
        source: io::Error,
    },
    /// nvcc refused a source file.
    #[error("nvcc failed:\n{0}")]
    Failed(String),
    /// `ptxas` or `nvdisasm` could not be run, or refused a module.
    #[error(transparent)]
    Assembler(#[from] warpsmith_build::Error),
    /// A scratch file could not be made or read.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The host code could not be loaded.
    #[error("cannot load what nvcc built: {0:?}")]
    Load(#[from] libloading::Error),
    /// Python could not be run, lacks a package, or failed in a script.
    #[error(
        "Python failed; WARPSMITH_PYTHON must name one that has `triton` and `nvidia-cutlass`:\n{0}"
    )]
    Python(String),
    /// CUTLASS's host code refused a problem.
    #[error("CUTLASS's `{0}` cannot compute this product")]
    Refused(String),
}

fn nvcc() -> PathBuf {
    env::var_os("WARPSMITH_NVCC").map_or("nvcc".into(), PathBuf::from)
}

/// The folder of the toolkit that nvcc belongs to, if there is an nvcc.
pub fn root() -> Option<PathBuf> {
    let (nvcc, folders) = (nvcc(), env::var_os("PATH").unwrap_or_default());
    let mut on_path = env::split_paths(&folders).map(|folder| folder.join(&nvcc));
    let found = match nvcc.components().count() {
        1 => on_path.find(|path| path.is_file())?,
        _ => nvcc.clone(),
    };
    Some(found.canonicalize().ok()?.ancestors().nth(2)?.into())
}

fn run(command: &mut Command) -> Result<Output, Error> {
    let tool = command.get_program().to_string_lossy().into();
    command
        .output()
        .map_err(|source| Error::Missing { tool, source })
}

/// nvcc's report of its version.
pub fn version() -> Result<String, Error> {
    let output = run(Command::new(nvcc()).arg("--version"))?;
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn compile(sources: &[&str], options: &[&str], folder: &Path) -> Result<(), Error> {
    // The GPU bundle has a copy of `cuda/`, and sets this variable as Cargo does.
    let package =
        env::var_os("CARGO_MANIFEST_DIR").unwrap_or_else(|| env!("CARGO_MANIFEST_DIR").into());
    let sources = sources
        .iter()
        .map(|source| Path::new(&package).join("cuda").join(source));
    let output = run(Command::new(nvcc())
        .args(["-O3", "-lineinfo", "-w"])
        .args(options)
        .args(sources)
        .current_dir(folder))?;
    if output.status.success() {
        Ok(())
    } else {
        Err(Error::Failed(
            String::from_utf8_lossy(&output.stderr).into(),
        ))
    }
}

/// The PTX of a file in `cuda/`, with more `options` such as `-arch=sm_90`.
pub fn ptx(source: &str, options: &[&str]) -> Result<String, Error> {
    let folder = tempfile::tempdir()?;
    compile(
        &[source],
        &[options, &["-ptx", "-o", "out.ptx"]].concat(),
        folder.path(),
    )?;
    Ok(fs::read_to_string(folder.path().join("out.ptx"))?)
}

/// Builds a file in `cuda/` as a shared library with CUDA's own runtime, for a GPU, and loads it.
///
/// It is never unloaded, because that runtime leaves handlers for the end of each thread and of the process.
pub fn library(source: &str, options: &[&str]) -> Result<&'static Library, Error> {
    let folder = tempfile::tempdir()?;
    let shared = ["-shared", "-Xcompiler=-fPIC", "-o", "out.so"];
    compile(&[source], &[options, &shared].concat(), folder.path())?;
    // SAFETY: the library is built from our own source, whose initialisers only register kernels.
    let library = unsafe { Library::new(folder.path().join("out.so"))? };
    Ok(Box::leak(Box::new(library)))
}

/// The host code and the device code of a file in `cuda/`.
pub struct Build {
    /// The host code. `cuda/runtime.cpp` stands in for CUDA's runtime.
    pub host: Library,
    /// The device code, if the file is CUDA.
    pub ptx: Option<String>,
}

/// Builds a file in `cuda/` as a shared library, and loads it.
pub fn build(source: &str, options: &[&str]) -> Result<Build, Error> {
    let folder = tempfile::tempdir()?;
    build_in(folder.path(), source, options)?;
    Build::load(folder.path())
}

/// Builds a file in `cuda/`, and leaves in the folder `result` what [`Build::load`] needs.
pub(crate) fn build_in(result: &Path, source: &str, options: &[&str]) -> Result<(), Error> {
    let folder = tempfile::tempdir()?;
    let shared = [
        "-shared",
        "-keep",
        "-cudart=none",
        "-cudadevrt=none",
        "-Xcompiler=-fPIC",
        "-Xlinker=-Bsymbolic",
        "-o",
        "out.so",
    ];
    compile(
        &[source, "runtime.cpp"],
        &[options, &shared].concat(),
        folder.path(),
    )?;
    let ptx = folder.path().join(source).with_extension("ptx");
    if ptx.exists() {
        fs::copy(ptx, result.join("out.ptx"))?;
    }
    fs::copy(folder.path().join("out.so"), result.join("out.so"))?;
    Ok(())
}

impl Build {
    pub(crate) fn load(folder: &Path) -> Result<Self, Error> {
        let ptx = folder.join("out.ptx");
        let ptx = ptx.exists().then(|| fs::read_to_string(ptx)).transpose()?;
        // SAFETY: the library is built from our own sources, whose initialisers only register kernels.
        let host = unsafe { Library::new(folder.join("out.so"))? };
        Ok(Self { host, ptx })
    }
}

fn ptxas() -> PathBuf {
    nvcc().with_file_name("ptxas")
}

fn in_file(ptx: &str) -> io::Result<NamedTempFile> {
    let file = NamedTempFile::with_suffix(".ptx")?;
    fs::write(&file, ptx).map(|()| file)
}

/// The diagnostics of `ptxas` on a module for `sm_90a`, which are empty if it has no objection.
pub fn objections(ptx: &str) -> Result<String, Error> {
    let file = in_file(ptx)?;
    let options = ["-arch=sm_90a", "-O0", "-w", "-o", "/dev/null"];
    let output = run(Command::new(ptxas()).args(options).arg(file.path()))?;
    Ok(match output.status.success() {
        true => String::new(),
        false => String::from_utf8_lossy(&output.stderr).into(),
    })
}

/// Finds `ptxas` and `nvdisasm`. The latter is packaged separately, so it may be on `PATH` and not beside
/// nvcc.
pub fn tools() -> Tools {
    let beside = Some(nvcc().with_file_name("nvdisasm")).filter(|path| path.is_file());
    Tools {
        ptxas: ptxas(),
        nvdisasm: beside.unwrap_or("nvdisasm".into()),
    }
}

/// The machine code of each entry of a module on `sm_90`, or on `sm_90a` if it is for that, by name.
pub fn machine_code(ptx: &str) -> Result<BTreeMap<String, Kernel>, Error> {
    let folder = tempfile::tempdir()?;
    let arch = match ptx.contains("\n.target sm_90a") {
        true => Arch::Sm90a,
        false => Arch::Sm90,
    };
    Ok(tools().compile(ptx, arch, folder.path())?)
}
