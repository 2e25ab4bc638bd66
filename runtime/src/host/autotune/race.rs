//! Timing the configurations against each other.
//!
//! They take turns, so that a change in the GPU's clock or load affects all of them alike. The lowest median wins.

use core::time::Duration;
use std::collections::BTreeMap;
use std::prelude::rust_2024::*;

use super::rehearsal::{Candidates, blame};
use super::trial::Trial;
use crate::host::device::Device;
use crate::host::error::{Error, Result};

/// The maximum number of timed runs of a configuration. An untimed run comes first, in which the driver finishes
/// loading the code.
const ROUNDS: usize = 11;
/// After this many rounds, a configuration is dropped if even its best time is above `HOPELESS` times the lowest
/// median.
const ROUNDS_FOR_ALL: usize = 3;
const HOPELESS: f64 = 1.25;

pub struct Outcome {
    pub winner: usize,
    /// The median of each configuration, or why it was refused.
    results: BTreeMap<usize, Result<Duration>>,
}

struct Runner {
    index: usize,
    trial: Trial,
    /// The measured times, in ascending order.
    times: Vec<Duration>,
}

impl Runner {
    fn median(&self) -> Duration {
        self.times[self.times.len() / 2]
    }
}

/// Times all configurations. Returns `None` if the device has no room for the scratch copies.
pub fn run(
    device: &Device,
    names: &[String],
    work: &mut dyn FnMut(usize) -> Result<()>,
) -> Result<Option<Outcome>> {
    // Report any earlier panic now, so that no configuration is blamed for it. The trials get a stream of their
    // own, so that their panics do not reach the caller's stream.
    device.synchronize()?;
    let stream = device.stream()?;
    let mut runners = Vec::new();
    let mut candidates = Candidates::rehearse(&Device::clone(&stream).0, names, work)?;
    for (index, steps) in candidates.accepted.drain(..) {
        runners.push(Runner {
            index,
            trial: Trial::new(steps).map_err(|error| blame(&names[index], error))?,
            times: Vec::new(),
        });
    }
    let bytes = runners.iter().map(|runner| runner.trial.bytes).max();
    let scratch = match stream.empty::<u8>(bytes.unwrap_or(0)) {
        Err(Error::OutOfMemory { .. }) => return Ok(None),
        scratch => scratch?,
    };
    let backend = &device.0.context.backend;
    let events = [backend.event(true)?, backend.event(true)?];

    for runner in core::mem::take(&mut runners) {
        match runner.trial.time(&scratch, &events) {
            Ok(_) => runners.push(runner),
            Err(error) => candidates.refuse(runner.index, error)?,
        }
    }

    let refused = candidates.refused.into_iter();
    let mut results = BTreeMap::from_iter(refused.map(|(index, error)| (index, Err(error))));
    for round in 1..=ROUNDS {
        for runner in &mut runners {
            let time = runner.trial.time(&scratch, &events);
            (runner.times).push(time.map_err(|error| blame(&names[runner.index], error))?);
            runner.times.sort_unstable();
            results.insert(runner.index, Ok(runner.median()));
        }
        if round >= ROUNDS_FOR_ALL {
            let lowest = runners.iter().map(Runner::median).min().unwrap_or_default();
            runners.retain(|runner| runner.times[0] <= lowest.max(lowest.mul_f64(HOPELESS)));
        }
        if runners.len() == 1 {
            break;
        }
    }
    let best = runners.iter().min_by_key(|runner| runner.median());
    let winner = best.expect("the lowest median is never dropped").index;
    Ok(Some(Outcome { winner, results }))
}

impl Outcome {
    /// The report for `WARPSMITH_AUTOTUNE=print`, with a line for each configuration.
    pub fn table(&self, names: &[String]) -> String {
        let line = |(index, name)| {
            let mark = if index == self.winner { '*' } else { ' ' };
            match &self.results[&index] {
                Ok(median) => format!("  {mark} {name}: {median:.1?}\n"),
                Err(error) => format!("  {mark} {name}: {error}\n"),
            }
        };
        names.iter().enumerate().map(line).collect()
    }
}
