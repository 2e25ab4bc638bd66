//! How a kernel fails, and where.

use crate::Finding;
use std::fmt;
use std::time::Duration;

/// The failure of a kernel that ran.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// The name of the kernel.
    pub kernel: String,
    /// What went wrong.
    pub kind: FaultKind,
    /// The thread that it went wrong in.
    pub site: Box<Site>,
    /// What the kernel had printed by then.
    pub output: String,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "kernel `{}` at {}: {}",
            self.kernel, self.site, self.kind
        )
    }
}

impl std::error::Error for Fault {}

/// What went wrong in a kernel.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access is not inside an allocation that allows it.
    #[error("illegal address: {access} of {size} bytes {}", place(*address, near))]
    IllegalAddress {
        /// What the access does.
        access: AccessKind,
        /// Its address.
        address: u64,
        /// Its size in bytes.
        size: usize,
        /// The allocation that the address is just outside, or that does not allow this kind of access.
        near: Option<Box<Target>>,
    },
    /// The address of an access is no multiple of its size.
    #[error("misaligned address: {access} of {size} bytes at {target}")]
    Misaligned {
        /// What the access does.
        access: AccessKind,
        /// Its size in bytes.
        size: usize,
        /// Where it goes.
        target: Box<Target>,
    },
    /// A `trap` or `brkpt` instruction ran.
    #[error("trap")]
    Trap,
    /// A device-side `assert` failed.
    #[error("assertion failed: `{message}` at {place}")]
    Assertion {
        /// The condition.
        message: String,
        /// The file, line and function that the assertion gave.
        place: String,
    },
    /// Calls went deeper than the stack allows.
    #[error("stack overflow: {depth} calls deep, beyond the limit of {limit} bytes")]
    StackOverflow {
        /// The calls that were active.
        depth: usize,
        /// The bytes allowed.
        limit: usize,
    },
    /// An instruction got operands for which PTX gives it no meaning.
    #[error("illegal instruction: {0}")]
    IllegalInstruction(String),
    /// No thread can ever go on.
    #[error("deadlock:{}", waiters(.0))]
    Deadlock(Vec<Waiter>),
    /// The kernel ran for longer than [`Launch::time_limit`](crate::Launch::time_limit).
    #[error("still running after {0:?}")]
    TimeLimit(Duration),
    /// The checker found a bug.
    #[error(transparent)]
    Finding(Box<Finding>),
}

fn place(address: u64, near: &Option<Box<Target>>) -> String {
    match near {
        Some(target) => format!("at {target}"),
        None => format!("at {address:#x}, which is in no live allocation"),
    }
}

fn waiters(waiters: &[Waiter]) -> String {
    const SHOWN: usize = 16;
    let mut text: String = waiters
        .iter()
        .take(SHOWN)
        .map(|waiter| format!("\n  {waiter}"))
        .collect();
    if waiters.len() > SHOWN {
        text += &format!("\n  and {} more groups of threads", waiters.len() - SHOWN);
    }
    text
}

/// What an access does to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessKind {
    /// A load.
    Read,
    /// A store.
    Write,
    /// An atomic read and write.
    Atomic,
}

impl AccessKind {
    /// `Read` for a load, and `Write` for a store.
    pub(crate) fn plain(loads: bool) -> Self {
        if loads { Self::Read } else { Self::Write }
    }
}

impl fmt::Display for AccessKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic => "atomic update",
        })
    }
}

/// A line of the user's source, or of the PTX where that has no `.loc`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The source file, or `None` for the PTX itself.
    pub file: Option<String>,
    /// The line in it.
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.file {
            Some(file) => write!(f, "{file}:{}", self.line),
            None => write!(f, "PTX line {}", self.line),
        }
    }
}

/// One thread at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Site {
    /// The line of the source.
    pub location: Location,
    /// The line of the PTX text.
    pub ptx_line: u32,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in the block.
    pub thread: [u32; 3],
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}, block {:?}, thread {:?}",
            self.location, self.block, self.thread
        )
    }
}

/// A place in or near an allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    /// The allocation, in words: the parameter that points to it, or its variable.
    pub buffer: String,
    /// The distance from its start, in bytes.
    pub offset: i64,
    /// Its size in bytes.
    pub len: usize,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "offset {} of {} ({} bytes)",
            self.offset, self.buffer, self.len
        )
    }
}

/// Threads of one block that wait at one instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiter {
    /// The first of the waiting threads, and its instruction.
    pub site: Site,
    /// All the waiting threads, by their linear index in the block.
    pub threads: Vec<u32>,
    /// What they do there, in words.
    pub activity: &'static str,
}

impl fmt::Display for Waiter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Site {
            block, location, ..
        } = &self.site;
        write!(
            f,
            "block {block:?}, threads {}: {} at {location}",
            ranges(&self.threads),
            self.activity
        )
    }
}

/// Formats ascending numbers as ranges, such as `0-15, 20`.
pub(crate) fn ranges(numbers: &[u32]) -> String {
    let runs = numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(", ")
}
