//! Several devices that work on one system.

use core::ops::Range;

use warpsmith::{Buffer, Plain, Result};

/// How one member of a team, such as an MPI rank, reaches the others.
///
/// Each member keeps and moves all the bodies, but sums the forces on only its share. So only the
/// accelerations travel, and the result has the same bits for a team of any size. All members must make the
/// same calls on their simulations, in the same order.
pub trait Team {
    /// Which of `count` bodies are this member's. The shares must cover them all, and not overlap.
    fn share(&self, count: usize) -> Range<usize>;

    /// Given a buffer whose own share is filled, fills the rest with those of the other members. The size
    /// and the alignment of `T` are multiples of 4.
    fn gather<T: Plain>(&self, buffer: &mut Buffer<T>) -> Result<()>;
}

/// A team of one.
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
