//! How warp groups wait for each other, and why no wait lasts for ever.
//!
//! A thread must not end in the middle of a wait, since the rest of its warp group may be on its way to a `wgmma`.
//! So once any thread has panicked, or a wait has lasted some 20 seconds, the block *abandons* its barriers: every
//! wait returns, the consumers run to their end on whatever is in the tiles, and each role then panics. That poisons
//! the launch's outputs, as any panic does.

use crate::hardware::atomic::Space;
use crate::{Atomic, Scope, Shared, generator, ptx};

/// A flag in shared memory that says whether the block has abandoned its barriers.
#[derive(Clone, Copy)]
pub struct Patience(pub Shared<u32>);

impl Patience {
    /// Panics if any wait of this thread may have returned early.
    #[inline(always)]
    #[track_caller]
    pub fn check(self) {
        // SAFETY: the flag is in shared memory, and only accessed atomically once the roles run.
        let flag = unsafe { Atomic::from_ptr(self.0.as_ptr(), Space::Shared) };
        // If another panic came first, this one only ends the thread.
        assert!(
            flag.scope(Scope::Block).load() == 0,
            "a warp group waited 20 seconds for a stage or a turn; the producer must fill each stage that is taken, \
             and every consumer must take each one and drop it"
        );
    }
}

/// An `mbarrier`, by its address in shared memory.
#[derive(Clone, Copy)]
pub struct Barrier(pub u32);

impl Barrier {
    /// The barrier `count` places later in the same array.
    #[inline(always)]
    pub fn plus(self, count: u32) -> Self {
        Self(self.0 + count * size_of::<u64>() as u32)
    }

    /// # Safety
    ///
    /// No other thread may be using it.
    #[inline(always)]
    pub unsafe fn initialise(self, arrivals: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            ptx!("mbarrier.init.shared::cta.b64 [{}], {};", in(reg32) self.0, in(reg32) arrivals as u32, options(nostack));
        }
    }

    /// Arrives, and keeps the current phase from ending until copies have delivered `bytes`.
    #[inline(always)]
    pub fn expect(self, bytes: usize) {
        // SAFETY: the barrier is initialised, and no other memory is touched.
        unsafe {
            ptx!(
                "mbarrier.arrive.expect_tx.shared::cta.b64 _, [{}], {};",
                in(reg32) self.0, in(reg32) bytes as u32, options(nostack)
            );
        }
    }

    /// The same barrier in the block of the cluster that has `rank`. It can only be arrived at.
    #[inline(always)]
    pub fn in_block(self, rank: usize) -> Self {
        let address;
        // SAFETY: this only computes an address.
        unsafe {
            ptx!(
                "mapa.shared::cluster.u32 {}, {}, {};",
                out(reg32) address, in(reg32) self.0, in(reg32) rank as u32, options(pure, nomem, nostack)
            );
        }
        Self(address)
    }

    /// Synchronises the warp, and then has its first `blocks` lanes arrive. If `blocks` is above 1, each lane's `self`
    /// must come from [`in_block`](Self::in_block), and name a different block.
    #[inline(always)]
    pub fn arrive_for_warp(self, blocks: usize) {
        crate::warp::sync();
        macro_rules! arrive {
            ($space:literal) => {
                ptx!(
                    concat!(
                        "{{\n\t.reg .pred chosen;\n\tsetp.lt.u32 chosen, {}, {};\n\t",
                        "@chosen mbarrier.arrive.shared::", $space, ".b64 _, [{}];\n\t}}"
                    ),
                    in(reg32) crate::warp::lane() as u32, in(reg32) blocks as u32, in(reg32) self.0, options(nostack)
                )
            };
        }
        // SAFETY: the barrier is initialised, and a block stays until its whole cluster has ended.
        unsafe {
            match blocks {
                1 => arrive!("cta"),
                _ => arrive!("cluster"),
            }
        }
    }

    /// Waits for the end of the phase with this parity, or until the block abandons its barriers.
    ///
    /// The loop is a single piece of inline PTX, so that the compiler does not add a guard that could end the thread
    /// inside it. Every 256 tries it reads the fault record and the clock, whose upper word ticks every 4.3 seconds.
    #[inline(always)]
    pub fn wait(self, parity: u32, patience: Patience) {
        // SAFETY: the barrier is initialised, and the two flags are live and only ever accessed atomically.
        unsafe {
            ptx!(
                "{{
                .reg .pred done;
                .reg .b32 tries, since, word;
                mbarrier.try_wait.parity.shared::cta.b64 done, [{barrier}], {parity};
                @done bra END;
                mov.u32 tries, 0;
                mov.u32 since, %globaltimer_hi;
                AGAIN:
                mbarrier.try_wait.parity.shared::cta.b64 done, [{barrier}], {parity};
                @done bra END;
                ld.relaxed.cta.shared.u32 word, [{abandoned}];
                setp.ne.u32 done, word, 0;
                @done bra END;
                add.u32 tries, tries, 1;
                and.b32 tries, tries, 255;
                setp.eq.u32 done, tries, 0;
                @!done bra AGAIN;
                mov.u32 word, %globaltimer_hi;
                sub.u32 word, word, since;
                setp.gt.s32 done, word, 4;
                ld.relaxed.gpu.global.u32 word, [{record}];
                setp.ne.or.u32 done, word, 0, done;
                @!done bra AGAIN;
                st.relaxed.cta.shared.u32 [{abandoned}], 1;
                END:
                }}",
                barrier = in(reg32) self.0,
                parity = in(reg32) parity,
                abandoned = in(reg32) patience.0.window_address(0),
                record = in(reg64) generator::fault_record(),
                options(nostack)
            );
        }
    }
}

