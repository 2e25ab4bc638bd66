//! Moves a load above a check that waits for another load, or if a later check depends on the loaded value.
//!
//! In `x[a[i]] + x[b[i]]`, the load of `b[i]` comes after the check of `a[i]`, and so cannot start until `a[i]` has
//! arrived. Hoisting it lets the two loads overlap. That is sound if nothing writes its buffer, and if the load is in
//! bounds whether or not the check passes. So the proof that it is in bounds must not use any fact that comes from the
//! check.

use std::collections::HashSet;

use warpsmith_abi::annotations::IS_WITHIN;

use super::wide::computed_from;
use crate::llvm::{Block, Module, Opcode, Value};
use crate::passes::flow::sources;
use crate::passes::joint_checks::move_up;
use crate::passes::ranges::{Aim, Atom, Polynomial, Ranges};

/// The most checks that a load moves past. Its value occupies a register all that way.
const MOST_CROSSED: usize = 12;

/// The most bytes that move past one run of checks, unless a later check needs them.
const MOST_HELD: usize = 32;

/// A load, the block to whose end it may move, and the blocks after that one, up to the load's own.
pub struct Move(Value, Block, Vec<Block>);

/// Plans the moves. A load may cross only the checks in `blocks`.
pub fn plan(ranges: &mut Ranges, blocks: &HashSet<Block>) -> Vec<Move> {
    let passed: HashSet<_> = ranges.passed.iter().map(|(block, _)| *block).collect();
    let (mut moves, mut line, mut held) = (Vec::new(), Vec::<Block>::new(), 0);
    let is_check =
        |ranges: &Ranges, block| ranges.flow.check(block).is_some() && !passed.contains(&block);
    for block in ranges.flow.blocks.clone() {
        let goes_on = line.last().and_then(|&last| ranges.flow.only_after(last)) == Some(block);
        let checks = line.iter().filter(|&&it| is_check(ranges, it)).count();
        // An `IS_WITHIN` promise may be true only because of a check before it.
        let has_promise = block.instructions().iter().any(|it| it.calls(IS_WITHIN));
        if !goes_on || has_promise || checks == MOST_CROSSED || !blocks.contains(&block) {
            line.clear();
            held = 0;
        }
        if line.is_empty() && !(is_check(ranges, block) && blocks.contains(&block)) {
            continue;
        }
        line.push(block);
        let loads = block
            .instructions()
            .into_iter()
            .filter(|it| matches!(it.opcode(), Opcode::Load));
        for load in loads.filter(|_| line.len() > 1) {
            let is_tested =
                |it: &Value| *it == it.block().terminator() && is_check(ranges, it.block());
            let decides_check =
                computed_from(&[load], |it| !it.is_speculatable() && !is_tested(&it))
                    .iter()
                    .any(is_tested);
            let size = ranges.module.size_of_value(load).max(4);
            if (decides_check || held + size <= MOST_HELD && waits_for_load(line[0]))
                && is_apart(ranges, load.operand(0), &line)
                && is_safe(ranges, load, &line[1..])
            {
                held += size;
                moves.push(Move(load, line[0], line[1..].to_vec()));
            }
        }
    }
    moves
}

/// Whether the check that ends `block` depends on a load in that block.
fn waits_for_load(block: Block) -> bool {
    let inputs = sources(vec![block.terminator()], |it| {
        it.block() == block && !matches!(it.opcode(), Opcode::Phi)
    });
    inputs.iter().any(|it| matches!(it.opcode(), Opcode::Load))
}

impl Move {
    pub fn load(&self) -> Value {
        self.0
    }

    pub fn apply(self, module: &Module) {
        let Self(load, first, between) = self;
        move_up(module, vec![load], &between, first, |it| it == load);
    }
}

/// Whether everything that the analysis knows about `address` is independent of the checks in `line`. It is if their
/// facts are all about later atoms, because a proof uses a fact only for a goal whose latest atom is at least as late.
fn is_apart(ranges: &mut Ranges, address: Value, line: &[Block]) -> bool {
    let order =
        |ranges: &Ranges, atom: Option<Atom>| atom.map(|atom| (ranges.atoms[atom].rank, atom));
    let facts = line
        .windows(2)
        .flat_map(|way| ranges.added_on_way(way[0], way[1]));
    let earliest = facts.map(|fact| order(ranges, fact.latest)).min();
    let (mut pending, mut seen) = (vec![address], HashSet::new());
    while let Some(value) = pending.pop() {
        let is_moved = value.is_instruction() && line[1..].contains(&value.block());
        if value.bits().is_some() && seen.insert(value) {
            let polynomial = ranges.form(value).polynomial;
            let latest = order(ranges, ranges.atoms.latest(&polynomial));
            if earliest.is_some_and(|earliest| earliest <= latest) {
                return false;
            }
            pending.extend(is_moved.then(|| value.operands()).into_iter().flatten());
        } else if is_moved && value.bits().is_none() {
            return false;
        }
    }
    true
}

/// Whether `load` is a plain, aligned, in-bounds load from a buffer that nothing writes, and its address can be
/// computed before the checks in `blocks`.
pub fn is_safe(ranges: &mut Ranges, load: Value, blocks: &[Block]) -> bool {
    let Some((buffer, offset)) = ranges.offset_in_buffer(load) else {
        return false;
    };
    let (alignment, mut terms) = (
        u64::from(load.alignment()),
        offset.polynomial.terms().iter(),
    );
    let is_aligned = buffer.parameter_alignment() >= alignment
        && terms.all(|(_, coefficient)| coefficient % i128::from(alignment) == 0);
    if !is_aligned || may_divide_by_zero(load.operand(0), blocks) {
        return false;
    }
    let (known, size) = (
        ranges.known_at(load),
        ranges.module.size_of_value(load) as i128,
    );
    let room = &(&Polynomial::atom(ranges.buffer_size(buffer)) - &offset.polynomial) + -size;
    // This claim holds whenever a slice's length is that of its buffer, so even the narrow entry may make it.
    let mut proof = || {
        (load.is_plain_access() && buffer.is_unchanging()).then_some(())?;
        let above = ranges.prove(offset.polynomial.clone(), &known, Aim::Certain)?;
        Some(
            above
                .and(&ranges.prove(room.clone(), &known, Aim::Check)?)
                .and(&offset.needs),
        )
    };
    proof().map(|needs| ranges.rely(&needs)).is_some()
}

/// Whether `address` involves a division in `blocks`. The analysis assumes that a divisor is not 0, which may be true
/// only because of a check.
fn may_divide_by_zero(address: Value, blocks: &[Block]) -> bool {
    let sources = sources(vec![address], |it| blocks.contains(&it.block()));
    sources.into_iter().any(|it| {
        matches!(
            it.opcode(),
            Opcode::UnsignedDivision | Opcode::SignedDivision
        ) && !it.is_speculatable()
    })
}
