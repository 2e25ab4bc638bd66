//! The system that the flags ask for, and where each part of it came from.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use warpsmith::Device;
use warpsmith_examples::table::Table;
use warpsmith_examples::text;
use warpsmith_kernels::md_force::{Bond, Error, LennardJones, PairTable, System};

use crate::options::{Options, Pair};
use crate::xyz::{self, Frame};
use crate::{crystal, footprint};

/// The fcc cells of the two liquids. They form a thin slab, so that the picture shows most of the atoms.
const MIXTURE_CELLS: [u32; 3] = [12, 12, 4];
/// How much further apart the atoms of the two liquids are than those of the melt. Thinner liquids unmix sooner.
const MIXTURE_SWELLING: f64 = 1.08;
/// The two liquids attract each other far less than themselves.
const MIXTURE_PAIR: LennardJones = LennardJones {
    epsilon: 0.2,
    sigma: 1.0,
};

pub struct Sample {
    pub system: System,
    /// The name of each atom.
    pub species: Vec<String>,
    atom_lines: Vec<usize>,
    bond_lines: Vec<usize>,
}

impl Sample {
    pub fn new(device: &Device, options: &Options) -> Result<Self> {
        let check = |counts, sides| footprint::check(device, options, counts, sides);
        let generated = |cells, swelling, species: &mut dyn FnMut() -> &'static str| {
            check([crystal::count(cells), 0], crystal::sides(cells))?;
            anyhow::Ok(generated(cells, swelling, species))
        };
        let mut pairs = options.pair.clone();
        let frame = match (&options.input, options.melt) {
            (Some(path), _) => text::read_lossy(path, xyz::parse)?,
            (None, Some(cells)) => generated([cells; 3], 1.0, &mut || "Ar")?,
            (None, None) => {
                let (species, potential) = (["Ar".into(), "Kr".into()], MIXTURE_PAIR);
                pairs.insert(0, Pair { species, potential });
                let mut random = fastrand::Rng::with_seed(options.seed);
                generated(MIXTURE_CELLS, MIXTURE_SWELLING, &mut || {
                    if random.bool() { "Ar" } else { "Kr" }
                })?
            }
        };
        let mut sample = Self {
            system: System::new(frame.sides, frame.atoms, options.cutoff),
            species: frame.species,
            atom_lines: frame.lines,
            bond_lines: Vec::new(),
        };
        sample.set_pairs(&pairs)?;
        if let Some(path) = &options.bonds {
            sample.read_bonds(path)?;
        }
        if options.input.is_some() {
            let System {
                atoms,
                bonds,
                sides,
                ..
            } = &sample.system;
            check([atoms.len(), bonds.len()], *sides)?;
        }
        Ok(sample)
    }

    /// Gives each species that `pairs` names its own kind of atom. All the other species share one more kind.
    fn set_pairs(&mut self, pairs: &[Pair]) -> Result<()> {
        let mut named: Vec<_> = pairs.iter().flat_map(|pair| &pair.species).collect();
        named.sort();
        named.dedup();
        for name in &named {
            ensure!(
                self.species.contains(name),
                "--pair names the species `{name}`, but no atom is called that"
            );
        }
        let kind = |name: &String| named.binary_search(&name).unwrap_or(named.len());
        for (atom, name) in self.system.atoms.iter_mut().zip(&self.species) {
            atom.kind = kind(name);
        }
        let given = || {
            pairs
                .iter()
                .map(|pair| (pair.species.each_ref().map(kind), pair.potential))
        };
        let kinds = self
            .system
            .atoms
            .iter()
            .map(|atom| atom.kind + 1)
            .max()
            .unwrap_or(0);
        let mut alike = vec![LennardJones::UNIT; kinds];
        for ([a, _], potential) in given().filter(|([a, b], _)| a == b) {
            alike[a] = potential;
        }
        self.system.pairs = PairTable::mixed(&alike);
        for ([a, b], potential) in given() {
            self.system.pairs.set(a, b, potential);
        }
        Ok(())
    }

    fn read_bonds(&mut self, path: &Path) -> Result<()> {
        let atoms = self.species.len();
        for row in Table::read(path, ["first", "second", "stiffness", "length"])?.rows {
            let [first, second, stiffness, length] = row.numbers;
            for number in [first, second] {
                ensure!(
                    number.fract() == 0.0 && (1.0..=atoms as f64).contains(&number),
                    "{}: line {}: there is no atom {number}; they are numbered from 1 to {atoms}",
                    path.display(),
                    row.line
                );
            }
            self.system.bonds.push(Bond {
                atoms: [first, second].map(|number| number as usize - 1),
                stiffness,
                length,
            });
            self.bond_lines.push(row.line);
        }
        ensure!(
            !self.bond_lines.is_empty(),
            "{}: there are no bonds below the header",
            path.display()
        );
        Ok(())
    }

    /// Replaces the index of an atom or a bond in an error with its file and line.
    pub fn explain(&self, options: &Options, error: Error) -> anyhow::Error {
        let at = |path: &Path, line: usize| format!("{}: line {line}", path.display());
        match (error, &options.input, &options.bonds) {
            (Error::Atom { index, problem }, Some(path), _) => {
                anyhow!(
                    "{}: this atom is refused: {problem}",
                    at(path, self.atom_lines[index])
                )
            }
            (Error::Coincident { first, second }, Some(path), _) => anyhow!(
                "{}: in the periodic box, this atom is where that of line {} is",
                at(path, self.atom_lines[second]),
                self.atom_lines[first]
            ),
            (Error::Bond { index, problem }, _, Some(path)) => {
                anyhow!(
                    "{}: this bond is refused: {problem}",
                    at(path, self.bond_lines[index])
                )
            }
            (error, ..) => error.into(),
        }
    }
}

fn generated(cells: [u32; 3], swelling: f64, mut species: impl FnMut() -> &'static str) -> Frame {
    let mut atoms = crystal::atoms(cells);
    for atom in &mut atoms {
        atom.position = atom.position.map(|x| x * swelling);
    }
    Frame {
        sides: crystal::sides(cells).map(|side| side * swelling),
        species: atoms.iter().map(|_| species().into()).collect(),
        atoms,
        lines: Vec::new(),
    }
}
