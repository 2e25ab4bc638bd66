//! What a launch asks for, and what comes back.

use crate::{Counters, Fault, MemoryError};
use std::time::Duration;

/// The shape and options of one launch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    /// The blocks along each axis.
    pub grid: [u32; 3],
    /// The threads of a block along each axis.
    pub block: [u32; 3],
    /// The bytes of dynamic shared memory for each block.
    pub shared_bytes: usize,
    /// Allows shared memory up to [`Properties::shared_per_block_opt_in`](crate::Properties::shared_per_block_opt_in).
    pub shared_opt_in: bool,
    /// The blocks of a cluster along each axis.
    pub cluster: Option<[u32; 3]>,
    /// Refuses the launch unless all its blocks can be resident at once.
    pub cooperative: bool,
    /// Runs the checker, and stops at its first [`Finding`](crate::Finding).
    pub check: bool,
    /// Turns off the checker's reports of reads of uninitialised shared or global memory. It is for code that reads
    /// a whole tile and discards the part that it did not fill.
    pub allow_unwritten_reads: bool,
    /// Makes the checker treat volatile accesses as relaxed atomics, as PTX does. Some libraries pass a value and
    /// its flag in one volatile word, with no fence.
    pub allow_volatile_races: bool,
    /// Stops at the first NaN or infinity that the kernel makes and uses, with
    /// [`Finding::NotFinite`](crate::Finding::NotFinite). It needs no `check`.
    pub stop_at_nan: bool,
    /// Counts what the kernel does, into [`Report::counters`].
    pub counters: bool,
    /// Shuffles the order of blocks and warps. The same seed gives the same run.
    pub seed: Option<u64>,
    /// The size of a thread's stack, for recursion, calls through pointers and `alloca`. The default is 1024 bytes,
    /// as in CUDA. The kernel and each call use as much of it as [`warpsmith_ptx::Stacks`] estimates.
    pub stack_bytes: usize,
    /// Limits the number of host threads, which by default is one for each core. A launch with the checker,
    /// `stop_at_nan` or a seed always uses one.
    pub host_threads: Option<usize>,
    /// Stops a kernel that runs for longer than this.
    pub time_limit: Option<Duration>,
    /// Keeps what the kernel prints off stdout. It is in [`Report::output`] either way.
    pub capture_output: bool,
}

impl Launch {
    /// A launch of this shape, with no dynamic shared memory and no option set.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self {
            grid,
            block,
            shared_bytes: 0,
            shared_opt_in: false,
            cluster: None,
            cooperative: false,
            check: false,
            allow_unwritten_reads: false,
            allow_volatile_races: false,
            stop_at_nan: false,
            counters: false,
            seed: None,
            stack_bytes: 1024,
            host_threads: None,
            time_limit: None,
            capture_output: false,
        }
    }
}

/// The counters and the printed output of a finished launch.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The counts, if [`Launch::counters`] asked for them.
    pub counters: Option<Counters>,
    /// What the kernel printed.
    pub output: String,
}

/// Why a launch did not finish.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum LaunchError {
    /// The launch was invalid, so the kernel never ran.
    #[error(transparent)]
    Refused(#[from] Refusal),
    /// The kernel ran and failed.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// Why a launch never ran.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// An extent of the grid or the block is 0 or too large.
    #[error("the {what} is {asked:?}, but each extent must be from 1 up to {limit:?}")]
    Extent {
        /// `"grid"` or `"block"`.
        what: &'static str,
        /// The extents asked for.
        asked: [u32; 3],
        /// The largest allowed.
        limit: [u32; 3],
    },
    /// The block has more threads than the device or the kernel allows.
    #[error("the block has {asked} threads, but at most {limit} are allowed")]
    Threads {
        /// The threads asked for.
        asked: u64,
        /// The most allowed.
        limit: u32,
    },
    /// The kernel was compiled for another block shape.
    #[error("the block is {asked:?}, but the kernel requires {required:?}")]
    RequiredBlock {
        /// The shape asked for.
        asked: [u32; 3],
        /// The kernel's `.reqntid`.
        required: [u32; 3],
    },
    /// Static and dynamic shared memory together are too much.
    #[error("the block needs {asked} bytes of shared memory, but the limit is {limit}")]
    SharedMemory {
        /// The static and dynamic bytes.
        asked: usize,
        /// The most allowed.
        limit: usize,
    },
    /// The stack is larger than a thread's local memory.
    #[error("a stack of {asked} bytes is asked for, but the limit is {limit}")]
    Stack {
        /// The bytes asked for.
        asked: usize,
        /// The most allowed.
        limit: usize,
    },
    /// The parameter bytes do not match the kernel's parameters.
    #[error("the kernel takes {expected} bytes of parameters, but {given} were given")]
    Parameters {
        /// The bytes given.
        given: usize,
        /// The bytes that the kernel takes.
        expected: usize,
    },
    /// The cluster shape does not suit the grid, the kernel or the device.
    #[error("a cluster of {asked:?} blocks is not allowed: {reason}")]
    Cluster {
        /// The shape asked for.
        asked: [u32; 3],
        /// The rule that it breaks.
        reason: String,
    },
    /// A cooperative launch has more blocks than can be resident.
    #[error("a cooperative launch of {asked} blocks is too large: at most {limit} are resident")]
    Cooperative {
        /// The blocks of the grid.
        asked: u64,
        /// The most that can be resident.
        limit: u64,
    },
    /// The device has no memory left for a cooperative launch's barrier.
    #[error(transparent)]
    Memory(MemoryError),
    /// The kernel belongs to another [`Gpu`](crate::Gpu).
    #[error("the kernel was loaded on another device")]
    OtherDevice,
}

/// The geometry of a launch that was allowed.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub cluster: [u32; 3],
    pub explicit_cluster: bool,
    /// The clusters along each axis.
    pub clusters: [u32; 3],
    /// How many clusters can be resident at once.
    pub resident: u64,
}

pub(crate) fn volume(extents: [u32; 3]) -> u64 {
    extents
        .into_iter()
        .map(u64::from)
        .fold(1, u64::saturating_mul)
}

/// The coordinates of the `index`th point of a box, with x changing fastest.
pub(crate) fn coordinates(index: u64, extents: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = extents.map(u64::from);
    if index < x {
        return [index as u32, 0, 0];
    }
    [index % x, index / x % y, index / x / y].map(|coordinate| coordinate as u32)
}
