//! Unrolls a counted loop, by putting *groups* of iterations in front of it.
//!
//! First comes a loop that runs, say, eight iterations in each *round*, then one group of four and one of two. Each
//! runs only if that many iterations are left. If the loop reads consecutive elements, a loop with 16-byte loads comes
//! before those. The original loop is unchanged, and runs whatever iterations remain.
//!
//! A group starts with the loads that may be made early, so that all are in flight at once. It then makes, in one
//! branch, all the checks that depend only on those loads and on the counters, even those inside an `if`. `foresight`
//! may find further such stages. If a check fails, the group has had no side effect yet, and is skipped. The original loop then reaches the
//! failing check after exactly the same side effects as without unrolling.

use std::collections::{HashMap, HashSet};

use super::counting::{Limit, MOST_PASSES};
use super::foresight::{Stage, held, increment, index_and_length, stages};
use super::{Check, Plan, Stride, conditional, pointers};
use crate::llvm::{Binary, Block, Builder, Copies, Module, Opcode, Value};
use crate::passes::guards::uniformity::WARP;
use crate::passes::loops::ROLLED;
use crate::passes::pinned_loads;
use crate::passes::ranges::idioms::operands_of;
use crate::passes::specialise::alignment::WIDEST;

/// The most instructions in a round, and the most bytes that a round of over four iterations may load.
const MOST_INSTRUCTIONS: usize = 200;
const MOST_LOADED: usize = 128;
/// The most bytes that a round may load if `ptxas` cannot spread the loads out, because they are wide or come before
/// branches.
const MOST_HELD: usize = 64;
/// The most instructions in a loop's body for it to be unrolled sixteen times.
const SHORT_PASS: usize = 8;
/// The instructions in an `f64` division or square root.
const LONG_OPERATION: usize = 40;

/// Unrolls the loop, and returns the checks that each group makes in one branch.
pub fn unroll(module: &Module, plan: &mut Plan, live: &HashSet<Value>) -> Vec<Check> {
    let Some(count) = plan.count.clone() else {
        return Vec::new();
    };
    let (passes, mut limits) = (
        passes(module, plan, live).min(count.longest_group),
        count.limits.clone(),
    );
    // When a block's threads share a loop over shared memory, each has few iterations and no latency to hide.
    if passes < 2 || !plan.reads_buffer && limits.iter().any(|it| !it.step.is_constant()) {
        return Vec::new();
    }
    // When a block's threads share a tile and its halo, most make one iteration, and would only pay to skip a group.
    let is_shared_out = |it: &Limit| !it.is_uniform && it.step.constant() >= Some(WARP.into());
    if count.longest_group == 2 && limits.iter().any(is_shared_out) {
        module.mark_loop(&[plan.each.latch.terminator()], ROLLED);
        return Vec::new();
    }
    // In a long body, registers count for more than the few instructions that this saves.
    if passes > 2 {
        pointers::carry(module, plan);
    }
    conditional::share(plan);
    let (plan, stages) = (&*plan, stages(plan));
    let checks = Vec::from_iter(stages.iter().flat_map(|stage| &stage.checks).copied());
    let decided = [&checks[..], &count.exits].concat();
    let group = |passes: usize, together| Group {
        module,
        plan,
        passes: vec![Copies::default(); passes + 1],
        together,
        stages: &stages,
        decided: &decided,
    };
    if let Some((together, are_aligned)) = plan
        .aligned
        .as_ref()
        .filter(|(together, _)| together.iter().all(|it| stages[0].loads.contains(it)))
    {
        let bytes: usize = together.iter().map(|&it| module.size_of_value(it)).sum();
        let fewer = if passes * bytes > MOST_HELD {
            passes / 2
        } else {
            passes
        };
        group(fewer.max(2), together).build(&mut limits, Some(*are_aligned), true);
    }
    let may_repeat = passes < count.longest_group || passes == MOST_PASSES;
    // A loop that may stop has no loads to overlap, so its last few iterations gain nothing.
    let shortest = if count.may_stop { passes.ilog2() } else { 1 };
    for length in (shortest..=passes.ilog2()).rev().map(|power| 1 << power) {
        group(length, &[]).build(&mut limits, None, length == passes && may_repeat);
    }
    module.mark_loop(&[plan.each.latch.terminator()], ROLLED);
    checks
}

