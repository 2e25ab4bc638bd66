//! A kernel's faster entries, and the choice among them for a launch.
//!
//! An entry is a PTX entry point. The general entry is correct for every launch. Each faster entry computes the
//! same results, but is compiled under assumptions about the launch, so the launcher chooses it only if those hold.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use nanoserde::{DeBin, SerBin};

use crate::condition::{Condition, Polynomial, Quantity};

/// The maximum number of extra arguments that the launcher computes for an entry.
pub const MOST_ARGUMENTS: usize = 16;

/// All the faster entries of one kernel.
#[derive(Clone, Debug, Default, PartialEq, SerBin, DeBin)]
pub struct Entries {
    /// The quantities that the entries' polynomials refer to.
    pub quantities: Vec<Quantity>,
    /// At most one of each kind.
    pub all: Vec<Entry>,
    /// The number of indices that the kernel's grid-stride loop covers, if the kernel cannot observe which thread
    /// gets which index. The launcher may then replace the user's grid with one that has a thread for each index.
    pub indices: Option<Polynomial>,
}

/// One faster entry.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Entry {
    /// The entry's kind.
    pub kind: Kind,
    /// The conditions that a launch must meet to use this entry. The wide entry lists only those that it adds to the
    /// specialised entry's.
    pub conditions: Vec<Condition>,
    /// The entry's extra arguments. It takes the low 32 bits of each, after the hidden parameters.
    pub arguments: Vec<Polynomial>,
    /// If set, the entry is launched with this many blocks of [`WIDE_BLOCK`] threads instead of the user's grid.
    pub blocks: Option<Polynomial>,
    /// The run-time checks that remain in the entry.
    pub checks: Vec<Check>,
}

/// The threads of a block of a wide entry.
pub const WIDE_BLOCK: u32 = 128;

/// How much an entry assumes about its launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Kind {
    /// Assumes only that sizes fit in 31 bits.
    Narrow,
    /// Also assumes what the specialised entry does, except for what a correct launch may well fail: a loose bound on
    /// an index, or that a reduction has a thread for each index. Only a kernel with such an assumption gets this entry.
    Cautious,
    /// Also assumes that there is a thread for each index, and that the checks which the launcher can evaluate pass.
    Specialised,
    /// Also assumes that the buffers are aligned. Each thread handles several indices.
    Wide,
}

/// A branch to a panic that is left in an entry.
#[derive(Clone, Debug, PartialEq, SerBin, DeBin)]
pub struct Check {
    /// The source location: the file's number in the module's `.file` directives, and the line. Both are 0 if it is
    /// unknown.
    pub place: [u32; 2],
    /// Whether it is in a loop.
    pub in_loop: bool,
    /// How often it is made.
    pub cost: Cost,
    /// Why the check could not be moved to the launcher.
    pub reason: Reason,
}

/// How often a check is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Cost {
    /// Every time that execution reaches it.
    EachTime,
    /// Every time, but several checks share one branch.
    Grouped,
    /// Once, before its loop.
    BeforeLoop,
}

/// Why a check is left in the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, SerBin, DeBin)]
pub enum Reason {
    /// It depends on a value from memory, or from another thread.
    Data,
    /// The compiler found no bounds for its arithmetic.
    Unbounded,
    /// This entry is for the launches that fail the launcher's checks.
    Fallback,
}

impl Kind {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Narrow, Self::Cautious, Self::Specialised, Self::Wide];

    /// The name of this entry of the kernel whose general entry is `general`.
    pub fn name(self, general: &str) -> String {
        let ending = match self {
            Self::Narrow => "narrow",
            Self::Cautious => "cautious",
            Self::Specialised => "specialised",
            Self::Wide => "wide",
        };
        format!("{general}${ending}")
    }
}
