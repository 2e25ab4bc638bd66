//! Atoms, and the forces between them.

use std::vec::Vec;

/// Atoms in a rectangular box that is periodic along each axis.
#[derive(Clone, Debug, PartialEq)]
pub struct System {
    /// The lengths of the box.
    pub sides: [f64; 3],
    /// The atoms, which may lie outside the box.
    pub atoms: Vec<Atom>,
    /// The bonds. Two atoms with a bond between them feel no other force from each other.
    pub bonds: Vec<Bond>,
    /// The Lennard-Jones parameters for each two kinds of atom.
    pub pairs: PairTable,
    /// The distance at which Lennard-Jones and Coulomb forces end, with no shift. It is at most half of each side.
    pub cutoff: f64,
}

impl System {
    /// With no bonds, and one kind of atom, for which ε and σ are 1.
    pub fn new(sides: [f64; 3], atoms: Vec<Atom>, cutoff: f64) -> Self {
        Self {
            sides,
            atoms,
            bonds: Vec::new(),
            pairs: PairTable::mixed(&[LennardJones::UNIT]),
            cutoff,
        }
    }

    /// The image of `position` that is in the box: from 0 up to each side.
    pub fn wrap(&self, position: [f64; 3]) -> [f64; 3] {
        // A remainder just below the side can round up to it. Adding zero turns -0 into 0.
        [0, 1, 2].map(|k| position[k].rem_euclid(self.sides[k]) % self.sides[k] + 0.0)
    }
}

/// A point with a mass and a charge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atom {
    /// Where it is.
    pub position: [f64; 3],
    /// How fast it moves.
    pub velocity: [f64; 3],
    /// More than 0.
    pub mass: f64,
    /// Two charges have the energy q₁ q₂ / r.
    pub charge: f64,
    /// Its row of the [`PairTable`].
    pub kind: usize,
}

impl Atom {
    /// At rest, of kind 0 and mass 1, with no charge.
    pub const fn at(position: [f64; 3]) -> Self {
        Self {
            position,
            velocity: [0.0; 3],
            mass: 1.0,
            charge: 0.0,
            kind: 0,
        }
    }
}

/// A spring between an atom and the nearest image of another, with the energy ½ k (r − r₀)².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bond {
    /// The indices of its atoms.
    pub atoms: [usize; 2],
    /// k.
    pub stiffness: f64,
    /// r₀.
    pub length: f64,
}

/// The energy 4 ε ((σ / r)¹² − (σ / r)⁶).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LennardJones {
    /// ε, the depth of the well.
    pub epsilon: f64,
    /// σ, the distance at which the energy is 0.
    pub sigma: f64,
}

impl LennardJones {
    /// That of reduced units.
    pub const UNIT: Self = Self {
        epsilon: 1.0,
        sigma: 1.0,
    };
}

/// A [`LennardJones`] for each two kinds of atom.
#[derive(Clone, Debug, PartialEq)]
pub struct PairTable {
    kinds: usize,
    pub(super) rows: Vec<LennardJones>,
}

impl PairTable {
    /// From what each kind has with itself. Unlike kinds get the mean of σ and the geometric mean of ε.
    pub fn mixed(kinds: &[LennardJones]) -> Self {
        let mix = |a: LennardJones, b: LennardJones| match a == b {
            true => a,
            false => LennardJones {
                epsilon: (a.epsilon * b.epsilon).sqrt(),
                sigma: 0.5 * (a.sigma + b.sigma),
            },
        };
        let row = |&a| kinds.iter().map(move |&b| mix(a, b));
        Self {
            kinds: kinds.len(),
            rows: kinds.iter().flat_map(row).collect(),
        }
    }

    /// The number of kinds.
    pub fn kinds(&self) -> usize {
        self.kinds
    }

    /// The parameters of two kinds. Panics unless the table has both.
    pub fn get(&self, a: usize, b: usize) -> LennardJones {
        self.rows[a * self.kinds..][..self.kinds][b]
    }

    /// Replaces the parameters of two kinds. Panics unless the table has both.
    pub fn set(&mut self, a: usize, b: usize, pair: LennardJones) {
        for (row, column) in [(a, b), (b, a)] {
            self.rows[row * self.kinds..][..self.kinds][column] = pair;
        }
    }
}
