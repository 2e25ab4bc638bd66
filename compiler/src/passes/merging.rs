//! Merges loads and stores of neighbouring addresses into vector accesses.
//!
//! LLVM's vectoriser does the merging, but it may also read the gaps between loads, and past the last one. That could
//! race with another thread's cell, or read beyond the end of a buffer. So this pass splits such a load up again,
//! unless the parameter's alignment shows that the extra bytes are within the same element.

use crate::error::Result;
use crate::llvm::{Binary, Integer, Machine, Module, Opcode, Value};

pub fn merge(module: &Module, machine: &Machine) -> Result<()> {
    // The vectoriser recognises neighbours only once the constants have been moved out of their indices.
    module.run_passes(
        "function(separate-const-offset-from-gep,early-cse)",
        Some(machine),
    )?;
    module
        .instructions()
        .for_each(|address| _ = count_in_bytes(module, address));
    module.run_passes("function(early-cse,load-store-vectorizer)", Some(machine))?;
    let masked = module
        .functions()
        .into_iter()
        .filter(|function| function.name().starts_with("llvm.masked.load."));
    for load in masked.flat_map(Value::calls_of) {
        // The size of a buffer, and of a thread's part of an output, is a multiple of the alignment that its parameter
        // promises. So an aligned load that is no larger stays within it.
        let base = load.operand(0).base();
        if !base.is_exclusive() || base.parameter_alignment() < module.size_of_value(load) as u64 {
            module.split_masked_load(load);
        }
    }
    Ok(())
}

/// Rewrites an address with a sign- or zero-extended index as an offset in bytes, for two reasons.
///
/// First, LLVM 22 compares two such addresses by their indices alone, and ignores the sizes of their elements. In
/// `x[i] + x[2 * i]`, where the second address has become index `i` into pairs, it merges two loads that are not
/// neighbours. Second, the backend sees one block at a time, so it combines the extension and the scaling into one
/// `mul.wide` only if no other block is involved.
fn count_in_bytes(module: &Module, address: Value) -> Option<()> {
    let offset = module.offset(address)?;
    let (&(last, size), builder) = (offset.indices.last()?, module.before(address));
    (matches!(last.opcode(), Opcode::Extend) && (size != 1 || offset.indices.len() > 1))
        .then_some(())?;
    let in_bytes = |&(index, bytes): &(Value, u64)| {
        let is_extended =
            matches!(index.opcode(), Opcode::Extend) && index.operand(0).integer_bits() == Some(32);
        // The backend moves the extension of a loaded value next to the load, so the load's block counts too.
        let is_load = |it: &Value| matches!(it.opcode(), Opcode::Load);
        let is_spread = || {
            index
                .operands()
                .into_iter()
                .filter(is_load)
                .chain(index.users())
                .any(|it| it.block() != index.block())
        };
        if is_extended && index.bits() == Some(64) && bytes < 1 << 31 && is_spread() {
            let sign = if matches!(index.origin(), Some(Integer::SignExtended)) {
                's'
            } else {
                'u'
            };
            return builder.assembly(
                &format!("mul.wide.{sign}32 $0, $1, {bytes};"),
                "=l,r",
                Some(index),
                &[index.operand(0)],
            );
        }
        builder.binary(
            Binary::Mul,
            builder.resize(index, 64, true),
            module.integer(64, bytes),
        )
    };
    let sum = offset
        .indices
        .iter()
        .map(in_bytes)
        .reduce(|a, b| builder.binary(Binary::Add, a, b))?;
    address.replace_uses_with(builder.offset(offset.base, sum, 1));
    address.erase();
    Some(())
}
