//! The sixteen barriers of a block, and the one of a cluster.
//!
//! A block's barrier counts warps. A warp arrives once all its live threads have, and one whose
//! threads have all exited is not waited for.

use super::cluster::Cluster;
use super::context::Worker;
use super::warp::{Group, State};
use super::{Context, Outcome, Run};
use crate::Finding;
use crate::checker::Point;
use crate::lanes::{ALL, Mask, Slot, each, first};
use crate::program::Action;

pub struct Barrier {
    pub id: Slot,
    /// How many threads take part, if not all.
    pub count: Option<Slot>,
    pub mode: BarrierMode,
    /// Whether the instruction is `.aligned`, which promises that all threads run this same instruction.
    pub aligned: bool,
}

pub enum BarrierMode {
    Sync,
    Arrive,
    Reduce {
        vote: Vote,
        predicate: Slot,
        result: Slot,
    },
}

#[derive(Clone, Copy)]
pub enum Vote {
    Count,
    All,
    Any,
}

/// A barrier that some warps have reached.
#[derive(Clone, Copy, Default, Hash)]
pub struct Gathering {
    /// Bit masks of the warps that have arrived, and of those among them that are waiting.
    arrived: u32,
    waiting: u32,
    /// The warps expected, if not all.
    expected: Option<u32>,
    voters: u32,
    votes: u32,
    /// The first aligned instruction that was reached, and by which thread.
    aligned_at: Option<(u32, usize)>,
}

fn barrier_at<'a>(run: &Run<'a>, pc: u32) -> &'a Barrier {
    match &run.program.ops[pc as usize].action {
        Action::Barrier(barrier) => barrier,
        _ => unreachable!("a group waits only at its own operation"),
    }
}

impl Context<'_> {
    /// The barrier and the count of warps that all the warp's threads name, if they agree.
    fn named_barrier(&mut self) -> Outcome<Option<(usize, Option<u32>)>> {
        let mut named = None;
        for index in 0..self.warp.groups.len() {
            let Group { pc, lanes, .. } = self.warp.groups[index];
            self.go_to(pc);
            let (barrier, lane) = (barrier_at(self.run, pc), first(lanes));
            let id = self.registers.get(barrier.id, lane);
            let count = barrier
                .count
                .map(|count| self.registers.get(count, lane) as u32);
            if id >= 16 {
                return Err(
                    self.illegal(lane, format!("barrier {id} does not exist; there are 16"))
                );
            }
            if let Some(count) = count.filter(|&count| count == 0 || !count.is_multiple_of(32)) {
                return Err(self.illegal(
                    lane,
                    format!("a barrier counts whole warps, not {count} threads"),
                ));
            }
            let own = (id as usize, count.map(|count| count / 32));
            if *named.get_or_insert(own) != own {
                return Ok(None);
            }
        }
        Ok(named)
    }

    /// Counts a warp whose live threads are all at barrier instructions.
    fn arrive(&mut self) -> Outcome {
        let Some((id, expected)) = self.named_barrier()? else {
            return Ok(());
        };
        let mut gathering = self.block().barriers[id];
        let bit = 1 << self.warp.index;
        if gathering.arrived & bit != 0 {
            // The warp continued after a `bar.arrive`, and cannot arrive again until that phase ends.
            return Ok(());
        }
        let mut waits = false;
        let mut aligned_at = if expected.is_none() {
            gathering.aligned_at
        } else {
            None
        };
        for index in 0..self.warp.groups.len() {
            let Group { pc, lanes, .. } = self.warp.groups[index];
            self.go_to(pc);
            let barrier = barrier_at(self.run, pc);
            waits |= !matches!(barrier.mode, BarrierMode::Arrive);
            if let BarrierMode::Reduce { predicate, .. } = barrier.mode {
                gathering.voters += lanes.count_ones();
                gathering.votes += each(lanes)
                    .filter(|&lane| self.registers.get(predicate, lane) != 0)
                    .count() as u32;
            }
            if barrier.aligned && self.run.launch.check {
                let (other, thread) =
                    *aligned_at.get_or_insert((pc, 32 * self.warp.index + first(lanes)));
                if other != pc {
                    let other = self.run.site(self.block().number, thread, other);
                    return Err(
                        self.fault(first(lanes), Finding::DivergentBarrier { other }.into())
                    );
                }
            }
        }
        if expected.is_some() {
            self.inform(|checker, actor| {
                checker.arrive(actor, actor.live, Point::Barrier(id), false)
            });
        }
        gathering.arrived |= bit;
        if waits {
            gathering.waiting |= bit;
            self.warp.arrived = true;
        } else {
            self.warp.wake(State::AtBarrier, ALL, Group::advanced);
        }
        let block = &mut self.blocks[self.warp.rank];
        block.barriers[id] = Gathering {
            expected,
            aligned_at,
            ..gathering
        };
        block.open_barriers |= 1 << id;
        Ok(())
    }

    fn depart(&mut self, id: usize, gathering: &Gathering) {
        for index in 0..self.warp.groups.len() {
            let Group { pc, lanes, .. } = self.warp.groups[index];
            if let BarrierMode::Reduce { vote, result, .. } = barrier_at(self.run, pc).mode {
                let value = match vote {
                    Vote::Count => gathering.votes,
                    Vote::All => u32::from(gathering.votes == gathering.voters).wrapping_neg(),
                    Vote::Any => u32::from(gathering.votes > 0).wrapping_neg(),
                };
                self.go_to(pc);
                self.registers.write(result, lanes, [value; 32]);
            }
        }
        if gathering.expected.is_some() {
            self.inform(|checker, actor| checker.depart(actor, actor.live, Point::Barrier(id)));
        }
        self.warp.arrived = false;
        self.warp.wake(State::AtBarrier, ALL, Group::advanced);
    }
}

