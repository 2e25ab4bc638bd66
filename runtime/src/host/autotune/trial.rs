//! A trial: one configuration's recorded work, rewritten so that it can run many times without changing the user's
//! memory.
//!
//! The recorded accesses list all the memory that the work writes. Each run starts by copying that memory to a
//! scratch buffer. Where the work refers to the memory only by plain addresses, those are redirected to the copy,
//! and the user's memory is only read. The address of a static, or one inside a tensor map or an untyped parameter,
//! cannot be redirected. The work then runs in place, and the run ends by restoring the memory from the copy. The
//! schedule treats a whole run as one operation, so no other work sees the memory in between.

use core::time::Duration;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use crate::host::backend::operation::{Operation, RowCopy};
use crate::host::backend::{ALIGNMENT, Event, Stream};
use crate::host::error::{Error, Result};
use crate::host::memory::buffer::Buffer;
use crate::host::order::history::{Access, Mode};
use crate::host::order::recording::{Step, summarise};
use crate::host::order::spans::Span;

pub struct Trial {
    /// The recorded work, which also keeps its buffers allocated.
    steps: Vec<Step>,
    regions: Vec<Region>,
    /// The bytes of scratch memory that a run needs.
    pub bytes: usize,
}

/// A range of memory that the work writes, widened to cover all the accesses that overlap it.
#[derive(Clone, Copy)]
struct Region {
    span: Span,
    is_written: bool,
    in_place: bool,
    /// The offset of the region's copy in the scratch buffer.
    offset: u64,
}

impl Trial {
    pub fn new(steps: Vec<Step>) -> Result<Self> {
        let mut operations = steps.iter().flat_map(|step| &step.operations);
        if operations.any(|it| matches!(it, Operation::CopyToTexture { .. })) {
            return Err(Error::Recording("write a texture that is to be restored"));
        }
        let mut regions = written_regions(&steps);
        let mut end = 0u64;
        for region in &mut regions {
            // Give the copy the same alignment as the original, because the kernel's entry was chosen for that
            // alignment.
            let Span { start, end: stop } = region.span;
            region.offset = end.next_multiple_of(ALIGNMENT as u64) + start % ALIGNMENT as u64;
            end = region.offset + (stop - start);
        }
        Ok(Self {
            steps,
            regions,
            bytes: end as usize,
        })
    }

    /// Runs the trial once, and returns the time between the two events. It runs on the stream that made `scratch`,
    /// which must be the stream that it was rehearsed for.
    pub fn time(&self, scratch: &Buffer<u8>, events: &[Arc<dyn Event>; 2]) -> Result<Duration> {
        assert!(self.bytes <= scratch.len());
        let (queue, operations) = (scratch.queue(), self.operations(scratch.address));
        let (mut accesses, overwritten) = self.accesses();
        accesses.push(scratch.access(Mode::Reset));
        let copy = |region: &Region, is_back: bool, stream: &dyn Stream| {
            let (own, other) = (region.span.start, scratch.address + region.offset);
            let (to, from) = if is_back { (own, other) } else { (other, own) };
            let rows = RowCopy::single(to, from, (region.span.end - own) as usize);
            // SAFETY: both sides stay allocated until the wait below.
            unsafe { stream.enqueue(&Operation::Copy(rows)).map(drop) }
        };
        let timed = |stream: &dyn Stream| {
            events[0].record(stream)?;
            for operation in &operations {
                // SAFETY: the operation was checked when it was recorded. Each redirected address points to a copy
                // with the same size, alignment and overlaps as the original.
                unsafe { stream.enqueue(operation)? };
            }
            events[1].record(stream)
        };

        let mut state = (queue.context).when_returned(queue.context.lock(), &accesses);
        let schedule = &mut state.work.schedule;
        (self.steps.iter()).try_for_each(|step| step.check_borrows(schedule))?;
        for access in &overwritten {
            schedule.order(queue.lane, access)?;
        }
        let mut ran = Ok(());
        let sent = schedule.submit(queue.lane, &accesses, |stream| {
            (self.regions.iter()).try_for_each(|region| copy(region, false, stream))?;
            // Restore the memory even after an error, because the driver may have accepted some launches before it
            // refused one.
            ran = timed(stream);
            let mut in_place = self.regions.iter().filter(|region| region.in_place);
            in_place.try_for_each(|region| copy(region, true, stream))?;
            Ok(None)
        });
        let lane = &mut schedule.lanes[queue.lane];
        lane.last_launch = lane.last;
        drop(state);
        queue.wait().and(sent).and(ran)?;
        events[1].since(&*events[0])
    }

