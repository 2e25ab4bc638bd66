//! Finds the loads and the checks of an iteration that an unrolled group can make at its start.

use std::collections::{HashMap, HashSet};

use super::{Check, Plan};
use crate::llvm::{Binary, Integer, Module, Opcode, Value};
use crate::passes::flow::sources;
use crate::passes::ranges::idioms::operands_of;
use crate::passes::ranges::{Condition, Less};

/// The most stages in a group. The values from each stay in registers until their iteration uses them.
const MOST_STAGES: usize = 3;

/// Loads that a group makes for all its iterations at once, and the checks that it then makes in one branch.
pub struct Stage {
    pub loads: Vec<Value>,
    pub checks: Vec<Check>,
}

/// The first stage has the early loads. In `x[columns[starts[k]]]`, a second has the loads from `columns`, whose
/// indices the first has checked.
pub fn stages(plan: &Plan) -> Vec<Stage> {
    let (mut stages, mut left) = (Vec::<Stage>::new(), plan.unavoidable.clone());
    left.extend(plan.guarded.iter().map(|(check, _)| check));
    let mut allowed = plan.early.clone();
    while stages.len() < MOST_STAGES {
        let mut foreseen = Foreseen {
            plan,
            allowed: &allowed,
            answers: HashMap::new(),
        };
        let mut loads = allowed.clone();
        loads.retain(|load| foreseen.is(*load) && !stages.iter().any(|it| it.loads.contains(load)));
        let is_foreseen = |check: &mut Check| conditions(plan, *check).all(|it| foreseen.is(it));
        let checks: Vec<_> = left.extract_if(.., is_foreseen).collect();
        if checks.is_empty() && !stages.is_empty() {
            break;
        }
        stages.push(Stage { loads, checks });
        for &(load, after) in &plan.gathers {
            let is_checked = !plan.unavoidable[..after].iter().any(|it| left.contains(it));
            allowed.extend((is_checked && !allowed.contains(&load)).then_some(load));
        }
    }
    stages
}

/// The conditions of a check and of the branches that lead to it.
fn conditions(plan: &Plan, check: Check) -> impl Iterator<Item = Value> {
    let branches = plan.guards(check).iter().copied().chain([check]);
    branches.map(|(block, _)| block.terminator().operand(0))
}

/// The registers that hold one iteration's values while a group makes its checks. `live` are the instructions that a
/// thread needs if it does not panic.
pub fn held(module: &Module, plan: &Plan, live: &HashSet<Value>) -> usize {
    let stages = stages(plan);
    let checks = stages.iter().flat_map(|stage| &stage.checks);
    let mut roots = Vec::from_iter(checks.flat_map(|&check| conditions(plan, check)));
    if roots.is_empty() {
        return 0;
    }
    roots.extend(stages.iter().flat_map(|stage| &stage.loads));
    let early = sources(roots, |it| {
        plan.each.blocks.contains(&it.block()) && !matches!(it.opcode(), Opcode::Phi)
    });
    let is_later = |user: &Value| live.contains(user) && !early.contains(user);
    let kept =
        (early.iter()).filter(|it| it.integer_bits() != Some(1) && it.users().iter().any(is_later));
    kept.map(|&it| module.size_of_value(it).div_ceil(4)).sum()
}

/// What a check compares, if it passes exactly when an index is below a number that is the same in each iteration.
pub fn index_and_length(plan: &Plan, condition: Value, truth: bool) -> Option<[Value; 2]> {
    let Condition::Less(Less {
        a,
        b,
        margin: 1,
        is_signed: false,
    }) = Condition::of(condition, truth)
    else {
        return None;
    };
    let steps = sources(vec![b], |it| plan.each.blocks.contains(&it.block()));
    (!b.is_pointer() && steps.iter().all(|it| it.is_speculatable())).then_some([a, b])
}

/// Finds the values of an iteration that can be computed at the start of its group.
struct Foreseen<'a> {
    plan: &'a Plan,
    /// The loads that may be made there.
    allowed: &'a [Value],
    answers: HashMap<Value, bool>,
}

impl Foreseen<'_> {
    fn is(&mut self, value: Value) -> bool {
        let each = &self.plan.each;
        if !value.is_instruction() || !each.blocks.contains(&value.block()) {
            return true;
        }
        if let Some(&known) = self.answers.get(&value) {
            return known;
        }
        let answer = match value.opcode() {
            Opcode::Phi => value.block() == each.header && increment(self.plan, value).is_some(),
            _ => {
                (value.is_speculatable() || self.allowed.contains(&value))
                    && value.operands().into_iter().all(|it| self.is(it))
            }
        };
        *self.answers.entry(value).or_insert(answer)
    }
}

/// What each iteration adds to a loop variable or subtracts from it, if that is loop-invariant. For an address, it is a
/// number of elements.
pub fn increment(plan: &Plan, phi: Value) -> Option<Value> {
    let next = phi.choice(plan.each.latch);
    let is_fixed =
        |value: &Value| !value.is_instruction() || !plan.each.blocks.contains(&value.block());
    let operands = next.is_instruction().then(|| next.operands())?;
    let (fixed, moving): (Vec<_>, Vec<_>) = operands.into_iter().partition(is_fixed);
    let adds = matches!(next.origin(), Some(Integer::Binary(Binary::Add)))
        || (matches!(next.opcode(), Opcode::Address) || operands_of(next, Binary::Sub).is_some())
            && next.operand(0) == phi;
    (adds && moving == [phi] && fixed.len() == 1).then(|| fixed[0])
}
