//! Counts the launches, to show how much of the compiler the kernels reached.

use std::collections::BTreeMap;
use std::fmt;

use warpsmith::Device;

use crate::model::Outcome;

#[derive(Default)]
pub struct Tally {
    /// For each kind of entry, the launches that ended and those that panicked.
    entries: BTreeMap<String, [usize; 2]>,
    pub kernels: usize,
    /// The kernels that had launches of both sorts.
    pub kernels_with_both: usize,
}

impl Tally {
    /// Counts the launch that has just ended. Only the simulator says which entry it took.
    pub fn count(&mut self, device: &Device, outcome: &Outcome) -> warpsmith::Result<()> {
        let mut kind = "unknown".to_owned();
        if device.properties().is_simulator {
            let counters = device.counters()?;
            let profile = counters.iter().flat_map(|kernel| &kernel.profiles).next();
            kind = match profile.map(|profile| profile.entry.split_once('$')) {
                Some(Some((_, kind))) => kind,
                Some(None) => "general",
                None => "none",
            }
            .to_owned();
            device.reset_counters()?;
        }
        let has_panicked = matches!(outcome, Outcome::Panics(_));
        self.entries.entry(kind).or_default()[usize::from(has_panicked)] += 1;
        Ok(())
    }

    /// Finishes counting one kernel's launches.
    pub fn of_one_kernel(self) -> Self {
        let has = |sort: usize| self.entries.values().any(|counts| counts[sort] > 0);
        Self {
            kernels: 1,
            kernels_with_both: usize::from(has(0) && has(1)),
            ..self
        }
    }

    pub fn add(&mut self, other: Self) {
        self.kernels += other.kernels;
        self.kernels_with_both += other.kernels_with_both;
        for (kind, [ended, panicked]) in other.entries {
            let counts = self.entries.entry(kind).or_default();
            *counts = [counts[0] + ended, counts[1] + panicked];
        }
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (all, both) = (self.kernels, self.kernels_with_both);
        write!(
            f,
            "kernels: {both} of {all} had launches that ended and launches that panicked"
        )?;
        self.entries
            .iter()
            .try_for_each(|(kind, [ended, panicked])| {
                write!(
                    f,
                    "\nentry {kind}: {ended} launches ended, {panicked} panicked"
                )
            })
    }
}
