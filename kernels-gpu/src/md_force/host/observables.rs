//! The energies, temperature and pressure of a system.

/// The energies, temperature and pressure of a system at one moment, from
/// [`Simulation::observe`](super::Simulation::observe).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observables {
    /// The sum of ½ m v².
    pub kinetic_energy: f64,
    /// The Lennard-Jones energy of the pairs within the cutoff, with no shift and no tail correction.
    pub lennard_jones_energy: f64,
    /// The Coulomb energy of the pairs within the cutoff.
    pub coulomb_energy: f64,
    /// The energy of the harmonic bonds.
    pub bond_energy: f64,
    /// The virial W: the sum of r · f over the pairs within the cutoff and over the bonds.
    pub virial: f64,
    /// Σ m v² / (3N − 3) for N atoms. Under a thermostat, which does not conserve momentum, the divisor is
    /// 3N.
    pub temperature: f64,
    /// (Σ m v² + W) / 3V, where W is the virial and V the volume of the box.
    pub pressure: f64,
}

impl Observables {
    /// The energy of the pairs and the bonds.
    pub fn potential_energy(&self) -> f64 {
        self.lennard_jones_energy + self.coulomb_energy + self.bond_energy
    }

    /// The total energy: kinetic plus potential.
    pub fn energy(&self) -> f64 {
        self.kinetic_energy + self.potential_energy()
    }
}
