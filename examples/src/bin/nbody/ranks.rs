//! The MPI ranks of a run, each with a device.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use mpi::datatype::PartitionMut;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Root, Source};
use mpi::{Count, Rank, Threading};
use warpsmith::{Buffer, Device, Plain};
use warpsmith_examples::program;
use warpsmith_kernels::nbody::Team;

use crate::bodies;
use crate::job::Job;

/// The environment variables that make `Device::best` choose a device. A variable that is empty, or has the value
/// beside it, chooses nothing.
const CHOOSERS: [(&str, &str); 3] = [
    ("WARPSMITH_DEVICE", ""),
    ("WARPSMITH_CHECK", "0"),
    ("WARPSMITH_SEED", ""),
];

pub struct Ranks {
    world: SimpleCommunicator,
}

impl Ranks {
    /// If `work` fails or panics on one rank, all are ended, since the others would wait for it for ever.
    pub fn run(work: impl FnOnce(&Self) -> Result<()>) -> ExitCode {
        // The simulator and the driver have threads, but none of those calls MPI.
        let (universe, _) =
            mpi::initialize_with_threading(Threading::Funneled).expect("nothing else starts MPI");
        let ranks = Self {
            world: universe.world(),
        };
        let result = catch_unwind(AssertUnwindSafe(|| work(&ranks)))
            .unwrap_or_else(|_| Err(anyhow!("it panicked")));
        if let (Err(error), 2..) = (&result, ranks.world.size()) {
            // The line is printed with one write, so that the output of other ranks cannot land inside it.
            let line = format!("error: rank {}: {error:#}\n", ranks.world.rank());
            eprint!("{line}");
            ranks.world.abort(1);
        }
        program::exit(result)
    }

    pub fn is_first(&self) -> bool {
        self.world.rank() == 0
    }

    /// The ranks of one machine take its GPUs in turn.
    pub fn device(&self) -> Result<Device> {
        let machine = self.world.split_shared(self.world.rank());
        let is_chosen = CHOOSERS.into_iter().any(|(name, off)| {
            std::env::var_os(name).is_some_and(|value| !value.is_empty() && value != off)
        });
        if is_chosen || machine.size() == 1 {
            return Ok(Device::best()?);
        }
        Ok(match Device::gpu_count()? {
            0 => Device::best()?,
            gpus => Device::cuda(machine.rank() as usize % gpus)?,
        })
    }

    /// Sends the first rank's job to all ranks.
    pub fn broadcast(&self, job: Job) -> Job {
        let first = self.world.process_at_rank(0);
        let mut counts = [job.bodies.len() as u64, job.steps];
        first.broadcast_into(&mut counts[..]);
        let mut lengths = [job.softening, job.dt];
        first.broadcast_into(&mut lengths[..]);
        let mut rows: Vec<_> = job.bodies.iter().map(bodies::numbers).collect();
        rows.resize(counts[0] as usize, Default::default());
        first.broadcast_into(rows.as_flattened_mut());
        Job {
            bodies: rows.into_iter().map(bodies::body).collect(),
            softening: lengths[0],
            dt: lengths[1],
            steps: counts[1],
        }
    }

    /// The first rank gets the text of each, and the others get none.
    pub fn collect(&self, text: String) -> Vec<String> {
        if !self.is_first() {
            self.world.process_at_rank(0).send(text.as_bytes());
            return Vec::new();
        }
        let receive = |rank| self.world.process_at_rank(rank).receive_vec::<u8>().0;
        let others =
            (1..self.world.size()).map(|rank| String::from_utf8_lossy(&receive(rank)).into());
        [text].into_iter().chain(others).collect()
    }

    fn share_of(&self, rank: Rank, count: usize) -> Range<usize> {
        let start = |rank| count * rank as usize / self.world.size() as usize;
        start(rank)..start(rank + 1)
    }
}

impl Team for &Ranks {
    fn share(&self, count: usize) -> Range<usize> {
        self.share_of(self.world.rank(), count)
    }

    /// Exchanges the ranks' shares through the host's memory, so that the MPI library need not know of CUDA.
    fn gather<T: Plain>(&self, buffer: &mut Buffer<T>) -> warpsmith::Result<()> {
        if self.world.size() == 1 {
            return Ok(());
        }
        let (count, width) = (buffer.len(), size_of::<T>() / size_of::<u32>());
        let words_of = |rank| {
            let share = self.share_of(rank, count);
            share.start * width..share.end * width
        };
        // The counts fit MPI's integers, since the broadcast sent more numbers for each body.
        let (counts, starts): (Vec<_>, Vec<_>) = (0..self.world.size())
            .map(words_of)
            .map(|words| (words.len() as Count, words.start as Count))
            .unzip();
        let mut words = buffer.cast_mut::<u32>()?;
        let own = words.slice(words_of(self.world.rank()))?.download()?;
        let mut all = vec![0u32; words.len()];
        (self.world).all_gather_varcount_into(
            &own[..],
            &mut PartitionMut::new(&mut all[..], counts, starts),
        );
        words.upload(&all)
    }
}
