//! Rewrites what LLVM's PTX backend would compile wrongly, or badly.
//!
//! Each repair gives the IR the same meaning in another form: a call of the function that defines an operation, a
//! fence for an ordering, or a copy through a register that hides a pattern from the backend. Each says below what
//! goes wrong without it. Where there is no such form, the kernel is refused.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Ordering, Value};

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
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::AtomicRmw => keep_ordering(module, instruction),
            // The backend has no `compiler_fence`, and a real fence does all that it would.
            Opcode::Fence => instruction.order_for_all_threads(),
            _ => call_support(module, instruction)?,
        }
    }
    Ok(())
}

pub fn after_optimising(module: &Module) -> Result<()> {
    for function in module.functions() {
        let instructions = function.instructions();
        let divides = (instructions.iter()).any(|i| matches!(i.opcode(), Opcode::UnsignedDivision));
        let mut index_parts = HashSet::new();
        for instruction in instructions {
            match instruction.opcode() {
                Opcode::Shl => {
                    keep_sign_of_shift(instruction);
                    keep_guard_of_shift(module, instruction);
                }
                Opcode::LShr => keep_guard_of_shift(module, instruction),
                Opcode::Extend if divides => keep_division_narrow(module, instruction),
                Opcode::FCmp => keep_sign_of_zero(module, instruction),
                Opcode::Address => keep_wrapping_of_index(module, instruction, &mut index_parts),
                // The backend tests for zero instead (llvm/llvm-project#200718).
                Opcode::FloatToSigned | Opcode::FloatToUnsigned
                    if instruction.integer_bits() == Some(1) =>
                {
                    return Err(unsupported(instruction));
                }
                _ if support_function(instruction).is_some() => {
                    return Err(unsupported(instruction));
                }
                _ => {}
            }
        }
    }
    Ok(())
}

fn calls(instruction: Value, intrinsic: &str) -> bool {
    (instruction.callee()).is_some_and(|callee| callee.name().starts_with(intrinsic))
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
    match instruction.opcode() {
        Opcode::FRem if letter(instruction) == "s" => Some("fmodf".to_owned()),
        Opcode::FRem if letter(instruction) == "d" => Some("fmod".to_owned()),
        Opcode::FRem => Some("?".to_owned()),
        Opcode::SignedToFloat => from_wide(""),
        Opcode::UnsignedToFloat => from_wide("un"),
        Opcode::FloatToSigned => to_wide(""),
        Opcode::FloatToUnsigned => to_wide("uns"),
        _ if calls(instruction, "llvm.fptosi.sat") => to_wide(""),
        _ if calls(instruction, "llvm.fptoui.sat") => to_wide("uns"),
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

/// The backend drops the test in `if n < 64 { x << n } else { 0 }`, since the instruction clamps its
/// count. But that sees only the low 32 bits of `n` (llvm/llvm-project#201165).
fn keep_guard_of_shift(module: &Module, shift: Value) {
    if shift.integer_bits().is_some() && !shift.operand(1).is_constant() {
        module.conceal(shift, 1, 32);
    }
}

/// Loop strength reduction may redo a division in the width that its result is extended to. Above 64
/// bits the backend then gives up, since the pass that expands such divisions has already run.
fn keep_division_narrow(module: &Module, extension: Value) {
    if extension.integer_bits() > Some(64) && extension.operand(0).integer_bits() <= Some(64) {
        module.conceal(extension, 0, 64);
    }
}

/// The backend moves a constant out of an index and into the access, even from beneath a truncation
/// in which the sum wraps (llvm/llvm-project#221381). This follows the operations that it follows.
fn keep_wrapping_of_index(module: &Module, address: Value, seen: &mut HashSet<Value>) {
    let is_followed = |value: Value| {
        matches!(
            value.opcode(),
            Opcode::Sum | Opcode::Extend | Opcode::Truncate
        )
    };
    let mut pending = vec![address];
    while let Some(user) = pending.pop() {
        for i in 0..user.operand_count() {
            let part = user.operand(i);
            let narrows = matches!(part.opcode(), Opcode::Truncate) && is_followed(part.operand(0));
            match part.integer_bits() {
                Some(..=32) if narrows => module.conceal(user, i, 32),
                Some(..64) if narrows => module.conceal(user, i, 64),
                Some(_) if is_followed(part) && seen.insert(part) => pending.push(part),
                _ => {}
            }
        }
    }
}

/// The backend makes `min` of `if a < b { a } else { b }` where it knows that `b` is no NaN. But that
/// puts -0 below +0, and the comparison does not.
fn keep_sign_of_zero(module: &Module, comparison: Value) {
    let chooses_float =
        |user: &Value| matches!(user.opcode(), Opcode::Select) && user.float_bits().is_some();
    if let Some(bits) = comparison.operand(0).float_bits()
        && comparison.users().iter().any(chooses_float)
    {
        module.conceal(comparison, 0, bits.max(32));
    }
}

/// The backend copies a record 8 bytes at a time, even where it is aligned for 16.
pub fn widen_copies(module: &Module) {
    /// Beyond this the backend writes a loop.
    const MAX_BYTES: u64 = 256;
    for call in module.instructions() {
        if calls(call, "llvm.memcpy.p")
            && let Some(bytes) = call.operand(2).constant()
            && (bytes % 16 == 0 && bytes <= MAX_BYTES)
            && (call.argument_alignment(0) >= 16 && call.argument_alignment(1) >= 16)
            // The last operand says whether the copy is volatile.
            && call.operand(3).constant() == Some(0)
        {
            module.replace_with_vector_copies(call, bytes / 16);
        }
    }
}
