//! The position of the running thread, and the barriers and shared memory of its block.
//!
//! A thread cannot be suspended at a barrier. But a kernel's rounds each fill shared memory, wait, read it
//! and wait again. So each round gets an array of its own, and the block is run again from the start for
//! each round, until the barrier after that round's writes.

#![allow(dead_code, reason = "a few seeds need not use everything")]

use std::cell::{Cell, RefCell};

const MOST_ROUNDS: usize = 3;
/// How often a block with barriers is run.
pub const PASSES: usize = MOST_ROUNDS + 1;

#[derive(Clone, Copy)]
pub struct Place {
    blocks: [u32; 3],
    threads: [u32; 3],
    block: usize,
    thread: usize,
    block_threads: usize,
    pass: usize,
    barriers: usize,
}

thread_local! {
    static PLACE: Cell<Place> = const { Cell::new(Place::first([1; 3], [1; 3])) };
    static SHARED: RefCell<[[u64; 64]; MOST_ROUNDS]> = const { RefCell::new([[0; 64]; MOST_ROUNDS]) };
}

const fn volume([x, y, z]: [u32; 3]) -> usize {
    x as usize * y as usize * z as usize
}

fn unravel(index: usize, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let index = index as u32;
    [
        index % width,
        index / width % height,
        index / width / height,
    ]
}

impl Place {
    const fn first(blocks: [u32; 3], threads: [u32; 3]) -> Self {
        Self {
            blocks,
            threads,
            block: 0,
            thread: 0,
            block_threads: volume(threads),
            pass: 0,
            barriers: 0,
        }
    }

    /// Calls `run` as each thread for as long as it returns true, and says whether it always did.
    pub fn for_each(
        blocks: [u32; 3],
        threads: [u32; 3],
        passes: usize,
        mut run: impl FnMut() -> bool,
    ) -> bool {
        let first = Self::first(blocks, threads);
        for block in 0..volume(blocks) {
            for pass in 0..passes {
                for thread in 0..first.block_threads {
                    PLACE.set(Self {
                        block,
                        thread,
                        pass,
                        ..first
                    });
                    if !run() {
                        return false;
                    }
                }
            }
        }
        true
    }
}

/// The one shared array.
#[derive(Clone, Copy)]
pub struct Shared;

impl Shared {
    pub fn len(self) -> usize {
        64
    }

    #[track_caller]
    pub fn get(self, index: usize) -> u64 {
        SHARED.with_borrow(|rounds| rounds[PLACE.get().barriers / 2])[index]
    }

    pub fn set(self, index: usize, value: u64) {
        SHARED.with_borrow_mut(|rounds| rounds[PLACE.get().barriers / 2][index] = value);
    }
}

pub mod thread {
    use super::{PLACE, block, unravel};

    pub fn index_in_block() -> usize {
        PLACE.get().thread
    }

    pub fn index() -> usize {
        let place = PLACE.get();
        place.block * place.block_threads + place.thread
    }

    pub fn position() -> [u32; 3] {
        let place = PLACE.get();
        unravel(place.thread, place.threads)
    }

    pub fn position_in_grid() -> [usize; 3] {
        let (block, shape, thread) = (block::position(), block::shape(), position());
        let along = |k: usize| (block[k] * shape[k] + thread[k]) as usize;
        [along(0), along(1), along(2)]
    }
}

pub mod warp {
    pub fn lane() -> usize {
        super::thread::index_in_block() % 32
    }
}

pub mod block {
    use super::{PLACE, unravel};

    pub fn index() -> usize {
        PLACE.get().block
    }

    pub fn position() -> [u32; 3] {
        let place = PLACE.get();
        unravel(place.block, place.blocks)
    }

    pub fn shape() -> [u32; 3] {
        PLACE.get().threads
    }

    pub fn threads() -> usize {
        PLACE.get().block_threads
    }

    /// Whether the thread must stop here, because the others have not written what it would read.
    pub fn sync() -> bool {
        let mut place = PLACE.get();
        place.barriers += 1;
        PLACE.set(place);
        place.barriers > 2 * place.pass
    }
}

pub mod grid {
    use std::iter::StepBy;
    use std::ops::Range;

    use super::{PLACE, block, thread, volume};

    pub fn shape() -> [u32; 3] {
        PLACE.get().blocks
    }

    pub fn extent() -> [usize; 3] {
        let (blocks, threads) = (shape(), block::shape());
        [0, 1, 2].map(|k| (blocks[k] * threads[k]) as usize)
    }

    pub fn threads() -> usize {
        let place = PLACE.get();
        volume(place.blocks) * place.block_threads
    }

    pub fn stride(count: usize) -> StepBy<Range<usize>> {
        (thread::index()..count).step_by(threads())
    }
}
