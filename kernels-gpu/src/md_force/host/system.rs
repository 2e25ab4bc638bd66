//! Atoms, and the forces between them.

use std::vec::Vec;

/// Atoms in a rectangular box that is periodic along each axis.
#[derive(Clone, Debug, PartialEq)]
pub struct System {
    /// The lengths of the box's sides. Each must be at least twice the cutoff.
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
    /// Creates a system with no bonds and one kind of atom, whose ε and σ are 1.
    pub fn new(sides: [f64; 3], atoms: Vec<Atom>, cutoff: f64) -> Self {
        Self {
            sides,
            atoms,
            bonds: Vec::new(),
            pairs: PairTable::mixed(&[LennardJones::UNIT]),
            cutoff,
        }
    }

    /// The periodic image of `position` inside the box, with each coordinate from 0 up to the length of its
    /// side.
    pub fn wrap(&self, position: [f64; 3]) -> [f64; 3] {
        // A remainder just below the side can round up to it. Adding zero turns -0 into 0.
        [0, 1, 2].map(|k| position[k].rem_euclid(self.sides[k]) % self.sides[k] + 0.0)
    }
}

/// A point with a mass and a charge.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Atom {
    /// The position, which may be outside the box.
    pub position: [f64; 3],
    /// The velocity.
    pub velocity: [f64; 3],
    /// The mass, which must be positive.
    pub mass: f64,
    /// The charge. Two charges within the cutoff have the energy q₁ q₂ / r.
    pub charge: f64,
    /// The atom's type, as an index into the [`PairTable`].
    pub kind: usize,
}

impl Atom {
    /// An atom at rest at `position`, with kind 0, mass 1 and no charge.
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

/// A harmonic bond between an atom and the nearest periodic image of another, with the energy ½ k (r − r₀)².
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bond {
    /// The indices of the two atoms in [`System::atoms`].
    pub atoms: [usize; 2],
    /// The spring constant k.
    pub stiffness: f64,
    /// The rest length r₀, which must be under half of each side of the box.
    pub length: f64,
}

/// The parameters of the Lennard-Jones potential, 4 ε ((σ / r)¹² − (σ / r)⁶).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LennardJones {
    /// ε, the depth of the well.
    pub epsilon: f64,
    /// σ, the distance at which the energy is 0.
    pub sigma: f64,
}

impl LennardJones {
    /// ε = 1 and σ = 1, as in reduced units.
    pub const UNIT: Self = Self {
        epsilon: 1.0,
        sigma: 1.0,
    };
}

/// The [`LennardJones`] parameters for each pair of kinds of atom.
#[derive(Clone, Debug, PartialEq)]
pub struct PairTable {
    kinds: usize,
    pub(super) rows: Vec<LennardJones>,
}

impl PairTable {
    /// Builds the table from each kind's parameters with itself, by Lorentz-Berthelot mixing: unlike kinds
    /// get the arithmetic mean of σ and the geometric mean of ε.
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
