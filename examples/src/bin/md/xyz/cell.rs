//! The periodic box, from a frame's second line.

use anyhow::{Context, Result, bail, ensure};

use super::comment::{Comment, flag, items};
use super::words::number;

/// Differences below this share of a side, or of a right angle, are taken for rounding by the program that wrote the
/// file.
const ROUNDING: f64 = 1e-9;

pub fn sides(comment: &Comment) -> Result<[f64; 3]> {
    check_periodic(comment)?;
    let sides = match (comment.value("Lattice")?, comment.after("cell")) {
        (Some(lattice), _) => of_lattice(lattice)?,
        (None, Some(rest)) => of_cell(rest)?,
        (None, None) => bail!(
            "there is no box; this line must hold `cell: a b c` or `Lattice=\"a 0 0 0 b 0 0 0 c\"`"
        ),
    };
    ensure!(
        sides.iter().all(|&side| side > 0.0),
        "the sides of the box are {sides:?}, but each must be more than 0"
    );
    Ok(sides)
}

fn check_periodic(comment: &Comment) -> Result<()> {
    let text = comment.value("pbc")?;
    let flags: Vec<_> = match text {
        Some(text) => {
            let flags = items(text).map(flag).collect::<Option<Vec<_>>>();
            (flags.filter(|flags| matches!(flags.len(), 1 | 3))).with_context(|| {
                format!("`pbc` is `{text}`, but must be three flags, each T or F")
            })?
        }
        // A file with `cell: a b c` may have `pbc:` in the same style.
        None => items(comment.after("pbc").unwrap_or(""))
            .map_while(flag)
            .collect(),
    };
    let letters = Vec::from_iter(flags.iter().map(|&flag| if flag { "T" } else { "F" }));
    ensure!(
        !flags.contains(&false),
        "`pbc` is `{}`, but the box must be periodic along each axis",
        letters.join(" ")
    );
    Ok(())
}

/// Three vectors, as a list or a matrix; or the three sides.
fn of_lattice(text: &str) -> Result<[f64; 3]> {
    let numbers = items(text).map(number).collect::<Result<Vec<_>>>();
    let numbers = numbers.context("in `Lattice`")?;
    let mut rows = text.split(']').map(|row| items(row).count());
    ensure!(
        text.matches('[').count() < 2 || rows.all(|len| matches!(len, 0 | 3)),
        "`Lattice` is a matrix, so it must have 3 rows of 3"
    );
    match numbers[..] {
        [a, b, c] => Ok([a, b, c]),
        _ if numbers.len() == 9 => diagonal(&numbers),
        _ => bail!("`Lattice` has {} numbers, but needs 9", numbers.len()),
    }
}

/// Three sides, which may be followed by three angles, or else three vectors. Other text may come after.
fn of_cell(text: &str) -> Result<[f64; 3]> {
    let words = text
        .split_whitespace()
        .map(|word| word.trim_end_matches([',', ';']));
    let words = words
        .take_while(|word| !word.starts_with(|c: char| c.is_alphabetic() || "#(\"'".contains(c)));
    let numbers: Vec<_> = words
        .filter(|word| !word.is_empty())
        .map(number)
        .collect::<Result<_>>()
        .context("in `cell:`")?;
    match numbers[..] {
        [a, b, c] => Ok([a, b, c]),
        [a, b, c, _, _, _] => {
            rectangular(numbers[3..].iter().map(|angle| angle / 90.0 - 1.0), 1.0)?;
            Ok([a, b, c])
        }
        _ if numbers.len() == 9 => diagonal(&numbers),
        _ => bail!(
            "`cell:` has {} numbers, but needs the 3 sides of the box",
            numbers.len()
        ),
    }
}

fn diagonal(matrix: &[f64]) -> Result<[f64; 3]> {
    let others = (0..9).filter(|i| i % 4 != 0).map(|i| matrix[i]);
    let sides = [0, 4, 8].map(|i| matrix[i]);
    rectangular(others, sides.into_iter().fold(0.0, f64::max))?;
    Ok(sides)
}

fn rectangular(mut tilts: impl Iterator<Item = f64>, size: f64) -> Result<()> {
    ensure!(
        tilts.all(|tilt| tilt.abs() <= ROUNDING * size),
        "the box is tilted, but its sides must lie along x, y and z"
    );
    Ok(())
}
