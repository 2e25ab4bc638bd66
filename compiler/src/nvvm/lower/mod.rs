//! Removes from a kernel's IR whatever libNVVM lacks or would miscompile.
//!
//! libNVVM runs its own optimiser over the result. A few instructions are rewritten here in terms of older ones, which
//! that optimiser can work with. `spelling` turns all the others into inline PTX.

mod spaces;
mod spelling;

use std::collections::HashSet;

use crate::error::Result;
use crate::llvm::{Binary, Dialect, Integer, Machine, Module, Opcode, Value};
use crate::passes::{fuse_now, is_byte_of_word};

/// Each integer `min` and `max` intrinsic, and the comparison that picks its first operand.
const EXTREMES: [(&str, Binary); 4] = [
    ("llvm.smin.", Binary::Slt),
    ("llvm.smax.", Binary::Sgt),
    ("llvm.umin.", Binary::Ult),
    ("llvm.umax.", Binary::Ugt),
];

pub fn run(module: &Module, machine: &Machine) -> Result<()> {
    // libNVVM could only fuse everything or nothing.
    (module.functions().into_iter()).for_each(|function| fuse_now(module, function));
    spaces::name(module, machine)?;
    let mut defined = HashSet::new();
    for instruction in module.instructions() {
        match instruction.opcode() {
            _ if instruction.calls("llvm.assume") || instruction.declares_scope() => {
                instruction.erase()
            }
            _ if instruction.is_freeze() => freeze(module, instruction, &mut defined),
            _ if matches!(instruction.origin(), Some(Integer::Binary(Binary::Mul))) => {
                hide_bytes(module, instruction)
            }
            Opcode::FCmp => keep_sign_of_zero(module, instruction),
            Opcode::InsertLane => _ = narrow_in_pairs(module, instruction),
            _ => choose_extreme(module, instruction),
        }
    }
    let lacking = module.instructions().filter(|&it| {
        !Dialect::has(it) || moves_short_lanes(it) || steps_counter(it) || is_base_elsewhere(it)
    });
    spelling::replace(module, machine, &Vec::from_iter(lacking))?;
    module.verify()
}

/// Removes a `freeze`, which LLVM 7 lacks.
///
/// The dialect drops every flag that makes poison, so `freeze` matters only for an undefined value, whose uses could
/// each see different bits. An opaque copy gives all uses the same bits. `defined` caches the values that are known to
/// need no copy.
fn freeze(module: &Module, freeze: Value, defined: &mut HashSet<Value>) {
    let value = freeze.operand(0);
    if freeze.users().len() <= 1 || is_defined(value, defined) {
        return freeze.pass_through();
    }
    let builder = module.before(freeze);
    let copy = |register: Value| {
        let text = format!("mov.b{} $0, $1;", 8 * module.size_of_value(register));
        builder.assembly_on(&text, &[register], &[register], true)[0]
    };
    freeze.replace_with(builder.join(freeze, &mut builder.split(value).into_iter().map(copy)));
}

/// Whether nothing that it is computed from may be undefined.
fn is_defined(value: Value, defined: &mut HashSet<Value>) -> bool {
    let (mut seen, mut pending) = (HashSet::from([value]), vec![value]);
    while let Some(value) = pending.pop() {
        let sources = match (value.opcode(), value.origin(), value.callee()) {
            _ if defined.contains(&value) => continue,
            _ if value.is_undefined()
                || value.is_constant() && (value.is_vector() || value.is_aggregate()) =>
            {
                return false;
            }
            _ if !value.is_instruction() => continue,
            // A buffer's contents are defined. A local variable may not be yet.
            (Opcode::Load, ..)
                if value.operand(0).base().is_buffer() && value.function().is_kernel() =>
            {
                continue;
            }
            (_, Some(Integer::Binary(Binary::Shl | Binary::LShr | Binary::AShr)), _)
                if !value.operand(1).is_constant() =>
            {
                return false;
            }
            (Opcode::FloatToSigned | Opcode::FloatToUnsigned, ..) => return false,
            _ if !value.is_pure() || value.is_vector() => return false,
            (.., Some(_)) => value.arguments(),
            _ => value.operands(),
        };
        pending.extend(sources.into_iter().filter(|&source| seen.insert(source)));
    }
    defined.extend(seen);
    true
}

