//! Consumers that take turns at the tensor cores.

use super::barrier::{Barrier, Cursor, Patience};
use super::memory::{Memory, Part, Place};
use super::{Consumer, GROUP_WARPS};
use crate::{generator, unrolled};

/// The most consumers that a block can have.
const BARRIERS: usize = 3;

/// Lets the consumers of a block start their products in turn, so that one works on its sums while the tensor cores
/// serve another. FlashAttention-3 calls this ping-pong scheduling. All must take the same number of turns.
#[doc(alias("pingpong", "OrderedSequenceBarrier"))]
pub struct Turns {
    own: Barrier,
    next: Barrier,
    /// The first consumer does not wait for its first turn, so it is a phase behind.
    is_first: bool,
    cursor: Cursor<1>,
    patience: Patience,
}

impl Turns {
    /// Waits for this consumer's turn, calls `start`, and passes the turn on.
    #[inline(always)]
    pub fn take<R>(&mut self, start: impl FnOnce() -> R) -> R {
        let (_, parity) = self.cursor.take();
        generator::same_in_warp_group(self.own.0 + parity);
        (self.own).wait(parity ^ u32::from(self.is_first), self.patience);
        let started = start();
        self.next.arrive_for_warp(1);
        started
    }
}

impl Part for Turns {
    const BARRIERS: usize = BARRIERS;

    #[inline(always)]
    unsafe fn prepare(place: Place) {
        // SAFETY: the caller's promise.
        unrolled!(for i in 0..BARRIERS => unsafe { place.barriers.plus(i as u32).initialise(GROUP_WARPS) });
    }
}

impl Memory for Turns {
    type Producer = ();
    type Consumer = Self;

    #[inline(always)]
    unsafe fn producer(_: Place) {}

    #[inline(always)]
    unsafe fn consumer(place: Place, group: Consumer) -> Self {
        let next = (group.index() + 1) % place.consumers;
        Self {
            own: place.barriers.plus(group.index() as u32),
            next: place.barriers.plus(next as u32),
            is_first: group.index() == 0,
            cursor: Cursor::START,
            patience: place.patience,
        }
    }
}
