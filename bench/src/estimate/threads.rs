//! Writes equations for the number of threads that run each basic block, and solves them with `fit`.

use std::collections::{BTreeMap, BTreeSet};

use warpsmith_sim::Profile;

use super::Runs;
use super::evidence::{Evidence, Kind};
use super::fit::{self, Equation};
use super::flow::{Flow, is_conditional};
use super::unrolling::Version;

// The weights only rank the kinds of evidence, so that a better kind outvotes several of a worse one.
const CONSERVATION: f64 = 1e5;
const TRIP_COUNTS: f64 = 20.0;

fn weight(kind: Kind) -> f64 {
    match kind {
        Kind::Effect => 100.0,
        Kind::Exact => 10.0,
        Kind::Branch => 3.0,
        Kind::Integer => 0.3,
        Kind::Other => 0.03,
    }
}

/// The cost of sending a thread down a slow path. A slow path has the same PTX line as the inline code beside
/// it, so only this cost makes the fit prefer the inline code.
const SLOW_PATH_PRICE: f64 = 0.5;
/// A tiny cost per instruction, so that threads take the shorter path where nothing else decides.
const INSTRUCTION_PRICE: f64 = 1e-5;

/// The unknowns are the threads of each block, and then those of each edge.
struct System<'a> {
    flow: &'a Flow<'a>,
    edges: Vec<(usize, usize)>,
    equations: Vec<Equation>,
}

/// The threads that run each block.
pub fn of_blocks(
    flow: &Flow,
    evidence: &Evidence,
    versions: &BTreeMap<u32, Vec<Version>>,
    profile: &Profile,
) -> Vec<u64> {
    let mut system = System {
        flow,
        edges: flow.edges(),
        equations: Vec::new(),
    };
    system.conserve(evidence.launched_threads);
    system.count_copies(evidence);
    system.split_at_branches(evidence);
    system.enter_loops(versions, profile);

    let mut prices = Vec::from_iter(flow.blocks.iter().map(|block| {
        let slow = if flow.is_slow_path(block) {
            SLOW_PATH_PRICE
        } else {
            0.0
        };
        INSTRUCTION_PRICE * block.code.len() as f64 + slow
    }));
    prices.resize(flow.blocks.len() + system.edges.len(), 0.0);
    let values = fit::solve(&prices, &system.equations);
    let of_blocks = values.into_iter().take(flow.blocks.len());
    of_blocks.map(|value| value.round() as u64).collect()
}

impl System<'_> {
    fn state(&mut self, terms: Vec<(usize, f64)>, target: u64, [under, over]: [f64; 2]) {
        if !terms.is_empty() {
            let target = target as f64;
            self.equations.push(Equation {
                terms,
                target,
                under,
                over,
            });
        }
    }

    /// A term for each of the edges that are chosen.
    fn edges(&self, factor: f64, is_chosen: impl Fn((usize, usize)) -> bool) -> Vec<(usize, f64)> {
        let unknowns = (self.flow.blocks.len()..).zip(&self.edges);
        (unknowns.filter_map(|(unknown, &edge)| is_chosen(edge).then_some((unknown, factor))))
            .collect()
    }

    /// Threads appear only at the start of the entry or of a function that is called, and vanish only at its end.
    fn conserve(&mut self, launched_threads: u64) {
        let blocks = &self.flow.blocks;
        for (index, block) in blocks.iter().enumerate() {
            let callers = (0..blocks.len()).filter(|&caller| blocks[caller].callee == Some(index));
            let mut entering = self.edges(-1.0, |(_, to)| to == index);
            entering.extend(callers.map(|caller| (caller, -1.0)));
            entering.push((index, 1.0));
            let appearing = if index == 0 { launched_threads } else { 0 };
            self.state(entering, appearing, [CONSERVATION; 2]);

            let mut leaving = self.edges(-1.0, |(from, _)| from == index);
            leaving.push((index, 1.0));
            let vanishing = if block.leaves { 0.0 } else { CONSERVATION };
            self.state(leaving, 0, [CONSERVATION, vanishing]);
        }
    }

    /// A copy with a predicate runs for some of its block's threads. So all the copies of a line together give at
    /// least its count, and those with no predicate give at most that.
    fn count_copies(&mut self, evidence: &Evidence) {
        let mut votes = BTreeMap::<_, [f64; 2]>::new();
        for witness in &evidence.witnesses {
            for (side, copies) in [&witness.copies, &witness.unguarded]
                .into_iter()
                .enumerate()
            {
                votes.entry((copies, witness.threads)).or_default()[side] += weight(witness.kind);
            }
        }
        for ((copies, threads), weights) in votes {
            let terms = copies
                .iter()
                .map(|(&block, &copies)| (block, copies.into()));
            self.state(terms.collect(), threads, weights);
        }
    }

    /// `ptxas` may invert a branch, so all that is known is that each successor gets at least as many threads
    /// as the less frequent direction had in the PTX.
    fn split_at_branches(&mut self, evidence: &Evidence) {
        let branches = evidence.witnesses.iter().filter(|w| w.kind == Kind::Branch);
        for branch in branches.filter(|branch| branch.copies.len() == 1) {
            let taken = branch.executions.enabled_threads;
            let rarer = taken.min(branch.threads - taken);
            for way in self.edges(1.0, |(from, _)| {
                rarer != 0 && branch.copies.contains_key(&from)
            }) {
                self.state(vec![way], rarer, [weight(Kind::Branch), 0.0]);
            }
        }
    }

    /// States how many threads enter each loop. Conservation of flow alone would let threads circle in a loop
    /// that none had entered.
    fn enter_loops(&mut self, versions: &BTreeMap<u32, Vec<Version>>, profile: &Profile) {
        let flow = self.flow;
        for version in versions.values().flatten() {
            let block = version.block;
            self.state(vec![(block, 1.0)], version.passes.threads, [TRIP_COUNTS; 2]);
            let entering = self.edges(1.0, |edge| version.repeats && flow.enters(edge, block));
            self.state(entering, version.entries.threads, [TRIP_COUNTS; 2]);
        }
        for (line, visits) in &profile.loops {
            let mut tests = flow.blocks.iter().enumerate().filter(|(_, block)| {
                block.last().ptx_line == Some(*line) && is_conditional(block.last())
            });
            let entering = match versions.get(line) {
                // Every thread comes to the first of the tests that choose among the versions.
                Some(versions) => {
                    let first = tests.next().filter(|&(test, _)| test < versions[0].block);
                    Vec::from_iter(first.map(|(test, _)| (test, 1.0)))
                }
                None => {
                    let headers =
                        BTreeSet::from_iter(tests.filter_map(|(test, _)| flow.loop_left_at(test)));
                    self.edges(1.0, |edge| headers.iter().any(|&h| flow.enters(edge, h)))
                }
            };
            // Some threads may have left the loop by another exit, so this count is only a lower bound.
            self.state(entering, Runs::from(visits).threads, [TRIP_COUNTS, 0.0]);
        }
    }
}
