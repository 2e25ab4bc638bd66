//! A taint analysis: propagates a property of values, such as differing between threads, to everything that they
//! influence.
//!
//! The property has a *level*, which flows from operands to results. It also flows through control dependence. After a
//! branch on such a value, it reaches each `phi` that can tell which edge was taken, and each value that leaves a loop
//! which the branch can end.

use std::collections::{HashMap, HashSet};

use crate::llvm::{Block, Value};
use crate::passes::flow::Flow;

/// How the level of an instruction follows from those of other values.
pub enum Rule<L> {
    /// The highest of this and of all its operands' levels.
    AtLeast(L),
    /// The highest of this and of these values' levels.
    From(L, Vec<Value>),
    /// Its operands' highest level, but no higher than this.
    AtMost(L),
}

/// A branch on a value that has the property.
pub struct Fork<L> {
    pub level: L,
    /// The blocks that run on only some of the branch's outcomes.
    pub region: HashSet<Block>,
}

/// The default of `L`, its lowest level, means that a value is free of the property.
pub struct Influence<L> {
    levels: HashMap<Value, L>,
    pub forks: HashMap<Block, Fork<L>>,
}

impl<L: Copy + Ord + Default> Influence<L> {
    /// Runs the analysis to a fixed point. `given` has the initial levels of parameters and other inputs.
    pub fn trace(flow: &Flow, given: HashMap<Value, L>, rule: impl Fn(Value) -> Rule<L>) -> Self {
        let mut rules = Vec::new();
        for instruction in flow.instructions() {
            let operands = || instruction.operands();
            rules.push(match rule(instruction) {
                Rule::AtLeast(least) => (instruction, least, None, operands()),
                Rule::From(least, values) => (instruction, least, None, values),
                Rule::AtMost(most) => (instruction, L::default(), Some(most), operands()),
            });
        }
        let mut influence = Self {
            levels: given,
            forks: HashMap::new(),
        };
        let mut changed = true;
        while changed {
            changed = false;
            for (instruction, least, most, inputs) in &rules {
                let level = inputs
                    .iter()
                    .map(|&input| influence.level(input))
                    .fold(*least, L::max);
                changed |=
                    influence.raise(*instruction, most.map_or(level, |most| level.min(most)));
            }
            for &block in flow
                .blocks
                .iter()
                .filter(|&&block| flow.next(block).len() > 1)
            {
                let level = influence.level(block.terminator());
                if level > (influence.forks.get(&block)).map_or(L::default(), |fork| fork.level) {
                    influence.fork(flow, block, level);
                    changed = true;
                }
            }
        }
        influence
    }

    pub fn level(&self, value: Value) -> L {
        self.levels.get(&value).copied().unwrap_or_default()
    }

    fn raise(&mut self, value: Value, level: L) -> bool {
        level > self.level(value) && self.levels.insert(value, level) != Some(level)
    }

    fn fork(&mut self, flow: &Flow, block: Block, level: L) {
        let rejoin = flow.rejoin(block);
        let mut ways_to = HashMap::<Block, usize>::new();
        for &way in flow.next(block).iter().collect::<HashSet<_>>() {
            (flow.reach(way, rejoin).into_iter())
                .for_each(|reached| *ways_to.entry(reached).or_default() += 1);
        }
        // Paths join at a block that more of the branch's edges reach than reach one of its predecessors.
        for (&join, &count) in ways_to.iter().filter(|(_, count)| **count > 1) {
            let is_narrower = |before: &Block| {
                *before == block || ways_to.get(before).is_some_and(|&n| n < count)
            };
            if Some(join) == rejoin || flow.previous(join).iter().any(is_narrower) {
                let is_after = |from: &Block| {
                    *from == block || Some(*from) != rejoin && ways_to.contains_key(from)
                };
                for phi in join.instructions() {
                    let choices = phi.choices().into_iter().filter(|(_, from)| is_after(from));
                    if choices
                        .map(|(value, _)| value)
                        .collect::<HashSet<_>>()
                        .len()
                        > 1
                    {
                        self.raise(phi, level);
                    }
                }
            }
        }
        let region: HashSet<_> =
            (ways_to.into_keys().filter(|&other| Some(other) != rejoin)).collect();
        // Only a loop's exit branch lies in its own region, and only then can the region's values be used outside it.
        if region.contains(&block) {
            let made = region.iter().flat_map(|block| block.instructions());
            for user in made
                .flat_map(Value::users)
                .filter(|user| !region.contains(&user.block()))
            {
                self.raise(user, level);
            }
        }
        self.forks.insert(block, Fork { level, region });
    }
}
