//! Works around bugs in LLVM's PTX backend, which compiles some valid IR wrongly or badly.
//!
//! Each repair rewrites the IR into another form with the same meaning, so none changes a result. There are three kinds
//! of rewrite: a call of the function that defines the operation, a fence in place of an atomic's ordering, and
//! *concealing* a value. A concealed value passes through a `mov` in inline PTX, which hides its origin from the
//! backend's pattern matching and which `ptxas` removes again. If there is no equivalent form, the kernel is refused.
//!
//! Each function below gives the Rust that goes wrong and the workaround. `crate::llvm::options` turns off the LLVM
//! passes that have bugs, and `tests/src/miscompiles.rs` has regression tests.

use std::collections::HashSet;

use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, Ordering, Value};

/// The functions of `compiler_builtins` that [`support_function`] can name.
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

/// The most bytes that [`widen_copies`] copies without a loop.
pub const LONGEST_WIDE_COPY: u64 = 256;

pub fn before_optimising(module: &Module) -> Result<()> {
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::AtomicRmw => keep_ordering(module, instruction),
            // The backend cannot compile `compiler_fence`. A real fence gives all of its guarantees.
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
                // The backend compiles a conversion from a float to one bit as `x == 0.0`, which is wrong
                // (llvm/llvm-project#200718). Rust has no such cast, so only the optimiser could make one, and it is
                // refused.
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

/// The library function that must replace an instruction, if there is one.
///
/// The backend computes `x % y` on floats as `x - trunc(x / y) * y`. That is wrong when the quotient is too large to be
/// exact, as in `1e10f32 % 3.0` (see the review of llvm/llvm-project#147125). The workaround is to call `fmod`.
///
/// The backend cannot convert between floats and 128-bit integers at all, as in `x as u128` or `n as f64`. The
/// workaround is to call the conversions of `compiler_builtins`.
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

/// Keeps the ordering of an atomic read-modify-write.
///
/// The backend compiles `flag.swap(1, Ordering::Acquire)` as a relaxed atomic, so a lock built on it protects nothing
/// (fixed upstream by llvm/llvm-project#179553). The workaround is to make the atomic relaxed ourselves, and to put
/// fences around it.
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

/// Keeps the sign of a value that is shifted into the top bit and then widened.
///
/// In `i64::from(sign << 31)`, where LLVM knows that the `i32` `sign` is 0 or -1, the shift is marked as not
/// overflowing. The backend merges such a shift and the widening into one multiplication by `1 << 31`. As an `i32` that
/// factor is negative, so the result has the wrong sign (llvm/llvm-project#200924). The workaround is to remove the
/// `nsw` flag from the shift.
fn keep_sign_of_shift(shift: Value) {
    if let (Some(bits), Some(count)) = (shift.integer_bits(), shift.operand(1).constant())
        && count + 1 == u64::from(bits)
    {
        shift.allow_signed_overflow();
    }
}

/// Keeps the test that guards a shift by a variable count.
///
/// In `if n < 64 { x << n } else { 0 }`, the backend drops the test, because PTX's shift clamps its count anyway. But
/// the instruction sees only the low 32 bits of a `u64` count, so `n = 1 << 32` gives `x` instead of 0
/// (llvm/llvm-project#201165). The workaround is to conceal the count.
fn keep_guard_of_shift(module: &Module, shift: Value) {
    if shift.integer_bits().is_some() && !shift.operand(1).is_constant() {
        module.conceal(shift, 1, 32);
    }
}

/// Keeps a division from being widened to 128 bits.
///
/// When a loop uses `u128::from(a / b)` with `u64` operands, loop strength reduction may redo the division in 128 bits.
/// The pass that expands such wide divisions has already run by then, so the backend fails to compile the kernel. The
/// workaround is to conceal the quotient before it is widened.
fn keep_division_narrow(module: &Module, extension: Value) {
    if extension.integer_bits() > Some(64) && extension.operand(0).integer_bits() <= Some(64) {
        module.conceal(extension, 0, 64);
    }
}

/// Keeps the wrap-around of an index that is truncated.
///
/// In `table[((key + 3) as i8 as isize + 128) as usize]`, the backend moves the constant 3 out of the index and into
/// the load's offset. That is wrong when the sum wraps in the cast to `i8` (llvm/llvm-project#221381). The workaround
/// is to conceal each truncated sum in an address. This searches through the same operations as the backend does.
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

/// Keeps the sign of zero in a choice between two floats.
///
/// The backend turns `if a < b { a } else { b }` into `min` when it knows that `b` is not a NaN. For `a = -0.0` and
/// `b = 0.0` the Rust gives `0.0`, but `min` gives `-0.0` (llvm/llvm-project#93414). The workaround is to compare a
/// concealed copy of `a`, which the backend cannot match with the value that is chosen.
fn keep_sign_of_zero(module: &Module, comparison: Value) {
    let chooses_float =
        |user: &Value| matches!(user.opcode(), Opcode::Select) && user.float_bits().is_some();
    if let Some(bits) = comparison.operand(0).float_bits()
        && comparison.users().iter().any(chooses_float)
    {
        module.conceal(comparison, 0, bits.max(32));
    }
}

/// Copies 16-byte-aligned structs with 16-byte loads and stores. The backend would copy them 8 bytes at a time, which
/// is correct but takes twice the instructions.
pub fn widen_copies(module: &Module) {
    for call in module.instructions() {
        if calls(call, "llvm.memcpy.p")
            && let Some(bytes) = call.operand(2).constant()
            && (bytes % 16 == 0 && bytes <= LONGEST_WIDE_COPY)
            && (call.argument_alignment(0) >= 16 && call.argument_alignment(1) >= 16)
            // The last operand says whether the copy is volatile.
            && call.operand(3).constant() == Some(0)
        {
            module.replace_with_vector_copies(call, bytes / 16);
        }
    }
}
