//! Rewrites what LLVM's PTX backend would compile wrongly.

use std::ffi::CStr;

use super::llvm::{Module, Opcode, Ordering, Value};
use crate::error::{Error, Result};

/// Straight-line strength reduction takes `sext(a) - sext(b)` for `sext(a - b)`, and so computes wrong
/// addresses; `sort_unstable` is one victim. See llvm/llvm-project#204278.
pub const LLVM_OPTIONS: [&CStr; 1] = [c"-opt-disable=slsr"];

/// What the rewrites call, from `compiler_builtins`.
pub const SUPPORT_FUNCTIONS: [&str; 10] = [
    "fmodf",
    "fmod",
    "__floattisf",
    "__floattidf",
    "__floatuntisf",
    "__floatuntidf",
    "__fixsfti",
    "__fixdfti",
    "__fixunssfti",
    "__fixunsdfti",
];

pub fn before_optimising(module: &Module) -> Result<()> {
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        match instruction.opcode() {
            Opcode::AtomicRmw => keep_ordering(module, instruction),
            _ => call_support(module, instruction)?,
        }
    }
    Ok(())
}

pub fn after_optimising(module: &Module) -> Result<()> {
    for instruction in module.functions().into_iter().flat_map(Value::instructions) {
        match instruction.opcode() {
            Opcode::Shl => keep_sign_of_shift(instruction),
            _ if support_function(instruction).is_some() => return Err(unsupported(instruction)),
            _ => {}
        }
    }
    Ok(())
}

/// The function that must stand in for an instruction. The backend computes `x % y` as
/// `x - trunc(x / y) * y`, which is wrong for large quotients, and cannot convert between floats and
/// 128-bit integers at all.
fn support_function(instruction: Value) -> Option<String> {
    let letter = |float: Value| match float.float_bits() {
        Some(32) => "s",
        Some(64) => "d",
        _ => "?",
    };
    let is_wide = |integer: Value| integer.integer_bits() == Some(128);
    let from_wide = |sign| {
        is_wide(instruction.operand(0)).then(|| format!("__float{sign}ti{}f", letter(instruction)))
    };
    // These functions saturate, as `as` does.
    let to_wide = |sign| {
        is_wide(instruction).then(|| format!("__fix{sign}{}fti", letter(instruction.operand(0))))
    };
    let calls = |intrinsic| {
        instruction
            .callee()
            .is_some_and(|f| f.name().starts_with(intrinsic))
    };
    match instruction.opcode() {
        Opcode::FRem if letter(instruction) == "s" => Some("fmodf".to_owned()),
        Opcode::FRem if letter(instruction) == "d" => Some("fmod".to_owned()),
        Opcode::FRem => Some("?".to_owned()),
        Opcode::SignedToFloat => from_wide(""),
        Opcode::UnsignedToFloat => from_wide("un"),
        Opcode::FloatToSigned => to_wide(""),
        Opcode::FloatToUnsigned => to_wide("uns"),
        _ if calls("llvm.fptosi.sat") => to_wide(""),
        _ if calls("llvm.fptoui.sat") => to_wide("uns"),
        _ => None,
    }
}

fn call_support(module: &Module, instruction: Value) -> Result<()> {
    if let Some(name) = support_function(instruction) {
        let function = module
            .function(&name)
            .ok_or_else(|| unsupported(instruction))?;
        module.replace_with_call(instruction, function);
    }
    Ok(())
}

fn unsupported(instruction: Value) -> Error {
    Error::refusal(format!(
        "the GPU has no exact form of `{}`",
        instruction.to_text().trim()
    ))
}

/// The backend drops the ordering of a read-modify-write, so spell it with fences.
fn keep_ordering(module: &Module, atomic: Value) {
    use Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
    let (before, after) = match atomic.ordering() {
        Relaxed => return,
        Acquire => (None, Some(AcqRel)),
        Release => (Some(AcqRel), None),
        AcqRel => (Some(AcqRel), Some(AcqRel)),
        SeqCst => (Some(SeqCst), Some(AcqRel)),
    };
    atomic.relax();
    module.fence_around(atomic, before, after);
}

/// The backend merges a shift that cannot overflow and a later widening into one multiply by
/// `1 << n`. For the top bit that factor is negative, and flips the sign; so hide that it cannot.
fn keep_sign_of_shift(shift: Value) {
    if let (Some(bits), Some(count)) = (shift.integer_bits(), shift.operand(1).constant())
        && count + 1 == u64::from(bits)
    {
        shift.allow_signed_overflow();
    }
}
