//! The bulk copies that a block has not yet waited for.
//!
//! Each moves its data as late as PTX allows, so that a missing wait gives wrong results. A copy that reports to an
//! mbarrier lands when a thread tests that barrier and only bytes are outstanding. A copy in a bulk group reads
//! shared memory at `wait_group.read`, and writes global memory at `wait_group` or when its block ends.

use super::cluster::Cluster;
use super::{Context, Outcome, Run, Shipment};
use crate::checker::{Queue, Ticket};
use crate::lanes::{Mask, each};
use crate::{AccessKind, Finding};
use std::collections::{BTreeMap, VecDeque};

/// Who issued a copy, for a report.
#[derive(Clone, Copy)]
pub struct Issuer {
    pub rank: usize,
    pub thread: usize,
    pub pc: u32,
}

/// A copy into a block's shared memory.
pub struct Incoming {
    pub shipment: Shipment,
    pub issuer: Issuer,
    /// The offset of its mbarrier, and the bytes that it reports to that.
    pub barrier: usize,
    pub bytes: usize,
    /// The checker's tickets for its read and its write.
    pub tickets: [Ticket; 2],
}

struct Outgoing {
    shipment: Shipment,
    issuer: Issuer,
    group: u32,
}

/// The copies of one thread to global memory, oldest first.
#[derive(Default)]
struct Groups {
    committed: u32,
    copies: VecDeque<Outgoing>,
    /// How many of `copies` have had their read of the source waited for.
    read: usize,
}

#[derive(Default)]
pub struct InFlight {
    /// Oldest first.
    pub incoming: Vec<Incoming>,
    /// Counts the copies that the block has issued to any mbarrier.
    pub issued: u32,
    /// The bulk groups of each thread that has issued a copy, by its index in the block.
    outgoing: BTreeMap<usize, Groups>,
}

impl Context<'_> {
    pub fn issuer(&self, lane: usize) -> Issuer {
        Issuer {
            rank: self.warp.rank,
            thread: 32 * self.warp.index + lane,
            pc: self.user_pc(lane),
        }
    }

    fn outgoing(&mut self) -> &mut BTreeMap<usize, Groups> {
        &mut self.blocks[self.warp.rank].in_flight.outgoing
    }

    /// The tickets of the reads and the writes of a lane's open bulk group.
    pub fn open_bulk_group(&mut self, lane: usize) -> [Ticket; 2] {
        let thread = 32 * self.warp.index + lane;
        let number = self.outgoing().entry(thread).or_default().committed;
        [Queue::GroupReads(thread), Queue::GroupWrites(thread)]
            .map(|queue| Ticket { queue, number })
    }

    pub fn add_to_bulk_group(&mut self, lane: usize, shipment: Shipment) {
        let issuer = self.issuer(lane);
        let groups = self.outgoing().entry(issuer.thread).or_default();
        let group = groups.committed;
        groups.copies.push_back(Outgoing {
            shipment,
            issuer,
            group,
        });
    }

    pub fn commit_bulk_group(&mut self, lanes: Mask) {
        for lane in each(lanes) {
            let thread = 32 * self.warp.index + lane;
            if let Some(groups) = self.outgoing().get_mut(&thread) {
                groups.committed = groups.committed.saturating_add(1);
            }
        }
    }

    /// Waits for all but the latest `keep` groups of each lane. With `only_reads`, it waits only until they have
    /// read their sources.
    pub fn wait_for_bulk_groups(&mut self, lanes: Mask, keep: u32, only_reads: bool) {
        for lane in each(lanes) {
            let thread = 32 * self.warp.index + lane;
            let Some(mut groups) = self.outgoing().remove(&thread) else {
                continue;
            };
            let count = groups.committed.saturating_sub(keep);
            let due = groups.copies.partition_point(|copy| copy.group < count);
            for copy in groups.copies.range_mut(groups.read.min(due)..due) {
                copy.shipment.pick_up(self.blocks);
            }
            groups.read = groups.read.max(due);
            self.await_queue(1 << lane, Queue::GroupReads(thread), count);
            if !only_reads {
                for mut copy in groups.copies.drain(..due) {
                    copy.shipment.deliver(self.blocks);
                    self.note_change();
                }
                groups.read -= due;
                self.await_queue(1 << lane, Queue::GroupWrites(thread), count);
            }
            self.outgoing().insert(thread, groups);
        }
    }
}

impl Cluster {
    /// Writes a block's outgoing copies to global memory, and returns whether any was still unwritten. The copies
    /// stay in their groups, since a thread must still wait for them.
    fn deliver_outgoing(&mut self, rank: usize) -> bool {
        let mut outgoing = std::mem::take(&mut self.blocks[rank].in_flight.outgoing);
        let mut any = false;
        for copy in outgoing.values_mut().flat_map(|groups| &mut groups.copies) {
            any |= !copy.shipment.is_delivered();
            copy.shipment.deliver(&mut self.blocks);
        }
        self.blocks[rank].in_flight.outgoing = outgoing;
        any
    }

    /// Writes the outgoing copies of all blocks early. A cluster that spins on global memory may be waiting for the
    /// answer to such a copy, and on a GPU the copy would eventually complete without a wait.
    pub(super) fn hurry_copies(&mut self) -> bool {
        (0..self.blocks.len()).fold(false, |any, rank| self.deliver_outgoing(rank) | any)
    }

    /// Ends the copies of a block whose last thread has exited, and says whether global memory changed.
    pub(super) fn retire_copies(&mut self, run: &Run, rank: usize) -> Outcome<bool> {
        if let Some((issuer, access)) = run
            .launch
            .check
            .then(|| self.abandoned_copy(rank))
            .flatten()
        {
            let site = run.site(self.blocks[issuer.rank].number, issuer.thread, issuer.pc);
            let block = self.blocks[rank].index;
            return Err(run.fault(site, Finding::PendingAtExit { block, access }.into()));
        }
        let changed = self.deliver_outgoing(rank);
        self.blocks[rank].in_flight = InFlight::default();
        Ok(changed)
    }

    /// A copy that may still be using a block's shared memory, and whether it reads or writes there.
    fn abandoned_copy(&self, rank: usize) -> Option<(Issuer, AccessKind)> {
        let own = &self.blocks[rank].in_flight;
        let unread = own
            .outgoing
            .values()
            .filter_map(|groups| Some(groups.copies.get(groups.read)?.issuer));
        let to_others = self
            .blocks
            .iter()
            .flat_map(|block| &block.in_flight.incoming);
        let to_others = to_others.filter(|copy| copy.shipment.from.rank() == Some(rank));
        let mut reading = unread.chain(to_others.map(|copy| copy.issuer));
        let writing = own
            .incoming
            .first()
            .map(|copy| (copy.issuer, AccessKind::Write));
        writing.or_else(|| Some((reading.next()?, AccessKind::Read)))
    }
}
