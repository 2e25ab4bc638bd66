//! Refuses the casts that the backend would get wrong before there is any IR to repair.
//!
//! It folds `as` from a constant float to a signed integer without saturating, and one that is out of
//! range becomes an undefined value. rustc has by then folded such casts itself, except where the constant
//! depends on a generic parameter. Those are found here, in the text of a crate's MIR.

use std::collections::HashMap;

use crate::error::{Error, Result};

pub fn refuse_folded(crate_name: &str, mir: &str) -> Result<()> {
    let Some((name, cast)) = mir.split("\nfn ").skip(1).find_map(folded_cast) else {
        return Ok(());
    };
    Err(Error::refusal(format!(
        "`{name}`, in the crate `{crate_name}`, casts a generic constant from a float to `{cast}`\n  \
         = note: the nvvm backend gives an undefined value if it is out of range\n  \
         = help: write the cast within `const {{ .. }}`, or pass the float through `core::hint::black_box`"
    )))
}

/// The function's name, and the type that it casts to.
fn folded_cast(function: &str) -> Option<(&str, &str)> {
    let (body, _) = function.split_once("\n}")?;
    let assignments =
        (body.lines()).filter_map(|line| line.trim().strip_suffix(';')?.split_once(" = "));
    // Only a local that is assigned once is kept out of memory, and a call's result is never folded.
    let mut values = HashMap::new();
    for (local, value) in assignments.clone() {
        let only = (!value.contains(" -> ")).then_some(value);
        values
            .entry(local)
            .and_modify(|known| *known = None)
            .or_insert(only);
    }
    let to = assignments.into_iter().find_map(|(_, value)| {
        let (float, to) = value.strip_suffix(" (FloatToInt)")?.rsplit_once(" as ")?;
        (to.starts_with('i') && is_constant(float, &mut values)).then_some(to)
    })?;
    Some((body.split('(').next()?, to))
}

/// A local is looked at once, and then stands for its answer.
fn is_constant<'a>(value: &'a str, values: &mut HashMap<&'a str, Option<&'a str>>) -> bool {
    let words = value.split(|c: char| !c.is_alphanumeric() && c != '_');
    let mut locals = words.filter(|word| {
        word.strip_prefix('_')
            .is_some_and(|n| n.parse::<u32>().is_ok())
    });
    locals.all(|local| {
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
        refuse_folded(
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
