//! Which word of an atom's line is what.

use std::collections::HashSet;

use anyhow::{Context, Result, bail, ensure};
use warpsmith_kernels::md_force::Atom;

use super::comment::Comment;
use super::words::number;

/// The columns of a file that does not name them.
const PLAIN: &str = "species:S:1:pos:R:3";

/// Where each property starts.
pub struct Columns {
    are_named: bool,
    width: usize,
    species: Option<usize>,
    position: usize,
    velocity: Option<usize>,
    momentum: Option<usize>,
    mass: Option<usize>,
    charge: Option<usize>,
}

impl Columns {
    /// Reads the `Properties` of a frame's second line. It knows the names that ASE, OVITO and QUIP use.
    pub fn new(comment: &Comment) -> Result<Self> {
        let named = comment.value("Properties")?;
        let fields: Vec<_> = named.unwrap_or(PLAIN).split(':').collect();
        let (mut properties, mut names, mut width) = (Vec::new(), HashSet::new(), 0);
        for property in fields.chunks(3) {
            let count = property.get(2).and_then(|count| count.parse::<u16>().ok());
            let is_type = |word: &str| matches!(&*word.to_ascii_uppercase(), "S" | "I" | "R" | "L");
            let count = count.filter(|&count| count > 0 && is_type(property[1]));
            let count = count.with_context(|| {
                format!(
                    "`{}` in `Properties` is not name:type:count",
                    property.join(":")
                )
            })?;
            let name = property[0].to_ascii_lowercase();
            ensure!(names.insert(property[0]), "`Properties` has `{name}` twice");
            properties.push((name, width, count));
            width += usize::from(count);
        }
        let find = |names: &[&str], needed: u16| {
            let named = |wanted: &&str| properties.iter().find(|(name, ..)| name == wanted);
            match names.iter().find_map(named) {
                Some((name, _, count)) if *count != needed => {
                    bail!("`{name}` has {count} columns, but needs {needed}")
                }
                found => Ok(found.map(|&(_, start, _)| start)),
            }
        };
        let columns = Self {
            are_named: named.is_some(),
            width,
            species: find(&["species", "element", "type", "z"], 1)?,
            position: find(&["pos", "position", "positions"], 3)?
                .context("`Properties` has no `pos`")?,
            velocity: find(&["velo", "vel", "velocity", "velocities"], 3)?,
            momentum: find(&["momenta"], 3)?,
            mass: find(&["masses", "mass"], 1)?,
            charge: find(&["charge", "charges", "initial_charges"], 1)?,
        };
        let has_velocity = columns.velocity.or(columns.momentum).is_some();
        for (is_read, others, name) in [
            (
                has_velocity,
                &["v", "vx", "vy", "vz", "vels", "momentum"][..],
                "velo:R:3",
            ),
            (columns.mass.is_some(), &["m"], "masses:R:1"),
            (columns.charge.is_some(), &["q"], "charge:R:1"),
        ] {
            // A column with a similar name is refused, because ignoring it would silently give the atoms a default.
            let is_near_miss = |name: &&String| !is_read && others.contains(&name.as_str());
            if let Some(other) = properties.iter().map(|(name, ..)| name).find(is_near_miss) {
                bail!(
                    "`{other}` in `Properties` would not be read; write `{name}`, or a name unlike it"
                );
            }
        }
        // The program that wrote them took each mass from a table of the elements, which reduced units lack.
        ensure!(
            columns.momentum.is_none() || columns.velocity.or(columns.mass).is_some(),
            "`Properties` has `momenta` but no `masses`; add those, or give velocities as `velo`"
        );
        Ok(columns)
    }

    /// Parses the words of one line into the atom's species and the atom.
    pub fn read<'a>(&self, words: &[&'a str]) -> Result<(&'a str, Atom)> {
        let (found, width) = (words.len(), self.width);
        if self.are_named {
            ensure!(
                found == width,
                "there are {found} columns, but `Properties` has {width}"
            );
        } else {
            ensure!(
                found >= width,
                "there are {found} columns, but an atom needs a name, x, y and z, with spaces between"
            );
            // Numbers after the position may be velocities, and a number before it may be an id.
            let is_number = |word: &&&str| number(word).is_ok();
            let extra = words[width..].iter().filter(is_number).count();
            ensure!(
                extra == 0 || extra < 3 && !is_number(&&words[0]),
                "it is not clear what these {found} columns are; name them beside the box, as in `Properties={PLAIN}:velo:R:3`"
            );
        }
        let scalar = |start: Option<usize>| start.map(|i| number(words[i])).transpose();
        let vector = |i: usize| {
            anyhow::Ok([
                number(words[i])?,
                number(words[i + 1])?,
                number(words[i + 2])?,
            ])
        };
        let mut atom = Atom::at(vector(self.position)?);
        atom.mass = scalar(self.mass)?.unwrap_or(atom.mass);
        atom.charge = scalar(self.charge)?.unwrap_or(atom.charge);
        atom.velocity = match (self.velocity, self.momentum) {
            (Some(start), _) => vector(start)?,
            (None, Some(start)) => vector(start)?.map(|momentum| momentum / atom.mass),
            (None, None) => atom.velocity,
        };
        let species = self.species.map_or("X", |i| words[i]);
        // Bytes that were not UTF-8 could make two names equal, and neither name could be written back.
        ensure!(
            !species.contains(char::REPLACEMENT_CHARACTER),
            "the name `{species}` is not UTF-8; save the file as UTF-8"
        );
        Ok((species, atom))
    }
}
