//! Splits a block into a producer and its consumers.

use core::hint::assert_unchecked;
use core::marker::PhantomData;

use super::barrier::{Barrier, Patience, count_group};
use super::memory::{ALIGN, Memory, Place, Region};
use super::{GROUP_THREADS, GROUP_WARPS};
use crate::generator::{self, needs};
use crate::hardware::{self, FROM};
use crate::{Shared, block, cluster, leaving, ptx, shared, thread, unrolled, warp};

/// The most shared memory that a block can have, less what the barriers and the cluster's bookkeeping take.
const MOST_BYTES: usize = 226 * 1024;

/// A block of `CONSUMERS` warp groups that compute and one that copies, with the [`Memory`] that they share. This is
/// called warp specialisation. There are one to three consumers.
///
/// The kernel must have `block = THREADS`, and be launched with `SHARED_BYTES` of dynamic shared memory. It cannot
/// also use [`dynamic_shared`](crate::dynamic_shared) or the option `registers`.
///
/// | consumers | registers of a consumer's thread | of the producer |
/// |---|---|---|
/// | 1 | 255 | 255 |
/// | 2 | 232 | 40 |
/// | 3 | 160 | 32 |
#[doc(alias("setmaxnreg", "warp specialization", "warpgroup"))]
pub struct WarpGroups<M, const CONSUMERS: usize>(PhantomData<M>);

impl<M: Memory, const CONSUMERS: usize> WarpGroups<M, CONSUMERS> {
    /// The threads of a block. The consumers' come first.
    pub const THREADS: usize = {
        assert!(
            CONSUMERS >= 1 && CONSUMERS <= 3,
            "a block has 1 to 3 consumers"
        );
        (CONSUMERS + 1) * GROUP_THREADS
    };

    /// The dynamic shared memory that a launch must give.
    pub const SHARED_BYTES: usize = {
        let bytes = M::BYTES + CONSUMERS * M::BYTES_PER_CONSUMER + ALIGN;
        assert!(
            bytes <= MOST_BYTES,
            "the stages and outlets take more than 225 KiB of shared memory"
        );
        bytes
    };

    /// The registers for each thread of the producer, and of a consumer. They redistribute the registers that the block
    /// starts with.
    const REGISTERS: [usize; 2] = {
        let producer = if CONSUMERS == 2 { 40 } else { 32 };
        let all = warpsmith_abi::registers_for_block(Self::THREADS) * (CONSUMERS + 1);
        [producer, (all - producer) / CONSUMERS / 8 * 8]
    };

    /// Runs `producer` in one thread, and `consumer` in every thread of each consumer. Each returns once the copies
    /// that it started have ended.
    ///
    /// A kernel has one call of this, which all its threads reach once. It panics if the block has the wrong size, or
    /// too little shared memory, or if a tile is shared by another number of blocks than the cluster has.
    #[inline(always)]
    #[track_caller]
    pub fn run(
        producer: impl FnOnce(&mut M::Producer),
        consumer: impl FnOnce(Consumer, &mut M::Consumer),
    ) {
        needs!(WarpGroups);
        let (place, counters) = Self::prepare();
        // After a shuffle, `ptxas` knows that the lanes agree, and keeps what follows from this in uniform registers.
        let warp = hardware::shuffle::<FROM>(u32::MAX, warp::index() as u32, 0, warp::LANES as u32);
        let index = generator::warp_group_index(warp / GROUP_WARPS as u32);
        generator::same_in_warp_group(index);
        if index < CONSUMERS as u32 {
            if CONSUMERS > 1 {
                // SAFETY: the whole warp group is here, and the producer frees these registers without waiting.
                unsafe {
                    ptx!("setmaxnreg.inc.sync.aligned.u32 {};", const Self::REGISTERS[1], options(nostack));
                }
            }
            let counter = counters.window_address(0) + index * size_of::<u32>() as u32;
            let group = Consumer {
                index,
                warp,
                counter,
                consumers: CONSUMERS,
            };
            // SAFETY: the place is prepared, and the compiler refuses a second run.
            let mut own = unsafe { M::consumer(place, group) };
            consumer(group, &mut own);
            M::end_consumer(own);
            place.patience.check();
        } else {
            if CONSUMERS > 1 {
                // SAFETY: the whole warp group is here, and the compiler gives the kernel more registers than this.
                unsafe {
                    ptx!("setmaxnreg.dec.sync.aligned.u32 {};", const Self::REGISTERS[0], options(nostack));
                }
            }
            if warp == (CONSUMERS * GROUP_WARPS) as u32 && elect() {
                // SAFETY: as above, and only one thread is here.
                let mut own = unsafe { M::producer(place) };
                producer(&mut own);
                M::end_producer(own);
                place.patience.check();
            }
        }
    }