/// Whether it loads or stores a vector of bytes or halves, or words that are cast to or from one. libNVVM would give each lane a register,
/// and so move at most four at once.
fn moves_short_lanes(access: Value) -> bool {
    let is_short = |it: Value| {
        it.is_vector() && it.lane().integer_bits().or(it.lane().float_bits()) < Some(32)
    };
    let is_cast = |it: &Value| matches!(it.opcode(), Opcode::Reinterpret);
    match access.opcode() {
        Opcode::Load => {
            is_short(access) || access.users().into_iter().filter(is_cast).any(is_short)
        }
        Opcode::Store => {
            let value = access.operand(0);
            is_short(value) || is_cast(&value) && is_short(value.operand(0))
        }
        _ => false,
    }
}

/// Whether `sum` increments a loop's counter. Such sums are hidden, or libNVVM would unroll the loop again and rewrite
/// the counters that the passes have chosen.
fn steps_counter(sum: Value) -> bool {
    let comes_round = |phi: Value| phi.choices().iter().any(|&(next, _)| next == sum);
    matches!(
        sum.origin(),
        Some(Integer::Binary(Binary::Add | Binary::Sub))
    ) && sum.operands().into_iter().any(comes_round)
}

/// Whether `address` is a computed base from which another block computes further addresses. Such bases are hidden, or
/// libNVVM would redo the whole sum in that block, in every iteration of a loop.
fn is_base_elsewhere(address: Value) -> bool {
    let is_computed = |it: Value| {
        matches!(it.opcode(), Opcode::Address)
            && !it.operands()[1..].iter().all(|i| i.is_constant())
    };
    is_computed(address)
        && !address.is_generic()
        && (address.users().into_iter())
            .any(|user| is_computed(user) && user.block() != address.block())
}

/// Keeps the sign of zero. libNVVM turns `if a < b { a } else { b }` into `min`, even when it is a branch. For
/// `a = -0.0` and `b = 0.0` the Rust gives `0.0`, but `min` gives `-0.0`.
fn keep_sign_of_zero(module: &Module, comparison: Value) {
    let may_be_zero = |value: Value| {
        value
            .float_constant()
            .is_none_or(|constant| constant == 0.0)
    };
    let operands = comparison.operands();
    if let Some(bits @ (32 | 64)) = operands[0].float_bits()
        && comparison.orders_floats()
        && !operands[0].is_concealed()
        && operands.into_iter().all(may_be_zero)
    {
        module.conceal(comparison, 0, bits);
    }
}

/// Merges two conversions from `f32` to half precision into the one instruction that converts a pair. LLVM's own
/// backend finds such pairs by itself.
fn narrow_in_pairs(module: &Module, second: Value) -> Option<()> {
    let first = Some(second.operand(0)).filter(|it| matches!(it.opcode(), Opcode::InsertLane))?;
    let lanes = (first.operand(2).constant()?, second.operand(2).constant()?);
    let casts = [first, second].map(|it| it.operand(1));
    let narrows = |it: &Value| {
        matches!(it.opcode(), Opcode::FTruncate)
            && (it.operand(0).float_bits(), it.float_bits()) == (Some(32), Some(16))
    };
    (lanes.0 % 2 == 0 && lanes.1 == lanes.0 + 1 && casts.iter().all(narrows)).then_some(())?;
    let builder = module.before(second);
    let [low, high] = builder.cast_together(casts);
    second.set_operand(
        0,
        builder.copy(first, |it| if it == casts[0] { low } else { it }),
    );
    second.set_operand(1, high);
    Some(())
}

fn choose_extreme(module: &Module, call: Value) {
    if let Some(Integer::Call(name)) = call.origin()
        && let Some(&(_, test)) = EXTREMES.iter().find(|(known, _)| name.starts_with(known))
    {
        let (builder, [a, b]) = (module.before(call), [0, 1].map(|i| call.operand(i)));
        call.replace_with(builder.select(builder.binary(test, a, b), a, b));
    }
}

/// libNVVM 13.0 compiles products of the first and the third byte of a word to a `dp2a` on the word's two halves, which
/// takes in the other two bytes. So it must not see that a factor is a byte of a word.
fn hide_bytes(module: &Module, product: Value) {
    for i in [0, 1] {
        if product.integer_bits() == Some(32) && is_byte_of_word(product.operand(i)) {
            module.conceal(product, i, 32);
        }
    }
}
