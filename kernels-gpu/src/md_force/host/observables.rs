//! What is measured of a whole system.

/// Sums over all atoms at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observables {
    /// The sum of ½ m v².
    pub kinetic_energy: f64,
    /// Over the pairs within the cutoff, with no shift and no correction for those beyond.
    pub lennard_jones_energy: f64,
    /// Over the same pairs.
    pub coulomb_energy: f64,
    /// Over the bonds.
    pub bond_energy: f64,
    /// The sum of r · f over those pairs and the bonds.
    pub virial: f64,
    /// The sum of m v² over 3N − 3, or over 3N under a thermostat, which does not conserve the momentum.
    pub temperature: f64,
    /// The sum of m v² and the virial, over three times the volume.
    pub pressure: f64,
}

impl Observables {
    /// The energy of the pairs and the bonds.
    pub fn potential_energy(&self) -> f64 {
        self.lennard_jones_energy + self.coulomb_energy + self.bond_energy
    }

    /// The kinetic and the potential energy.
    pub fn energy(&self) -> f64 {
        self.kinetic_energy + self.potential_energy()
    }
}
