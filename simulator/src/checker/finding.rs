//! What the checker reports.

use crate::fault::ranges;
use crate::{AccessKind, FaultKind, Site, Target};

/// A bug that the checker found.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Finding {
    /// Nothing orders the faulting access after an earlier one.
    #[error(
        "data race: this {access} at {target} is not ordered after the {earlier_access} at {earlier}"
    )]
    Race {
        /// What the faulting access does.
        access: AccessKind,
        /// Where it goes.
        target: Target,
        /// What the earlier access did.
        earlier_access: AccessKind,
        /// Who made it, and where.
        earlier: Site,
    },
    /// The faulting access is not ordered after a wait for an asynchronous one: a bulk copy, or a read of `wgmma`.
    #[error(
        "missing wait: this {access} at {target} is not ordered after the end of the asynchronous {earlier_access} that began at {earlier}"
    )]
    MissingWait {
        /// What the faulting access does.
        access: AccessKind,
        /// Where it goes.
        target: Target,
        /// What the asynchronous access does.
        earlier_access: AccessKind,
        /// Who issued that, and where.
        earlier: Site,
    },
    /// An asynchronous instruction reads what an ordinary store wrote, with no proxy fence between the two.
    #[error(
        "missing proxy fence: this asynchronous read at {target} may not see the write at {earlier}; put `fence.proxy.async` between them"
    )]
    MissingProxyFence {
        /// Where the read goes.
        target: Target,
        /// Who made the write, and where.
        earlier: Site,
    },
    /// A copy uses a tensor map that the kernel wrote, and that was not both released and acquired since.
    #[error(
        "missing tensor map fence: this copy may not see the write to its map, at {target}, that was made at {earlier}; the writer must release it, and this block must then acquire it, with `fence.proxy.tensormap::generic`"
    )]
    MissingTensorMapFence {
        /// Where the map was written.
        target: Target,
        /// Who wrote it, and where.
        earlier: Site,
    },
    /// A block exited before it had waited for a copy or a `wgmma` that uses its shared memory. The fault's site is
    /// that instruction's.
    #[error(
        "missing wait: block {block:?} exited before the end of this asynchronous {access} of its shared memory"
    )]
    PendingAtExit {
        /// The block's index in the grid.
        block: [u32; 3],
        /// What the instruction does to its shared memory.
        access: AccessKind,
    },
    /// No byte of a read from shared memory has been written in this block.
    #[error("read of shared memory that nothing wrote, at {target}")]
    UnwrittenRead {
        /// Where the read goes.
        target: Target,
    },
    /// A thread used a value from global memory of which no byte has been written since its buffer
    /// was allocated. The fault's site is that of the read.
    #[error("read of global memory that nothing wrote, at {target}")]
    UnwrittenGlobalRead {
        /// Where the value is from.
        target: Target,
    },
    /// An instruction made an infinity from finite operands, or a NaN from operands that are none.
    /// Only [`Launch::stop_at_nan`](crate::Launch::stop_at_nan) looks for this.
    #[error("{}", making(*value, *opcode, operands))]
    NotFinite {
        /// What it made.
        value: f64,
        /// Its opcode, or `None` if it is a part of one of the device library's math functions.
        opcode: Option<&'static str>,
        /// Its float operands. A math function and a product of matrices have none here.
        operands: Vec<f64>,
    },
    /// Some threads exited without reaching an instruction that counts on them.
    #[error(
        "threads {} exited without reaching this {instruction}",
        ranges(absent)
    )]
    Unreached {
        /// `barrier`, or the opcode of a warp's instruction.
        instruction: String,
        /// The threads, by their linear index in the block.
        absent: Vec<u32>,
    },
    /// An instruction other than a `mov` used a register of a `wgmma` that has not been waited for.
    #[error(
        "this {access} of a register comes before the wait for the `wgmma` that uses it, at {product}"
    )]
    RegisterInFlight {
        /// What the instruction does with the register.
        access: AccessKind,
        /// The `wgmma`.
        product: Site,
    },
    /// No `wgmma.fence` orders a `wgmma` after the writes to its registers.
    #[error("this `wgmma` needs a `wgmma.fence` {}", fence_place(write))]
    UnfencedProduct {
        /// The write, unless the warp has run no fence at all.
        write: Option<Site>,
    },
    /// Threads that must run the same barrier instruction ran different ones.
    #[error("divergent barrier: it must be the same for all threads, but another is at {other}")]
    DivergentBarrier {
        /// A thread at the other instruction.
        other: Site,
    },
}

fn fence_place(write: &Option<Site>) -> String {
    match write {
        Some(write) => format!("after the write to its registers at {write}"),
        None => "before it".into(),
    }
}

fn making(value: f64, opcode: Option<&str>, operands: &[f64]) -> String {
    // A single-precision number has no use for the digits of a double.
    let shortest = |&number: &f64| match number as f32 {
        single if f64::from(single) == number => format!("{single:?}"),
        _ => format!("{number:?}"),
    };
    let who = opcode.map_or("a math function".into(), |opcode| format!("`{opcode}`"));
    let what = if value.is_nan() {
        "a NaN"
    } else {
        "an infinity"
    };
    let operands = Vec::from_iter(operands.iter().map(shortest)).join(", ");
    let from = if operands.is_empty() { "" } else { " from " };
    format!("{who} made {what}{from}{operands}")
}

impl From<Finding> for FaultKind {
    fn from(finding: Finding) -> Self {
        Self::Finding(Box::new(finding))
    }
}
