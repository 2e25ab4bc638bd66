//! Unrolls the loops whose counters index a small local array, so that the array can live in registers.
//!
//! LLVM fully unrolls a loop only if the result is short. It does not know that on a GPU an array with a variable index
//! is kept in slow local memory. This pass only asks LLVM for more unrolling, so it changes no result. It leaves a loop
//! alone unless both of its ends are constants, and unless unrolling makes every index of the array constant.
//!
//! A move within the array, as in `rotate_left`, would keep it in memory too, and is split into its elements.

use std::collections::{HashMap, HashSet};

use super::constant_loops::{passes_by, unroll};
use super::flow::{Flow, Loop, sources};
use crate::error::Result;
use crate::llvm::{Block, Integer, Machine, Module, Opcode, Value};

/// A larger array would take too many registers.
const MOST_BYTES: usize = 64;
/// The limit on a loop's instructions times the array's bytes. The array's bytes also bound the number of iterations,
/// so this limits the size of the unrolled code.
const MOST_GROWTH: usize = 8000;

/// Run this after the optimiser.
pub fn unroll_for_registers(module: &Module, machine: &Machine) -> Result<()> {
    for function in module.functions() {
        let moves = function.calls_in("llvm.memmove.p0.p0.i64").into_iter();
        if moves.filter_map(|call| split_move(module, call)).count() > 0 {
            module.run_passes_on(
                function,
                "sroa,instcombine<no-verify-fixpoint>",
                Some(machine),
            )?;
        }
        let mut arrays = function.instructions();
        arrays.retain(|variable| matches!(variable.opcode(), Opcode::Alloca));
        if arrays.is_empty() {
            continue;
        }
        let loops = Flow::of(function).loops();
        let loops = loops.iter().map(|each| (each.header, each)).collect();
        let chosen = arrays
            .iter()
            .filter_map(|&array| indexing(module, array, &loops));
        let chosen: HashSet<_> = chosen.flatten().collect();
        let chosen = Vec::from_iter(chosen.iter().map(|header| loops[header]));
        if !chosen.is_empty() {
            unroll(module, machine, function, &chosen)?;
        }
    }
    Ok(())
}

/// Replaces a move within a small array by loads and then stores, as for `rotate_left` or `copy_within`. LLVM keeps an
/// array in memory if a move's two ranges overlap.
fn split_move(module: &Module, call: Value) -> Option<()> {
    let [to, from, bytes, is_volatile] = [0, 1, 2, 3].map(|i| call.operand(i));
    let bytes = bytes.constant().filter(|&it| it <= 2 * MOST_BYTES as u64)?;
    (matches!(to.base().opcode(), Opcode::Alloca) && is_volatile.constant() == Some(0))
        .then_some(())?;
    let size = 1
        << (bytes | call.argument_alignment(0).max(1) | call.argument_alignment(1).max(1) | 4)
            .trailing_zeros();
    let (builder, like) = (module.before(call), module.integer(8 * size, 0));
    let offsets = (0..bytes.cast_signed()).step_by(size as usize);
    let load = |offset| {
        (
            offset,
            builder.load_together(builder.step(from, offset), &[like], size),
        )
    };
    for (offset, value) in Vec::from_iter(offsets.map(load)) {
        builder.store_together(builder.step(to, offset), &value, size);
    }
    call.erase();
    Some(())
}

/// The headers of the loops to unroll so that every index of `array` becomes constant, or `None` if that is not
/// possible.
fn indexing(module: &Module, array: Value, loops: &HashMap<Block, &Loop>) -> Option<Vec<Block>> {
    let bytes = (module.size_of_variable(array)).filter(|&bytes| bytes <= MOST_BYTES)?;
    let mut indices = Vec::new();
    for address in array.derived().into_iter().filter(|&other| other != array) {
        matches!(address.opcode(), Opcode::Address).then_some(())?;
        indices.extend(address.operands().into_iter().skip(1));
    }
    let is_arithmetic =
        |value: Value| matches!(value.origin(), Some(Integer::Binary(_) | Integer::Resized));
    let steps = sources(indices.clone(), is_arithmetic);
    indices.extend(steps.iter().flat_map(|step| step.operands()));
    indices.retain(|value| !value.is_constant() && !steps.contains(value));
    let counters: HashSet<_> = indices.into_iter().collect();
    let mut headers = Vec::new();
    for counter in counters {
        let each = loops.get(&counter.is_instruction().then(|| counter.block())?)?;
        let length: usize = each
            .body
            .iter()
            .map(|block| block.instructions().len())
            .sum();
        passes_by(module, each, counter, bytes).filter(|_| length * bytes <= MOST_GROWTH)?;
        headers.push(each.header);
    }
    Some(headers)
}
