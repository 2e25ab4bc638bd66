//! The figures of one side of a comparison: the simulator's counts, and those of the machine code that ran.

use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;
use std::io::{self, Write};

use rayon::prelude::*;
use warpsmith::sim::{Counters, Counts, Occupancy, Profile, Properties};
use warpsmith_build::machine_code::Kernel;

use crate::estimate::Estimate;
use crate::toolkit;

/// An entry that ran.
pub struct Entry<'a> {
    /// The execution count of each of the entry's lines of PTX.
    pub profile: &'a Profile,
    /// Its machine code.
    pub kernel: Kernel,
    /// The estimated execution count of each machine instruction.
    pub estimate: Estimate,
}

impl Entry<'_> {
    /// Lists the machine code with its counts.
    ///
    /// A long stretch that never ran is mostly the reporting of panics, so only its length is given.
    pub fn write_machine_code(&self, out: &mut impl Write) -> io::Result<()> {
        const LONGEST_IDLE_STRETCH: usize = 24;
        let (issued, loads) = (&self.estimate.issued, self.estimate.loads);
        let code: Vec<_> = self.kernel.instructions.iter().enumerate().collect();
        writeln!(out, "     warps  PTX line")?;
        for stretch in code.chunk_by(|a, b| (issued[a.0] == 0) == (issued[b.0] == 0)) {
            if issued[stretch[0].0] == 0 && stretch.len() > LONGEST_IDLE_STRETCH {
                writeln!(out, "{:10}  ... {} instructions", 0, stretch.len())?;
                continue;
            }
            for &(index, instruction) in stretch {
                for label in instruction.function.iter().chain(&instruction.labels) {
                    writeln!(out, "{label}:")?;
                }
                let line = (instruction.ptx_line).map_or(String::new(), |line| line.to_string());
                write!(out, "{:10}  {line:>8}  {instruction}", issued[index])?;
                if loads.loads != 0 && index == loads.first {
                    write!(
                        out,
                        "    <- {} in flight, {} bytes",
                        loads.loads, loads.bytes
                    )?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }
}

/// The counts of one side's launches.
pub struct Figures<'a> {
    /// The simulator's own counts.
    pub counts: Counts,
    /// The entries that ran, starting with the one that issued the most instructions.
    pub entries: Vec<Entry<'a>>,
}

impl Figures<'_> {
    /// The entry whose registers, occupancy and loads in flight stand for the side's.
    pub fn main(&self) -> &Entry<'_> {
        &self.entries[0]
    }

    /// The machine instructions that warps issued, in all entries.
    pub fn instructions(&self) -> u64 {
        self.entries.iter().map(|e| e.estimate.instructions()).sum()
    }

    /// The loads in flight of the main entry.
    pub fn loads_in_flight(&self) -> usize {
        self.main().estimate.loads.loads
    }

    /// The most local memory that a thread of any entry has.
    pub fn local_bytes(&self) -> u32 {
        let each = self.entries.iter().map(|e| e.kernel.resources.local_bytes);
        each.max().unwrap_or(0)
    }

    /// The occupancy in percent, for the block size that was launched.
    pub fn occupancy(&self) -> u32 {
        let (profile, used) = (self.main().profile, self.main().kernel.resources);
        let gpu = Properties::of_architecture("sm_90").expect("the simulator knows sm_90");
        let shared = used.shared_bytes as usize + profile.shared_bytes;
        Occupancy::of(&gpu, profile.block_threads, used.registers, shared).percent
    }
}

/// The figures of each side. `ptxas` and `nvdisasm` are slow to start, so each module goes through them once.
pub fn of_all(sides: &[Counters]) -> Result<Vec<Figures<'_>>, Box<dyn Error>> {
    let profiles = sides.iter().flat_map(|side| &side.profiles);
    let texts = BTreeSet::from_iter(profiles.map(|profile| &*profile.ptx));
    let modules: BTreeMap<_, _> = (texts.into_par_iter())
        .map(|ptx| {
            Ok((
                ptx,
                (toolkit::machine_code(ptx)?, warpsmith_ptx::parse(ptx)?),
            ))
        })
        .collect::<Result<_, Box<dyn Error + Send + Sync>>>()
        .map_err(|error| error as Box<dyn Error>)?;
    let figures = sides.par_iter().map(|side| {
        let mut entries = Vec::new();
        for profile in &side.profiles {
            let (kernels, module) = &modules[&*profile.ptx];
            let kernel = kernels[&profile.entry].clone();
            entries.push(Entry {
                estimate: Estimate::in_module(&kernel.instructions, module, profile),
                profile,
                kernel,
            });
        }
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.estimate.instructions()));
        let counts = side.total;
        Figures { counts, entries }
    });
    Ok(figures.collect())
}