/// How many iterations a round should run. More loads in flight hide more latency, but each takes a register.
fn passes(module: &Module, plan: &Plan, live: &HashSet<Value>) -> usize {
    let body = plan
        .each
        .blocks
        .iter()
        .flat_map(|block| block.instructions())
        .filter(|it| live.contains(it));
    let (mut size, mut loaded, mut of_buffers) = (0, 0, 0);
    // Loop control does not count: a group tests and advances each counter once, however long it is.
    let is_control = |it: &Value| {
        !it.has_result() && !it.is_plain_access() && it.callee().is_none()
            || it
                .users()
                .iter()
                .all(|user| *user == plan.each.latch.terminator())
                && it.has_result()
    };
    for instruction in body.filter(|it| !is_control(it)) {
        match instruction.opcode() {
            Opcode::Phi
            | Opcode::Extend
            | Opcode::Truncate
            | Opcode::Repackage
            | Opcode::Address => continue,
            Opcode::Load => {
                // A load that is not aligned to its size is made in pieces, and then put together.
                let bytes = module.size_of_value(instruction);
                size += 2 * (bytes.div_ceil(instruction.alignment() as usize).max(1) - 1);
                loaded += bytes.max(4);
                of_buffers += instruction.operand(0).sole_buffer().map_or(0, |_| bytes);
            }
            // `ptxas` expands these to a subroutine, which takes many registers.
            Opcode::FDiv if instruction.float_bits() == Some(64) => size += LONG_OPERATION,
            _ if instruction.calls("llvm.sqrt.f64") => size += LONG_OPERATION,
            _ => {}
        }
        size += 1;
    }
    // If lanes have different trip counts, the whole warp runs each group that any lane needs. So a long group must be
    // cheap.
    let has_branches = plan.each.blocks.iter().any(|block| {
        block.branches().is_some_and(|ways| {
            *block != plan.each.latch && ways.iter().all(|way| plan.each.blocks.contains(way))
        })
    });
    let early: usize = plan.early.iter().map(|&it| module.size_of_value(it)).sum();
    let may_stop = plan.count.as_ref().is_some_and(|count| count.may_stop);
    let is_ragged = (plan.count.iter().flat_map(|count| &count.limits)).any(|it| it.is_ragged);
    let held = 4 * held(module, plan, live);
    let fits = |&passes: &usize| {
        (passes <= 2 || passes * held <= MOST_HELD)
            && (passes <= 4 || !is_ragged || size <= SHORT_PASS)
            && (!may_stop || passes == 4 && size <= 2 * SHORT_PASS)
            && passes * size <= MOST_INSTRUCTIONS
            && (passes < MOST_PASSES || size <= SHORT_PASS)
            && passes * of_buffers <= 2 * MOST_LOADED
            && (!has_branches || passes * early <= MOST_HELD)
            && (passes <= 4 || !has_branches && passes * loaded <= MOST_LOADED)
    };
    [MOST_PASSES, 8, 4, 2].into_iter().find(fits).unwrap_or(1)
}

fn steps(builder: &Builder, limit: &Limit, passes: usize) -> Value {
    builder.binary(
        Binary::Mul,
        limit.step,
        limit.step.with_value(passes as u64),
    )
}

/// Emits a test that all the limits allow this many iterations.
fn allow(builder: &Builder, limits: &[Limit], passes: usize) -> Value {
    let each =
        |limit: &Limit| builder.binary(Binary::Uge, limit.span, steps(builder, limit, passes));
    let all = limits
        .iter()
        .map(each)
        .reduce(|a, b| builder.binary(Binary::And, a, b));
    all.expect("the latch has a limit")
}

struct Group<'a> {
    module: &'a Module<'a>,
    plan: &'a Plan,
    /// The copied values of each iteration. An extra last item holds only the loop's variables after the group.
    passes: Vec<Copies>,
    /// The loads that are merged across iterations into vector loads.
    together: &'a [Value],
    stages: &'a [Stage],
    /// The branches whose outcome is known once the group has started.
    decided: &'a [Check],
}

