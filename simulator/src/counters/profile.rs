//! How often each line of PTX ran, and how many trips each loop made.
//!
//! The other counters are attributed to the user's source lines. A profile is attributed to lines of PTX, so that a
//! tool can weight the machine code that `ptxas` makes from each line.

use super::Counts;
use crate::lanes::{Mask, Row, each};
use crate::launch::volume;
use crate::machine::Run;
use crate::program::{Action, Op, Program};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

/// How often an instruction ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Executions {
    /// The times that a warp, or a part of one, came to it.
    pub warps: u64,
    /// The times that a thread came to it.
    pub threads: u64,
    /// Those of `threads` in which its predicate held.
    pub enabled_threads: u64,
}

impl Executions {
    fn add(&mut self, other: &Self) {
        self.warps += other.warps;
        self.threads += other.threads;
        self.enabled_threads += other.enabled_threads;
    }
}

/// One visit of a warp to a loop: each trip count, in ascending order, with the number of lanes that had it.
pub type Visit = Vec<(u32, u32)>;

/// How often each kind of visit was made to a loop.
pub type Visits = BTreeMap<Visit, u64>;

/// What the launches of one entry did, with blocks of one size.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Profile {
    /// The module as it was loaded.
    pub ptx: Arc<str>,
    /// The name of the entry in it.
    pub entry: String,
    /// The threads of a block.
    pub block_threads: u32,
    /// The dynamic shared memory of a block.
    pub shared_bytes: usize,
    /// The lines of `ptx` that ran. A line with several instructions has the counts of the first that ran.
    pub lines: BTreeMap<u32, Executions>,
    /// The trip counts of each loop that ends in a conditional branch, by the line of that branch. If a thread
    /// leaves such a loop in another way, its trips are added to its next visit, if there is one.
    pub loops: BTreeMap<u32, Visits>,
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (f.debug_struct("Profile").field("entry", &self.entry)).finish_non_exhaustive()
    }
}

impl Profile {
    pub(super) fn of_launch(run: &Run, record: Record) -> Self {
        let line = |pc: usize| run.program.notes[pc].ptx_line;
        let mut lines = BTreeMap::new();
        for (pc, executions) in record.executions.into_iter().enumerate() {
            if executions.warps != 0 {
                lines.entry(line(pc)).or_insert(executions);
            }
        }
        let loops = record.loops.into_iter();
        Self {
            ptx: run.program.text.clone(),
            entry: run.entry.signature.name.clone(),
            block_threads: volume(run.launch.block) as u32,
            shared_bytes: run.launch.shared_bytes,
            lines,
            loops: (loops.map(|(pc, visits)| (line(pc as usize), visits))).collect(),
        }
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        self.entry == other.entry
            && (self.block_threads, self.shared_bytes) == (other.block_threads, other.shared_bytes)
            && self.ptx == other.ptx
    }

    pub(super) fn add(&mut self, other: &Self) {
        for (line, executions) in &other.lines {
            self.lines.entry(*line).or_default().add(executions);
        }
        add_loops(&mut self.loops, &other.loops);
    }
}

fn add_loops(sums: &mut BTreeMap<u32, Visits>, more: &BTreeMap<u32, Visits>) {
    for (place, visits) in more {
        let sum = sums.entry(*place).or_default();
        for (visit, times) in visits {
            *sum.entry(visit.clone()).or_default() += times;
        }
    }
}

/// A profile that is still being recorded, indexed by program counter.
#[derive(Default)]
pub struct Record {
    executions: Vec<Executions>,
    /// The executions of whole streaks of vector operations, by each streak's first operation. `spread_streaks`
    /// later adds them to each operation of the streak.
    streaks: Vec<Executions>,
    loops: BTreeMap<u32, Visits>,
}

/// The visits that a warp is in the middle of, by the program counter of the loop's test.
#[derive(Default)]
pub struct OpenVisits(BTreeMap<u32, OpenVisit>);

#[derive(Default)]
struct OpenVisit {
    trips: Row<u32>,
    inside: Mask,
    finished: BTreeMap<u32, u32>,
}

impl Record {
    pub fn new(operations: usize) -> Self {
        Self {
            executions: vec![Executions::default(); operations],
            streaks: vec![Executions::default(); operations],
            loops: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, other: &Self) {
        (self.executions).resize(other.executions.len(), Executions::default());
        for (sum, part) in self.executions.iter_mut().zip(&other.executions) {
            sum.add(part);
        }
        add_loops(&mut self.loops, &other.loops);
    }

    /// Records that the lanes in `all` reached the operation, and that its predicate was true for those in `lanes`.
    #[inline(always)]
    pub fn count(&mut self, pc: u32, all: Mask, lanes: Mask) {
        self.executions[pc as usize].add(&Executions {
            warps: 1,
            threads: all.count_ones().into(),
            enabled_threads: lanes.count_ones().into(),
        });
    }

    /// Records that these lanes ran the streak that starts at `pc`.
    #[inline(always)]
    pub fn count_streak(&mut self, pc: usize, lanes: Mask) {
        let threads = lanes.count_ones().into();
        self.streaks[pc].add(&Executions {
            warps: 1,
            threads,
            enabled_threads: threads,
        });
    }

    /// Adds each streak's executions to all its instructions, both in this profile and in the per-line `counts`.
    pub fn spread_streaks(&mut self, program: &Program, counts: &mut [Counts]) {
        let mut running = Executions::default();
        for (pc, started) in std::mem::take(&mut self.streaks).iter().enumerate() {
            running.add(started);
            let note = &program.notes[pc];
            if note.counted {
                self.executions[pc].add(&running);
                counts[note.location as usize].count_executions(&running, note.flops);
            }
            if !matches!(program.ops[pc].action, Action::Vector { streak: 2.., .. }) {
                running = Executions::default();
            }
        }
    }

    /// Counts a trip, if the conditional jump at `pc` is the test at the end of a loop.
    pub fn count_trip(
        &mut self,
        open: &mut OpenVisits,
        ops: &[Op],
        pc: u32,
        all: Mask,
        taken: Mask,
    ) {
        let goes_back = |op: &Op| matches!(op.action, Action::Jump { backward: true, .. });
        let leaving = match &ops[pc as usize..] {
            [test, ..] if goes_back(test) => all & !taken,
            [_, next, ..] if goes_back(next) && next.guard.is_none() => taken,
            _ => return,
        };
        let visit = open.0.entry(pc).or_default();
        each(all).for_each(|lane| visit.trips[lane] = visit.trips[lane].saturating_add(1));
        for lane in each(leaving) {
            let trips = std::mem::take(&mut visit.trips[lane]);
            *visit.finished.entry(trips).or_default() += 1;
        }
        visit.inside = (visit.inside | all) & !leaving;
        if visit.inside == 0 {
            let finished = std::mem::take(&mut visit.finished).into_iter().collect();
            *(self.loops.entry(pc).or_default().entry(finished)).or_default() += 1;
        }
    }
}
