//! The video instructions: arithmetic on bytes and halves picked from 32-bit registers.

use super::{Opcodes, extend, integer_value, saturate};
use crate::lanes::Slot;
use crate::lanes::vector::scalar;
use crate::program::{Decoder, Result};
use warpsmith_ptx::Operand;
use warpsmith_ptx::Type::{self, *};

/// The operation that an opcode names, and on how many parts of a register.
fn split(opcode: &str) -> (&str, u32) {
    match opcode[1..].split_at(opcode.len() - 2) {
        (name, "2") => (name, 2),
        (name, "4") => (name, 4),
        _ => (&opcode[1..], 1),
    }
}

pub const OPCODES: Opcodes = &[
    (
        &[
            "vadd", "vsub", "vabsdiff", "vmin", "vmax", "vset", "vshl", "vshr",
        ],
        video,
    ),
    (
        &[
            "vadd2",
            "vsub2",
            "vabsdiff2",
            "vmin2",
            "vmax2",
            "vset2",
            "vavrg2",
        ],
        video,
    ),
    (
        &[
            "vadd4",
            "vsub4",
            "vabsdiff4",
            "vmin4",
            "vmax4",
            "vset4",
            "vavrg4",
        ],
        video,
    ),
];

type Operation = fn(i128, i128) -> i128;

fn operation(name: &str) -> Operation {
    match name {
        "add" => |a, b| a + b,
        "sub" => |a, b| a - b,
        "absdiff" => |a, b| (a - b).abs(),
        "avrg" => |a, b| (a + b + i128::from(a + b >= 0)) >> 1,
        "min" => i128::min,
        "max" => i128::max,
        "shl clamp" => |a, b| a << b.min(32),
        "shl wrap" => |a, b| a << (b & 31),
        "shr clamp" => |a, b| a >> b.min(32),
        "shr wrap" => |a, b| a >> (b & 31),
        "eq" => |a, b| (a == b).into(),
        "ne" => |a, b| (a != b).into(),
        "lt" => |a, b| (a < b).into(),
        "le" => |a, b| (a <= b).into(),
        "gt" => |a, b| (a > b).into(),
        _ => |a, b| (a >= b).into(),
    }
}

/// What a suffix such as `.b31` picks: the size of the parts in bits, and their numbers, low first.
struct Selection {
    bits: u32,
    parts: Vec<u32>,
}

fn selection(operand: &Operand) -> (&Operand, Option<Selection>) {
    let Operand::Selected(register, suffix) = operand else {
        return (operand, None);
    };
    let parts = suffix[1..]
        .bytes()
        .rev()
        .map(|digit| u32::from(digit - b'0'))
        .collect();
    (
        register,
        Some(Selection {
            bits: if suffix.starts_with('b') { 8 } else { 16 },
            parts,
        }),
    )
}

struct Form {
    apply: Operation,
    /// The types of the result and of the two sources.
    types: [Type; 3],
    saturates: bool,
    then: Option<Operation>,
    selections: [Option<Selection>; 3],
}

fn video(d: &mut Decoder) -> Result {
    let (name, parts) = split(d.opcode);
    let is_sum = |operand: &Operand| matches!(operand, Operand::Offset(..));
    if (d.operands.iter().take(if parts == 1 { 3 } else { 4 })).any(is_sum) {
        return Err("an operand that can have a selector cannot have a constant added".into());
    }
    let result_type = if name == "set" {
        U32
    } else {
        d.ty(&[U32, S32])?
    };
    let types = [
        result_type,
        d.ty(&[U32, S32])?,
        d.ty(if name.starts_with("sh") {
            &[U32]
        } else {
            &[U32, S32]
        })?,
    ];
    let apply = match name {
        "set" => operation(d.needs(&["eq", "ne", "lt", "le", "gt", "ge"])?),
        "shl" | "shr" => operation(&format!("{name} {}", d.needs(&["clamp", "wrap"])?)),
        _ => operation(name),
    };
    let then = d
        .one_of(if parts == 1 {
            &["add", "min", "max"]
        } else {
            &["add"]
        })
        .map(operation);
    let saturates = name != "set" && (parts == 1 || then.is_none()) && d.flag("sat");
    let merges = matches!(d.operands.first(), Some(Operand::Selected(..)));
    if parts == 1 && merges && then.is_some() {
        return Err("cannot both merge its result and apply a second operation".into());
    }
    let (result, a, b, c) = match parts > 1 || merges || then.is_some() || d.operands.len() == 4 {
        true => d
            .exactly()
            .and_then(|[result, a, b, c]| Ok((result, a, b, d.source(c, B32)?)))?,
        false => d
            .exactly()
            .map(|[result, a, b]| (result, a, b, d.constant(0, false)))?,
    };
    let [(result, to), (a, from_a), (b, from_b)] = [result, a, b].map(selection);
    let (sources, result) = (
        [d.source(a, B32)?, d.source(b, B32)?, c],
        d.destination(result, B32)?,
    );
    let form = Form {
        apply,
        types,
        saturates,
        then,
        selections: [to, from_a, from_b],
    };
    if parts == 1 {
        single(d, form, result, &sources)
    } else {
        several(d, form, parts, result, &sources)
    }
}

