//! Accesses that begin when an instruction is issued, and end only when a thread waits for them.

use super::{Context, Outcome, Owner, Region, Request, Window};
use crate::checker::{Objection, Proxy, Queue, Ticket};
use crate::lanes::Mask;
use crate::{AccessKind, FaultKind, Finding};
use std::ops::Range;

impl Context<'_> {
    /// Begins an access of the asynchronous proxy, which `lane` issues. Each span is an address and a length, and all
    /// must be in one allocation, which is returned unless there are none. The caller moves the data.
    ///
    /// The counters see the access now. For the checker it lasts until [`Self::await_queue`] passes its ticket.
    pub fn begin_access(
        &mut self,
        ticket: Ticket,
        lane: usize,
        (window, kind): (Window, AccessKind),
        spans: impl Iterator<Item = (u64, usize)> + Clone,
    ) -> Outcome<Option<Region>> {
        let Some(region) = self.locate_spans(lane, (window, kind), spans.clone())? else {
            return Ok(None);
        };
        if self.run.watched {
            if let Some(counts) = self.counts(lane) {
                spans
                    .clone()
                    .for_each(|span| counts.count_span(kind, region.owner, span));
            }
            let ranges = spans.map(|(address, len)| {
                let start = (address - region.start) as usize;
                start..start + len
            });
            self.watch_through(Proxy::Asynchronous(ticket), lane, kind, &region, ranges)?;
        }
        Ok(Some(region))
    }

    /// Tells the checker that these lanes have waited for the accesses of `queue` whose tickets are below `count`.
    pub fn await_queue(&mut self, lanes: Mask, queue: Queue, count: u32) {
        self.inform(|checker, actor| checker.await_queue(actor, lanes, queue, count));
    }

    /// The one allocation that contains all the spans, or `None` if there are no spans. The first span outside it
    /// faults.
    pub fn locate_spans(
        &mut self,
        lane: usize,
        (window, kind): (Window, AccessKind),
        spans: impl Iterator<Item = (u64, usize)>,
    ) -> Outcome<Option<Region>> {
        let mut region = None;
        for (address, size) in spans {
            region = region.or_else(|| self.region(window, address, lane));
            let holds = region.is_some_and(|region| {
                let room = (region.len as u64).checked_sub(address.wrapping_sub(region.start));
                room.is_some_and(|room| size as u64 <= room)
                    && Request::weak(window, kind, 1).may_touch(region.owner)
            });
            if !holds {
                let near = region.map(|region| Box::new(self.run.target(&region, address)));
                return Err(self.fault(
                    lane,
                    FaultKind::IllegalAddress {
                        access: kind,
                        address,
                        size,
                        near,
                    },
                ));
            }
        }
        Ok(region)
    }

    /// Faults unless the address is a multiple of `size`, which is the unit that the access works in.
    pub fn require_alignment(
        &mut self,
        lane: usize,
        (window, kind): (Window, AccessKind),
        address: u64,
        size: usize,
    ) -> Outcome {
        if address.is_multiple_of(size as u64) {
            return Ok(());
        }
        let region = self.locate(&Request::weak(window, kind, 1), address, lane)?;
        let target = Box::new(self.run.target(&region, address));
        Err(self.fault(
            lane,
            FaultKind::Misaligned {
                access: kind,
                size,
                target,
            },
        ))
    }

    /// Reports to the checker an access to some ranges of `region` through a proxy other than the generic one.
    pub fn watch_through(
        &mut self,
        proxy: Proxy,
        lane: usize,
        kind: AccessKind,
        region: &Region,
        ranges: impl Iterator<Item = Range<usize>> + Clone,
    ) -> Outcome {
        let issuer = (self.actor(), lane, self.user_pc(lane));
        let Some(checker) = &mut self.worker.checker else {
            return Ok(());
        };
        if let Err((offset, objection)) =
            checker.access_through(proxy, issuer, kind, region, ranges.clone())
        {
            let target = self.run.target(region, region.start + offset as u64);
            let finding = match objection {
                Objection::Race(rival) => self.run.race(kind, target, rival),
                Objection::Unwritten => Finding::UnwrittenRead { target },
                Objection::Unfenced(write) => {
                    let earlier = self.run.site(write.block, write.thread, write.pc);
                    match proxy {
                        Proxy::Asynchronous(_) => Finding::MissingProxyFence { target, earlier },
                        Proxy::TensorMap(_) => Finding::MissingTensorMapFence { target, earlier },
                    }
                }
            };
            return Err(self.fault(lane, finding.into()));
        }
        match region.owner {
            Owner::Global(_) => self.check_ranges_written(lane, kind, region, ranges),
            _ => Ok(()),
        }
    }
}
