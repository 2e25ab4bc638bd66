//! Works out the ranges of a kernel's integers, in terms of what the launcher knows.
//!
//! An index such as `y * width + x` has no constant range, so LLVM cannot remove its bounds check. But it is below
//! `height * width`, and the launcher can compare that with the buffer's length. This analysis finds such symbolic
//! bounds.
//!
//! Each value is represented as a `polynomial` in unknowns, called `atoms`: parameters, the thread's position, a loop's
//! iteration number, a quotient, a value from memory. `forms` builds those polynomials, with `inputs` and `operations`,
//! and `induction` does so for loop variables. `conditions` turns each branch into *facts*, polynomials that are known
//! not to be negative in the blocks that only that branch leads to. From the facts, `proof` shows that another
//! polynomial is not negative.
//!
//! A proof may rest on assumptions, called `claims`, such as that a length is at least `height * width`. The set of
//! claims that a result rests on is its *needs*. The result is true only in launches that meet those claims. So a pass
//! that changes the kernel because of a proof must [`rely`](Ranges::rely) on the proof's needs, which then become
//! conditions of the entry.
//!
//! An atom stands for the value that its instruction produced most recently. That is sound because a fact is used only
//! in blocks that the fact's branch dominates, where the instruction cannot have run again since. The analysis treats
//! whatever it cannot express as a polynomial as unknown, and gives up on a goal after a fixed number of steps.

mod atoms;
mod claims;
mod conditions;
mod forms;
mod guesses;
pub mod idioms;
mod induction;
mod inputs;
mod operations;
mod polynomial;
mod proof;
mod risks;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

pub use atoms::{Atoms, Definition, Fact, Facts, KNOWN, LARGEST_SIZE};
pub use claims::{Claim, Claims, Needs};
pub use conditions::{Condition, Less};
pub use forms::{Form, limits};
pub use induction::Loop;
pub use inputs::field;
pub use polynomial::{Atom, Monomial, Polynomial};
pub use proof::Aim;
use warpsmith_abi::annotations::IS_WITHIN;
use warpsmith_abi::entry::Kind;

use super::flow::{Dominators, Flow};
use crate::llvm::{Block, Module, Value};
use induction::Source;

/// The longest kernel that is analysed. The limit keeps each atom's number within 16 bits.
const MOST_INSTRUCTIONS: usize = 12_000;
/// The steps that all searches together may take for each instruction.
const FUEL_PER_INSTRUCTION: usize = 60;
/// A block keeps this many of its earliest facts, which bound the thread's position, and this many of its latest.
const MOST_FACTS: usize = 24;

pub struct Ranges<'a> {
    pub module: &'a Module<'a>,
    pub flow: Flow,
    pub dominators: Dominators,
    pub loops: Vec<Rc<Loop>>,
    pub atoms: Atoms,
    pub claims: Claims,
    /// The blocks whose check cannot fail, each with the claims that the proof needs.
    pub passed: Vec<(Block, Needs)>,
    /// Whether some of those claims are risky; see `risks`.
    pub takes_risk: bool,
    /// The claims that the changes made so far depend on.
    pub relied_on: Needs,
    /// The values that have a form so far.
    pub formed: Vec<Value>,
    innermost: HashMap<Block, Rc<Loop>>,
    forms: HashMap<Value, Form>,
    /// `known` has the facts that hold in each block, and `on_way` the facts that each edge adds.
    known: HashMap<Block, Rc<[Rc<Fact>]>>,
    on_way: HashMap<(Block, Block), Facts>,
    kind: Kind,
    fixed_block: Option<[usize; 3]>,
    /// The guesses about loops that an earlier attempt found to be wrong.
    refuted: HashSet<Source>,
    may_guess: bool,
    fuel: usize,
    total_fuel: usize,
}

