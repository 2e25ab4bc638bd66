//! Answers a kernel's questions about its target, and finds the newer targets for which it is worth compiling again.
//!
//! Code for one target is correct on every later one, so a wrong guess here affects only speed and build time.

use warpsmith_abi::Target;
use warpsmith_abi::annotations::TARGET_IS_AT_LEAST;

use crate::error::{Error, Result};
use crate::llvm::{Binary, Integer, Module, Value};

/// Answers the device library's questions about the target. Returns the lowest compute capability, times ten, at
/// which an answer would change.
pub fn answer(module: &Module, target: Target) -> Result<u32> {
    let mut changes_at = u32::MAX;
    for call in module.calls_of(TARGET_IS_AT_LEAST) {
        let version = call
            .operand(0)
            .constant()
            .ok_or_else(|| Error::not_constant(TARGET_IS_AT_LEAST))? as u32;
        call.answer(version <= target.version());
        if version > target.version() {
            changes_at = changes_at.min(version);
        }
    }
    Ok(changes_at)
}

/// The lowest compute capability above `target`, times ten, at which LLVM has a new instruction for this code.
pub fn backend_gains_from(module: &Module, target: Target) -> u32 {
    // Most code gains from Blackwell on, which has packed `f32` operations and wider accesses.
    let for_most = Target::Sm100.version().max(target.version() + 1);
    let mut lowest = for_most;
    let blocks = |function: Value| {
        function
            .blocks()
            .into_iter()
            .map(move |block| (function, block))
    };
    for (function, block) in module.functions().into_iter().flat_map(blocks) {
        let gains: Vec<_> = block
            .instructions()
            .into_iter()
            .filter_map(|each| gain(each, target))
            .collect();
        let short_integers = gains
            .iter()
            .filter(|gain| matches!(gain, Gain::InPairs(_)))
            .count();
        for gain in gains {
            let version = match gain {
                Gain::Alone(from) => from.version(),
                Gain::InPairs(from) if short_integers > 1 && function.is_kernel() => from.version(),
                Gain::InPairs(_) => continue,
            };
            lowest = if version > target.version() {
                lowest.min(version)
            } else {
                lowest
            };
        }
    }
    lowest
}

/// The first target that has a better instruction for an operation.
enum Gain {
    Alone(Target),
    /// The instruction does two operations at once, so it helps only if a block of the kernel itself has several.
    InPairs(Target),
}

fn gain(instruction: Value, target: Target) -> Option<Gain> {
    if !instruction.has_result() {
        return None;
    }
    // Ampere has conversions to `bfloat`, and does its arithmetic with `fma`. Hopper has every operation, and
    // comparisons.
    let first = (instruction.operand_count() > 0).then(|| instruction.operand(0));
    if first.is_some_and(|first| first.lane().is_bfloat())
        && instruction.lane().integer_bits() != Some(16)
    {
        let is_before_ampere = target.version() < Target::Sm80.version();
        return Some(Gain::Alone(if is_before_ampere {
            Target::Sm80
        } else {
            Target::Sm90
        }));
    } else if instruction.lane().is_bfloat() {
        return Some(Gain::Alone(Target::Sm80));
    }
    let calls = |intrinsics: &[&str]| {
        let callee = instruction.callee().map(Value::name);
        callee.is_some_and(|name| intrinsics.iter().any(|start| name.starts_with(start)))
    };
    let lane = instruction.lane();
    let is_vector = lane != instruction;
    let is_sum = || matches!(instruction.origin(), Some(Integer::Binary(Binary::Add)));
    match (lane.float_bits(), lane.integer_bits()) {
        // Ampere converts two halves at once, and has `min` and `max` for halves, and forms that propagate a NaN.
        (Some(16), _) if is_vector || calls(&["llvm.min", "llvm.max"]) => {
            Some(Gain::Alone(Target::Sm80))
        }
        (Some(32), _) if calls(&["llvm.minimum.", "llvm.maximum."]) => {
            Some(Gain::Alone(Target::Sm80))
        }
        // Hopper has packed addition, `min` and `max` for 16-bit integers.
        (_, Some(16))
            if is_sum() || calls(&["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]) =>
        {
            Some(Gain::InPairs(Target::Sm90))
        }
        _ => None,
    }
}
