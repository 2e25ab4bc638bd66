//! Decides how to transform a loop: which checks a test before it can cover, and which loads may be made early.

use std::rc::Rc;

use warpsmith_abi::annotations::IS_WITHIN;

use super::counting::count;
use super::{Check, Plan, Stride, conditional};
use crate::llvm::{Binary, Block, Opcode, UNCHANGING, Value};
use crate::passes::flow::sources;
use crate::passes::guards::meetings::Meeting;
use crate::passes::loops::ROLLED;
use crate::passes::ranges::{
    Aim, Claim, Definition, KNOWN, Loop, Needs, Polynomial, Ranges, limits,
};
use crate::passes::specialise::alignment::{self, WIDEST};
use crate::passes::specialise::arguments::Launcher;
use crate::passes::specialise::early_loads;
use crate::passes::specialise::twins::Twins;

/// Plans an innermost loop. Different threads may run different copies of the loop, so one with a barrier or a warp
/// operation gets a plan only if all of a block's threads must take the same copies.
pub fn plan(twins: &mut Twins, each: &Rc<Loop>, launcher: &mut Launcher) -> Option<Plan> {
    let instructions: Vec<_> = each
        .blocks
        .iter()
        .flat_map(|block| block.instructions())
        .collect();
    let is_meeting =
        |it: Value| it.callee().is_some_and(Value::is_function) && Meeting::of(it).is_some();
    let has_meetings = instructions.iter().any(|&it| is_meeting(it));
    (instructions
        .iter()
        .all(|&it| may_copy(it) || is_meeting(it)))
    .then_some(())?;
    let mut plan = Plan {
        each: each.clone(),
        test: None,
        covered: Vec::new(),
        has_checks: false,
        unavoidable: Vec::new(),
        guarded: Vec::new(),
        count: None,
        strides: Vec::new(),
        conditional: Vec::new(),
        pointers: Vec::new(),
        reads_buffer: false,
        early: Vec::new(),
        gathers: Vec::new(),
        aligned: None,
        uniform: None,
    };
    let mut checks_passes = false;
    let passes = twins.ranges.passes(each);
    for &block in &each.blocks {
        let ranges = &twins.ranges;
        if ranges.flow.next(block).len() == block.successors().len()
            || ranges.passed.iter().any(|(passed, _)| *passed == block)
        {
            continue;
        }
        let check = (!has_meetings).then(|| ranges.flow.check(block))?;
        if let Some((condition, truth)) = check
            && let Some(test) = test_before(twins, each, block, condition, truth)
        {
            plan.test = Some(plan.test.map_or(test, |others| {
                twins.ranges.module.before(each.before.terminator()).binary(
                    Binary::And,
                    others,
                    test,
                )
            }));
            plan.covered.push((block, truth));
            continue;
        }
        let ranges = &twins.ranges;
        let order = |atom| (ranges.atoms[atom].rank, atom);
        let mut facts = ranges
            .flow
            .next(block)
            .iter()
            .flat_map(|&next| ranges.added_on_way(block, next));
        checks_passes |=
            facts.any(|fact| fact.latest.is_none_or(|atom| order(atom) <= order(passes)));
        plan.has_checks = true;
        match check
            .map(|(_, truth)| (block, truth))
            .zip(guards(ranges, each, block))
        {
            Some((check, guards)) if guards.is_empty() => plan.unavoidable.push(check),
            guarded => plan.guarded.extend(guarded),
        }
    }
    if !each.latch.terminator().closes_loop_with(ROLLED) {
        plan.count = count(twins, each);
    }
    let may_stop = plan.count.as_ref().is_some_and(|count| count.may_stop);
    if has_meetings {
        let limits = &plan.count.as_ref().filter(|_| !may_stop)?.limits;
        limits.iter().all(|it| it.is_uniform).then_some(())?;
    }
    let is_unavoidable = |access: &Value| {
        twins
            .ranges
            .dominators
            .dominates(access.block(), each.latch)
    };
    let is_access = |access: &Value| {
        matches!(access.opcode(), Opcode::Load | Opcode::Store) && plan.count.is_some()
    };
    let (accesses, avoidable): (Vec<_>, Vec<_>) = (instructions.into_iter())
        .filter(is_access)
        .partition(is_unavoidable);
    for access in accesses {
        let Some(stride) = stride(twins, each, access.operand(access.address_operand())) else {
            if !checks_passes && !may_stop {
                plan.gathers.extend(gather(twins, &plan, access));
            }
            continue;
        };
        plan.strides.push((access, stride));
        // In a loop with no checks, the load is sure to happen. Otherwise the proof that it is in bounds must not rest
        // on a check. It cannot if no check gives a fact about the iteration number or an earlier atom.
        let is_load = matches!(access.opcode(), Opcode::Load) && access.is_plain_access();
        if let Some((buffer, _)) = twins.ranges.offset_in_buffer(access)
            && is_load
        {
            plan.reads_buffer = true;
            if buffer.is_unchanging()
                && !may_stop
                && (!plan.has_checks
                    || !checks_passes
                        && early_loads::is_safe(&mut twins.ranges, access, &each.blocks))
            {
                // The backend can work this out itself only for an address that is a few instructions away from its
                // buffer.
                access.mark(UNCHANGING);
                plan.early.push(access);
            }
        }
    }
    plan.conditional = conditional::plan(twins, each, &avoidable);
    plan.aligned = aligned(twins, &plan, launcher);
    plan.uniform = uniform(twins, &plan, launcher);
    Some(plan)
}

