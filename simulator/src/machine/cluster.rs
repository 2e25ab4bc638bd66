//! A cluster of blocks, which is what one host thread runs at a time. Most have one block.

use super::barrier::Gathering;
use super::context::Worker;
use super::in_flight::InFlight;
use super::register_pool::RegisterPool;
use super::stall::Stall;
use super::warp::{State, Warp};
use super::{Context, Outcome, Run};
use crate::lanes::ALL;
use crate::memory::JUNK;

pub struct Block {
    /// The block's sequence number in the launch, counting cluster by cluster.
    pub number: u64,
    /// `%ctaid`.
    pub index: [u32; 3],
    /// The index of the checker's state for this block.
    pub seat: usize,
    pub shared: Vec<u8>,
    /// A bit mask of the warps that have a live thread.
    pub live_warps: u32,
    pub barriers: [Gathering; 16],
    /// A bit mask of the barriers that some warp has reached.
    pub open_barriers: u32,
    /// `%clock`, which moves when it is read.
    pub clock: u64,
    pub in_flight: InFlight,
    /// Created at the block's first `setmaxnreg`.
    pub register_pool: Option<Box<RegisterPool>>,
}

/// How a round of turns ended.
#[derive(Clone, Copy, PartialEq)]
pub enum Round {
    Finished,
    Busy,
    /// Every thread that ran was polling memory, and saw no change.
    Idle,
    /// Every live thread waits for another.
    Blocked,
}

pub struct Cluster {
    pub blocks: Vec<Block>,
    /// The warps of the first block, then those of the second, and so on.
    pub warps: Vec<Warp>,
    pub stall: Stall,
    turns: Vec<usize>,
}

impl Cluster {
    /// Allocates the state of a cluster. [`restart`](Self::restart) reuses it for one cluster of the grid after
    /// another.
    pub fn new(run: &Run, worker: &mut Worker) -> Self {
        let (blocks, warps) = (
            run.blocks_per_cluster(),
            run.threads_per_block().div_ceil(32),
        );
        let shared_bytes = run.entry.static_shared + run.launch.shared_bytes;
        let first_seat = worker.checker.as_mut().map_or(0, |checker| {
            checker.add_cluster(blocks, warps, shared_bytes)
        });
        let block = |rank| Block {
            number: 0,
            index: [0; 3],
            seat: first_seat + rank,
            shared: vec![0; shared_bytes],
            live_warps: 0,
            barriers: Default::default(),
            open_barriers: 0,
            clock: 0,
            in_flight: InFlight::default(),
            register_pool: None,
        };
        Self {
            blocks: (0..blocks).map(block).collect(),
            warps: (0..blocks * warps)
                .map(|index| Warp::new(run, index / warps, index % warps))
                .collect(),
            stall: Stall::default(),
            turns: (0..blocks * warps).collect(),
        }
    }

    /// Resets the state, to run the cluster with this linear index in the grid.
    pub fn restart(&mut self, run: &Run, worker: &mut Worker, index: u64) {
        let (blocks, warps) = (
            self.blocks.len() as u64,
            self.warps.len() / self.blocks.len(),
        );
        for (block, number) in self.blocks.iter_mut().zip(index * blocks..) {
            (block.number, block.index) = (number, run.block_index(number));
            block.shared.fill(JUNK);
            block.live_warps = ALL >> (32 - warps);
            block.clock = 0;
            block.register_pool = None;
            if std::mem::take(&mut block.open_barriers) != 0 {
                block.barriers = Default::default();
            }
            if let Some(checker) = &mut worker.checker {
                checker.restart_block(block.seat, number);
            }
        }
        self.warps.iter_mut().for_each(|warp| warp.restart(run));
        self.stall = Stall::default();
    }

    /// The context of a warp that has a live thread, at one of its groups.
    pub fn context<'a>(
        &'a mut self,
        run: &'a Run,
        worker: &'a mut Worker,
        warp: usize,
    ) -> Context<'a> {
        let warp = &mut self.warps[warp];
        let pc = warp.groups[0].pc;
        Context::new(run, worker, &mut self.blocks, warp, pc)
    }

    fn can_run(warp: &Warp) -> bool {
        warp.groups
            .iter()
            .any(|group| matches!(group.state, State::Ready | State::Deferred))
    }

    /// Gives each warp that can run one turn.
    pub fn round(&mut self, run: &Run, worker: &mut Worker) -> Outcome<Round> {
        if let Some(random) = &mut worker.random {
            random.shuffle(&mut self.turns);
        }
        let (mut ran, mut idle) = (false, true);
        for turn in 0..self.turns.len() {
            let index = self.turns[turn];
            if Self::can_run(&self.warps[index]) {
                self.context(run, worker, index).take_turn()?;
                let warp = &mut self.warps[index];
                ran = true;
                idle &= warp.polls.take_gave_up();
                if warp.live == 0 {
                    let rank = warp.rank;
                    self.blocks[rank].live_warps &= !(1 << warp.index);
                    if self.blocks[rank].live_warps == 0 {
                        worker.changed |= self.retire_copies(run, rank)?;
                        if run.launch.check {
                            self.check_products_ended(run, rank)?;
                        }
                    }
                }
            }
            self.settle_barriers(run, worker, index)?;
            self.settle_registers(run, index);
            if run.entry.has_products {
                self.settle_products(run, worker, index)?;
            }
        }
        if self.blocks.iter().all(|block| block.live_warps == 0) {
            if run.launch.check {
                self.check_register_requests(run)?;
            }
            return Ok(Round::Finished);
        }
        self.settle_cluster_barrier(run, worker);
        Ok(match ran {
            true if idle => Round::Idle,
            false if !self.warps.iter().any(Self::can_run) => Round::Blocked,
            _ => Round::Busy,
        })
    }
}
