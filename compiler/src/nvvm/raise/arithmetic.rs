//! Corrects arithmetic for which the backend's IR differs from Rust's meaning, and replaces its library calls by LLVM's
//! intrinsics.

use std::collections::HashSet;

use crate::llvm::{Binary, Builder, Integer, Module, Opcode, Value};

/// The functions of libdevice that the backend calls for `core`'s intrinsics, less their `__nv_` and the `f` of
/// single precision. Each has the intrinsic that means the same.
const FLOAT_FUNCTIONS: [(&str, &str); 11] = [
    ("sqrt", "sqrt"),
    ("fma", "fma"),
    ("copysign", "copysign"),
    ("floor", "floor"),
    ("ceil", "ceil"),
    ("trunc", "trunc"),
    ("round", "round"),
    ("rint", "rint"),
    ("fabs", "fabs"),
    ("fmin", "minnum"),
    ("fmax", "maxnum"),
];

pub fn use_intrinsics(module: &Module) {
    let floats = FLOAT_FUNCTIONS
        .into_iter()
        .flat_map(|(function, intrinsic)| {
            ["", "f"].map(|precision| (format!("__nv_{function}{precision}"), intrinsic.to_owned()))
        });
    // The backend's own functions of these names miss the overflow.
    let bytes = [("i8", 's'), ("u8", 'u')]
        .into_iter()
        .flat_map(|(byte, sign)| {
            ["add", "sub", "mul"].map(|name| {
                (
                    format!("__nvvm_{byte}_{name}o"),
                    format!("{sign}{name}.with.overflow"),
                )
            })
        });
    for (function, intrinsic) in floats.chain(bytes) {
        for call in module.calls_of(&function) {
            let arguments = call.arguments();
            call.replace_with(module.before(call).intrinsic(
                &format!("llvm.{intrinsic}"),
                &arguments[..1],
                &arguments,
            ));
        }
    }
}

/// Inlines everything that `fmod` calls. The backend's code for a 128-bit division is so long that LLVM would otherwise
/// leave a call, whose result is returned through local memory.
pub fn flatten_remainder(module: &Module) {
    let (mut pending, mut seen) = (Vec::from_iter(module.function("fmod")), HashSet::new());
    while let Some(function) = pending.pop() {
        for callee in function
            .instructions()
            .into_iter()
            .filter_map(Value::callee)
        {
            if callee.is_function()
                && !callee.is_declaration()
                && !callee.never_returns()
                && seen.insert(callee)
            {
                callee.inline_everywhere();
                pending.push(callee);
            }
        }
    }
}

/// Corrects one instruction, if it needs that.
pub fn repair(module: &Module, instruction: Value) {
    let builder = || module.before(instruction);
    match instruction.opcode() {
        Opcode::FloatToSigned => saturate(
            &builder(),
            instruction,
            "llvm.fptosi.sat",
            instruction.operand(0),
        ),
        Opcode::FloatToUnsigned => {
            let float = before_clamping(instruction).unwrap_or(instruction.operand(0));
            saturate(&builder(), instruction, "llvm.fptoui.sat", float);
        }
        Opcode::Shl | Opcode::LShr if carries_between_halves(instruction) => {
            guard_shift(&builder(), instruction)
        }
        // `count_ones` and similar functions return a `u32`, but the backend stores a result as wide as their argument.
        Opcode::Store if is_bit_count(instruction.operand(0)) => {
            instruction.set_operand(0, builder().resize(instruction.operand(0), 32, false));
        }
        Opcode::Select => _ = compare_three_ways(module, instruction),
        _ => {}
    }
}

/// Makes a cast from a float saturate. The backend compiles `as` like `to_int_unchecked`, or clamps to a limit that
/// rounding has put out of range.
fn saturate(builder: &Builder, cast: Value, intrinsic: &str, float: Value) {
    cast.replace_with(builder.intrinsic(intrinsic, &[cast, float], &[float]));
}

/// The `x` of `min(max(x, 0), limit)`, if a saturating cast makes no difference between the two.
fn before_clamping(cast: Value) -> Option<Value> {
    let clamp = |call: Value, name| {
        call.callee()
            .filter(|callee| callee.name().trim_end_matches('f') == name)?;
        Some((call.operand(0), call.operand(1).float_constant()?))
    };
    let (raised, limit) = clamp(cast.operand(0), "__nv_fmin")?;
    let (float, zero) = clamp(raised, "__nv_fmax")?;
    (zero == 0.0 && limit >= 2f64.powi(cast.integer_bits()? as i32) - 1.0).then_some(float)
}

/// A 128-bit shift by `n` carries bits between the halves with a shift by `64 - n`, which is undefined
/// where `n` is zero. Rust masks the counts of its own shifts, so they never look like this.
fn carries_between_halves(shift: Value) -> bool {
    let count = shift.operand(1);
    let minuend = match count.origin() {
        Some(Integer::Binary(Binary::Sub)) => count.operand(0),
        _ => count,
    };
    shift.integer_bits() == Some(64) && minuend.constant() == Some(64)
}

/// Makes the shift give zero for a count of 64 or more.
fn guard_shift(builder: &Builder, shift: Value) {
    let count = shift.operand(1);
    let is_short = builder.binary(Binary::Ult, count, count.with_value(64));
    let shifted = builder.copy(shift, |operand| operand);
    shift.replace_with(builder.select(is_short, shifted, shift.zero()));
}

fn is_bit_count(value: Value) -> bool {
    let is_count = |value: Value| {
        let counts = |name: &str| {
            ["llvm.ctpop.", "llvm.ctlz.", "llvm.cttz."]
                .iter()
                .any(|it| name.starts_with(it))
        };
        value.callee().is_some_and(|callee| counts(&callee.name()))
    };
    match (value.integer_bits(), value.opcode()) {
        // The counts of the halves are added or chosen between, and then widened.
        (Some(128), Opcode::Extend) => {
            let combined = value.operand(0);
            matches!(combined.opcode(), Opcode::Sum | Opcode::Select)
                && combined.operands().pop().is_some_and(is_count)
        }
        (bits, _) => bits != Some(32) && is_count(value),
    }
}

/// Turns `if a < b { -1 } else if a != b { 1 } else { 0 }` back into the intrinsic for `a.cmp(&b)`.
fn compare_three_ways(module: &Module, select: Value) -> Option<()> {
    let [is_less, less, rest] = select.operands().try_into().ok()?;
    (less.signed_constant() == Some(-1) && matches!(rest.opcode(), Opcode::Select)).then_some(())?;
    let [differs, greater, equal] = rest.operands().try_into().ok()?;
    let intrinsic = match (is_less.origin()?, differs.origin()?) {
        (Integer::Binary(Binary::Ult), Integer::Binary(Binary::Ne)) => "llvm.ucmp",
        (Integer::Binary(Binary::Slt), Integer::Binary(Binary::Ne)) => "llvm.scmp",
        _ => return None,
    };
    let compared = is_less.operands();
    let is_it = (greater.constant(), equal.constant()) == (Some(1), Some(0))
        && select.integer_bits() == Some(8)
        && compared == differs.operands()
        && compared[0].integer_bits().is_some();
    is_it.then(|| {
        select.replace_with(module.before(select).intrinsic(
            intrinsic,
            &[select, compared[0]],
            &compared,
        ))
    })
}
