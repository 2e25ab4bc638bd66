//! What can go wrong in a GPU build.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// Why kernels could not be built, or tools not provided.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what each is")]
pub enum Error {
    #[error("{rendered}")]
    Compile { summary: String, rendered: String },
    #[doc(hidden)]
    #[error("{error}")]
    InKernel { kernel: String, error: Box<Error> },
    #[error(
        "building for the GPU needs the source of Rust {version}'s standard library\n\
         help: run `cargo warpsmith setup`, or `rustup component add rust-src`"
    )]
    NoRustSource { version: String },
    #[error("could not install {what}:\n{attempts}")]
    Setup { what: String, attempts: String },
    #[error("there is no folder for the cache; set WARPSMITH_CACHE_DIR or HOME")]
    NoCache,
    #[error(
        "cannot write to the cache, {}: {source}\n\
         help: set WARPSMITH_CACHE_DIR to a folder that you can write to",
        path.display()
    )]
    UnwritableCache { path: PathBuf, source: io::Error },
    #[error("files are missing from {}\nhelp: delete that folder; it is made again", .0.display())]
    DamagedCache(PathBuf),
    #[error(
        "warpsmith needs Rust {oldest} or later, and this is {version}\n\
         help: run `rustup update stable`",
        oldest = env!("CARGO_PKG_RUST_VERSION")
    )]
    OldToolchain { version: String },
    #[error(
        "registers are allocated by NVIDIA's `ptxas`, which is not on PATH or in the cache\n\
         help: run `cargo warpsmith setup --ptxas`; it needs no GPU"
    )]
    NoPtxas,
    #[error(
        "machine code is listed by NVIDIA's `nvdisasm`, which is not on PATH or in the cache\n\
         help: run `cargo warpsmith setup --ptxas`; it needs no GPU"
    )]
    NoNvdisasm,
    #[error(
        "warpsmith needs LLVM {major} as a shared library, and the toolchain in {} has none\n\
         help: run `cargo warpsmith setup`, or set WARPSMITH_LLVM to such a library",
        sysroot.display()
    )]
    LacksLlvm { sysroot: PathBuf, major: u32 },
    #[error("WARPSMITH_LLVM is `{}`, which is {reason}", path.display())]
    BadLlvmPath { path: PathBuf, reason: &'static str },
    #[error(
        "cannot use {reasons}\n\
         help: this toolchain needs LLVM {major}, with the NVPTX target; set WARPSMITH_LLVM to its shared library"
    )]
    UnusableLlvm { major: u32, reasons: String },
    #[error(
        "{} does not behave as warpsmith assumes, so kernels could be compiled wrongly: {difference}\n\
         help: update warpsmith, or use an earlier Rust",
        library.display()
    )]
    StrangeLlvm {
        library: PathBuf,
        difference: String,
    },
    #[error(
        "WARPSMITH_BACKEND is `{0}`, but the code generator must be `stock`, `nvvm` or `libnvvm`"
    )]
    UnknownGenerator(String),
    #[error(transparent)]
    Nvvm(#[from] crate::nvvm::Problem),
    #[error("{0} is not set; call `warpsmith_build::kernels()` from a build script")]
    NotInBuildScript(&'static str),
    #[doc(hidden)]
    #[error("a kernel uses `{}`, which is not defined on the GPU", .0.join("`, `"))]
    Undefined(Vec<String>),
    #[error("the code generator failed: {0}")]
    Generator(String),
    #[error("`{command}` failed:\n{output}")]
    Command { command: String, output: String },
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
}

impl Error {
    /// The error as a compiler would print it. It adds a note if the toolchain is newer than any that was tested, since
    /// that may be the cause.
    pub(crate) fn for_user(&self) -> String {
        let text = match self {
            Self::Compile { rendered, .. } => rendered.clone(),
            Self::InKernel { error, .. } => return error.for_user(),
            other => format!("error: {other}"),
        };
        match crate::Toolchain::current().map(|toolchain| toolchain.caveat()) {
            Ok(Some(caveat)) => format!("{}\n{caveat}", text.trim_end()),
            _ => text,
        }
    }

    /// Attributes a mistake in the user's code to the kernel with this path. Other errors are returned unchanged.
    pub(crate) fn in_kernel(self, path: &str) -> Self {
        match self {
            Self::Compile { .. } => Self::InKernel {
                kernel: path.to_owned(),
                error: Box::new(self),
            },
            other => other,
        }
    }

    /// The error itself, and the path of the kernel that has it.
    pub(crate) fn into_parts(self) -> (Self, Option<String>) {
        match self {
            Self::InKernel { kernel, error } => (*error, Some(kernel)),
            other => (other, None),
        }
    }

    pub(crate) fn no_helper(name: &str) -> Self {
        Self::Generator(format!("`warpsmith-device` has no `{name}`"))
    }

    pub(crate) fn not_constant(annotation: &str) -> Self {
        Self::Generator(format!(
            "a call of `{annotation}` has an argument that it cannot have"
        ))
    }

    /// An error for a mistake in the user's code that rustc does not detect.
    pub(crate) fn refusal(message: String) -> Self {
        Self::Compile {
            rendered: format!("error: {message}\n"),
            summary: message.lines().next().unwrap_or_default().to_owned(),
        }
    }
}

/// Names the file that an I/O error is about.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|source| Error::Io {
            path: path.as_ref().to_owned(),
            source,
        })
    }
}

/// Runs a command to its end and returns its stdout. A failure carries its stderr.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let output = command.output().at(command.get_program())?;
    if !output.status.success() {
        return Err(Error::Command {
            command: command.get_program().display().to_string(),
            output: String::from_utf8_lossy(&output.stderr)
                .trim_end()
                .to_owned(),
        });
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
