//! Computes the trip count of a loop, from the exits that depend only on its iteration number.

use crate::llvm::{Binary, Block, Builder, Value};
use crate::passes::ranges::{Aim, KNOWN, Loop, Polynomial, limits};
use crate::passes::specialise::twins::Twins;

/// The most iterations in one unrolled group.
pub const MOST_PASSES: usize = 16;
/// The most limits that a loop may have. Each takes a register, and two instructions in each unrolled round.
const MOST_LIMITS: usize = 3;

/// One bound on the trip count: it allows `k` iterations exactly if `k * step` is at most `span`. Multiplying `step` by
/// [`MOST_PASSES`] does not overflow.
#[derive(Clone, Copy)]
pub struct Limit {
    pub span: Value,
    pub step: Value,
    pub is_of_latch: bool,
    /// Whether the span comes from memory, as a sparse row's length does. It then differs between the lanes of a warp.
    pub is_ragged: bool,
    /// Whether the launcher knows the span and the step, so that they are the same in all threads.
    pub is_uniform: bool,
}

/// The trip count. Each iteration that all the limits allow reaches the latch, unless the loop `may_stop`. The latch
/// continues to the next iteration exactly if its own limits allow that one.
#[derive(Clone)]
pub struct Count {
    pub limits: Vec<Limit>,
    /// Whether it has other exits too, as `any` and `position` have. No iteration is then sure to happen.
    pub may_stop: bool,
    /// The exits that the limits decide, other than the latch, each with the value of its condition that stays in the
    /// loop.
    pub exits: Vec<(Block, bool)>,
    /// The longest group worth making, a power of two. Unless it is [`MOST_PASSES`], a group twice as long could never
    /// run.
    pub longest_group: usize,
}

impl Count {
    /// Of two limits that advance together, as in a `zip`, only the nearer one matters.
    fn add(&mut self, builder: &Builder, limit: Limit) {
        let is_alike =
            |it: &&mut Limit| it.step == limit.step && it.is_of_latch == limit.is_of_latch;
        match self.limits.iter_mut().find(is_alike) {
            Some(it) => {
                it.span = builder.intrinsic("llvm.umin", &[it.span], &[it.span, limit.span]);
                it.is_ragged |= limit.is_ragged;
                it.is_uniform &= limit.is_uniform;
            }
            None => self.limits.push(limit),
        }
    }
}

pub fn count(twins: &mut Twins, each: &Loop) -> Option<Count> {
    let mut count = Count {
        limits: Vec::new(),
        exits: Vec::new(),
        may_stop: false,
        longest_group: MOST_PASSES,
    };
    for &exit in &each.exits {
        match limits_at(twins, each, exit, &mut count.longest_group) {
            Some(limits) => {
                let builder = twins.ranges.module.before(each.before.terminator());
                (limits.into_iter()).for_each(|limit| count.add(&builder, limit));
            }
            None if exit == each.latch => return None,
            None => {
                count.may_stop = true;
                continue;
            }
        }
        if exit != each.latch {
            count
                .exits
                .push((exit, each.blocks.contains(&exit.branches()?[0])));
        }
    }
    let is_plain = each.exits.contains(&each.latch) || each.latch.successors() == [each.header];
    (is_plain && (1..=MOST_LIMITS).contains(&count.limits.len())).then_some(count)
}

/// The limits that decide an exit, if it depends only on the iteration number. They may lower `longest_group`.
fn limits_at(
    twins: &mut Twins,
    each: &Loop,
    exit: Block,
    longest_group: &mut usize,
) -> Option<Vec<Limit>> {
    twins
        .ranges
        .dominators
        .dominates(exit, each.latch)
        .then_some(())?;
    let (passes, known) = (
        twins.ranges.passes(each),
        twins.ranges.known_in(each.before),
    );
    let variables = each
        .header
        .phis()
        .into_iter()
        .filter(|phi| phi.bits().is_some());
    let moves: Vec<_> = variables
        .map(|phi| twins.ranges.form(phi).polynomial.split(passes).0)
        .collect();
    let (is_of_latch, (bounds, needs)) = (exit == each.latch, twins.ranges.bounds_at(each, exit)?);
    if let ([bound], true) = (&bounds[..], is_of_latch) {
        twins.ranges.rely(&needs);
        end_on_index(twins, each, bound);
    }
    let mut limits = Vec::new();
    for bound in bounds {
        let (step, first) = bound.split(passes);
        // The `k`th iteration has number `k - 1`. The latch's test for it is made one iteration earlier still.
        let (step, early) = (-&step, if is_of_latch { 2 } else { 1 });
        let span = &first + &step.times(&early.into())?;
        let is_ragged = twins.ranges.is_loaded(&span);
        let is_uniform = [&span, &step]
            .iter()
            .all(|it| twins.ranges.atoms.rank(it) == KNOWN);
        let mut is_too_long = |group: usize| {
            let excess = &(&step.times(&(group as i128).into())? - &span) + -1;
            twins.ranges.prove(excess, &known, Aim::Certain)
        };
        while *longest_group > 1 && is_too_long(*longest_group).is_some() {
            *longest_group /= 2;
        }
        // The span may be available only in the unit of one of the loop's variables, such as bytes.
        let units = moves
            .iter()
            .filter_map(|it| it.divide(&step).0.as_constant());
        let mut units = [1]
            .into_iter()
            .chain(units.map(i128::abs).filter(|&unit| unit > 1));
        let [span, step] = units.find_map(|unit| {
            let [span, step] = [&span, &step].map(|it| it.times(&unit.into()));
            emit(twins, each.before, &span?, &step?)
        })?;
        limits.push(Limit {
            span,
            step,
            is_of_latch,
            is_ragged,
            is_uniform,
        });
    }
    twins.ranges.rely(&needs);
    Some(limits)
}

