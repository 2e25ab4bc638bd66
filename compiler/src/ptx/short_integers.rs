//! Negation of 16-bit integers, which `ptxas` 13.0 gets wrong.
//!
//! It computes `neg.s16` and `abs.s16` in 32 bits and takes the result to be sign-extended, so
//! `i16::MIN.wrapping_neg()` widens to 32768. It does the same to a `sub.s16` once it finds that the first
//! operand is zero. With the widening and narrowing spelled out, the machine code is right.
//!
//! This is the one change to an instruction that is not made on IR. The backends make these instructions themselves,
//! out of `x * -4`, `x / -4`, `x % 7` and much else, so only here can all of them be seen.

/// What does the same as `line` in 32 bits, if it is one of those instructions.
pub fn widen(line: &str) -> Option<String> {
    let (name, operands) = (line.trim().strip_suffix(';')?).split_once(char::is_whitespace)?;
    let operation = name.strip_suffix(".s16")?;
    if !matches!(operation, "neg" | "abs" | "sub") || operands.contains(';') {
        return None;
    }
    let (result, sources) = operands.split_once(',')?;
    let (mut text, mut wide) = ("\t{\n\t.reg .b32 %wide<2>;\n".to_owned(), String::new());
    for (i, source) in sources.split(',').enumerate() {
        text += &format!("\tcvt.s32.s16 %wide{i},{source};\n");
        wide += &format!(", %wide{i}");
    }
    text += &format!("\t{operation}.s32 %wide0{wide};\n");
    Some(text + &format!("\tcvt.u16.u32 {}, %wide0;\n\t}}\n", result.trim()))
}
