//! Loads the fields of a record together, even if some are needed only on one side of a branch.
//!
//! In `if node.low < x && x < node.high`, the second load waits for the first, and is an instruction of its own. Yet it
//! reads the same sector of memory. Moved next to the first, it costs no more traffic, `merging` makes one access of
//! the two, and the branch between them may go.
//!
//! A load moves only to another from the same aligned piece of a buffer that nothing writes. The launcher checks that
//! the buffer consists of whole pieces, so if one of the two is in bounds, the other is too.

use std::collections::HashMap;
use std::rc::Rc;

use super::alignment::is_whole;
use crate::llvm::{Module, Opcode, Value};
use crate::passes::ranges::{KNOWN, Ranges};

/// The bytes that the memory system moves at a time.
const SECTOR: i128 = 32;

/// The loads at constant offsets from one address, each with its offset.
pub struct Record(Value, Vec<(Value, i64)>);

/// The records that are read in more than one block.
pub fn scattered(module: &Module, kernel: Value) -> Vec<Record> {
    let (mut records, mut places) = (Vec::new(), HashMap::new());
    for load in kernel.instructions() {
        if matches!(load.opcode(), Opcode::Load)
            && load.is_plain_access()
            && module.is_number(load)
            && (load.operand(0).sole_buffer()).is_some_and(Value::is_unchanging)
        {
            let (start, offset) = without_constant(module, load.operand(0));
            let place = *places.entry(start).or_insert(records.len());
            records.resize_with(places.len(), || Record(start, Vec::new()));
            records[place].1.push((load, offset));
        }
    }
    records.retain(|Record(_, loads)| loads.iter().any(|it| it.0.block() != loads[0].0.block()));
    records
}

/// The address that this one is a constant number of bytes from, and that number.
pub fn without_constant(module: &Module, address: Value) -> (Value, i64) {
    let split = module.offset(address).and_then(|offset| {
        let [(index, bytes)] = offset.indices[..] else {
            return None;
        };
        let constant = index.signed_constant()?.checked_mul(bytes as i64)?;
        let (start, earlier) = without_constant(module, offset.base);
        Some((start, earlier.checked_add(constant)?))
    });
    split.unwrap_or((address, 0))
}

/// Moves each load that it can. `ranges` is then out of date.
pub fn gather(ranges: &mut Ranges, records: Vec<Record>) {
    let mut moves = Vec::new();
    for Record(start, mut loads) in records {
        loads.retain(|(load, _)| ranges.flow.place(load.block()).is_some());
        loads.sort_by_key(|(load, _)| ranges.flow.place(load.block()));
        let mut leaders = Vec::new();
        for (load, offset) in loads {
            match (leaders.iter()).find(|&&first| may_join(ranges, first, load).is_some()) {
                Some(&first) => moves.push((load, first, start, offset)),
                None => leaders.push(load),
            }
        }
    }
    for (load, first, start, offset) in moves {
        // A new load has none of the promises, such as a range, that may hold only where the old one was.
        let builder = ranges.module.before(first);
        let address = builder.step(start, offset);
        load.replace_with(builder.load_together(address, &[load], load.alignment())[0]);
    }
}

/// Proves that `load` may be made just before `first`, which reads the same record.
fn may_join(ranges: &mut Ranges, first: Value, load: Value) -> Option<()> {
    let (from, to) = (first.block(), load.block());
    let between = ranges.flow.place(from)? + 1..=ranges.flow.place(to)?;
    // The value would hold a register all through a loop.
    let crosses_loop = (ranges.loops.iter())
        .filter_map(|each| ranges.flow.place(each.header))
        .any(|header| between.contains(&header));
    (from != to && ranges.dominators.dominates(from, to) && !crosses_loop).then_some(())?;

    let ((buffer, known), (_, offset)) = (
        ranges.offset_in_buffer(first)?,
        ranges.offset_in_buffer(load)?,
    );
    let start = known.polynomial.constant_term();
    let place = start + (&offset.polynomial - &known.polynomial).as_constant()?;
    let width = 1 << (known.polynomial.common_factor() | SECTOR).trailing_zeros();
    let last = place + ranges.module.size_of_value(load) as i128 - 1;
    let is_in_piece = |byte: i128| byte.div_euclid(width) == start.div_euclid(width);
    let alignment = i128::from(load.alignment());
    let is_aligned =
        alignment <= width.min(buffer.parameter_alignment().into()) && place % alignment == 0;
    let varies = !known.polynomial.variable_terms().is_empty();
    (varies && is_in_piece(place) && is_in_piece(last) && is_aligned).then_some(())?;
    // A test of the index suggests that the last record is cut short, as in the pairs of a slice of odd length.
    let (before, is_of_index) = (ranges.known_at(first), |atom| {
        offset.polynomial.has(atom) && ranges.atoms[atom].rank != KNOWN
    });
    let is_new = |fact: &&Rc<_>| !before.iter().any(|it| Rc::ptr_eq(it, fact));
    let is_tested = (ranges.known_at(load).iter().filter(is_new))
        .any(|fact| fact.polynomial.atoms().any(is_of_index));
    (!is_tested).then_some(())?;
    let needs = is_whole(ranges, buffer, width);
    ranges.rely(&needs.and(&known.needs).and(&offset.needs));
    Some(())
}
