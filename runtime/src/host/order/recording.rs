//! The steps of a graph, which are collected while a host thread records it.

use core::cell::Cell;
use std::collections::HashMap;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

use super::history::{Access, History, Mode, Tenure};
use super::schedule::Schedule;
use super::spans::{Span, Spans};
use crate::host::backend::operation::Operation;
use crate::host::error::{Error, Result};

#[derive(Clone)]
pub struct Step {
    /// One operation, or a launch preceded by the copies that fill its constant memory.
    pub operations: Vec<Operation<'static>>,
    /// Each access, with a reference that keeps its memory allocated. Dropping an allocation takes the device's
    /// lock, so a step must not be dropped under that lock.
    accesses: Vec<(Access, Option<Arc<dyn Send + Sync>>)>,
    /// The history key and serial number of each borrowed allocation. Only autotuning's rehearsals can record
    /// borrowed memory.
    borrowed: Vec<(usize, u64)>,
    /// Details for autotuning. They are set only for a launch in a rehearsal.
    pub launched: Option<Box<Launched>>,
}

/// What autotuning needs to know about a launch, to identify its code and to redirect it to scratch memory.
#[derive(Clone)]
pub struct Launched {
    pub name: String,
    /// A hash of the kernel's module.
    pub digest: u64,
    /// The offsets in the parameter bytes that hold a buffer's address.
    pub addresses: Vec<usize>,
    /// The memory that the kernel reaches in another way, such as through a tensor map, and that cannot be
    /// redirected.
    pub immovable: Vec<Span>,
    /// The memory of the module's writable statics.
    pub statics: Vec<Span>,
}

std::thread_local! {
    /// Whether this thread is recording work for autotuning. While it is, it must not run work on any device.
    pub static REHEARSING: Cell<bool> = const { Cell::new(false) };
}

/// The graphs that host threads are recording on a device.
#[derive(Default)]
pub struct Recordings(Vec<Recording>);

pub struct Recording {
    thread: ThreadId,
    /// The fault record of the stream on which the graph will run.
    pub fault_record: u64,
    /// Whether it is for autotuning, and not for a graph.
    pub is_rehearsal: bool,
    steps: Vec<Step>,
}

impl Step {
    /// Fails if the step uses borrowed memory whose borrow has ended.
    pub fn check_borrows(&self, schedule: &Schedule) -> Result<()> {
        let is_held = |&(key, serial): &(usize, u64)| {
            let is_same = |it: &History| it.serial == serial && it.tenure == Tenure::Borrowed;
            schedule.histories.get(key).is_some_and(is_same)
        };
        (self.borrowed.iter().all(is_held).then_some(())).ok_or(Error::BorrowEnded)
    }

    pub fn accesses(&self) -> impl Iterator<Item = &Access> {
        self.accesses.iter().map(|(access, _)| access)
    }
}

impl Recordings {
    /// Starts a recording for this thread. Only a rehearsal can start inside another recording, and it receives all
    /// steps until it ends.
    pub fn start(&mut self, fault_record: u64, is_rehearsal: bool) {
        self.0.push(Recording {
            thread: thread::current().id(),
            fault_record,
            is_rehearsal,
            steps: Vec::new(),
        });
    }

    /// Ends this thread's innermost recording, if there is one, and returns its steps.
    pub fn end(&mut self) -> Vec<Step> {
        let thread = thread::current().id();
        let ours = self.0.iter().rposition(|it| it.thread == thread);
        ours.map_or_else(Vec::new, |index| self.0.remove(index).steps)
    }

    /// Refuses work on this device while this thread is rehearsing on another device.
    #[inline]
    pub fn refuse_other_rehearsal(&mut self) -> Result<()> {
        match REHEARSING.get() && !self.current().is_some_and(|it| it.is_rehearsal) {
            true => Err(Error::OtherDevice("the work that is being tuned")),
            false => Ok(()),
        }
    }

    /// This thread's innermost recording.
    #[inline]
    pub fn current(&mut self) -> Option<&mut Recording> {
        self.0
            .iter_mut()
            .rfind(|recording| recording.thread == thread::current().id())
    }
}

impl Recording {
    pub fn add(&mut self, operation: Operation, accesses: &[Access], schedule: &Schedule) {
        let keep = |access: &Access| {
            let history = &schedule.histories[access.allocation];
            (*access, history.allocation.as_ref().and_then(Weak::upgrade))
        };
        let histories =
            (accesses.iter()).map(|it| (it.allocation, &schedule.histories[it.allocation]));
        let borrowed =
            histories.filter(|(_, it)| matches!(it.tenure, Tenure::Borrowed | Tenure::Returned));
        self.steps.push(Step {
            borrowed: borrowed
                .map(|(key, history)| (key, history.serial))
                .collect(),
            operations: vec![operation.into_owned()],
            accesses: accesses.iter().map(keep).collect(),
            launched: None,
        });
    }

    /// In a rehearsal, attaches autotuning's details to the last step, which must be a launch.
    pub fn describe_last(&mut self, describe: impl FnOnce() -> Launched) {
        if let Some(step) = self.steps.last_mut().filter(|_| self.is_rehearsal) {
            step.launched = Some(Box::new(describe()));
        }
    }

    /// Merges the last step with the `count` steps before it, so that `update_step` can only replace them together.
    pub fn join_last(&mut self, count: usize) {
        let first = self.steps.len() - 1 - count;
        for later in self.steps.split_off(first + 1) {
            self.steps[first].operations.extend(later.operations);
            self.steps[first].accesses.extend(later.accesses);
            self.steps[first].borrowed.extend(later.borrowed);
        }
    }
}

pub fn operations(steps: &[Step]) -> Vec<Operation<'static>> {
    steps
        .iter()
        .flat_map(|step| step.operations.clone())
        .collect()
}

/// The steps' accesses, without those that an earlier access already covers. The cost of queueing a replay then
/// does not grow with the number of steps that share a buffer.
pub fn summarise(steps: &[Step]) -> Vec<Access> {
    let (mut kept, mut by_allocation) = (Vec::new(), HashMap::new());
    for &(mut access, _) in steps.iter().flat_map(|step| &step.accesses) {
        // A later step may compute into the same memory and its access be dropped here, so a fault must be able to
        // poison this one.
        if access.mode == Mode::Reset {
            access.mode = Mode::Overwrite;
        }
        let implies = |earlier: &Access| {
            earlier.span.covers(access.span)
                && (earlier.mode == access.mode
                    || matches!(earlier.mode, Mode::Overwrite | Mode::Update))
        };
        let earlier = (by_allocation.entry(access.allocation)).or_insert_with(Spans::new);
        if !access.span.is_empty() && !earlier.overlapping(access.span).any(implies) {
            earlier.insert(access);
            kept.push(access);
        }
    }
    kept
}
