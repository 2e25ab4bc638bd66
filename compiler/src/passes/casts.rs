//! Compiles a cast from a float to an integer to a single `cvt` instruction.
//!
//! Rust's `as` saturates, and so does PTX's `cvt`, but LLVM's backend still wraps the instruction in range tests of its
//! own. This pass writes the `cvt` as inline PTX instead. The two differ only for a NaN: `as` gives 0, and `cvt` does
//! so only from `f32` to a 32-bit integer. For the other widths, a NaN is first replaced by zero. An integer of under
//! 32 bits is clamped after the conversion. `cvt` can round in any direction, so it also does the `floor` of
//! `x.floor() as i32`.

use crate::llvm::{Integer, Module, Value};

/// The intrinsics that round a float to a whole number, each with the modifier of `cvt` that does the same.
const ROUNDINGS: [(&str, &str); 5] = [
    ("llvm.trunc", "rzi"),
    ("llvm.floor", "rmi"),
    ("llvm.ceil", "rpi"),
    ("llvm.rint", "rni"),
    ("llvm.roundeven", "rni"),
];

/// No optimiser may run after this.
pub fn select(module: &Module) {
    for instruction in module.instructions() {
        if let Some(better) = saturating_cast(module, instruction) {
            instruction.replace_uses_with(better);
            instruction.erase();
        }
    }
}

fn saturating_cast(module: &Module, call: Value) -> Option<Value> {
    let Some(Integer::Call(name)) = call.origin() else {
        return None;
    };
    let is_signed = name.starts_with("llvm.fptosi.sat.");
    (is_signed || name.starts_with("llvm.fptoui.sat.")).then_some(())?;
    let (mut float, builder) = (call.operand(0), module.before(call));
    let (from, bits) = (
        float.float_bits().filter(|&bits| bits >= 32)?,
        call.integer_bits()?,
    );
    let (to, sign) = (
        if bits > 32 { 64 } else { 32 },
        if is_signed { 's' } else { 'u' },
    );
    let mut rounding = "rzi";
    if let Some(&(_, fused)) = ROUNDINGS
        .iter()
        .find(|(name, _)| float.calls(&format!("{name}.f{from}")))
    {
        (float, rounding) = (float.operand(0), fused);
    }
    float = match (from, to, is_signed) {
        (32, 32, _) => float,
        // A negative number gives 0 too.
        (32, _, false) => builder.intrinsic("llvm.maxnum", &[float], &[float, float.zero()]),
        _ => builder.select(builder.is_nan(float), float.zero(), float),
    };
    let registers = format!(
        "={},{}",
        if to == 64 { 'l' } else { 'r' },
        if from == 64 { 'd' } else { 'f' }
    );
    let text = format!("cvt.{rounding}.{sign}{to}.f{from} $0, $1;");
    let mut result = builder.assembly(&text, &registers, Some(module.integer(to, 0)), &[float]);
    if bits < to {
        let most = (1i128 << (bits - u32::from(is_signed))) - 1;
        let limits = if is_signed {
            vec![("llvm.smin", most), ("llvm.smax", -most - 1)]
        } else {
            vec![("llvm.umin", most)]
        };
        for (name, limit) in limits {
            result = builder.intrinsic(name, &[result], &[result, module.integer(to, limit)]);
        }
    }
    Some(builder.resize(result, bits, false))
}
