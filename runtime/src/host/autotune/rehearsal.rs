//! Recording what each configuration would queue, and running none of it.

use std::collections::BTreeMap;
use std::prelude::rust_2024::*;

use super::is_refusal;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::order::recording::{REHEARSING, Step};
use crate::host::queue::Queue;

/// The configurations, of which the device accepts at least one.
pub struct Candidates<'a> {
    /// What `Debug` prints of each configuration, accepted or not.
    pub names: &'a [String],
    /// The index and the steps of each.
    pub accepted: Vec<(usize, Vec<Step>)>,
    pub refused: BTreeMap<usize, Error>,
}

/// Ends a rehearsal, even if the closure panics.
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

/// What `work` queues up to any error, as steps that can run on `queue`.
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

/// Says which configuration an error came from.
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
    /// `work` takes the index of a configuration.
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

    /// Notes that a configuration is refused. If `error` is no refusal, or none is left, the tuning has failed.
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
