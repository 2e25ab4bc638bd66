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
    /// A launch comes with the copies that fill its constant memory.
    pub operations: Vec<Operation<'static>>,
    /// Dropping an allocation takes the device's lock, so no step is dropped under it.
    accesses: Vec<(Access, Option<Arc<dyn Send + Sync>>)>,
    /// The key and the serial number of each history of borrowed memory, which only a rehearsal can have.
    borrowed: Vec<(usize, u64)>,
    /// Only a launch in a rehearsal has this.
    pub launched: Option<Box<Launched>>,
}

/// What autotuning needs to know of a launch, to tell its code from other code and to run it on other memory.
#[derive(Clone)]
pub struct Launched {
    pub name: String,
    /// A hash of its module.
    pub digest: u64,
    /// Where its parameter bytes hold the address of a buffer.
    pub addresses: Vec<usize>,
    /// The memory that it reaches in any other way, such as through a tensor map.
    pub immovable: Vec<Span>,
    /// Where the writable statics of its module are.
    pub statics: Vec<Span>,
}

std::thread_local! {
    /// Whether this thread records work for autotuning, which must then not run on any device.
    pub static REHEARSING: Cell<bool> = const { Cell::new(false) };
}

/// The graphs that host threads are recording on a device.
#[derive(Default)]
pub struct Recordings(Vec<Recording>);

pub struct Recording {
    thread: ThreadId,
    /// That of the stream on which the graph will run.
    pub fault_record: u64,
    /// Whether it is for autotuning, and not for a graph.
    pub is_rehearsal: bool,
    steps: Vec<Step>,
}

impl Step {
    /// Refuses it if any memory that it has borrowed has been given back.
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
    /// Starts one for this thread. Only a rehearsal starts within another, which it hides until it ends.
    pub fn start(&mut self, fault_record: u64, is_rehearsal: bool) {
        self.0.push(Recording {
            thread: thread::current().id(),
            fault_record,
            is_rehearsal,
            steps: Vec::new(),
        });
    }

    /// Ends the one of this thread, if it has one, and gives its steps.
    pub fn end(&mut self) -> Vec<Step> {
        let thread = thread::current().id();
        let ours = self.0.iter().rposition(|it| it.thread == thread);
        ours.map_or_else(Vec::new, |index| self.0.remove(index).steps)
    }

    /// Refuses work on this device while this thread rehearses on another.
    #[inline]
    pub fn refuse_other_rehearsal(&mut self) -> Result<()> {
        match REHEARSING.get() && !self.current().is_some_and(|it| it.is_rehearsal) {
            true => Err(Error::OtherDevice("the work that is being tuned")),
            false => Ok(()),
        }
    }

    /// The one of this thread.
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

    /// Says more of the last step, which is a launch, if this is a rehearsal.
    pub fn describe_last(&mut self, describe: impl FnOnce() -> Launched) {
        if let Some(step) = self.steps.last_mut().filter(|_| self.is_rehearsal) {
            step.launched = Some(Box::new(describe()));
        }
    }

    /// Makes the last step take in the `count` before it, so that none can be replaced without the others.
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

/// The steps' accesses without those that an earlier one implies, so that a replay costs the same
/// however many steps share a buffer.
pub fn summarise(steps: &[Step]) -> Vec<Access> {
    let (mut kept, mut by_allocation) = (Vec::new(), HashMap::new());
    for &(mut access, _) in steps.iter().flat_map(|step| &step.accesses) {
        // A later step may compute into what this one resets.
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
