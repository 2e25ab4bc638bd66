//! Restores Rust's meaning where the backend's IR, or libNVVM's reading of it, has another.

use std::fmt::Write;

use super::text::{Definitions, Function, Line, operands};

const FLOATS: [&str; 2] = ["float", "double"];
const WIDTHS: [i32; 5] = [8, 16, 32, 64, 128];

pub fn repair(function: &mut Function) {
    function.rewrite(|line, _| Some(line.with(&carry_between_constants(&line.code)?)));
    function.rewrite(|line, definitions| {
        let (operation, rest) = line.code.split_once(' ')?;
        let code = match operation {
            "fptosi" | "fptoui" => saturating_cast(operation, rest),
            // libNVVM computes `x - trunc(x / y) * y`, which is wrong for large quotients.
            "frem" => libdevice_call(["__nv_fmodf", "__nv_fmod"], rest),
            "shl" | "lshr" => carry_between_halves(operation, rest, definitions),
            "store" => return store_bit_count(line, definitions),
            _ => None,
        };
        Some(line.with(&code?))
    });
}

/// libNVVM makes `min` of `if a < b { a } else { b }`. But that puts -0 below +0, and the comparison
/// does not; so compare a copy that it cannot see through, and that `ptxas` removes.
pub fn keep_sign_of_zero(function: &mut Function) {
    function.rewrite(|line, _| {
        let (test, rest) = line.code.strip_prefix("fcmp ")?.split_once(' ')?;
        let (float, rest) = rest.split_once(' ')?;
        let (bits, class) = [(32, 'f'), (64, 'd')][FLOATS.iter().position(|f| *f == float)?];
        let (x, y) = operands(rest)?;
        let may_be_zero = |value: &str| value.starts_with('%') || value.parse() == Ok(0.0);
        if !test.ends_with(['t', 'e']) || test.ends_with("ne") || !may_be_zero(x) || !may_be_zero(y) {
            return None;
        }
        let copy = format!("%compared.{}", line.result.strip_prefix('%')?);
        Some(format!(
            "{copy} = call {float} asm \"mov.b{bits} $0, $1;\", \"={class},{class}\"({float} {x}) readnone nounwind\n{}",
            line.with(&format!("fcmp {test} {float} {copy}, {y}"))
        ))
    });
}

/// The backend gives `as` the meaning of `to_int_unchecked`, or clamps to a limit that has been rounded
/// out of range.
fn saturating_cast(operation: &str, rest: &str) -> Option<String> {
    let (argument, integer) = rest.rsplit_once(" to ")?;
    let float = FLOATS
        .into_iter()
        .find(|float| argument.starts_with(float))?;
    Some(format!(
        "call {integer} @warpsmith.{operation}.{float}.{integer}({argument})"
    ))
}

/// The functions that [`saturating_cast`] calls.
pub fn casts() -> String {
    let mut text = String::new();
    for (float, width) in FLOATS
        .into_iter()
        .flat_map(|float| WIDTHS.map(|width| (float, width)))
    {
        let integer = format!("i{width}");
        let signed_max = i128::MAX >> (128 - width);
        for (operation, low, min, high, max) in [
            (
                "fptosi",
                -2f64.powi(width - 1),
                !signed_max,
                2f64.powi(width - 1),
                signed_max,
            ),
            ("fptoui", 0.0, 0, 2f64.powi(width), -1),
        ] {
            let is_beyond_float = float == "float" && high > f64::from(f32::MAX);
            let high = if is_beyond_float { f64::INFINITY } else { high };
            let (low, high) = (low.to_bits(), high.to_bits());
            let _ = write!(
                text,
                "define internal {integer} @warpsmith.{operation}.{float}.{integer}({float} %x) alwaysinline {{
  %exact = {operation} {float} %x to {integer}
  %is_low = fcmp ole {float} %x, 0x{low:016X}
  %is_high = fcmp oge {float} %x, 0x{high:016X}
  %is_nan = fcmp uno {float} %x, %x
  %raised = select i1 %is_low, {integer} {min}, {integer} %exact
  %clamped = select i1 %is_high, {integer} {max}, {integer} %raised
  %result = select i1 %is_nan, {integer} 0, {integer} %clamped
  ret {integer} %result
}}
"
            );
        }
    }
    text
}

/// A call, on the operands in `rest`, of the function for their type.
pub fn libdevice_call(functions: [&str; 2], rest: &str) -> Option<String> {
    let (float, rest) = rest.split_once(' ')?;
    let function = functions[FLOATS.iter().position(|known| *known == float)?];
    let (x, y) = operands(rest)?;
    Some(format!(
        "call {float} @{function}({float} {x}, {float} {y})"
    ))
}

/// A 128-bit shift by `n` carries bits between the halves with a shift by `64 - n`, which is undefined
/// where `n` is zero. Rust masks the counts of its own shifts, so they never look like this.
fn carry_between_halves(operation: &str, rest: &str, definitions: &Definitions) -> Option<String> {
    let (x, count) = operands(rest.strip_prefix("i64 ")?)?;
    let is_carry = count == "64" || definitions.get(count)?.starts_with("sub i64 64, ");
    is_carry.then(|| format!("call i64 @warpsmith.{operation}(i64 {x}, i64 {count})"))
}

/// The same where the value is known too, as in generic code, and the shift is a constant expression.
fn carry_between_constants(code: &str) -> Option<String> {
    let mut repaired = None::<String>;
    let shifts = code.rmatch_indices(" (i64 ").filter_map(|(at, _)| {
        let operation = ["shl", "lshr"]
            .into_iter()
            .find(|name| code[..at].ends_with(name))?;
        let (_, count) = operands(&code[at + 2..])?;
        count
            .starts_with("i64 64)")
            .then(|| (at - operation.len()..at, code.len() - count.len()))
    });
    // `x & 0`, in as many characters, so that the places of the others stay.
    for (operation, count) in shifts {
        let text = repaired.get_or_insert_with(|| code.to_owned());
        text.replace_range(count..count + "i64 64".len(), "i64  0");
        text.replace_range(operation.clone(), &format!("{:1$}", "and", operation.len()));
    }
    repaired
}

/// `count_ones` and its kin return a `u32`, but the backend stores one as wide as their argument.
fn store_bit_count(line: &Line, definitions: &Definitions) -> Option<String> {
    let (value, rest) = operands(line.code.strip_prefix("store ")?)?;
    let (pointer, _alignment) = operands(rest)?;
    let (integer, name) = value.split_once(' ')?;
    let is_count = |code: &str| {
        ["ctpop", "ctlz", "cttz"]
            .iter()
            .any(|f| code.starts_with("call ") && code.contains(&format!(" @llvm.{f}.i")))
    };
    let mut code = *definitions.get(name)?;
    if integer == "i128" {
        // The counts of the halves are added or chosen between, and then widened.
        let combined =
            definitions.get(code.strip_prefix("zext i64 ")?.strip_suffix(" to i128")?)?;
        code = definitions.get(combined.rsplit(' ').next()?)?;
    }
    (integer != "i32" && is_count(code))
        .then(|| format!("call void @warpsmith.store_count.{integer}({value}, {pointer})"))
}
