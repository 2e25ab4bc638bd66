//! Refuses code that the backend miscompiles before there is any IR to correct.
//!
//! The backend folds two operations on constants to an undefined value: `as` from a float that is out of a signed
//! integer's range, and a 128-bit shift of zero by zero. rustc normally folds those itself first, but not if a constant
//! depends on a generic parameter. This module finds the remaining cases in the text of a crate's MIR.

use std::collections::HashMap;

use crate::error::{Error, Result};

/// What each local is assigned, if it could be a constant.
type Values<'a> = HashMap<&'a str, Option<&'a str>>;

pub fn refuse(crate_name: &str, mir: &str) -> Result<()> {
    let Some((name, fault)) = mir.split("\nfn ").skip(1).find_map(first_fault) else {
        return Ok(());
    };
    Err(Error::refusal(format!(
        "`{name}`, in the crate `{crate_name}`, {fault}\n  \
         = help: write the operation within `const {{ .. }}`, or pass its operand through `core::hint::black_box`"
    )))
}

/// The function's name and a description of its first such operation, if it has one.
fn first_fault(function: &str) -> Option<(&str, String)> {
    let (body, _) = function.split_once("\n}")?;
    let mut assignments =
        (body.lines()).filter_map(|line| line.trim().strip_suffix(';')?.split_once(" = "));
    // The backend can fold only a local that is assigned once, since any other lives in memory. It never folds a call's
    // result.
    let mut values = Values::new();
    for (local, value) in assignments.clone() {
        let only = (!value.contains(" -> ")).then_some(value);
        values
            .entry(local)
            .and_modify(|known| *known = None)
            .or_insert(only);
    }
    let fault = assignments.find_map(|(place, value)| {
        cast(value, &mut values)
            .or_else(|| shift(value, &mut values).filter(|_| has_128_bits(body, place)))
    })?;
    Some((body.split('(').next()?, fault))
}

fn cast<'a>(value: &'a str, values: &mut Values<'a>) -> Option<String> {
    let (float, to) = value.strip_suffix(" (FloatToInt)")?.rsplit_once(" as ")?;
    (to.starts_with('i') && is_constant(float, values)).then(|| {
        format!(
            "casts a generic constant from a float to `{to}`\n  \
             = note: the nvvm backend gives an undefined value if it is out of range"
        )
    })
}

fn shift<'a>(value: &'a str, values: &mut Values<'a>) -> Option<String> {
    let (operation, operands) = value
        .split(" -> ")
        .next()?
        .strip_suffix(')')?
        .split_once('(')?;
    let is_shift = ["Shl", "Shr", "ShlUnchecked", "ShrUnchecked"].contains(&operation)
        || operation.contains("intrinsics::rotate_")
        || operation.starts_with("rotate_");
    let (shifted, count) = (operands.split_once(", ")?.0, operands.rsplit_once(", ")?.1);
    (is_shift && !is_known_nonzero(shifted) && !is_known_nonzero(count)).then_some(())?;
    is_constant(operands, values).then(|| {
        "shifts a 128-bit constant by a generic constant\n  \
         = note: the nvvm backend gives an undefined value if both are zero"
            .to_owned()
    })
}

/// Whether a MIR place may be a 128-bit integer. A field's type is written in the place itself, and a local's type in
/// its declaration.
fn has_128_bits(body: &str, place: &str) -> bool {
    let declared = locals(place).next().and_then(|local| {
        let (_, rest) = body.split_once(&format!("{local}: "))?;
        rest.lines()
            .next()?
            .split(", _")
            .next()?
            .split(") -> ")
            .next()
    });
    [place, declared.unwrap_or_default()]
        .iter()
        .any(|text| text.contains("u128") || text.contains("i128"))
}

fn locals(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| {
        word.strip_prefix('_')
            .is_some_and(|n| n.parse::<u32>().is_ok())
    })
}

fn is_known_nonzero(operand: &str) -> bool {
    operand.strip_prefix("const ").is_some_and(|literal| {
        literal.starts_with(|c| matches!(c, '-' | '1'..='9'))
            || ["u128::MAX", "i128::MAX", "i128::MIN"].contains(&literal)
    })
}

/// Whether `value` is computed from constants alone. The answer for each local is memoised in `values`.
fn is_constant<'a>(value: &'a str, values: &mut Values<'a>) -> bool {
    locals(value).all(|local| {
        let holds =
            (values.insert(local, None).flatten()).is_some_and(|value| is_constant(value, values));
        values.insert(local, holds.then_some("const"));
        holds
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(lines: &[&str]) -> Result<()> {
        let body = lines.join(";\n        ");
        refuse(
            "app",
            &format!(
                "// MIR\nfn level(_1: f32) -> i32 {{\n    bb0: {{\n        {body};\n    }}\n}}\n"
            ),
        )
    }

    #[test]
    fn a_cast_of_a_generic_constant_is_refused() {
        let direct = ["_0 = const <T as Limit>::BIG as i32 (FloatToInt)"];
        let derived = [
            "_3 = const N as f32 (IntToFloat)",
            "_2 = Mul(copy _3, copy _3)",
            "_0 = move _2 as i32 (FloatToInt)",
        ];
        for lines in [&direct[..], &derived] {
            let Err(Error::Compile { summary, .. }) = check(lines) else {
                panic!("{lines:?} was not refused");
            };
            assert_eq!(
                summary,
                "`level`, in the crate `app`, casts a generic constant from a float to `i32`"
            );
        }
    }

    #[test]
    fn a_wide_shift_is_refused_if_it_could_be_of_zero_by_zero() {
        let is_refused = |name: &str, value: &str| {
            let declared = format!("let mut _2: {name}");
            check(&[
                &declared,
                "_3 = const M as u128 (IntToInt)",
                &format!("_2 = {value}"),
            ])
            .is_err()
        };
        assert!(is_refused("u128", "Shl(const 0_u128, const N)"));
        assert!(is_refused("i128", "ShrUnchecked(move _3, const N)"));
        assert!(is_refused(
            "u128",
            "rotate_left::<u128>(move _3, const N) -> [return: bb1]"
        ));
        assert!(check(&["let _2: &mut u128", "(*_2) = Shl(const M, const N)"]).is_err());
        assert!(check(&["let _2: &mut u32", "(*_2) = Shl(const M, const N)"]).is_ok());
        assert!(!is_refused("u64", "Shl(const 0_u64, const N)"));
        assert!(!is_refused("u128", "Shl(const 1_u128, const N)"));
        assert!(!is_refused("u128", "Shr(const u128::MAX, const N)"));
        assert!(!is_refused("u128", "Shl(move _3, const 64_i32)"));
        assert!(!is_refused("u128", "Shl(move _3, copy _1)"));
    }

    #[test]
    fn other_casts_are_left_to_the_repairs() {
        let cast = "_0 = move _2 as i32 (FloatToInt)";
        for lines in [
            &["_0 = const <T as Limit>::BIG as u32 (FloatToInt)"][..],
            &["_2 = Mul(copy _1, const <T as Limit>::BIG)", cast],
            &[
                "_2 = black_box::<f32>(const <T as Limit>::BIG) -> [return: bb1, unwind unreachable]",
                cast,
            ],
            &[
                "_2 = const <T as Limit>::BIG",
                "_2 = Add(copy _2, copy _2)",
                cast,
            ],
        ] {
            check(lines).unwrap();
        }
    }
}
