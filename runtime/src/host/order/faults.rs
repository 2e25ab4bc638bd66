//! After a wait: whether the work can be trusted, and if not, all that its fault spoils.
//!
//! Each stream has a record of its own, which the first panicking thread fills. A fault spoils what
//! follows it on its stream, and on the streams that waited for that one. Other streams go on,
//! except that a wait on one of a framework's streams returns a fault on any of them.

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

/// A launch's tag is its number, followed by this many bits that say which kernel it is.
const KERNEL_BITS: u32 = 20;
/// The number in the tag of a graph's launch, which is the same at every replay.
const IN_GRAPH: u64 = 0;

impl Lane {
    /// Another library may have captured a launch, and replayed it since.
    fn may_have_panicked(&self) -> bool {
        self.last_launch > if self.is_foreign { 0 } else { self.settled }
    }
}

impl Schedule {
    /// The number by which a kernel's tags name it.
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

    /// The tag for a launch that is the next operation, or a step of a graph.
    pub fn tag(&self, kernel: u64, in_graph: bool) -> u64 {
        (if in_graph { IN_GRAPH } else { self.count + 1 }) << KERNEL_BITS | kernel
    }

    /// Settles the work up to `point`, which must have ended. `idle` is a stream with no work, through
    /// which records are read.
    pub fn conclude(&mut self, point: Point, idle: &dyn Stream) -> Result<()> {
        if !self.is_settled(point) {
            match self.any_fault_upstream(point.lane, idle)? {
                true => self.investigate(point.lane, idle)?,
                false => self.settle(point),
            }
        }
        Ok(())
    }

    /// Returns the first fault up to `point` that nobody has collected.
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

    /// What has ended without a fault includes all that it waited for.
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

    /// Faults are rare, so this stops the device, and settles every stream.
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
        // A framework replays a graph on any of its streams, while the record is that of the one that it captured.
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
        // SAFETY: a record is integers only.
        let mut record: Record = unsafe { core::mem::zeroed() };
        if lane.may_have_panicked() {
            // SAFETY: all its bytes are initialised, and any bits are valid.
            let bytes =
                unsafe { slice::from_raw_parts_mut((&raw mut record).cast(), size_of::<Record>()) };
            // Most of a record is for the values of a message, which are read only after a panic.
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
        // In one launch the panic wins: a thread that has left can cause a finding.
        Ok(panic
            .into_iter()
            .chain(lane.finding.clone())
            .min_by_key(|(number, _)| *number))
    }

    /// Extends `faults`, which has at most one for a stream, to the streams that waited for them.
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
