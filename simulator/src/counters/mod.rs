//! Counts what a kernel does. `tally` counts, and `table` and `json` show the result.
//! `profile` counts by line of PTX instead of by line of source.
//!
//! These are counts of PTX as the simulator runs it, and no prediction of a GPU's speed.

#[cfg(feature = "json")]
mod json;
mod profile;
mod table;
mod tally;

pub use profile::{Executions, OpenVisits, Profile, Record, Visit, Visits};

use crate::Location;
use crate::launch::volume;
use crate::machine::Run;

/// The accesses to one kind of memory. An atomic both reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes that threads read.
    pub bytes_read: u64,
    /// The bytes that threads wrote.
    pub bytes_written: u64,
}

/// The performance counts of a kernel, or of one source line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// PTX instructions, each counted once for the lanes of a warp that ran it together.
    pub instructions: u64,
    /// PTX instructions, each counted once for every thread whose predicate was true.
    pub thread_instructions: u64,
    /// Floating-point operations. A fused multiply-add is two.
    pub flops: u64,
    /// Global memory.
    pub global: Traffic,
    /// Shared memory.
    pub shared: Traffic,
    /// Local memory, with the parameters of calls.
    pub local: Traffic,
    /// Accesses of a warp to a buffer in global memory.
    pub global_requests: u64,
    /// The distinct 32-byte sectors that each global request touched, summed over the requests.
    pub sectors: u64,
    /// Accesses of a warp to a variable in shared memory.
    pub shared_requests: u64,
    /// The extra passes that shared requests took because lanes needed different words of the same bank.
    pub bank_conflicts: u64,
    /// Conditional and indexed branches of a warp.
    pub branches: u64,
    /// The branches at which a warp's lanes went different ways.
    pub divergent_branches: u64,
}

fn ratio(part: u64, whole: u64) -> Option<f64> {
    (whole != 0).then(|| part as f64 / whole as f64)
}

impl Counts {
    /// FLOPs for each byte of global memory that was read or written.
    pub fn arithmetic_intensity(&self) -> Option<f64> {
        ratio(
            self.flops,
            self.global.bytes_read + self.global.bytes_written,
        )
    }

    /// A measure of coalescing. It is 4 if each warp reads 32 consecutive words, and 32 if it reads scattered ones.
    pub fn sectors_per_request(&self) -> Option<f64> {
        ratio(self.sectors, self.global_requests)
    }

    /// The fraction of branches at which a warp's lanes went different ways.
    pub fn divergence(&self) -> Option<f64> {
        ratio(self.divergent_branches, self.branches)
    }

    /// The lanes that took part in an instruction, on average.
    pub fn active_lanes(&self) -> Option<f64> {
        ratio(self.thread_instructions, self.instructions)
    }

    /// Adds other counts to these.
    pub fn add(&mut self, other: &Self) {
        macro_rules! add {
            ($($($field:ident).+),*) => { $(self.$($field).+ += other.$($field).+;)* };
        }
        add!(
            instructions,
            thread_instructions,
            flops,
            branches,
            divergent_branches
        );
        add!(
            global.bytes_read,
            global.bytes_written,
            global_requests,
            sectors
        );
        add!(
            shared.bytes_read,
            shared.bytes_written,
            shared_requests,
            bank_conflicts
        );
        add!(local.bytes_read, local.bytes_written);
    }
}

/// What one line of the source did.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineCounts {
    /// The line.
    pub location: Location,
    /// Its counts.
    pub counts: Counts,
}

/// What a kernel did, in one launch or in several. `Display` gives a summary and a table by line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// The name of the kernel.
    pub kernel: String,
    /// The launches counted.
    pub launches: u64,
    /// The threads of all those launches.
    pub threads: u64,
    /// The sum over all lines.
    pub total: Counts,
    /// The lines that ran, in order.
    pub lines: Vec<LineCounts>,
    /// The same launches by line of PTX, with a profile for each entry and block size that ran.
    pub profiles: Vec<Profile>,
}

impl Counters {
    pub(crate) fn of_launch(run: &Run, counts: Vec<Counts>, record: Record) -> Self {
        let lines = run
            .program
            .locations
            .iter()
            .zip(counts)
            .filter(|(_, counts)| *counts != Counts::default());
        let mut lines: Vec<_> = lines
            .map(|(location, counts)| LineCounts {
                location: location.clone(),
                counts,
            })
            .collect();
        lines.sort_by(|a, b| a.location.cmp(&b.location));
        let mut total = Counts::default();
        lines.iter().for_each(|line| total.add(&line.counts));
        let threads = volume(run.launch.grid) * volume(run.launch.block);
        Self {
            kernel: run.entry.signature.name.clone(),
            launches: 1,
            threads,
            total,
            lines,
            profiles: vec![Profile::of_launch(run, record)],
        }
    }

    /// Adds more launches of the same kernel.
    pub fn add(&mut self, other: &Self) {
        self.kernel.clone_from(&other.kernel);
        self.launches += other.launches;
        self.threads += other.threads;
        self.total.add(&other.total);
        for profile in &other.profiles {
            match self.profiles.iter_mut().find(|own| own.is_like(profile)) {
                Some(own) => own.add(profile),
                None => self.profiles.push(profile.clone()),
            }
        }
        for line in &other.lines {
            match self
                .lines
                .binary_search_by(|own| own.location.cmp(&line.location))
            {
                Ok(index) => self.lines[index].counts.add(&line.counts),
                Err(index) => self.lines.insert(index, line.clone()),
            }
        }
    }
}
