//! Estimates how often each machine instruction of a launch is issued, from the simulator's counts of its PTX.
//!
//! `ptxas` says which line of PTX each machine instruction comes from, but that line's count is often not the
//! instruction's. It unrolls loops in several versions that share their lines, predicates short branches, moves
//! instructions between blocks, and adds slow paths. So whole basic blocks are counted instead:
//!
//! 1. `flow` finds the blocks and loops of the machine code.
//! 2. `evidence` finds the copies of each instruction of the PTX in those blocks.
//! 3. `unrolling` shares the trips of a loop among the versions that `ptxas` made of it.
//! 4. `threads` states what that says of the number of *threads* that run each block, and `fit` finds the counts
//!    that disagree least. As many threads leave a block as enter it, which is not true of warps once they diverge.
//!    And the copies of an instruction that is hard to move, such as a store, together run as often as its line did.
//! 5. `warps` turns threads into warps, by how full the warps were in the corresponding PTX.
//!
//! `loads` then follows the hot path to count the loads in flight.
//!
//! A branch that exists only in the machine code has no counts. Where it chooses between inline code and a call
//! of one of `ptxas`'s routines, as for a division, the inline code is assumed; elsewhere, the shorter way.

mod evidence;
mod fit;
pub(crate) mod flow;
mod loads;
mod threads;
mod unrolling;
mod warps;

pub use loads::LoadsInFlight;
use warpsmith_build::machine_code::Instruction;
use warpsmith_sim::{Executions, Profile, Visits};

use evidence::Evidence;
use flow::Flow;

/// How often some code runs.
#[derive(Clone, Copy, Default)]
struct Runs {
    warps: u64,
    threads: u64,
}

impl From<Executions> for Runs {
    fn from(Executions { warps, threads, .. }: Executions) -> Self {
        Self { warps, threads }
    }
}

impl From<&Visits> for Runs {
    fn from(visits: &Visits) -> Self {
        let lanes = visits.iter().flat_map(|(visit, times)| {
            visit
                .iter()
                .map(move |&(_, lanes)| u64::from(lanes) * times)
        });
        Self {
            warps: visits.values().sum(),
            threads: lanes.sum(),
        }
    }
}

/// The estimated execution counts of an entry's machine code, over some launches.
#[derive(Clone, Debug)]
pub struct Estimate {
    /// For each instruction, the times that a warp issued it, whether or not its predicate held.
    pub issued: Vec<u64>,
    /// The global loads that its hot loop issues before it waits for one.
    pub loads: LoadsInFlight,
    /// The share of the executed memory accesses, barriers and shuffles of the PTX that these counts fail to
    /// account for. It is 0 unless `ptxas` has removed some, or transformed the code in a way that is not modelled.
    pub unexplained: f64,
}

impl Estimate {
    /// `code` must be that of the profile's entry, assembled from the profile's PTX.
    pub fn of(code: &[Instruction], profile: &Profile) -> Result<Self, warpsmith_ptx::Error> {
        Ok(Self::in_module(
            code,
            &warpsmith_ptx::parse(&profile.ptx)?,
            profile,
        ))
    }

    /// The same estimate, for a caller that has already parsed the profile's PTX as `module`.
    pub fn in_module(
        code: &[Instruction],
        module: &warpsmith_ptx::Module,
        profile: &Profile,
    ) -> Self {
        let flow = Flow::of(code);
        let evidence = Evidence::gather(&flow, module, profile);
        let versions = unrolling::versions(&flow, &evidence, profile);
        let threads = threads::of_blocks(&flow, &evidence, &versions, profile);
        let versions = Vec::from_iter(versions.values().flatten());
        let warps = warps::of_blocks(&flow, &evidence, &versions, profile, &threads);
        let blocks = flow.blocks.iter().zip(&warps);
        Self {
            issued: (blocks.flat_map(|(block, &warps)| block.code.iter().map(move |_| warps)))
                .collect(),
            loads: loads::in_flight(&flow, &warps),
            unexplained: evidence.unexplained(&threads),
        }
    }

    /// The instructions that warps issued in all.
    pub fn instructions(&self) -> u64 {
        self.issued.iter().sum()
    }
}
