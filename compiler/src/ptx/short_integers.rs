//! Works around a bug in `ptxas` 13.0, which miscompiles the negation of 16-bit integers.
//!
//! `ptxas` computes `neg.s16` and `abs.s16` in 32 bits and assumes that the result is sign-extended. So
//! `i32::from(i16::MIN.wrapping_neg())` gives 32768 instead of -32768. It does the same to a `sub.s16` once it finds
//! that the first operand is zero. The workaround is to write out the widening and the narrowing, for which the machine
//! code is right.
//!
//! This is the only change to instructions that is made on PTX text and not on IR. The backends create these
//! instructions themselves, from `x * -4`, `x / -4`, `x % 7` and much else, so only the text shows them all.

/// The 32-bit equivalent of `line`, if it is one of the affected instructions.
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