impl<'a> Ranges<'a> {
    /// Analyses an entry of this `kind`, unless it is very long or never returns. If `checks` is given, this also tries to
    /// prove that each check passes, using only the claims that this [`Aim`] allows.
    pub fn of(
        module: &'a Module<'a>,
        kernel: Value,
        kind: Kind,
        fixed_block: Option<[usize; 3]>,
        checks: Option<Aim>,
    ) -> Option<Self> {
        const TRIES_WITH_GUESSES: usize = 3;
        let (length, mut refuted) = (kernel.instructions().len(), HashSet::new());
        (0..=TRIES_WITH_GUESSES).find_map(|tries| {
            let flow = Flow::of(kernel);
            (length <= MOST_INSTRUCTIONS && !flow.blocks.is_empty()).then_some(())?;
            let dominators = flow.dominators();
            let loops = simple_loops(&flow, &dominators);
            let mut ranges = Self {
                // An outer loop comes before those within it.
                innermost: loops
                    .iter()
                    .flat_map(|each| each.blocks.iter().map(|&block| (block, each.clone())))
                    .collect(),
                module,
                flow,
                dominators,
                loops,
                atoms: Atoms::default(),
                claims: Claims::default(),
                passed: Vec::new(),
                takes_risk: false,
                relied_on: Needs::default(),
                formed: Vec::new(),
                forms: HashMap::new(),
                known: HashMap::new(),
                on_way: HashMap::new(),
                kind,
                fixed_block,
                refuted: refuted.clone(),
                may_guess: tries < TRIES_WITH_GUESSES,
                fuel: 0,
                total_fuel: FUEL_PER_INSTRUCTION * (length + 100),
            };
            let wrong = ranges.walk(checks);
            refuted.extend(&wrong);
            wrong.is_empty().then_some(ranges)
        })
    }

    /// Visits every block, and returns the guesses about loops that turned out to be wrong.
    fn walk(&mut self, checks: Option<Aim>) -> Vec<Source> {
        let mut guesses = Vec::new();
        for block in self.flow.blocks.clone() {
            let mut known = match (self.dominators.above(block), self.flow.previous(block)) {
                (None, _) => Vec::new(),
                (_, &[only]) => self.known_on_way(only, block),
                (Some(above), _) => self.known[&above].to_vec(),
            };
            if known.len() > 2 * MOST_FACTS {
                known.drain(MOST_FACTS..known.len() - MOST_FACTS);
            }
            self.known.insert(block, known.clone().into());
            if let Some(each) = self.innermost(block).filter(|each| each.header == block) {
                guesses.extend(
                    self.enter(&each)
                        .into_iter()
                        .map(|guess| (each.clone(), guess)),
                );
            }
            self.believe_promises(block, known);
            self.leave(block, checks);
        }
        guesses.retain(|(each, guess)| !self.confirm(each, guess));
        guesses.into_iter().map(|(_, guess)| guess.source).collect()
    }

    /// Adds the facts from `IS_WITHIN` annotations, by which the device library promises that an index is in a range. A
    /// promise holds for its whole block, unless a call before it may not return.
    fn believe_promises(&mut self, block: Block, mut known: Facts) {
        let goes_on = |it: &Value| {
            it.callee().is_none() || it.is_pure() || it.declares_scope() || it.calls(IS_WITHIN)
        };
        for promise in block
            .instructions()
            .into_iter()
            .take_while(goes_on)
            .filter(|it| it.calls(IS_WITHIN))
        {
            let [index, start, end] = [0, 1, 2].map(|i| promise.operand(i));
            for (a, b, margin) in [(index, end, 1), (start, index, 0)] {
                let less = Condition::Less(Less {
                    a,
                    b,
                    margin,
                    is_signed: false,
                });
                known.extend(self.facts_from(vec![less], &known));
            }
            self.known.insert(block, known.clone().into());
        }
    }

    /// Records the facts that the branch at the end of `block` adds to each edge. A check that is proven to pass adds
    /// none.
    fn leave(&mut self, block: Block, checks: Option<Aim>) {
        let (Some(ways), known) = (
            block.branches().filter(|[yes, no]| yes != no),
            self.known_in(block),
        ) else {
            return;
        };
        if let Some(needs) = checks.and_then(|aim| self.pass(block, &known, aim)) {
            return self.passed.push((block, needs));
        }
        for (way, truth) in ways.into_iter().zip([true, false]) {
            if self.flow.place(way).is_some() {
                let facts = self.facts_of(block.terminator().operand(0), truth, &known);
                self.on_way.insert((block, way), facts);
            }
        }
    }