/// Counts the threads of a warp group in `counter`, and returns 1 to all of them if all 128 arrive.
///
/// If some are missing and a thread has panicked, every thread that arrived gets 0. They always agree, because a thread
/// gives up by taking back its own count, which it can do only while the count is incomplete. The final vote does not
/// change the result, but shows `ptxas` that it is uniform.
#[inline(always)]
pub fn count_group(counter: u32) -> u32 {
    let is_whole;
    // SAFETY: the counter and the record's flag are live, and only ever accessed atomically.
    unsafe {
        ptx!(
            "{{
            .reg .pred whole, again;
            .reg .b32 last, seen, word, tries;
            atom.relaxed.cta.shared.add.u32 seen, [{counter}], 1;
            or.b32 last, seen, 127;
            mov.u32 tries, 0;
            AGAIN:
            ld.relaxed.cta.shared.u32 seen, [{counter}];
            sub.u32 word, last, seen;
            setp.lt.s32 whole, word, 0;
            @whole bra END;
            add.u32 tries, tries, 1;
            and.b32 tries, tries, 31;
            setp.ne.u32 again, tries, 0;
            @again bra AGAIN;
            ld.relaxed.gpu.global.u32 word, [{record}];
            setp.eq.u32 again, word, 0;
            @again bra AGAIN;
            sub.u32 word, seen, 1;
            atom.relaxed.cta.shared.cas.b32 word, [{counter}], seen, word;
            setp.ne.u32 again, word, seen;
            @again bra AGAIN;
            END:
            vote.sync.all.pred whole, whole, 0xffffffff;
            selp.u32 {is_whole}, 1, 0, whole;
            }}",
            is_whole = out(reg32) is_whole,
            counter = in(reg32) counter,
            record = in(reg64) generator::fault_record(),
            options(nostack)
        );
    }
    is_whole
}

/// A place in a ring of `SLOTS` barriers, each of whose phases is used in turn.
#[derive(Clone, Copy)]
pub struct Cursor<const SLOTS: usize>(u32);

impl<const SLOTS: usize> Cursor<SLOTS> {
    pub const START: Self = Self(0);

    /// Returns the current slot and the parity of its phase, and advances to the next slot.
    #[inline(always)]
    pub fn take(&mut self) -> (u32, u32) {
        let (count, slots) = (self.0, SLOTS as u32);
        self.0 = count.wrapping_add(1);
        if SLOTS.is_power_of_two() {
            return (count % slots, count / slots % 2);
        }
        if self.0 == 2 * slots {
            self.0 = 0;
        }
        let parity = u32::from(count >= slots);
        (count.wrapping_sub(parity * slots), parity)
    }
}
