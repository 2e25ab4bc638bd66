//! Converts a float to an index in 32 bits, as in `table[x as usize]` or `(x as usize).min(last)`.
//!
//! The cast saturates, so the 32-bit result is the 64-bit one capped at `u32::MAX`. That can take the place of the
//! other wherever the number is known to fit, as after its bounds check. It can also do so in a comparison or a `min`
//! with a number below the cap, since both results are then on the same side of that number.

use crate::llvm::{Binary, Integer, Opcode, Value};
use crate::passes::cold;
use crate::passes::ranges::{Aim, Needs, Ranges};

const CAST: &str = "llvm.fptoui.sat";

/// The kernel's casts from a float to a `usize`.
pub fn casts(kernel: Value) -> Vec<Value> {
    let of_width = |bits| kernel.calls_in(&format!("{CAST}.i64.f{bits}"));
    [32, 64].into_iter().flat_map(of_width).collect()
}

/// Replaces each of `casts` whose 64-bit result no thread needs unless it panics. `ranges` is then out of date.
pub fn narrow(ranges: &mut Ranges, casts: Vec<Value>) {
    let needed = cold::needed_without_panics(&ranges.flow);
    let mut planned = Vec::new();
    for cast in casts.into_iter().filter(|cast| needed.contains(cast)) {
        let mut users = cast.users();
        users.retain(|user| needed.contains(user));
        let each = users.iter().map(|&user| may_cap(ranges, cast, user));
        if let Some(all) = each.collect::<Option<Vec<_>>>() {
            all.iter().for_each(|needs| ranges.rely(needs));
            planned.push((cast, users));
        }
    }
    for (cast, users) in planned {
        let (float, builder) = (cast.operand(0), ranges.module.before(cast));
        let low = builder.intrinsic(CAST, &[ranges.module.word(0), float], &[float]);
        let capped = builder.resize(low, 64, false);
        for user in users {
            let uses = (0..user.operand_count()).filter(|&i| user.operand(i) == cast);
            uses.for_each(|i| user.set_operand(i, capped));
        }
    }
}

/// Proves that `user` gives the same result if `cast` is capped.
fn may_cap(ranges: &mut Ranges, cast: Value, user: Value) -> Option<Needs> {
    use Binary::*;
    let known = ranges.known_at(user);
    let mut fits = |value| {
        let form = ranges.form(value);
        let range = [0, i128::from(u32::MAX) - 1];
        Some((ranges.within(&form.polynomial, range, &known, Aim::Fits)?).and(&form.needs))
    };
    let is_relative = matches!(
        (user.origin(), user.opcode()),
        (
            Some(Integer::Binary(Eq | Ne | Ugt | Uge | Ult | Ule)),
            Opcode::Compare
        )
    ) || user.calls("llvm.umin.i64");
    let other = is_relative.then(|| user.operand((user.operand(0) == cast).into()));
    other.and_then(&mut fits).or_else(|| fits(cast))
}
