//! Fits a kernel to its target, and says for which later targets it must be compiled again.
//!
//! Code for one target is right for every later one, so these answers decide only speed and build time.

use warpsmith_abi::Target;
use warpsmith_abi::annotations::TARGET_IS_AT_LEAST;

use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Value};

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
    // From Blackwell on that is so for most code: there are packed `f32` operations, and wider accesses.
    let for_most = Target::Sm100.version().max(target.version() + 1);
    let gains = module.instructions().filter_map(gain).map(Target::version);
    gains
        .filter(|&version| version > target.version())
        .fold(for_most, u32::min)
}

fn gain(instruction: Value) -> Option<Target> {
    if !instruction.has_result() {
        return None;
    }
    let calls = |intrinsics: &[&str]| {
        let callee = instruction.callee().map(Value::name);
        callee.is_some_and(|name| intrinsics.iter().any(|start| name.starts_with(start)))
    };
    let lane = instruction.lane();
    let is_packed_half = lane != instruction && lane.float_bits() == Some(16);
    match (lane.float_bits(), lane.integer_bits()) {
        // Conversions of two halves at once, the extremes of halves, and extremes that keep a NaN.
        (Some(16), _) if is_packed_half || calls(&["llvm.min", "llvm.max"]) => Some(Target::Sm80),
        (Some(32), _) if calls(&["llvm.minimum.", "llvm.maximum."]) => Some(Target::Sm80),
        // Sums and extremes of two 16-bit integers at once.
        (_, Some(16))
            if matches!(instruction.opcode(), Opcode::Sum)
                || calls(&["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"]) =>
        {
            Some(Target::Sm90)
        }
        _ => None,
    }
}
