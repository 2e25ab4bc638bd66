//! Replaces `a.min(b)`, `a.max(b)` and `a.abs()` on integers by LLVM's intrinsics, which become one instruction.
//!
//! `core` writes them with a branch. LLVM would recognise the pattern later, but jump threading runs first, and would
//! duplicate the code that follows into an arm, if that gives a constant or decides a later test.

use super::ranges::idioms::operands_of;
use crate::llvm::{Binary, Module, Value};

/// Run this before any call is inlined, while the functions can be recognised by name.
pub fn recognise(module: &Module) {
    for function in module.functions() {
        let Some(intrinsic) = intrinsic(&function.name()) else {
            continue;
        };
        for call in function
            .calls_of()
            .into_iter()
            .filter(|call| call.integer_bits().is_some())
        {
            call.replace_uses_with(module.before(call).intrinsic(
                &intrinsic,
                &[call],
                &call.arguments(),
            ));
            call.erase();
        }
    }
}

/// rustc has inlined `abs` already, so run this once variables are in registers, and before jump threading.
pub fn recognise_magnitudes(module: &Module) {
    for phi in module.instructions().collect::<Vec<_>>() {
        if let Some(number) = magnitude_of(phi) {
            let (builder, may_be_poison) =
                (module.after(phi, phi.function()), module.integer(1, 0));
            phi.replace_with(builder.intrinsic("llvm.abs", &[number], &[number, may_be_poison]));
        }
    }
}

/// `x`, if `phi` is `if x < 0 { -x } else { x }`.
fn magnitude_of(phi: Value) -> Option<Value> {
    let [a, b] = <[_; 2]>::try_from(phi.choices()).ok()?;
    [(a, b), (b, a)]
        .into_iter()
        .find_map(|((negated, negative), (number, other))| {
            let [fork] = negative.predecessors()[..] else {
                return None;
            };
            let is_joined = match fork.branches()? {
                ways if other == fork => ways == [negative, phi.block()],
                ways => ways == [negative, other] && other.predecessors() == [fork],
            };
            (is_joined
                && operands_of(negated, Binary::Sub)? == [number.zero(), number]
                && operands_of(fork.terminator().operand(0), Binary::Slt)?
                    == [number, number.zero()])
            .then_some(number)
        })
}

fn intrinsic(symbol: &str) -> Option<String> {
    (symbol.contains("3Ord3min") || symbol.contains("3Ord3max")).then_some(())?;
    let path = format!("{:#}", rustc_demangle::demangle(symbol));
    let (integer, name) = path
        .strip_prefix('<')?
        .split_once(" as core::cmp::Ord>::")?;
    let sign = match integer {
        "u8" | "u16" | "u32" | "u64" | "usize" => 'u',
        "i8" | "i16" | "i32" | "i64" | "isize" => 's',
        _ => return None,
    };
    matches!(name, "min" | "max").then(|| format!("llvm.{sign}{name}"))
}
