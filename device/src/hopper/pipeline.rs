//! A ring of stages that the producer fills and the consumers empty.
//!
//! Each stage has two barriers. `full` ends a phase when the producer has announced the stage's bytes and all have
//! landed. `empty` ends one when every consumer's warp has dropped the stage, in every block that shares a tile of it.

use core::marker::PhantomData;
use core::ops::Deref;

use super::barrier::{Barrier, Cursor};
use super::memory::{Memory, Part, Place};
use super::{Consumer, GROUP_WARPS, Source, Tiles};
use crate::{generator, ptx, unrolled, warp};

/// `STAGES` buffers in shared memory, each of which holds the tiles `S`. The producer gets its [`Filler`], and each
/// consumer its [`Stages`]. Every consumer takes every stage, in the order in which they were filled.
#[doc(alias("mbarrier", "PipelineTmaAsync"))]
pub struct Pipeline<S, const STAGES: usize>(PhantomData<S>);

impl<S: Tiles, const STAGES: usize> Part for Pipeline<S, STAGES> {
    const BARRIERS: usize = {
        assert!(STAGES >= 1 && STAGES <= 16, "a pipeline has 1 to 16 stages");
        2 * STAGES
    };
    const BYTES: usize = STAGES * S::BYTES;
    const BLOCKS: usize = S::BLOCKS;

    #[inline(always)]
    unsafe fn prepare(place: Place) {
        let warps = place.consumers * GROUP_WARPS * S::BLOCKS;
        // SAFETY: the caller's promise.
        unrolled!(for slot in 0..STAGES => unsafe {
            place.barriers.plus(slot as u32).initialise(1);
            place.barriers.plus((STAGES + slot) as u32).initialise(warps);
        });
    }
}

impl<S: Tiles, const STAGES: usize> Memory for Pipeline<S, STAGES> {
    type Producer = Filler<S, STAGES>;
    type Consumer = Stages<S, STAGES>;

    #[inline(always)]
    unsafe fn producer(place: Place) -> Self::Producer {
        Filler {
            place,
            cursor: Cursor::START,
            tiles: PhantomData,
        }
    }

    #[inline(always)]
    unsafe fn consumer(place: Place, _: Consumer) -> Self::Consumer {
        let empty = place.barriers.plus(STAGES as u32);
        Stages {
            place,
            cursor: Cursor::START,
            empty: match S::BLOCKS {
                1 => empty,
                blocks => empty.in_block(warp::lane() % blocks),
            },
            tiles: PhantomData,
        }
    }

    #[inline(always)]
    fn end_producer(
        Filler {
            place, mut cursor, ..
        }: Self::Producer,
    ) {
        // Wait for the last fill of each stage. For a stage that was never filled the wait returns at once, because a
        // new barrier treats the phase before its first as complete.
        for _ in 0..STAGES {
            generator::keep_rolled();
            let (slot, parity) = cursor.take();
            place.barriers.plus(slot).wait(parity ^ 1, place.patience);
        }
    }
}

/// The producer's end of a [`Pipeline`].
pub struct Filler<S, const STAGES: usize> {
    place: Place,
    cursor: Cursor<STAGES>,
    tiles: PhantomData<S>,
}

impl<S: Tiles, const STAGES: usize> Filler<S, STAGES> {
    /// Waits until the consumers have dropped the oldest stage, and starts to copy `source` to it.
    #[doc(alias("cp.async.bulk.tensor", "TMA"))]
    #[inline(always)]
    #[track_caller]
    pub fn fill(&mut self, source: impl Source<S>) {
        let (place, (slot, parity)) = (self.place, self.cursor.take());
        let full = place.barriers.plus(slot);
        full.plus(STAGES as u32).wait(parity ^ 1, place.patience);
        if S::BLOCKS > 1 {
            // Also wait for this stage's previous fill. A block that has abandoned its barriers drops stages that never
            // became full, and arriving again then would exceed the count that `full` expects.
            full.wait(parity ^ 1, place.patience);
        }
        place.patience.check();
        full.expect(S::COPIED);
        // SAFETY: the wait was not abandoned, so every consumer that gets the copies has dropped this stage.
        unsafe { source.copy(place.region.skip(slot, S::BYTES), full) }
    }
}

/// A consumer's end of a [`Pipeline`].
pub struct Stages<S, const STAGES: usize> {
    place: Place,
    cursor: Cursor<STAGES>,
    /// The first `empty` barrier, in the block to which this lane reports.
    empty: Barrier,
    tiles: PhantomData<S>,
}

impl<S: Tiles, const STAGES: usize> Stages<S, STAGES> {
    /// Waits for the next stage to be full. A consumer can hold as many at once as the pipeline has.
    #[inline(always)]
    pub fn take(&mut self) -> Stage<S> {
        let (place, (slot, parity)) = (self.place, self.cursor.take());
        let full = place.barriers.plus(slot);
        generator::same_in_warp_group(full.0);
        full.wait(parity, place.patience);
        Stage {
            // SAFETY: the copies have landed, and no more start until this stage is dropped. If the wait was abandoned,
            // the tiles hold any plain data.
            tiles: unsafe { S::at(place.region.skip(slot, S::BYTES)) },
            empty: self.empty.plus(slot),
            full,
        }
    }
}

/// A full stage, which dereferences to its tiles. Dropping it lets the producer fill it again.
pub struct Stage<S: Tiles> {
    tiles: S,
    full: Barrier,
    empty: Barrier,
}

impl<S: Tiles> Deref for Stage<S> {
    type Target = S;

    #[inline(always)]
    fn deref(&self) -> &S {
        &self.tiles
    }
}

impl<S: Tiles> Drop for Stage<S> {
    #[inline(always)]
    fn drop(&mut self) {
        // A warp reports once for all its lanes, so they must all be dropping this same stage.
        generator::same_in_warp_group(self.full.0);
        if self.tiles.was_read() {
            // SAFETY: a fence touches nothing. Without it, the next copy could overtake a load that is still under way.
            unsafe { ptx!("fence.proxy.async.shared::cta;", options(nostack)) };
        }
        self.empty.arrive_for_warp(S::BLOCKS);
    }
}