/// If a counter exists only for the latch's test, as in `step_by`, makes the latch test an index that advances with it
/// instead. The counter then becomes dead.
fn end_on_index(twins: &mut Twins, each: &Loop, bound: &Polynomial) -> Option<()> {
    let (branch, passes) = (each.latch.terminator(), twins.ranges.passes(each));
    let is_tested = |phi: Value| {
        let operands = branch.operand(0).operands();
        operands.contains(&phi) || operands.contains(&phi.choice(each.latch))
    };
    let is_counter = |phi: Value| {
        let next = phi.choice(each.latch);
        let own = [phi, next, branch.operand(0)];
        [phi, next]
            .iter()
            .flat_map(|it| it.users())
            .all(|user| own.contains(&user))
    };
    let variables = each.header.phis();
    let mut tested = variables.iter().copied().filter(|&phi| is_tested(phi));
    tested.next().filter(|&phi| is_counter(phi))?;
    variables
        .into_iter()
        .filter(|phi| matches!(phi.integer_bits(), Some(32 | 64)) && !is_counter(*phi))
        .find_map(|phi| {
            let (next, ranges) = (phi.choice(each.latch), &mut twins.ranges);
            let index = ranges.form(next);
            let last = Some(&index.polynomial + bound)
                .filter(|last| ranges.atoms.rank(last) < ranges.atoms[passes].rank)?;
            let mut needs = index.needs;
            for (number, block) in [(&index.polynomial, each.latch), (&last, each.before)] {
                needs.add(&ranges.within(
                    number,
                    limits(32, false),
                    &ranges.known_in(block),
                    Aim::Fits,
                )?);
            }
            let (last, next) = (twins.emit(&last, 32, each.before)?, twins.low(next));
            twins.ranges.rely(&needs);
            let test = if each.latch.branches()?[0] == each.header {
                Binary::Ule
            } else {
                Binary::Ugt
            };
            // The index may be poison after the last iteration, where nothing used it before.
            let builder = twins.ranges.module.before(branch);
            branch.set_operand(
                0,
                builder.binary(test, builder.freeze(next), builder.freeze(last)),
            );
            Some(())
        })
}

/// Emits the span and the step as unsigned numbers. A negative span becomes 0, which also allows no iteration, provided
/// that the step is not 0.
fn emit(
    twins: &mut Twins,
    block: Block,
    span: &Polynomial,
    step: &Polynomial,
) -> Option<[Value; 2]> {
    let (known, ranges) = (twins.ranges.known_in(block), &mut twins.ranges);
    let (is_signed, sign) = match ranges.prove(span.clone(), &known, Aim::Fits) {
        Some(needs) => (false, needs),
        None => (true, ranges.prove(step + -1, &known, Aim::Exact)?),
    };
    let (bits, fits) = [32, 64].into_iter().find_map(|bits| {
        let range = limits(bits, is_signed);
        let room = &-step + range[1] / MOST_PASSES as i128;
        let fits = ranges.within(span, range, &known, Aim::Fits)?;
        Some((bits, fits.and(&ranges.prove(room, &known, Aim::Fits)?)))
    })?;
    let (mut span, step) = (
        twins.emit(span, bits, block)?,
        twins.emit(step, bits, block)?,
    );
    twins.ranges.rely(&sign.and(&fits));
    let builder = twins.ranges.module.before(block.terminator());
    if is_signed {
        span = builder.intrinsic("llvm.smax", &[span], &[span, span.with_value(0)]);
    }
    // An operand can be poison if the loop ends before it reaches this exit, so freeze both.
    Some([span, step].map(|it| {
        if it.is_constant() {
            it
        } else {
            builder.freeze(it)
        }
    }))
}
