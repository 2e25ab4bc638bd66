//! Unrolls the loops whose counters index a small local array, so that the array can live in registers.
//!
//! LLVM fully unrolls a loop only if the result is short. It does not know that on a GPU an array with a variable index
//! is kept in slow local memory. This pass only asks LLVM for more unrolling, so it changes no result. It leaves a loop
//! alone unless both of its ends are constants, and unless unrolling makes every index of the array constant.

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
