//! Finding faults after a wait, and poisoning the memory that they affect.
//!
//! A fault is a kernel's panic or a finding of the checker. Each stream has a fault record in device memory, which
//! the first thread to panic fills. A fault poisons what is computed after it on its stream, and on the streams
//! that waited for that stream. Other streams are unaffected, except that a wait on one of a framework's streams
//! returns a fault from any of them.

use core::mem::offset_of;
use core::slice;
use std::collections::BTreeSet;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_device::fault::Record;

use super::incident::Incident;
use super::schedule::{Lane, Point, Schedule};
use crate::host::backend::Stream;
use crate::host::error::{Error, Result};
use crate::host::panic::Panic;

/// A launch's tag identifies it in the fault record. The low bits, this many, hold the kernel's number, and the
/// high bits hold the operation's number.
const KERNEL_BITS: u32 = 20;
/// The operation number in the tag of a launch in a graph. Tags are fixed at recording, so they cannot identify the
/// replay.
const IN_GRAPH: u64 = 0;

impl Lane {
    /// Whether the fault record must be read. On another library's stream, any earlier launch counts, because that
    /// library may have captured the launch and replayed it since.
    fn may_have_panicked(&self) -> bool {
        self.last_launch > if self.is_foreign { 0 } else { self.settled }
    }
}

impl Schedule {
    /// Returns the number that identifies the kernel with this name in tags.
    pub fn register_kernel(&mut self, name: &str) -> u64 {
        let names = &mut self.kernel_names;
        let index = names
            .iter()
            .position(|known| known == name)
            .unwrap_or_else(|| {
                names.push(name.to_owned());
                names.len() - 1
            });
        index as u64 % (1 << KERNEL_BITS)
    }

    /// The tag for a launch that is about to be queued, or to be recorded in a graph.
    pub fn tag(&self, kernel: u64, in_graph: bool) -> u64 {
        (if in_graph { IN_GRAPH } else { self.count + 1 }) << KERNEL_BITS | kernel
    }

    /// Looks for faults in the work up to `point`, which must have ended, and marks that work as settled. Fault
    /// records are read through `idle`, a stream with no work.
    pub fn conclude(&mut self, point: Point, idle: &dyn Stream) -> Result<()> {
        if !self.is_settled(point) {
            match self.any_fault_upstream(point.lane, idle)? {
                true => self.investigate(point.lane, idle)?,
                false => self.settle(point),
            }
        }
        Ok(())
    }

    /// Takes the first fault up to `point` that no wait has returned yet, and returns it as an error.
    pub fn collect(&mut self, point: Point) -> Result<()> {
        let lane = self.lanes.get_mut(point.lane);
        let fault = lane.and_then(|lane| {
            lane.uncollected
                .take_if(|(first, _)| *first <= point.number)
        });
        fault.map_or(Ok(()), |(_, incident)| Err(incident.tell()))
    }

    fn any_fault_upstream(&self, lane: usize, idle: &dyn Stream) -> Result<bool> {
        let (mut upstream, mut seen) = (vec![lane], BTreeSet::from([lane]));
        if self.lanes[lane].is_borrowed {
            let borrowed = self.lanes.iter().filter(|(_, other)| other.is_borrowed);
            upstream.extend(borrowed.map(|(key, _)| key).filter(|&key| seen.insert(key)));
        }
        while let Some(lane) = upstream.pop().map(|lane| &self.lanes[lane]) {
            let mut claimed = [0; size_of::<u32>()];
            if lane.may_have_panicked() {
                idle.read(lane.fault_record, &mut claimed)?;
            }
            if claimed != [0; 4] || lane.finding.is_some() {
                return Ok(true);
            }
            for source in &lane.sources {
                let point = Point {
                    lane: source.lane,
                    number: source.through,
                };
                if !self.is_settled(point) && seen.insert(source.lane) {
                    upstream.push(source.lane);
                }
            }
        }
        Ok(false)
    }

    /// Marks the work up to `point` as ended without a fault, together with all the work on other streams that it
    /// waited for.
    fn settle(&mut self, point: Point) {
        let mut ended = vec![point];
        while let Some(point) = ended.pop() {
            if !self.is_settled(point) {
                let lane = &mut self.lanes[point.lane];
                lane.settled = point.number;
                let sources = lane
                    .sources
                    .extract_if(.., |source| source.latest <= point.number);
                ended.extend(sources.map(|source| Point {
                    lane: source.lane,
                    number: source.through,
                }));
            }
        }
    }

