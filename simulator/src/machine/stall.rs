//! Notices threads that wait by spinning.
//!
//! [`Polls`] is a cheap heuristic, which only decides which thread runs next. [`Stall`] is a proof: if a cluster
//! returns to an earlier state while global memory is unchanged, it will loop forever unless another cluster
//! writes.

use super::Context;
use super::cluster::Cluster;
use std::hash::{DefaultHasher, Hash, Hasher};

/// Digests of a warp's latest polling reads, which are reads of memory that other threads may write.
#[derive(Default)]
pub struct Polls {
    /// Each digest is of a read and its instruction, so a loop can wait on several words.
    latest: [u32; 8],
    /// How many in a row saw nothing new.
    fruitless: u32,
    gave_up: bool,
}

impl Polls {
    const PATIENCE: u32 = 4;

    #[inline(always)]
    pub fn are_fruitless(&self) -> bool {
        self.fruitless >= Self::PATIENCE
    }

    pub fn end_turn(&mut self) {
        self.gave_up = self.are_fruitless();
        self.fruitless = 0;
    }

    /// Whether the last turn ended because polls were fruitless.
    pub fn take_gave_up(&mut self) -> bool {
        std::mem::take(&mut self.gave_up)
    }
}

impl Context<'_> {
    /// Records a read that can see another thread's write. `seen` digests addresses and values.
    pub fn note_poll(&mut self, seen: u64) {
        let place = self.pc.wrapping_mul(0x9e37_79b1);
        let (polls, seen) = (&mut self.warp.polls, (seen ^ seen >> 32) as u32 ^ place);
        if polls.latest.contains(&seen) {
            polls.fruitless = polls.fruitless.saturating_add(1);
        } else {
            polls.latest.rotate_right(1);
            polls.latest[0] = seen;
            polls.fruitless = 0;
        }
        self.worker.polled = true;
    }

    /// Records a `nanosleep` or a similar hint that the thread is waiting, so that it yields at its next backward
    /// branch.
    pub fn note_sleep(&mut self) {
        self.warp.polls.fruitless = Polls::PATIENCE;
    }

    /// Records progress that a cluster's own state does not show.
    #[inline(always)]
    pub fn note_change(&mut self) {
        self.worker.changed = true;
        self.warp.polls.fruitless = 0;
    }
}

/// Brent's cycle detection over the cluster's states, sampled during rounds in which global memory does not change.
#[derive(Default)]
pub struct Stall {
    /// The version of global memory that the search assumes.
    epoch: u64,
    quiet_rounds: u64,
    saved: Option<u64>,
    proven: bool,
}

impl Stall {
    /// Taking a fingerprint costs as much as many instructions.
    const ROUNDS_PER_SAMPLE: u64 = 64;

    pub fn is_proven(&self, epoch: u64) -> bool {
        self.proven && self.epoch == epoch
    }

    /// Starts again if memory has changed since the search began.
    pub fn assume(&mut self, epoch: u64) {
        if self.epoch != epoch {
            *self = Self {
                epoch,
                ..Self::default()
            };
        }
    }
}

impl Cluster {
    /// Takes the search one round further, and says whether it has found a cycle.
    pub(super) fn is_cycling(&mut self, changed: bool) -> bool {
        if changed {
            self.stall = Stall {
                epoch: self.stall.epoch,
                ..Stall::default()
            };
            return false;
        }
        self.stall.quiet_rounds += 1;
        if !self.stall.proven
            && self
                .stall
                .quiet_rounds
                .is_multiple_of(Stall::ROUNDS_PER_SAMPLE)
        {
            let now = Some(self.fingerprint());
            self.stall.proven = self.stall.saved == now;
            if self.stall.quiet_rounds.is_power_of_two() {
                self.stall.saved = now;
            }
        }
        self.stall.proven
    }

    fn fingerprint(&self) -> u64 {
        let hasher = &mut DefaultHasher::new();
        for block in &self.blocks {
            (&block.shared, block.barriers).hash(hasher);
        }
        for warp in &self.warps {
            (&warp.groups, warp.cluster_arrived, warp.cluster_released).hash(hasher);
            warp.file.fingerprint(hasher);
            warp.threads
                .iter()
                .for_each(|thread| thread.stack.hash(hasher));
        }
        hasher.finish()
    }
}
