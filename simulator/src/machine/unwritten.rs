//! Finds reads of uninitialised global memory, using each buffer's record of the bytes that have been written.

use super::marks::Cause;
use super::{Context, Outcome, Region, Request};
use crate::lanes::{Mask, Row, each};
use crate::program::{Passage, Role};
use crate::{AccessKind, Finding};
use std::ops::Range;

/// A bulk copy reads junk if no byte of a piece of this size was written.
const PIECE: usize = 16;

impl Context<'_> {
    /// Checks and records an access to `region`, which is a buffer in global memory.
    ///
    /// A load of uninitialised bytes only marks the registers that it fills, since a compiler may load what the
    /// source code does not read. Any other kind of read is reported at once.
    pub(super) fn check_written(
        &mut self,
        request: &Request,
        region: &Region,
        lanes: Mask,
        addresses: &Row<u64>,
    ) -> Outcome {
        let (run, program) = (self.run, self.run.program);
        let on_heap;
        let buffer = match run.buffers.near(region.start) {
            Some(buffer) => Some(buffer),
            None => {
                on_heap = program.globals.memory.near_on_heap(region.start);
                on_heap.as_ref()
            }
        };
        let Some(buffer) = buffer.filter(|buffer| program.globals.memory.follows(buffer)) else {
            return Ok(());
        };
        let mut written = buffer.written();
        if written.starts_with(region.len) {
            return Ok(());
        }
        let offset = |lane: usize| (addresses[lane] - region.start) as usize;

        if request.kind != AccessKind::Write && !run.launch.allow_unwritten_reads {
            let flow = program.flow_at(self.pc);
            let load = flow.filter(|flow| flow.passage == Passage::Load);
            let uses = load.map_or(&[][..], |flow| program.uses_of(flow));
            let results = uses.iter().filter(|it| it.role == Role::Result);
            let parts = results.clone().count().max(1);
            let size = request.size / parts;
            for (lane, part) in each(lanes).flat_map(|lane| (0..parts).map(move |i| (lane, i))) {
                let start = offset(lane) + part * size;
                if !written.is_junk(start..start + size) {
                    continue;
                }
                let cause = Cause::Unwritten {
                    start: region.start,
                    len: region.len,
                    offset: start,
                };
                match results.clone().nth(part) {
                    Some(result) => self.mark_loaded(result.slot, lane, cause),
                    None => {
                        let target = run.target(region, addresses[lane]);
                        let finding = Finding::UnwrittenGlobalRead { target };
                        return Err(self.fault(lane, finding.into()));
                    }
                }
            }
        }
        if request.kind != AccessKind::Read {
            each(lanes).for_each(|lane| written.insert(offset(lane)..offset(lane) + request.size));
        }
        Ok(())
    }

    /// [`check_written`](Self::check_written) for the ranges of a bulk copy.
    pub(super) fn check_ranges_written(
        &self,
        lane: usize,
        kind: AccessKind,
        region: &Region,
        ranges: impl Iterator<Item = Range<usize>>,
    ) -> Outcome {
        let run = self.run;
        let buffer = run.buffer_at(region.start);
        let Some(buffer) = buffer.filter(|buffer| run.program.globals.memory.follows(buffer))
        else {
            return Ok(());
        };
        let mut written = buffer.written();
        if written.starts_with(region.len) {
            return Ok(());
        }
        for range in ranges {
            let is_junk = |&start: &usize| written.is_junk(start..range.end.min(start + PIECE));
            if kind != AccessKind::Write
                && !run.launch.allow_unwritten_reads
                && let Some(offset) = range.clone().step_by(PIECE).find(is_junk)
            {
                let target = run.target(region, region.start + offset as u64);
                return Err(self.fault(lane, Finding::UnwrittenGlobalRead { target }.into()));
            }
            if kind != AccessKind::Read {
                written.insert(range);
            }
        }
        Ok(())
    }
}
