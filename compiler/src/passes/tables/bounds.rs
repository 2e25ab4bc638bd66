//! Asks LLVM to prove that the reads of a variable stay within one of its tables.
//!
//! The question is put in a copy of the module. Before each read goes a call whose argument computes whether the read
//! is within the table. The read is proven safe if the optimiser folds that argument to `true`, or deletes the call as
//! unreachable.

use std::collections::{HashMap, HashSet};

use super::contents::Table;
use super::readers::Reader;
use crate::error::Result;
use crate::llvm::{Module, Opcode, Value};
use crate::passes::symbols::entry;

const QUESTION: &str = "warpsmith_is_in_table";
const MEETS_END: &str = "warpsmith_meets_end";
const ANSWER: &str = "warpsmith_answer";

/// The passes that make the proof. They use the bounds check before a read, and the trip count of the loop around it.
const PROVE: &str = "simplifycfg,instcombine<no-verify-fixpoint>,loop(loop-rotate),correlated-propagation,loop(indvars),constraint-elimination,\
                     instcombine<no-verify-fixpoint>,correlated-propagation";

/// For each reader, a table that all its reads are within.
pub fn tables_read(
    module: &Module,
    variable: Value,
    readers: &[Reader],
    tables: &[Table],
) -> Result<Vec<Option<Table>>> {
    let copy = module.copy();
    copy.absorb_text(&format!(
        "declare void @{ANSWER}(i32, i1) nomerge nounwind willreturn memory(inaccessiblemem: readwrite)
         define void @{QUESTION}(i32 %number, ptr %address, ptr %variable, i64 %start, i64 %last) alwaysinline {{
           %to = ptrtoint ptr %address to i64
           %from = ptrtoint ptr %variable to i64
           %offset = sub i64 %to, %from
           %within = sub i64 %offset, %start
           %answer = icmp ule i64 %within, %last
           call void @{ANSWER}(i32 %number, i1 %answer)
           ret void
         }}
         define void @{MEETS_END}(i32 %number, ptr %start, ptr %end, i64 %step) alwaysinline {{
           %from = ptrtoint ptr %start to i64
           %to = ptrtoint ptr %end to i64
           %bytes = sub i64 %to, %from
           %is_ahead = icmp sgt i64 %bytes, 0
           call void @{ANSWER}(i32 %number, i1 %is_ahead)
           %rest = urem i64 %bytes, %step
           %is_whole = icmp eq i64 %rest, 0
           call void @{ANSWER}(i32 %number, i1 %is_whole)
           ret void
         }}"
    ))?;
    let [question, meets_end] =
        [QUESTION, MEETS_END].map(|name| copy.function(name).expect("it was just added"));
    let twins: HashMap<_, _> = (entry(module).instructions().into_iter())
        .zip(entry(&copy).instructions())
        .collect();
    // Give the edge into each loop its own block, in which the loop's guard is known to hold. This removes no
    // instruction, so `twins` stays valid.
    copy.run_passes_on(entry(&copy), "break-crit-edges", None)?;
    let number = |reader: usize, table: usize| (reader * tables.len() + table) as u64;
    let mut refuted = HashSet::new();
    for (i, reader) in readers.iter().enumerate() {
        for (j, table) in tables.iter().enumerate() {
            for read in &reader.reads {
                let Some(last) = read
                    .bytes
                    .and_then(|bytes| (table.end - table.start).checked_sub(bytes))
                else {
                    refuted.insert(number(i, j));
                    break;
                };
                let twin = twins[&read.instruction];
                let [start, last] = [table.start, last].map(|bytes| copy.integer(64, bytes as u64));
                let (number, address) =
                    (copy.integer(32, number(i, j)), twin.operand(read.operand));
                let ask = |before, address| {
                    copy.call_before(
                        before,
                        question,
                        &[number, address, twins[&variable], start, last],
                    );
                };
                let (pointer, offset) = copy.split_address(address);
                let Some(Walk {
                    before,
                    first,
                    end,
                    step,
                }) = Walk::of(&copy, pointer)
                else {
                    ask(twin, address);
                    continue;
                };
                copy.call_before(
                    before,
                    meets_end,
                    &[number, first, end, copy.integer(64, step as u64)],
                );
                ask(before, copy.before(before).step(first, offset));
                ask(
                    before,
                    copy.before(before).step(end, offset.wrapping_sub(step)),
                );
            }
        }
    }
    copy.run_passes("always-inline", None)?;
    copy.run_passes_on(entry(&copy), PROVE, None)?;
    for call in entry(&copy).calls_in(ANSWER) {
        match (call.operand(0).constant(), call.operand(1).constant()) {
            (_, Some(1)) => {}
            (Some(number), _) => drop(refuted.insert(number)),
            (None, _) => return Ok(vec![None; readers.len()]),
        }
    }
    let proven = |i| (0..tables.len()).find(|&j| !refuted.contains(&number(i, j)));
    Ok((0..readers.len())
        .map(|i| proven(i).map(|j| tables[j]))
        .collect())
}

/// A pointer that a loop advances until it equals an end pointer, as a slice's iterator does. LLVM finds no range for
/// such a pointer. But if the end is a whole number of steps ahead, the pointer stays between the first address and one
/// step before the end.
struct Walk {
    /// The branch into the loop.
    before: Value,
    first: Value,
    end: Value,
    step: i64,
}

impl Walk {
    fn of(module: &Module, pointer: Value) -> Option<Self> {
        let [a, b] = pointer.choices().try_into().ok()?;
        let is_next = |value| module.split_address(value).0 == pointer;
        let ((first, outside), (next, latch)) = if is_next(a.0) { (b, a) } else { (a, b) };
        // The back edge may have been given its own block too.
        let (back, latch) = match latch.terminator().branches_here()[..] {
            [branch] if latch.instructions().len() == 1 && latch.branches().is_none() => {
                (latch, branch.block())
            }
            _ => (pointer.block(), latch),
        };
        let (ways, test) = (latch.branches()?, latch.terminator().operand(0));
        let is_equal =
            matches!(test.opcode(), Opcode::Compare).then(|| test.tests_equality())??;
        let end = match test.operands()[..] {
            [left, end] | [end, left] if left == next && end.is_instruction() => end,
            _ => return None,
        };
        let repeats_until_end = ways.map(|way| way == back) == [!is_equal, is_equal];
        // The end is computed on every path into the loop, so it does not change within the loop.
        let entry = pointer.function().blocks()[0];
        let is_fixed = !entry.reach(end.block()).contains(&outside)
            && entry.reach(pointer.block()).contains(&outside);
        let step = module.split_address(next).1;
        (is_next(next) && step > 0 && repeats_until_end && is_fixed).then(|| Self {
            before: outside.terminator(),
            first,
            end,
            step,
        })
    }
}