/// The branches that decide whether an iteration reaches `block`, if only one path leads there.
fn guards(ranges: &Ranges, each: &Loop, mut block: Block) -> Option<Vec<Check>> {
    let mut guards = Vec::new();
    while !ranges.dominators.dominates(block, each.latch) {
        let &[above] = ranges.flow.previous(block) else {
            return None;
        };
        if ranges.flow.next(above).len() > 1 {
            guards.push((above, above.branches()?[0] == block));
        }
        block = above;
    }
    Some(guards)
}

/// An item of [`Plan::gathers`], if `load` can be one.
fn gather(twins: &mut Twins, plan: &Plan, load: Value) -> Option<(Value, usize)> {
    let ranges = &mut twins.ranges;
    let is_before = |(block, _): &Check| {
        *block != load.block() && ranges.dominators.dominates(*block, load.block())
    };
    let (before, after) = (plan.unavoidable).split_at(plan.unavoidable.partition_point(is_before));
    let tests = after.iter().map(|(block, _)| block.terminator()).collect();
    let is_tested = sources(tests, |it| {
        it == load || !it.is_plain_access() && !matches!(it.opcode(), Opcode::Phi)
    });
    (is_tested.contains(&load) && early_loads::is_safe(ranges, load, &plan.each.blocks)).then(
        || {
            load.mark(UNCHANGING);
            (load, before.len())
        },
    )
}

fn uniform(twins: &mut Twins, plan: &Plan, launcher: &mut Launcher) -> Option<(Vec<Value>, Value)> {
    let ranges = &mut twins.ranges;
    let mut loads = plan.early.clone();
    loads.retain(|&load| {
        let offset = ranges
            .offset_in_buffer(load)
            .map(|(_, offset)| offset.polynomial)
            .unwrap_or_default();
        let is_of_block = |atom| {
            matches!(
                ranges.atoms[atom].definition,
                Definition::Block(_) | Definition::Passes(_)
            )
        };
        offset
            .atoms()
            .all(|atom| ranges.atoms[atom].rank == KNOWN || is_of_block(atom))
    });
    loads.first()?;
    let builder = ranges.module.before(plan.each.before.terminator());
    let thread = builder.intrinsic("llvm.nvvm.read.ptx.sreg.tid.x", &[], &[]);
    let zero = builder.binary(
        Binary::And,
        thread,
        launcher.argument(ranges, &builder, &0.into())?,
    );
    Some((loads, builder.resize(zero, 64, false)))
}

/// The early loads that read consecutive elements, and a test from the launcher that their first addresses are aligned.
fn aligned(twins: &mut Twins, plan: &Plan, launcher: &mut Launcher) -> Option<(Vec<Value>, Value)> {
    let (ranges, mut loads, mut excess) = (&mut twins.ranges, Vec::new(), Polynomial::default());
    let (module, passes) = (ranges.module, ranges.passes(&plan.each));
    for &load in plan.early.iter().filter(|&&load| module.is_number(load)) {
        let ((buffer, offset), size) = (
            ranges.offset_in_buffer(load)?,
            module.size_of_value(load) as i128,
        );
        let (step, first) = offset.polynomial.split(passes);
        if step.as_constant() == Some(size)
            && (2..WIDEST).contains(&size)
            && let Some(more) = alignment::excess(ranges, buffer, &first)
        {
            excess = &excess + &more;
            loads.push(load);
        }
    }
    loads.first()?;
    let builder = module.before(plan.each.before.terminator());
    let excess = launcher.argument(ranges, &builder, &excess)?;
    Some((
        loads,
        builder.binary(Binary::Eq, excess, excess.with_value(0)),
    ))
}

fn may_copy(instruction: Value) -> bool {
    let Some(callee) = instruction
        .callee()
        .filter(|_| !instruction.is_pure() && !instruction.declares_scope())
    else {
        return true;
    };
    let name = callee.inline_assembly().unwrap_or_else(|| callee.name());
    let harmless = [
        "llvm.mem",
        "llvm.lifetime",
        IS_WITHIN,
        "atom.",
        "red.",
        "ld.",
        "st.",
        "cvta.",
    ];
    harmless.iter().any(|start| name.starts_with(start))
}

