//! How compiled kernels get from the build script into the program.
//!
//! The build script fills a folder, and names it in [`FOLDER_VARIABLE`]. For each name that a kernel has, the
//! folder holds a list of [`Listed`] kernels. `#[kernel]` reads that, and includes the files that it names in
//! an [`Embedded`] constant. The runtime decodes that at the kernel's first launch.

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
/// Says in plain text why there are no kernels. There is then no other file but [`CULPRIT_FILE`].
pub const FAILURE_FILE: &str = "failure.txt";
/// Holds the path of the kernel that caused the failure, if one did.
pub const CULPRIT_FILE: &str = "culprit.txt";
/// Names a crate whose GPU build has failed on a constant. `#[kernel]` then adds two more that fail, one on each side
/// of every kernel, so that the order of the errors shows which kernel the first belongs to.
pub const TRACE_VARIABLE: &str = "WARPSMITH_TRACE_CRATE";
/// The message of the one before a kernel. The kernel's path follows.
pub const TRACE_START: &str = "warpsmith enters ";
/// That of the one after it.
pub const TRACE_END: &str = "warpsmith leaves ";
/// Holds the [`Doubts`].
pub const DOUBTS_FILE: &str = "doubts";
/// The extension of the lists.
pub const LIST_EXTENSION: &str = "kernels";

/// The file that lists the kernels with this name.
pub fn list_file(name: &str) -> String {
    format!("{name}.{LIST_EXTENSION}")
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

/// A file with a PTX module, or with a part of one.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct TextFile {
    /// Its name.
    pub name: String,
    /// Whether other kernels use it too. The program must then hold it only once.
    pub is_shared: bool,
}

/// Where the host's build may differ from the GPU's, in ways that only the host's compiler is in a position to see.
#[derive(Clone, Debug, Default, SerBin, DeBin)]
pub struct Doubts {
    /// The files that the package's build script generates.
    pub generated: Vec<GeneratedFile>,
    /// The features that dependencies lack in the GPU build.
    pub features: Vec<LackingFeature>,
}

/// A file that a build script writes once for each build.
#[derive(Clone, Debug, SerBin, DeBin)]
pub struct GeneratedFile {
    /// The path of the host's.
    pub host: String,
    /// The path of a file with what that should hold.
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
    /// Whether it brings in another crate. Such a feature mostly only adds that crate's traits.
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
    /// One that only this kernel uses.
    Own(&'static str),
    /// One that several do. They get it from one function.
    Shared(fn() -> &'static str),
}

impl Embedded {
    /// What a kernel has in a build with no PTX.
    pub const NOTHING: Self = Self {
        path: "",
        images: &[],
        texts: &[],
    };

    /// The one with this path, among those that share its name.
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

    /// The text that their parts number `part`.
    pub fn text(&self, part: usize) -> &'static str {
        match self.texts[part] {
            Text::Own(text) => text,
            Text::Shared(text) => text(),
        }
    }
}

/// `==` is not `const`.
const fn equal(mut a: &[u8], mut b: &[u8]) -> bool {
    while let ([x, a_rest @ ..], [y, b_rest @ ..]) = (a, b)
        && *x == *y
    {
        (a, b) = (a_rest, b_rest);
    }
    a.is_empty() && b.is_empty()
}