    /// Handles a fault: waits for every stream, reads every fault record, poisons the affected memory, and settles
    /// all work. Faults are rare, so stalling the whole device is acceptable.
    #[cold]
    fn investigate(&mut self, waiting: usize, idle: &dyn Stream) -> Result<()> {
        for key in self.lanes.iter().map(|(key, _)| key).collect::<Vec<_>>() {
            self.lanes[key].stream.refuse_capture()?;
            self.end_for_wait(key);
        }
        let mut faults = Vec::new();
        for (key, lane) in &self.lanes {
            lane.stream.synchronize()?;
            if let Some((number, error)) = self.first_fault(lane, idle)? {
                faults.push((Point { lane: key, number }, Arc::new(Incident::new(error))));
            }
        }
        let faulty: Vec<_> = faults.iter().map(|(point, _)| point.lane).collect();
        // Report a fault from any borrowed stream on the waiting one. A framework can replay a graph on any of its
        // streams, but a panic always fills the record of the stream that was captured.
        let is_borrowed = |lane: usize| self.lanes[lane].is_borrowed;
        if is_borrowed(waiting)
            && !faulty.contains(&waiting)
            && let Some((_, incident)) = faults.iter().find(|(point, _)| is_borrowed(point.lane))
        {
            let (lane, number) = (waiting, self.lanes[waiting].settled + 1);
            faults.push((Point { lane, number }, incident.clone()));
        }
        self.spread(&mut faults);
        for (Point { lane, number }, incident) in faults {
            for (_, history) in &mut self.histories {
                history.spoil(lane, number, &incident);
            }
            self.lanes[lane]
                .uncollected
                .get_or_insert((number, incident));
        }
        self.settle_all();
        let blank = [0; size_of::<Record>()];
        faulty
            .into_iter()
            .try_for_each(|lane| idle.write(self.lanes[lane].fault_record, &blank))
    }

    fn first_fault(&self, lane: &Lane, idle: &dyn Stream) -> Result<Option<(u64, Error)>> {
        // SAFETY: a record holds only integers, so all zeros are valid.
        let mut record: Record = unsafe { core::mem::zeroed() };
        if lane.may_have_panicked() {
            // SAFETY: all the record's bytes are initialised, and any bits are valid.
            let bytes =
                unsafe { slice::from_raw_parts_mut((&raw mut record).cast(), size_of::<Record>()) };
            // Most of the record holds the values for a panic's message, so read that part only if there was a
            // panic.
            let (head, values) = bytes.split_at_mut(offset_of!(Record, values));
            idle.read(lane.fault_record, head)?;
            if head[offset_of!(Record, claimed)..][..size_of::<u32>()] != [0; 4] {
                idle.read(lane.fault_record + head.len() as u64, values)?;
            }
        }
        let panic = (record.claimed != 0).then(|| {
            let tag = record.report.launch;
            let kernel = self.kernel_names.get((tag % (1 << KERNEL_BITS)) as usize);
            let panic = Panic::new(kernel.cloned().unwrap_or_default(), &record);
            let number = match tag >> KERNEL_BITS {
                IN_GRAPH => lane.replays.start,
                number => number,
            };
            (
                number.clamp(lane.settled + 1, lane.last),
                Error::Panic(Box::new(panic)),
            )
        });
        // If one launch has both, report the panic: a thread that exits early can itself cause a finding.
        Ok(panic
            .into_iter()
            .chain(lane.finding.clone())
            .min_by_key(|(number, _)| *number))
    }

    /// Propagates each fault to the streams that waited for it. `faults` holds at most one fault for each stream.
    fn spread(&self, faults: &mut Vec<(Point, Arc<Incident>)>) {
        let mut unseen = faults.clone();
        while let Some((cause, incident)) = unseen.pop() {
            for (key, lane) in &self.lanes {
                let mut sources = lane.sources.iter();
                let Some(source) = sources
                    .find(|source| source.lane == cause.lane && source.through >= cause.number)
                else {
                    continue;
                };
                let number = source.first.max(cause.number).max(lane.settled + 1);
                if !faults
                    .iter()
                    .any(|(known, _)| known.lane == key && known.number <= number)
                {
                    let fault = (Point { lane: key, number }, incident.clone());
                    faults.retain(|(known, _)| known.lane != key);
                    faults.push(fault.clone());
                    unseen.push(fault);
                }
            }
        }
    }
}
