//! Rehearsals: recording the work that each configuration would queue, without running it.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;

use super::is_refusal;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::order::recording::{REHEARSING, Step};
use crate::host::queue::Queue;

/// The configurations, sorted into those that the device accepts and those that it refuses. At least one is
/// accepted.
pub struct Candidates<'a> {
    /// The `Debug` output of every configuration, accepted or not.
    pub names: &'a [String],
    /// The index and the recorded steps of each accepted configuration.
    pub accepted: Vec<(usize, Vec<Step>)>,
    pub refused: BTreeMap<usize, Error>,
}

/// A guard that ends the rehearsal, even if the closure panics.
struct Session<'a> {
    context: &'a Context,
    steps: &'a mut Vec<Step>,
    was_rehearsing: bool,
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        REHEARSING.set(self.was_rehearsing);
        *self.steps = self.context.lock().work.recordings.end();
    }
}

/// Calls `work`, and returns its result with the steps that it queued before any error. The steps can run on
/// `queue`.
pub fn rehearse(queue: &Queue, work: impl FnOnce() -> Result<()>) -> (Vec<Step>, Result<()>) {
    let (context, mut steps) = (&*queue.context, Vec::new());
    context
        .lock()
        .work
        .recordings
        .start(queue.fault_record, true);
    let session = Session {
        context,
        steps: &mut steps,
        was_rehearsing: REHEARSING.replace(true),
    };
    let result = work();
    drop(session);
    let schedule = &context.lock().work.schedule;
    let borrows = steps.iter().try_for_each(|it| it.check_borrows(schedule));
    (steps, result.and(borrows))
}

/// Adds the name of the failing configuration to an error.
pub fn blame(name: &str, cause: Error) -> Error {
    match cause {
        Error::Lost(reason) => Error::Lost(format!("{reason}, in tuning the configuration {name}")),
        cause => Error::Tuning {
            config: name.to_owned(),
            cause: Box::new(cause),
        },
    }
}

impl<'a> Candidates<'a> {
    /// Rehearses every configuration. `work` takes a configuration's index.
    pub fn rehearse(
        queue: &Queue,
        names: &'a [String],
        work: &mut dyn FnMut(usize) -> Result<()>,
    ) -> Result<Self> {
        let mut all = Self {
            names,
            accepted: Vec::new(),
            refused: BTreeMap::new(),
        };
        for index in 0..names.len() {
            match rehearse(queue, || work(index)) {
                (steps, Ok(())) => all.accepted.push((index, steps)),
                (_, Err(error)) => all.refuse(index, error)?,
            }
        }
        Ok(all)
    }

    /// Marks a configuration as refused. Fails if `error` is more than a refusal, or if no configuration is left.
    pub fn refuse(&mut self, index: usize, error: Error) -> Result<()> {
        if !is_refusal(&error) {
            return Err(blame(&self.names[index], error));
        }
        self.refused.insert(index, error);
        match self.refused.len() == self.names.len() {
            true => Err(blame(&self.names[0], self.refused[&0].clone())),
            false => Ok(()),
        }
    }

    pub fn first(&self) -> usize {
        self.accepted[0].0
    }
}
