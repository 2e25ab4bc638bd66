//! A kernel as it is compiled for one target.

use alloc::string::String;
use alloc::vec::Vec;

use nanoserde::{DeBin, SerBin};

use crate::description::Description;
use crate::entry::Entries;
use crate::target::Target;

/// The names of the two hidden parameters that follow a kernel's own. The kernel uses them to report a panic.
pub const HIDDEN_PARAMETERS: [&str; 2] = ["warpsmith_fault_record", "warpsmith_launch_tag"];

/// A special column number in `.loc`, which marks an instruction inside one of the device library's math functions.
/// The line is that of the user's call. The mark tells the simulator that a NaN or an infinity there may be an
/// intermediate value that is discarded.
pub const MATH_COLUMN: u32 = 0xffff;

/// A kernel as compiled for one target. A kernel has several images only if its code differs between targets.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Image {
    /// The target that its module declares.
    pub target: Target,
    /// The kernel's description from the GPU build. The runtime compares it with the one from the host's build.
    pub description: Description,
    /// The name of its general entry.
    pub entry: String,
    /// Its other entries.
    pub faster: Entries,
    /// The names of the writable statics of its module.
    pub statics: Vec<String>,
    /// Its parameters that are read from constant memory.
    pub constants: Vec<ConstantParameter>,
    /// Its arrays in shared memory, for reports.
    pub shared: Vec<SharedArray>,
    /// The indices of the kernel's [texts](crate::embedding::Embedded::texts) that form its module when they are
    /// joined.
    pub parts: Vec<usize>,
}

/// A parameter that is the address of a value, which the runtime copies to constant memory before a launch.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct ConstantParameter {
    /// Its number among the parameters of the PTX.
    pub parameter: usize,
    /// The name of the variable that takes the copy.
    pub symbol: String,
}

/// Where an array in shared memory comes from.
#[derive(Clone, Debug, PartialEq, Eq, SerBin, DeBin)]
pub struct SharedArray {
    /// Its name in the PTX, up to any `$`.
    pub symbol: String,
    /// The variable that holds it, if it is declared as `let name = shared![..]`.
    pub variable: Option<String>,
    /// The user's file that asks for it.
    pub file: String,
    /// The line there.
    pub line: u32,
}

impl Image {
    /// The best image for a GPU of this compute capability, times ten. `images` must be sorted by target.
    pub fn best(images: &[Self], version: u32) -> Option<&Self> {
        images.iter().rfind(|image| image.target.runs_on(version))
    }
}
