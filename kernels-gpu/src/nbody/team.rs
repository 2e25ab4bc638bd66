//! Several devices that work on one system.

use core::ops::Range;

use warpsmith::{Buffer, Plain, Result};

/// The communication between devices that share one simulation, such as the ranks of an MPI job.
///
/// Each member of the team holds and moves all the bodies, but sums the forces on only its own share. So only
/// accelerations are exchanged, and the result has the same bits for a team of any size. All members must
/// make the same calls on their simulations, in the same order.
pub trait Team {
    /// The range of the `count` bodies that this member works on. The members' ranges must cover all the
    /// bodies without overlapping.
    fn share(&self, count: usize) -> Range<usize>;

    /// An all-gather: `buffer` holds this member's share, and the call fills in the shares of the others. The
    /// size and the alignment of `T` are multiples of 4.
    fn gather<T: Plain>(&self, buffer: &mut Buffer<T>) -> Result<()>;
}

/// The [`Team`] of a single device, which does all the work itself.
#[derive(Clone, Copy, Debug)]
pub struct Alone;

impl Team for Alone {
    fn share(&self, count: usize) -> Range<usize> {
        0..count
    }

    fn gather<T: Plain>(&self, _: &mut Buffer<T>) -> Result<()> {
        Ok(())
    }
}
