//! The registers that the warps of a block trade with `setmaxnreg`.
//!
//! The simulator allocates no registers, so this only keeps the accounts. A warp starts with the count that `ptxas`
//! would give it, and the block's pool starts empty. A request that the pool can never meet is a deadlock, as on a GPU.

use super::cluster::Cluster;
use super::products::GROUP_WARPS;
use super::warp::{Group, State};
use super::{Context, Outcome, Run};
use crate::Finding;
use crate::lanes::ALL;
use crate::program::Action;
use warpsmith_ptx::Tuning;

/// A `setmaxnreg`.
#[derive(Clone, Copy, PartialEq)]
pub struct RegisterRequest {
    pub raises: bool,
    /// The registers of each thread afterwards.
    pub count: u32,
}

impl RegisterRequest {
    /// The registers that each thread starts with, in a kernel with these requests. It is `None` if the kernel's
    /// directives do not fix that, and then `ptxas` ignores the requests.
    pub fn at_entry(tuning: &Tuning, requests: &[Self]) -> Option<u32> {
        let threads = (tuning
            .required_block
            .map(|it| it.iter().fold(1, |all, &it| it.saturating_mul(all))))
        .or(tuning.max_threads);
        let by_occupancy = threads
            .zip(tuning.min_blocks)
            .and_then(|(threads, blocks)| {
                let fits = |&count: &u32| {
                    crate::Properties::blocks_with_registers(threads, count) >= blocks
                };
                (24..=256).rev().find(fits)
            });
        let limit = by_occupancy.into_iter().chain(tuning.max_registers).min()?;
        let raised = requests
            .iter()
            .filter(|it| it.raises)
            .map(|it| it.count)
            .max();
        Some(limit.min(raised.unwrap_or(256)).next_multiple_of(8))
    }
}

/// The state of one block's pool.
#[derive(Default)]
pub struct RegisterPool {
    /// The free registers, counted per thread of one warp.
    free: u32,
    /// The requests of each warp group, in order, each with the warp that made it first and its operation.
    requests: [Vec<(RegisterRequest, usize, u32)>; 8],
    /// How many of them have been granted to each warp.
    granted: [usize; 32],
}

impl RegisterPool {
    fn held(&self, warp: usize, at_entry: u32) -> u32 {
        let granted = &self.requests[warp / GROUP_WARPS][..self.granted[warp]];
        granted
            .last()
            .map_or(at_entry, |(request, ..)| request.count)
    }
}

impl Context<'_> {
    pub fn check_register_request(&mut self, request: RegisterRequest) -> Outcome {
        self.check_whole_group()?;
        let (warp, pc) = (self.warp.index, self.user_pc(0));
        let pool = self.blocks[self.warp.rank]
            .register_pool
            .get_or_insert_default();
        let requests = &mut pool.requests[warp / GROUP_WARPS];
        match requests.get(pool.granted[warp]) {
            None => requests.push((request, warp, pc)),
            Some(&(same, ..)) if same == request => {}
            Some(_) => {
                return Err(self.illegal(
                    0,
                    "the warps of a warp group must make the same `setmaxnreg`",
                ));
            }
        }
        let held = self
            .run
            .entry
            .registers
            .map(|at_entry| pool.held(warp, at_entry));
        match held.filter(|&held| held != request.count && request.raises != (held < request.count))
        {
            None => Ok(()),
            Some(held) => {
                let (name, count) = (if request.raises { "inc" } else { "dec" }, request.count);
                Err(self.illegal(
                    0,
                    format!("`setmaxnreg.{name}` cannot go from {held} registers to {count}"),
                ))
            }
        }
    }
}

impl Cluster {
    /// Grants the request that a warp waits at, if the pool allows it.
    pub(super) fn settle_registers(&mut self, run: &Run, index: usize) {
        let warp = &mut self.warps[index];
        let (
            Some(pool),
            [
                Group {
                    pc,
                    state: State::AtRegisters,
                    ..
                },
            ],
        ) = (&mut self.blocks[warp.rank].register_pool, &warp.groups[..])
        else {
            return;
        };
        let Action::SetRegisters(request) = run.program.ops[*pc as usize].action else {
            unreachable!("a group waits only at its own operation");
        };
        if let Some(at_entry) = run.entry.registers {
            let Some(left) =
                (pool.free + pool.held(warp.index, at_entry)).checked_sub(request.count)
            else {
                return;
            };
            pool.free = left;
        }
        pool.granted[warp.index] += 1;
        warp.wake(State::AtRegisters, ALL, Group::advanced);
    }

    /// Reports a request that some warps of a group never made. It is called once all warps have exited.
    pub(super) fn check_register_requests(&self, run: &Run) -> Outcome {
        for block in &self.blocks {
            let Some(pool) = &block.register_pool else {
                continue;
            };
            for (group, requests) in pool.requests.iter().enumerate() {
                let warps = GROUP_WARPS * group..GROUP_WARPS * (group + 1);
                let fewest = warps
                    .clone()
                    .map(|warp| pool.granted[warp])
                    .fold(usize::MAX, usize::min);
                if let Some(&(_, warp, pc)) = requests.get(fewest) {
                    let absent = warps.filter(|&warp| pool.granted[warp] == fewest);
                    let finding = Finding::Unreached {
                        instruction: "setmaxnreg".into(),
                        absent: absent
                            .flat_map(|warp| 32 * warp as u32..32 * (warp as u32 + 1))
                            .collect(),
                    };
                    return Err(run.fault(run.site(block.number, 32 * warp, pc), finding.into()));
                }
            }
        }
        Ok(())
    }
}