impl Group<'_> {
    /// Puts the group just before the loop, and updates `limits` to what remains after the group.
    fn build(mut self, limits: &mut [Limit], only_if: Option<Value>, repeats: bool) {
        let (module, each, count) = (self.module, &*self.plan.each, self.passes.len() - 1);
        let (variables, rest) = (each.header.phis(), each.before);
        let front = module.split_before(rest.terminator());
        let start = module.block_before(rest);
        let builder = module.at_end(front);
        let has_enough = allow(&builder, limits, count);
        builder.branch(
            only_if.map_or(has_enough, |it| builder.binary(Binary::And, has_enough, it)),
            start,
            rest,
        );

        // The state is the loop's variables, and then the spans.
        let first: Vec<_> = variables
            .iter()
            .map(|phi| phi.choice(rest))
            .chain(limits.iter().map(|limit| limit.span))
            .collect();
        let [at_start, at_rest] = [start, rest]
            .map(|block| Vec::from_iter(first.iter().map(|&like| module.phi(block, like))));
        let arrive = |phis: &[Value], state: &[Value], from| {
            phis.iter()
                .zip(state)
                .for_each(|(phi, &value)| phi.add_choice(value, from))
        };
        arrive(&at_start, &first, front);
        arrive(&at_rest, &first, front);
        variables
            .iter()
            .zip(&at_rest)
            .for_each(|(phi, &value)| phi.set_choice(rest, value));
        self.passes[0]
            .values
            .extend(variables.iter().copied().zip(at_start.iter().copied()));

        let mut end = start;
        self.load_specially(&module.at_end(start));
        for stage in self.stages {
            let builder = module.at_end(end);
            if let Some(all_pass) = self.look_ahead(&builder, stage) {
                let [next, failed] = [(); 2].map(|()| module.block_before(rest));
                builder.branch(all_pass, next, failed);
                pinned_loads::pin(module, end, &module.at_end(failed));
                module.at_end(failed).jump(rest);
                arrive(&at_rest, &at_start, failed);
                end = next;
            }
        }
        for pass in 0..count {
            end = self.copy_pass(pass, end, &variables);
        }

        let builder = module.at_end(end);
        let mut last: Vec<_> = variables
            .iter()
            .map(|&phi| self.variable(&builder, phi, count))
            .collect();
        for (limit, &span) in limits.iter_mut().zip(&at_start[variables.len()..]) {
            limit.span =
                *last.push_mut(builder.binary(Binary::Sub, span, steps(&builder, limit, count)));
        }
        if repeats {
            let after = module.block_before(rest);
            let again = builder.branch(allow(&builder, limits, count), start, after);
            module.mark_loop(&[again], ROLLED);
            arrive(&at_start, &last, end);
            end = after;
        }
        let (builder, exit) = (
            module.at_end(end),
            each.latch
                .successors()
                .into_iter()
                .find(|&to| to != each.header),
        );
        if let Some(exit) = exit {
            let of_latch = Vec::from_iter(limits.iter().copied().filter(|limit| limit.is_of_latch));
            builder.branch(allow(&builder, &of_latch, 1), rest, exit);
            self.passes[count - 1].join(exit, each.latch, end);
        } else {
            builder.jump(rest);
        }
        arrive(&at_rest, &last, end);
        for (limit, &span) in limits.iter_mut().zip(&at_rest[variables.len()..]) {
            limit.span = span;
        }
    }

    /// Emits those loads of the first stage that are not plain copies.
    fn load_specially(&mut self, builder: &Builder) {
        let (loads, count) = (&self.stages[0].loads, self.passes.len() - 1);
        if let Some((uniform, zero)) = &self.plan.uniform {
            for load in uniform.iter().filter(|load| loads.contains(load)) {
                let address = self.foresee(builder, load.operand(0), 0);
                let address = builder.offset(address, *zero, 1);
                let copy = builder.copy(*load, |_| address);
                self.passes[0].values.insert(*load, copy);
            }
        }
        for &load in self.together {
            let (address, size) = (
                self.foresee(builder, load, 0).operand(0),
                self.module.size_of_value(load),
            );
            let each = count.min(WIDEST as usize / size);
            for first in (0..count).step_by(each) {
                let values = builder.load_together(
                    builder.step(address, (first * size) as i64),
                    &vec![load; each],
                    (each * size) as u32,
                );
                for (copies, value) in self.passes[first..].iter_mut().zip(values) {
                    copies.values.insert(load, value);
                }
            }
        }
    }

    /// Emits a stage's loads for every iteration, and returns a test that all its checks pass, if it has any.
    fn look_ahead(&mut self, builder: &Builder, Stage { loads, checks }: &Stage) -> Option<Value> {
        let count = self.passes.len() - 1;
        for (pass, &load) in (0..count).flat_map(|pass| loads.iter().map(move |load| (pass, load)))
        {
            self.foresee(builder, load, pass);
        }
        let (mut below, mut others) = (Vec::<(&[Check], [Value; 2])>::new(), Vec::new());
        for &check @ (block, truth) in checks {
            let (condition, guards) = (block.terminator().operand(0), self.plan.guards(check));
            let Some([index, length]) = index_and_length(self.plan, condition, truth) else {
                others.push((guards, check));
                continue;
            };
            // An index into several slices is compared only with the shortest.
            let length = builder.freeze(self.foresee(builder, length, 0));
            match below
                .iter_mut()
                .find(|it| it.0 == guards && it.1[0] == index)
            {
                Some((_, [_, least])) => {
                    *least = builder.intrinsic("llvm.umin", &[length], &[*least, length])
                }
                None => below.push((guards, [index, length])),
            }
        }
        let mut all = None;
        for pass in 0..count {
            let mut tests = Vec::new();
            for &(guards, [index, length]) in &below {
                let index = self.foresee(builder, index, pass);
                tests.push((guards, builder.binary(Binary::Ult, index, length)));
            }
            for &(guards, check) in &others {
                tests.push((guards, self.goes(builder, check, pass)));
            }
            for (guards, test) in tests {
                // A condition may be poison where an earlier check fails, or where the iteration does not reach it.
                let mut test = builder.freeze(test);
                for &(block, truth) in guards {
                    let avoids = builder.freeze(self.goes(builder, (block, !truth), pass));
                    test = builder.binary(Binary::Or, avoids, test);
                }
                all = Some(all.map_or(test, |all| builder.binary(Binary::And, all, test)));
            }
        }
        all
    }

    /// Emits a test that the condition of a block's branch has the value `truth` in this iteration.
    fn goes(&mut self, builder: &Builder, (block, truth): Check, pass: usize) -> Value {
        let condition = self.foresee(builder, block.terminator().operand(0), pass);
        builder.binary(
            Binary::Xor,
            condition,
            condition.with_value((!truth).into()),
        )
    }

    fn foresee(&mut self, builder: &Builder, value: Value, pass: usize) -> Value {
        if !value.is_instruction() || !self.plan.each.blocks.contains(&value.block()) {
            return value;
        }
        if let Some(&known) = self.passes[pass].values.get(&value) {
            return known;
        }
        if matches!(value.opcode(), Opcode::Phi) {
            return self.variable(builder, value, pass);
        }
        let operands: HashMap<_, _> = value
            .operands()
            .into_iter()
            .map(|it| (it, self.foresee(builder, it, pass)))
            .collect();
        let copy = builder.copy(value, |operand| operands[&operand]);
        self.passes[pass].values.insert(value, copy);
        self.step_address(value, pass);
        copy
    }

    /// A loop variable at the start of an iteration. If it has no fixed increment, the previous iteration must already
    /// have been copied.
    fn variable(&mut self, builder: &Builder, phi: Value, pass: usize) -> Value {
        if let Some(&known) = self.passes[pass].values.get(&phi) {
            return known;
        }
        let (next, first) = (phi.choice(self.plan.each.latch), self.passes[0].value(phi));
        let value = match increment(self.plan, phi) {
            Some(once) if self.plan.pointers.contains(&phi) => {
                builder.offset(self.variable(builder, phi, pass - 1), once, 1)
            }
            Some(once) => {
                let all = builder.binary(Binary::Mul, once, once.with_value(pass as u64));
                match self.module.offset(next) {
                    Some(offset) => builder.offset(first, all, offset.indices[0].1),
                    None if operands_of(next, Binary::Sub).is_some() => {
                        builder.binary(Binary::Sub, first, all)
                    }
                    None => builder.binary(Binary::Add, first, all),
                }
            }
            None => self.passes[pass - 1].value(next),
        };
        *self.passes[pass].values.entry(phi).or_insert(value)
    }

    /// Adds a copy of the loop's body after the block `end`, and returns the copy's last block.
    fn copy_pass(&mut self, pass: usize, end: Block, variables: &[Value]) -> Block {
        let (each, builder) = (&*self.plan.each, self.module.at_end(end));
        for &phi in variables {
            self.variable(&builder, phi, pass);
        }
        let late: Vec<_> = self
            .plan
            .strides
            .iter()
            .filter(|(access, _)| !self.passes[pass].values.contains_key(access))
            .collect();
        self.module.copy_blocks(
            &each.blocks,
            each.before,
            Some(each.latch),
            &mut self.passes[pass],
        );
        late.into_iter()
            .for_each(|&(access, _)| self.step_address(access, pass));
        let copies = &self.passes[pass];
        self.decided
            .iter()
            .for_each(|&(block, truth)| copies.block(block).decide(truth));
        builder.jump(copies.block(each.header));
        copies.block(each.latch)
    }

    /// Makes the copy of an access compute its address from the same access in an earlier iteration.
    fn step_address(&self, access: Value, pass: usize) {
        let Some(&(_, stride)) = self
            .plan
            .strides
            .iter()
            .find(|(known, _)| *known == access && pass > 0)
        else {
            return;
        };
        let (copy, operand) = (self.passes[pass].value(access), access.address_operand());
        let (builder, address) = (self.module.before(copy), |pass: usize| {
            self.passes[pass].value(access).operand(operand)
        });
        let stepped = match stride {
            Stride::Constant(bytes) => builder.step(address(0), bytes * pass as i64),
            Stride::Variable(bytes) => builder.offset(address(pass - 1), bytes, 1),
        };
        copy.set_operand(operand, stepped);
    }
}
