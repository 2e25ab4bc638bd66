//! How compiled kernels get from the build script into the program.
//!
//! The build script fills a folder, and puts its path in [`FOLDER_VARIABLE`]. For each kernel name, the folder has
//! a file that lists the kernels with that name, as [`Listed`] entries. `#[kernel]` reads the list, and includes
//! the listed files in an [`Embedded`] constant. The runtime decodes the constant at the kernel's first launch.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

pub use nanoserde::{DeBin, SerBin};

use crate::image::Image;

/// The variable, set for the package's own compilation, that names the folder.
pub const FOLDER_VARIABLE: &str = "WARPSMITH_KERNELS";
/// The variable that names the folder for the kernels of the package's programs. It is set wherever the build script has run.
pub const PROGRAMS_VARIABLE: &str = "WARPSMITH_PROGRAMS";
/// The variable that says why no kernel can be compiled when a program is linked. It is set only where that is so.
pub const NO_PROGRAMS_VARIABLE: &str = "WARPSMITH_NO_PROGRAMS";
/// What the user can do in that case.
pub const NO_PROGRAMS_HELP: &str = "help: move the kernels to a `#![no_std]` library, and list the `instances` of generic \
    ones there; its build script compiles them for every host\nhelp: see docs/reference/hosts.md";
/// The file that explains, in plain text, why the GPU build failed. The folder then has no other file except
/// [`CULPRIT_FILE`].
pub const FAILURE_FILE: &str = "failure.txt";
/// The file with the path of the kernel that caused the failure, if one did.
pub const CULPRIT_FILE: &str = "culprit.txt";
/// The variable that names a crate whose GPU build failed while evaluating a constant. In that crate, `#[kernel]`
/// then puts a failing constant before and after each kernel. The order of the errors shows which kernel the
/// original error belongs to.
pub const TRACE_VARIABLE: &str = "WARPSMITH_TRACE_CRATE";
/// The message of the failing constant before a kernel. The kernel's path follows it.
pub const TRACE_START: &str = "warpsmith enters ";
/// The message of the failing constant after a kernel.
pub const TRACE_END: &str = "warpsmith leaves ";
/// The file that holds the [`Doubts`].
pub const DOUBTS_FILE: &str = "doubts";
/// The extension of the lists.
pub const LIST_EXTENSION: &str = "kernels";

/// The file that lists the kernels with this name.
pub fn list_file(name: &str) -> String {
    // Windows and macOS ignore the case of a file's name, and Windows reserves some names, such as `aux`.
    format!("for-{}.{LIST_EXTENSION}", name.to_lowercase())
}

/// The files of one kernel.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct Listed {
    /// The path in its description.
    pub path: String,
    /// The file with its [`Image`]s.
    pub images: String,
    /// The files with their PTX.
    pub texts: Vec<TextFile>,
}

/// A file with a PTX module, or with a piece of one.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct TextFile {
    /// Its name.
    pub name: String,
    /// Whether other kernels use the file too, in which case the program must embed it only once.
    pub is_shared: bool,
}

/// Possible differences between the host's build and the GPU's, which can be checked only while the host's build is
/// being compiled.
#[derive(Clone, Debug, Default, SerBin, DeBin)]
pub struct Doubts {
    /// The files that the package's build script generates.
    pub generated: Vec<GeneratedFile>,
    /// The features that dependencies lack in the GPU build.
    pub features: Vec<LackingFeature>,
}

/// A file that the build script generates separately for the host's build and for the GPU's.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct GeneratedFile {
    /// The path of the file in the host's build.
    pub host: String,
    /// The path of a file with the contents that the host's file should have.
    pub expected: String,
}

/// A feature that is off in the GPU build, and that could change what its package computes.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, SerBin, DeBin)]
pub struct LackingFeature {
    /// The name of the package.
    pub package: String,
    /// Its version.
    pub version: String,
    /// Its folder.
    pub folder: String,
    /// The name of the feature.
    pub feature: String,
    /// Whether the feature enables a dependency. Such a feature usually only implements that crate's traits.
    pub is_integration: bool,
}

/// A [`Listed`] kernel, as the program holds it.
#[derive(Clone, Copy)]
pub struct Embedded {
    /// The path in its description.
    pub path: &'static str,
    /// Its images, encoded.
    pub images: &'static [u8],
    /// Their PTX.
    pub texts: &'static [Text],
}

/// A PTX module, or a part of one, as the program holds it.
#[derive(Clone, Copy)]
pub enum Text {
    /// Text that only this kernel uses.
    Own(&'static str),
    /// Text that several kernels use. They all get it from one function, so that the program holds a single copy.
    Shared(fn() -> &'static str),
}

impl Embedded {
    /// The placeholder for a kernel in a build with no PTX.
    pub const NOTHING: Self = Self {
        path: "",
        images: &[],
        texts: &[],
    };

    /// Finds the kernel with this path, among kernels that have the same name.
    pub const fn find(mut namesakes: &[Self], path: &str) -> Option<Self> {
        while let [first, rest @ ..] = namesakes {
            if equal(first.path.as_bytes(), path.as_bytes()) {
                return Some(*first);
            }
            namesakes = rest;
        }
        None
    }

    /// Its images, from the lowest target up. [`NOTHING`](Self::NOTHING) has none.
    pub fn images(&self) -> Vec<Image> {
        DeBin::deserialize_bin(self.images).unwrap_or_default()
    }

    /// The piece of PTX with the index `part`, as listed in an image's `parts`.
    pub fn text(&self, part: usize) -> &'static str {
        match self.texts[part] {
            Text::Own(text) => text,
            Text::Shared(text) => text(),
        }
    }
}

/// Compares byte slices, because `==` cannot be used in a `const fn`.
const fn equal(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}