/// Emits a test before the loop that is true only if the check passes in every iteration.
fn test_before(
    twins: &mut Twins,
    each: &Loop,
    block: Block,
    condition: Value,
    truth: bool,
) -> Option<Value> {
    let (known, aim) = (
        twins.ranges.known_in(block),
        Aim::Before(twins.ranges.rank_in(each.header)),
    );
    let (needs, mut of_launcher) = (
        twins.ranges.ensure(condition, truth, &known, aim)?,
        Needs::default(),
    );
    let test = all(twins, &needs, each.before, &mut of_launcher)?;
    twins.ranges.rely(&of_launcher);
    Some(test)
}

/// Emits a test of the claims in `needs` that the kernel must check. The others are added to `of_launcher`.
fn all(twins: &mut Twins, needs: &Needs, block: Block, of_launcher: &mut Needs) -> Option<Value> {
    let (module, mut tests) = (twins.ranges.module, Vec::new());
    let join = |tests: Vec<Value>, operation| {
        tests
            .into_iter()
            .reduce(|a, b| module.before(block.terminator()).binary(operation, a, b))
    };
    for number in needs.iter() {
        match twins.ranges.claims[number].clone() {
            Claim::Tested(polynomial) => tests.push(is_natural(twins, &polynomial, block)?),
            Claim::Any(choices) if twins.ranges.claims.is_tested(number) => {
                let choices = choices
                    .iter()
                    .filter_map(|choice| all(twins, choice, block, of_launcher))
                    .collect();
                tests.push(join(choices, Binary::Or)?);
            }
            _ => of_launcher.add(&Needs::of(number)),
        }
    }
    Some(join(tests, Binary::And).unwrap_or(module.integer(1, 1)))
}

/// Emits a test that `polynomial` is not negative. It compares the positive terms with the negative ones, in a width
/// that holds both.
fn is_natural(twins: &mut Twins, polynomial: &Polynomial, block: Block) -> Option<Value> {
    let (polynomial, predicate) = match polynomial.constant_term() {
        -1 => (polynomial + 1, Binary::Ugt),
        _ => (polynomial.clone(), Binary::Uge),
    };
    let added: Polynomial = polynomial
        .terms()
        .iter()
        .copied()
        .filter(|&(_, coefficient)| coefficient > 0)
        .collect();
    let (taken, known) = (&added - &polynomial, twins.ranges.known_in(block));
    let mut fit = |(bits, is_signed)| {
        let mut within = |side| {
            twins
                .ranges
                .within(side, limits(bits, is_signed), &known, Aim::Certain)
        };
        Some((bits, is_signed, within(&added)?.and(&within(&taken)?)))
    };
    let (bits, is_signed, needs) = [(32, false), (32, true), (64, false), (64, true)]
        .into_iter()
        .find_map(&mut fit)?;
    twins.ranges.rely(&needs);
    let predicate = match (is_signed, predicate) {
        (false, _) => predicate,
        (_, Binary::Ugt) => Binary::Sgt,
        _ => Binary::Sge,
    };
    let (a, b) = (
        twins.emit(&added, bits, block)?,
        twins.emit(&taken, bits, block)?,
    );
    // An operand can be poison if the loop never reaches the check, so freeze the result.
    let builder = twins.ranges.module.before(block.terminator());
    Some(builder.freeze(builder.binary(predicate, a, b)))
}

fn stride(twins: &mut Twins, each: &Loop, address: Value) -> Option<Stride> {
    let ranges = &mut twins.ranges;
    let (form, passes) = (
        address.bits().map(|_| ranges.form(address))?,
        ranges.passes(each),
    );
    let ((step, first), rank) = (form.polynomial.split(passes), ranges.rank_in(each.header));
    (ranges.atoms.rank(&step) < rank && ranges.atoms.rank(&first) < rank).then_some(())?;
    let stride = match step.as_constant() {
        Some(bytes) => Stride::Constant(i32::try_from(bytes).ok()?.into()),
        None => {
            let (bytes, known) = (step.common_factor(), ranges.known_in(each.before));
            let (count, rest) = step.divide(&bytes.into());
            let (count, bytes) = if rest.terms().is_empty() && bytes < 1 << 31 {
                (count, bytes)
            } else {
                (step, 1)
            };
            let needs = ranges.within(&count, limits(32, true), &known, Aim::Fits)?;
            let (count, module) = (twins.emit(&count, 32, each.before)?, twins.ranges.module);
            twins.ranges.rely(&needs);
            // `ptxas` adds such a product in one instruction, but only if it sees a signed 32-bit factor.
            let builder = module.before(each.before.terminator());
            let wide = builder.resize(count, 64, true);
            module.conceal(wide, 0, 32);
            Stride::Variable(builder.binary(Binary::Mul, wide, module.integer(64, bytes)))
        }
    };
    twins.ranges.rely(&form.needs);
    Some(stride)
}
