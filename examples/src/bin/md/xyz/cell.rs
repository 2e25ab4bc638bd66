//! The periodic box, from a frame's second line.

use anyhow::{Context, Result, bail, ensure};

use super::words::{after, items, number, value};

/// The share of a side, or of a right angle, that is put down to rounding in the program that wrote it.
const ROUNDING: f64 = 1e-9;

pub fn sides(comment: &str) -> Result<[f64; 3]> {
    if let Some(flags) = value(comment, "pbc") {
        ensure!(
            items(flags).all(|flag| flag.starts_with(['T', 't', '1'])),
            "`pbc` is `{flags}`, but the box must be periodic along each axis"
        );
    }
    let sides = match (value(comment, "lattice"), after(comment, "cell", ':')) {
        (Some(lattice), _) => {
            let numbers: Vec<_> = items(lattice)
                .map(number)
                .collect::<Result<_>>()
                .context("in `Lattice`")?;
            ensure!(
                numbers.len() == 9,
                "`Lattice` has {} numbers, but needs 9",
                numbers.len()
            );
            diagonal(&numbers)?
        }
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

/// Three sides, which may be followed by three angles, or else three vectors. Other text may come after.
fn of_cell(text: &str) -> Result<[f64; 3]> {
    let words = text
        .split_whitespace()
        .map(|word| word.trim_end_matches([',', ';']));
    let words =
        words.take_while(|word| !word.starts_with(|c: char| c.is_alphabetic() || "#(".contains(c)));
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
