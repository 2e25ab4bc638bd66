//! XYZ files, plain and extended: a count, a line that describes the box and the columns, and a line for each atom.

mod cell;
mod columns;
mod comment;
#[cfg(test)]
mod tests;
mod words;

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use warpsmith_examples::text;
use warpsmith_kernels::md_force::Atom;

use crate::sample::Sample;
use columns::Columns;
use comment::Comment;

/// The bytes of an atom, its name and its line number, in `Vec`s that grow by doubling.
const PER_LINE: usize = 2 * (size_of::<Atom>() + size_of::<String>() + size_of::<usize>()) + 32;

pub struct Frame {
    pub sides: [f64; 3],
    pub atoms: Vec<Atom>,
    /// The name of each atom.
    pub species: Vec<String>,
    /// The line of each atom.
    pub lines: Vec<usize>,
}

/// Reads a file of one frame.
pub fn parse(text: &str) -> Result<Frame> {
    text::check_room(text, |line| PER_LINE + line.len())?;
    let mut lines = text::lines(text).filter(|(_, line)| !line.trim().is_empty());
    let (first, line) = lines.next().context("the file is empty")?;
    let count = count(line)
        .with_context(|| format!("line {first}: an XYZ file starts with the number of atoms"))?;
    ensure!(count > 0, "line {first}: there are no atoms");

    let (second, comment) = lines
        .next()
        .with_context(|| format!("the file ends after line {first}"))?;
    let at = |line: usize| move || format!("line {line}");
    let comment = &Comment::parse(comment).with_context(at(second))?;
    let mut frame = Frame {
        sides: cell::sides(comment).with_context(at(second))?,
        atoms: Vec::new(),
        species: Vec::new(),
        lines: Vec::new(),
    };
    let columns = Columns::new(comment).with_context(at(second))?;
    for (number, line) in lines {
        let words = words::split(line);
        if words.is_empty() {
            continue;
        } else if frame.atoms.len() == count {
            match self::count(line) {
                Some(_) => bail!(
                    "line {number}: a second frame starts here; keep only the one to start from"
                ),
                None => bail!(
                    "line {number}: there is more after the {count} atoms that line {first} counts"
                ),
            }
        }
        let (species, atom) = columns.read(&words).with_context(at(number))?;
        frame.atoms.push(atom);
        frame.species.push(species.into());
        frame.lines.push(number);
    }
    let found = frame.atoms.len();
    ensure!(
        found == count,
        "line {first} counts {count} atoms, but the file ends after {found}"
    );
    Ok(frame)
}

fn count(line: &str) -> Option<usize> {
    match words::split(line)[..] {
        [word] => word.parse().ok(),
        _ => None,
    }
}

/// Appends a frame of extended XYZ, whose numbers read back exactly.
pub fn write(file: &mut Vec<u8>, sample: &Sample, atoms: &[Atom], time: f64) -> Result<()> {
    let [a, b, c] = sample.system.sides;
    let has_charges = atoms.iter().any(|atom| atom.charge != 0.0);
    let charges = if has_charges { ":charge:R:1" } else { "" };
    writeln!(file, "{}", atoms.len())?;
    write!(
        file,
        "Lattice=\"{a:?} 0.0 0.0 0.0 {b:?} 0.0 0.0 0.0 {c:?}\" pbc=\"T T T\" Time={time:?} "
    )?;
    writeln!(
        file,
        "Properties=species:S:1:pos:R:3:velo:R:3:masses:R:1{charges}"
    )?;
    for (atom, species) in atoms.iter().zip(&sample.species) {
        write!(file, "{species}")?;
        let vectors = atom.position.into_iter().chain(atom.velocity);
        for number in vectors
            .chain([atom.mass])
            .chain(has_charges.then_some(atom.charge))
        {
            write!(file, " {number:?}")?;
        }
        writeln!(file)?;
    }
    Ok(())
}