    /// The region that contains `address`, if the work is redirected to that region's copy.
    fn moved(&self, address: u64) -> Option<&Region> {
        let holds = |region: &&Region| (region.span.start..region.span.end).contains(&address);
        self.regions.iter().find(holds).filter(|it| !it.in_place)
    }

    /// The recorded operations, redirected to the copies in the scratch buffer at the address `scratch`.
    fn operations(&self, scratch: u64) -> Vec<Operation<'static>> {
        let replace = |address: &mut u64| {
            if let Some(region) = self.moved(*address) {
                *address = scratch + region.offset + (*address - region.span.start);
            }
        };
        let mut all = Vec::new();
        for step in &self.steps {
            for mut operation in step.operations.iter().cloned() {
                match &mut operation {
                    Operation::Launch { parameters, .. } => {
                        for &offset in step.launched.iter().flat_map(|it| &it.addresses) {
                            let slot = parameters.to_mut()[offset..].first_chunk_mut();
                            let slot = slot.expect("the slot is an address");
                            let mut address = u64::from_le_bytes(*slot);
                            replace(&mut address);
                            *slot = address.to_le_bytes();
                        }
                    }
                    Operation::Fill { to, .. } => replace(to),
                    Operation::Copy(RowCopy { to, from, .. }) => {
                        [to, from].into_iter().for_each(replace)
                    }
                    Operation::Nothing => {}
                    Operation::CopyToTexture { .. }
                    | Operation::Upload { .. }
                    | Operation::Download { .. } => unreachable!("a trial has none of these"),
                }
                all.push(operation);
            }
        }
        all
    }

    /// The accesses of a run to the user's memory, in two lists. The first is ordered and checked for poison. The
    /// second has the reads that copy memory which the work overwrites. That memory may be poisoned, so those reads
    /// are only ordered.
    fn accesses(&self) -> (Vec<Access>, Vec<Access>) {
        let (mut checked, mut overwritten) = (Vec::new(), Vec::new());
        for access in summarise(&self.steps) {
            let (list, mode) = match (self.moved(access.span.start), access.mode) {
                (Some(_), Mode::Read | Mode::Update) => (&mut checked, Mode::Read),
                (Some(_), _) => (&mut overwritten, Mode::Read),
                // Restoring a region writes all of it, even the parts that the work only reads.
                (None, Mode::Read) if self.is_restored(access.span) => (&mut checked, Mode::Update),
                (None, mode @ (Mode::Read | Mode::Update)) => (&mut checked, mode),
                // The old contents are restored, so poisoned memory must stay poisoned.
                (None, _) => (&mut checked, Mode::Patch),
            };
            list.push(Access { mode, ..access });
        }
        (checked, overwritten)
    }

    fn is_restored(&self, span: Span) -> bool {
        (self.regions.iter()).any(|region| region.in_place && region.span.overlaps(span))
    }
}

fn written_regions(steps: &[Step]) -> Vec<Region> {
    let region = |span, is_written, in_place| Region {
        span,
        is_written,
        in_place,
        offset: 0,
    };
    let accesses = steps.iter().flat_map(Step::accesses);
    let mut all = Vec::from_iter(accesses.map(|it| region(it.span, it.mode.writes(), false)));
    for launch in steps.iter().flat_map(|step| &step.launched) {
        all.extend(launch.immovable.iter().map(|&it| region(it, false, true)));
        all.extend(launch.statics.iter().map(|&it| region(it, true, true)));
    }
    // A span that starts at 0 is not real memory. The schedule uses it to order work on a texture, or on a module's
    // statics or constants.
    all.retain(|region| region.span.start != 0 && !region.span.is_empty());
    all.sort_unstable_by_key(|region| region.span.start);
    all.dedup_by(|next, kept| {
        let overlaps = next.span.overlaps(kept.span);
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
            kept.is_written |= next.is_written;
            kept.in_place |= next.in_place;
        }
        overlaps
    });
    all.retain(|region| region.is_written);
    all
}