    /// Proves that the check at the end of `block` passes.
    fn pass(&mut self, block: Block, known: &[Rc<Fact>], aim: Aim) -> Option<Needs> {
        let (condition, passes) = self.flow.check(block)?;
        let needs = self.ensure(condition, passes, known, aim)?;
        if aim != Aim::Check {
            return Some(needs);
        }
        if !self.takes_risk && self.is_risky(block, (condition, passes), &needs) {
            let certain = self.ensure(condition, passes, known, Aim::Fits);
            if certain.is_some() || self.kind == Kind::Cautious {
                return certain;
            }
            self.takes_risk = true;
        }
        Some(self.or_not_reached(needs, known))
    }

    /// Weakens `needs`: it is also enough that the launch's parameters contradict `known`, so that no thread gets here.
    fn or_not_reached(&mut self, needs: Needs, known: &[Rc<Fact>]) -> Needs {
        let mut choices = vec![needs];
        for fact in known
            .iter()
            .rev()
            .filter(|fact| self.atoms.rank(&fact.polynomial) == KNOWN)
            .take(3)
        {
            choices.push(
                fact.needs
                    .and(&self.claims.need(Claim::Holds(&-&fact.polynomial + -1))),
            );
        }
        self.claims.any(choices).unwrap_or_default()
    }

    /// Whether a proof may assume anything that an ordinary launch meets. Otherwise it assumes only that sizes fit in
    /// 31 bits.
    pub fn is_hopeful(&self) -> bool {
        self.kind != Kind::Narrow
    }

    pub fn rely(&mut self, needs: &Needs) {
        self.relied_on.add(needs);
    }

    pub fn innermost(&self, block: Block) -> Option<Rc<Loop>> {
        self.innermost.get(&block).cloned()
    }

    /// The rank of what `block` computes.
    pub fn rank_in(&self, block: Block) -> usize {
        atoms::AT_START + 1 + self.flow.place(block).unwrap_or(self.flow.blocks.len())
    }

    pub fn known_in(&self, block: Block) -> Rc<[Rc<Fact>]> {
        self.known.get(&block).cloned().unwrap_or_default()
    }

    /// What holds where `value` is computed.
    pub fn known_at(&self, value: Value) -> Rc<[Rc<Fact>]> {
        if value.is_instruction() {
            self.known_in(value.block())
        } else {
            Rc::default()
        }
    }

    /// What the branch from `from` to `to` adds.
    pub fn added_on_way(&self, from: Block, to: Block) -> &[Rc<Fact>] {
        self.on_way.get(&(from, to)).map_or(&[], |facts| facts)
    }

    pub fn known_on_way(&self, from: Block, to: Block) -> Facts {
        [&self.known_in(from), self.added_on_way(from, to)].concat()
    }
}

/// The loops, in the order of their headers. If any loop lacks a single entry edge and a single back edge, the result
/// is empty.
fn simple_loops(flow: &Flow, dominators: &Dominators) -> Vec<Rc<Loop>> {
    let all = flow.loops();
    let headers: HashSet<_> = all.iter().map(|each| each.header).collect();
    let simple = |each: &super::flow::Loop| {
        let (header, &[latch]) = (each.header, &each.latches[..]) else {
            return None;
        };
        let &[a, b] = flow.previous(header) else {
            return None;
        };
        let before = if a == latch { b } else { a };
        let in_order = |mut blocks: Vec<Block>| {
            blocks.sort_by_key(|&block| flow.place(block));
            blocks
        };
        let blocks = in_order(each.body.iter().copied().collect());
        (dominators.dominates(header, latch) && before.successors() == [header]).then(|| {
            let is_innermost = !blocks[1..].iter().any(|block| headers.contains(block));
            Rc::new(Loop {
                header,
                before,
                latch,
                blocks,
                exits: in_order(flow.exits(each)),
                is_innermost,
            })
        })
    };
    all.iter()
        .map(simple)
        .collect::<Option<_>>()
        .unwrap_or_default()
}
