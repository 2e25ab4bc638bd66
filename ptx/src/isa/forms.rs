//! The types, modifiers and operands of the common instructions that have one type.

use super::lists;
use crate::{Operand, Register, Type};

/// One form of instruction, as four strings: its opcodes, its types, its modifiers and its operands. If the
/// modifiers contain a `|`, the instruction needs one of those before it. Each letter of the last string describes
/// one operand:
///
/// | letter | operand |
/// |---|---|
/// | `t` | of the instruction's type |
/// | `l` | of the instruction's type, or wider |
/// | `w` | of the instruction's type, or twice as wide with `.wide` |
/// | `u` | of 32 bits |
/// | `p` | a predicate |
/// | `a` | an address in brackets |
/// | `_` | anything |
/// | `?` | no operand: those after it are optional |
type Form = [&'static str; 4];

const INTEGERS: &str = "u16 u32 u64 s16 s32 s64";
const PAIRS_TOO: &str = "u16 u32 u64 s16 s32 s64 u16x2 s16x2";
const LONG: &str = "u32 u64 s32 s64";
const BITS: &str = "b16 b32 b64";
const FLOATS: &str = "f32 f64 f16 f16x2 bf16 bf16x2";
const SCALARS: &str = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64";
const IN_MEMORY: &str = "b8 b16 b32 b64 b128 u8 u16 u32 u64 s8 s16 s32 s64 f32 f64";
const ATOMIC: &str = "b16 b32 b64 b128 u32 u64 s32 s64 f32 f64 f16 f16x2 bf16 bf16x2";
const COMPARED: &str = "b16 b32 b64 u16 u32 u64 s16 s32 s64 f32 f64 f16 f16x2 bf16 bf16x2";
/// The modifiers of a memory access. Those that contain `::` are not checked, because each version of PTX adds
/// more.
const ACCESS: &str =
    "global shared local const param weak volatile relaxed acquire release mmio async
                      cta cluster gpu sys ca cg cs lu cv wb wt nc v2 v4 v8";
const UPDATE: &str =
    "add min max inc dec and or xor cas exch | global shared relaxed acquire release
                      acq_rel mmio async cta cluster gpu sys noftz v2 v4 v8";
const COMPARISON: &str =
    "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan | and or xor ftz";

const FORMS: &[Form] = &[
    ["add sub", PAIRS_TOO, "sat cc", "ttt"],
    ["addc subc", INTEGERS, "cc", "ttt"],
    ["mul mul24", INTEGERS, "lo hi wide |", "wtt"],
    ["mad mad24 madc", INTEGERS, "lo hi wide | sat cc", "wttw"],
    ["sad", INTEGERS, "", "tttt"],
    ["div rem", INTEGERS, "", "ttt"],
    ["abs neg", "s16 s32 s64", "", "tt"],
    ["min max", PAIRS_TOO, "relu", "ttt"],
    ["popc clz", "b32 b64", "", "ut"],
    ["bfind", LONG, "shiftamt", "ut"],
    ["brev", "b32 b64", "", "tt"],
    ["bfe", LONG, "", "ttuu"],
    ["bfi", "b32 b64", "", "tttuu"],
    ["fns", "b32", "", "tttt"],
    ["szext", "u32 s32", "clamp wrap |", "ttt"],
    ["bmsk", "b32", "clamp wrap |", "ttt"],
    ["and or xor", "pred b16 b32 b64", "", "ttt"],
    ["not", "pred b16 b32 b64", "", "tt"],
    ["cnot", BITS, "", "tt"],
    ["lop3", "b32", "and or", "tttt_?p"],
    ["shf", "b32", "l r | clamp wrap", "tttu"],
    ["shl", BITS, "", "ttu"],
    ["shr", "b16 b32 b64 u16 u32 u64 s16 s32 s64", "", "ttu"],
    ["prmt", "b32", "f4e b4e rc8 ecl ecr rc16", "tttt"],
    ["add sub mul", FLOATS, "rn rz rm rp ftz sat", "ttt"],
    ["fma mad", FLOATS, "rn rz rm rp | ftz sat relu oob", "tttt"],
    ["div", "f32 f64", "approx full rn rz rm rp | ftz", "ttt"],
    ["abs neg", FLOATS, "ftz", "tt"],
    ["min max", FLOATS, "ftz NaN xorsign abs", "ttt?t"],
    ["rcp sqrt", "f32 f64", "approx rn rz rm rp | ftz", "tt"],
    ["rsqrt", "f32 f64", "approx | ftz", "tt"],
    ["sin cos lg2", "f32", "approx | ftz", "tt"],
    [
        "ex2 tanh",
        "f32 f16 f16x2 bf16 bf16x2",
        "approx | ftz",
        "tt",
    ],
    ["copysign", "f32 f64", "", "ttt"],
    [
        "testp",
        "f32 f64",
        "finite infinite number notanumber normal subnormal |",
        "pt",
    ],
    ["setp", COMPARED, COMPARISON, "ptt?p"],
    ["selp", SCALARS, "", "tttp"],
    [
        "mov",
        "pred b16 b32 b64 b128 u16 u32 u64 s16 s32 s64 f32 f64",
        "v2 v4",
        "tt",
    ],
    ["ld ldu", IN_MEMORY, ACCESS, "la?_"],
    ["st", IN_MEMORY, ACCESS, "al?_"],
    ["atom", ATOMIC, UPDATE, "tat?__"],
    ["red", ATOMIC, UPDATE, "at?_"],
    ["shfl", "b32", "sync | up down bfly idx", "ttuuu"],
    ["vote", "pred b32", "sync | all any uni ballot", "tpu"],
    ["match", "b32 b64", "sync | any all", "_tu"],
    [
        "redux",
        "u32 s32 b32 f32",
        "sync | add min max and or xor abs NaN",
        "ttu",
    ],
    ["activemask", "b32", "", "t"],
    ["nanosleep", "u32", "", "t"],
];

fn choices(list: &str) -> String {
    let dotted = list.split_ascii_whitespace().map(|it| format!("`.{it}`"));
    Vec::from_iter(dotted).join(", ")
}

/// The error continues a sentence that starts with the instruction's name.
pub fn check(
    opcode: &str,
    modifiers: &[&str],
    operands: &[Operand],
    registers: &[Register],
) -> Result<(), String> {
    let mut forms = FORMS.iter().filter(|[opcodes, ..]| lists(opcodes, opcode));
    let types = Vec::from_iter(modifiers.iter().filter_map(|it| Type::from_name(it)));
    // From sm_100 on, arithmetic can mix types or work on pairs of `f32`, and a store in bulk has no type.
    let is_late = types.len() > 1 || modifiers.contains(&"f32x2") || modifiers.contains(&"bulk");
    if forms.clone().next().is_none() || is_late {
        return Ok(());
    }
    let all_types = Vec::from_iter(forms.clone().map(|[_, types, ..]| *types));
    let form = (types.first())
        .and_then(|&ty| Some((ty, forms.find(|[_, types, ..]| lists(types, ty.name()))?)));
    let Some((ty, &[_, _, allowed, pattern])) = form else {
        return Err(format!(
            "needs one of the types {}",
            choices(&all_types.join(" "))
        ));
    };

    let is_known = |it: &str| it == ty.name() || it.contains("::") || lists(allowed, it);
    if let Some(unknown) = modifiers.iter().find(|it| !is_known(it)) {
        return Err(format!("cannot have `.{unknown}`"));
    }
    if let Some((needed, _)) = allowed.split_once('|')
        && !modifiers.iter().any(|it| lists(needed, it))
    {
        return Err(format!("needs one of {}", choices(needed)));
    }

    let kinds = pattern.replace('?', "");
    let (least, most) = (pattern.find('?').unwrap_or(kinds.len()), kinds.len());
    if !(least..=most).contains(&operands.len()) {
        let expected = operands.len().clamp(least, most);
        return Err(format!("takes {expected} operands, not {}", operands.len()));
    }
    for (number, (kind, operand)) in (1..).zip(kinds.chars().zip(operands)) {
        let wanted = match kind {
            'w' if modifiers.contains(&"wide") => 2 * ty.size(),
            't' | 'l' | 'w' => ty.size(),
            'u' => 4,
            'p' => Type::Pred.size(),
            _ => {
                let is_value = matches!(operand, Operand::Register(_) | Operand::Constant(_));
                if kind == 'a' && is_value {
                    return Err(format!("needs an address in brackets as operand {number}"));
                }
                continue;
            }
        };
        let &Operand::Register(register) = operand else {
            continue;
        };
        let size = registers[register].ty.size();
        if size < wanted || size > wanted && kind != 'l' {
            let [wanted, found] = [wanted, size].map(|size| match size {
                0 => "a predicate".to_owned(),
                _ => format!("a {}-bit register", 8 * size),
            });
            return Err(format!("needs {wanted} as operand {number}, not {found}"));
        }
    }
    Ok(())
}