impl Cluster {
    /// After a warp's turn, counts its arrival at a barrier, and releases any barrier of its block that is now
    /// complete.
    pub(super) fn settle_barriers(
        &mut self,
        run: &Run,
        worker: &mut Worker,
        index: usize,
    ) -> Outcome {
        let warp = &self.warps[index];
        let (rank, first_warp) = (warp.rank, index - warp.index);
        if !warp.arrived && warp.live != 0 && warp.lanes_in(State::AtBarrier) == warp.live {
            self.context(run, worker, index).arrive()?;
        }
        let warps = self.warps.len() / self.blocks.len();
        for id in each(self.blocks[rank].open_barriers) {
            let block = &mut self.blocks[rank];
            let gathering = block.barriers[id];
            let all_here = block.live_warps & !gathering.arrived == 0;
            let complete = match gathering.expected {
                Some(expected) => {
                    gathering.arrived.count_ones() >= expected
                        || all_here && expected as usize <= warps
                }
                None => all_here,
            };
            if !complete {
                continue;
            }
            block.barriers[id] = Gathering::default();
            block.open_barriers &= !(1 << id);
            if let Some(checker) = &mut worker.checker {
                match gathering.expected {
                    Some(_) => checker.complete(block.seat, Point::Barrier(id)),
                    None => checker.sync_block(block.seat),
                }
                self.check_attendance(run, worker, first_warp..first_warp + warps, &gathering)?;
            }
            for warp in each(gathering.waiting) {
                self.context(run, worker, first_warp + warp)
                    .depart(id, &gathering);
            }
        }
        Ok(())
    }

    /// Reports a barrier that ended only because some of its threads had exited.
    fn check_attendance(
        &mut self,
        run: &Run,
        worker: &mut Worker,
        warps: std::ops::Range<usize>,
        gathering: &Gathering,
    ) -> Outcome {
        if gathering.waiting == 0
            || gathering
                .expected
                .is_some_and(|count| gathering.arrived.count_ones() >= count)
        {
            return Ok(());
        }
        let exited = self.warps[warps.clone()].iter().flat_map(|warp| {
            each(warp.born & !warp.live).map(|lane| (32 * warp.index + lane) as u32)
        });
        let absent: Vec<u32> = exited.collect();
        if absent.is_empty() {
            return Ok(());
        }
        let context = self.context(run, worker, warps.start + first(gathering.waiting));
        let lane = first(context.warp.groups[0].lanes);
        Err(context.fault(
            lane,
            Finding::Unreached {
                instruction: "barrier".into(),
                absent,
            }
            .into(),
        ))
    }

    /// Ends the phase of the cluster's barrier if all live threads have arrived, and wakes the
    /// threads whose phase has ended.
    pub(super) fn settle_cluster_barrier(&mut self, run: &Run, worker: &mut Worker) {
        if self
            .warps
            .iter()
            .all(|warp| warp.cluster_arrived | warp.cluster_released == 0)
        {
            return;
        }
        if self
            .warps
            .iter()
            .all(|warp| warp.live & !warp.cluster_arrived == 0)
        {
            for warp in &mut self.warps {
                warp.cluster_released |= std::mem::take(&mut warp.cluster_arrived);
            }
            if let Some(checker) = &mut worker.checker {
                checker.complete(self.blocks[0].seat, Point::Cluster);
            }
        }
        for index in 0..self.warps.len() {
            let warp = &mut self.warps[index];
            let lanes: Mask = warp.cluster_released & warp.lanes_in(State::AtClusterBarrier);
            if lanes != 0 {
                warp.cluster_released &= !lanes;
                warp.wake(State::AtClusterBarrier, lanes, Group::advanced);
                self.context(run, worker, index)
                    .inform(|checker, actor| checker.depart(actor, lanes, Point::Cluster));
            }
        }
    }
}