fn merge(into: u64, value: i128, bits: u32, part: u32) -> u64 {
    let mask = ((1 << bits) - 1) << (bits * part);
    into & !mask | (value as u64) << (bits * part) & mask
}

fn single(d: &mut Decoder, form: Form, result: Slot, sources: &[Slot]) -> Result {
    let Form {
        apply,
        types,
        saturates,
        then,
        selections,
    } = form;
    let field = |selection: &Option<Selection>| match selection {
        None => Ok((32, 0)),
        Some(Selection { bits, parts }) if parts.len() == 1 && parts[0] * bits < 32 => {
            Ok((*bits, parts[0]))
        }
        _ => Err("a suffix must pick one byte or half"),
    };
    let fields = [
        field(&selections[0])?,
        field(&selections[1])?,
        field(&selections[2])?,
    ];
    let code = scalar(move |[a, b, c, _]| {
        let pick = |cell: u64, index: usize| {
            extend(
                cell >> (fields[index].0 * fields[index].1),
                fields[index].0,
                types[index] == S32,
            )
        };
        let (value, (bits, part)) = (apply(pick(a, 1), pick(b, 2)), fields[0]);
        let value = if saturates {
            saturate(value, bits, types[0] == S32)
        } else {
            value
        };
        then.map_or_else(
            || merge(c, value, bits, part),
            |then| then(value, integer_value(c, types[0])) as u64,
        )
    });
    d.emit(code, result, sources);
    Ok(())
}

fn several(d: &mut Decoder, form: Form, count: u32, result: Slot, sources: &[Slot]) -> Result {
    let Form {
        apply,
        types,
        saturates,
        then,
        selections: [to, from_a, from_b],
    } = form;
    let bits = 32 / count;
    // The sources pick from `a` and `b` side by side, and the result names which parts to keep.
    let parts = |selection: Option<Selection>, first: u32, is_source: bool| match selection {
        None => Ok((first..first + count).collect()),
        Some(Selection { bits: given, parts })
            if given == bits
                && (parts.len() == count as usize || !is_source)
                && parts
                    .iter()
                    .all(|&part| part < count << u32::from(is_source)) =>
        {
            Ok(parts)
        }
        _ => Err("a suffix does not suit the instruction"),
    };
    let (kept, from): (Vec<u32>, _) = (
        parts(to, 0, false)?,
        [parts(from_a, 0, true)?, parts(from_b, count, true)?],
    );
    let code = scalar(move |[a, b, c, _]| {
        kept.iter().fold(c, |sum, &part| {
            let [a, b] = [0, 1].map(|side| {
                extend(
                    (b << 32 | a) >> (bits * from[side][part as usize]),
                    bits,
                    types[1 + side] == S32,
                )
            });
            let value = if saturates {
                saturate(apply(a, b), bits, types[0] == S32)
            } else {
                apply(a, b)
            };
            if then.is_some() {
                sum.wrapping_add(value as u64)
            } else {
                merge(sum, value, bits, part)
            }
        })
    });
    d.emit(code, result, sources);
    Ok(())
}