    /// Lays out the memory, and waits until all of it is ready. It also gives a counter for each consumer's roll calls.
    #[inline(always)]
    #[track_caller]
    fn prepare() -> (Place, Shared<u32>) {
        assert!(
            block::threads() == Self::THREADS,
            "the kernel's `block` must be the `THREADS` of its `WarpGroups`"
        );
        assert!(
            hardware::dynamic_shared_bytes() >= Self::SHARED_BYTES,
            "the launch's `shared_bytes` must be the `SHARED_BYTES` of its `WarpGroups`"
        );
        if M::BLOCKS > 1 {
            assert!(
                cluster::blocks() == M::BLOCKS,
                "a tile must be shared by as many blocks as the kernel's `cluster` has"
            );
        }
        // SAFETY: the launch has given these bytes, and the compiler refuses any other use of them.
        let bytes =
            unsafe { Shared::from_raw_parts(generator::stage_memory(), Self::SHARED_BYTES) };
        let unaligned = bytes.window_address(0);
        let padding = unaligned.wrapping_neg() % ALIGN as u32;
        let address = unaligned.wrapping_add(padding);
        let counters = shared![u32; CONSUMERS];
        let place = Place {
            region: Region {
                start: bytes.as_ptr().wrapping_add(padding as usize),
                address,
                chunk: address / 16 % (1 << 14),
            },
            barriers: Barrier(shared![u64; M::BARRIERS + 1].window_address(0)),
            patience: Patience(shared![u32; 1]),
            consumers: CONSUMERS,
        };
        if thread::index_in_block() == 0 {
            place.patience.0.set(0, 0);
            unrolled!(for i in 0..CONSUMERS => counters.set(i, 0));
            // SAFETY: the other threads wait below. The fences show the barriers to the cluster and to the copy unit.
            unsafe {
                M::prepare(place);
                ptx!(
                    "fence.mbarrier_init.release.cluster;\n\tfence.proxy.async.shared::cta;",
                    options(nostack)
                );
            }
        }
        let is_ready = M::BLOCKS == 1 || leaving::whole_cluster_is_here();
        // If a panic came first, this one only ends the thread.
        assert!(
            block::sync_count(is_ready) == Self::THREADS,
            "all threads of a block must reach `WarpGroups::run`, and so must all blocks that share a tile"
        );
        // The barrier has just counted every thread. Tell the compiler, so that it does not count again for a panic
        // before this point.
        generator::roll_call(1);
        (place, counters)
    }
}

/// True in one lane of the warp, and always the same one. `ptxas` then knows that only one runs what follows.
#[inline(always)]
pub(super) fn elect() -> bool {
    let is_elected: u32;
    // SAFETY: it writes only its register.
    unsafe {
        ptx!(
            "{{\n\t.reg .pred elected;\n\telect.sync _|elected, 0xffffffff;\n\tselp.u32 {}, 1, 0, elected;\n\t}}",
            out(reg32) is_elected, options(nomem, nostack)
        );
    }
    is_elected != 0
}

/// One of the warp groups that compute: four warps, which multiply matrices of 64 rows together.
///
/// All its threads must follow the same path to each use of a pipeline and to each product, with the same tiles. The
/// build fails unless the compiler can prove that. Different consumers may follow different paths.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "half"), allow(dead_code))]
pub struct Consumer {
    index: u32,
    /// This warp's number in the block.
    pub(super) warp: u32,
    counter: u32,
    consumers: usize,
}

impl Consumer {
    /// Which of the block's consumers this is, from 0.
    #[inline(always)]
    pub fn index(self) -> usize {
        // SAFETY: `run` has tested it.
        unsafe { assert_unchecked((self.index as usize) < self.consumers) };
        self.index as usize
    }

    /// This thread's number within the warp group, below 128.
    #[inline(always)]
    pub fn thread(self) -> usize {
        thread::index_in_block() % GROUP_THREADS
    }

    /// Ends all threads of the group if one of them has panicked, since `wgmma` needs them all. The compiler removes
    /// the count unless one may have panicked since the last time.
    ///
    /// Every product starts with this. Call it ahead of a loop of products to keep it out of the loop.
    #[inline(always)]
    pub fn roll_call(self) {
        generator::same_in_warp_group(0);
        assert!(
            generator::roll_call(count_group(self.counter)) != 0,
            "another thread has panicked"
        );
    }
}
