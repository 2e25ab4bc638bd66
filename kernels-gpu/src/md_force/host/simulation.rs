//! A system that stays on the device between steps.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid, Total};

use super::checks::check;
use super::dynamics::SKIN;
use super::state::{State, point, upload};
use super::{Atom, Dynamics, Error, Observables, Rebuild, System};
use crate::md_force::forces::{
    BondsArguments, TotalsArguments, follow_bonds, sum_energies, sum_forces,
};
use crate::md_force::verlet::{BLOWN_UP, NEVER, STRAYED, Step, close_step, open_step};
use crate::neighbours::{self, Bins, Lattice, Point, Real, Triple};

/// States that the kernels are compiled for the precision `T`, which holds for `f32` and `f64`. Code that is
/// generic over the precision needs the bound `where (): Compiled<T>`.
pub trait Compiled<T: Real>:
    neighbours::Compiled<T>
    + open_step::Instance<T>
    + close_step::Instance<T>
    + sum_forces::Instance<T>
    + sum_energies::Instance<T>
    + follow_bonds::Instance<T>
{
}
impl Compiled<f32> for () {}
impl Compiled<f64> for () {}

/// A [`System`] on a device, which advances by velocity Verlet steps.
///
/// The state and the forces have the precision `T`, which is `f32` or `f64`. Sums over all atoms are always
/// `f64`. On one device, a run gives the same bits every time.
#[derive(Debug)]
pub struct Simulation<T: Real> {
    device: Device,
    dynamics: Dynamics,
    volume: f64,
    step: Step<T>,
    builds: u64,
    state: State<T>,
    bins: Bins<T>,
    /// Velocities and masses.
    motions: Buffer<Point<T>>,
    forces: Buffer<Triple<T>>,
    alarms: Buffer<u64>,
}

impl<T: Real> Simulation<T>
where
    (): Compiled<T>,
{
    /// Checks `system`, uploads it to `device`, and computes the initial forces.
    ///
    /// A side of the box may be at most 838 cutoffs in `f32`, and 4.5 × 10¹¹ cutoffs in `f64`.
    pub fn new(device: &Device, system: &System, dynamics: Dynamics) -> Result<Self, Error> {
        check::<T>(system, &dynamics)?;
        let atoms = system.atoms.len();
        let lattice = Lattice::periodic(system.sides, (1.0 + SKIN) * system.cutoff, atoms);
        let motion = |atom: &Atom| point(atom.velocity, atom.mass);
        let mut simulation = Self {
            device: device.clone(),
            dynamics,
            volume: system.sides.iter().product(),
            step: dynamics.step(system),
            builds: 0,
            state: State::new(device, system)?,
            bins: Bins::new(device, lattice, atoms)?,
            motions: upload(device, system.atoms.iter().map(motion))?,
            forces: device.empty(atoms)?,
            alarms: device.filled(2, NEVER)?,
        };
        simulation.build_lists()?;
        simulation.find_forces()?;
        Ok(simulation)
    }

    /// Takes one step.
    ///
    /// If an atom moves by more than half the smallest σ, the run has blown up. This call or a later one then
    /// returns [`Error::BlowUp`], with the number of the step in which that happened.
    pub fn step(&mut self) -> Result<(), Error> {
        self.step.number += 1;
        open_step::launch::<T>(
            &self.device,
            self.grid(),
            self.step,
            &self.forces,
            &self.bins.anchors,
            &self.state.ids,
            &mut self.state.sites,
            &mut self.motions,
            &mut self.alarms,
        )?;
        let is_due = match self.dynamics.rebuild {
            Rebuild::WhenNeeded => self.alarms()?[STRAYED] != NEVER,
            Rebuild::UncheckedEvery(steps) => self.step.number % steps == 0,
        };
        if is_due {
            self.build_lists()?;
        }
        self.find_forces()?;
        Ok(close_step::launch::<T>(
            &self.device,
            self.grid(),
            self.step,
            &self.forces,
            &mut self.motions,
            &mut self.alarms,
        )?)
    }

    /// The energies, the temperature and the pressure.
    pub fn observe(&self) -> Result<Observables, Error> {
        self.alarms()?;
        let total = || Total::new(&self.device);
        let mut totals = [total()?, total()?, total()?, total()?, total()?];
        let [kinetic, lennard_jones, coulomb, bonds, virial] = &mut totals;
        let sums = TotalsArguments {
            kinetic,
            lennard_jones,
            coulomb,
            bonds,
            virial,
        };
        let interactions = self.state.interactions();
        sum_energies::launch::<T>(&self.device, self.grid(), interactions, &self.motions, sums)?;

        let (kinetic_energy, virial) = (kinetic.download()?, virial.download()?);
        let conserved = 3 * usize::from(self.dynamics.thermostat.is_none());
        let observables = Observables {
            kinetic_energy,
            lennard_jones_energy: lennard_jones.download()?,
            coulomb_energy: coulomb.download()?,
            bond_energy: bonds.download()?,
            virial,
            temperature: match (3 * self.motions.len()).saturating_sub(conserved) {
                0 => 0.0,
                freedoms => 2.0 * kinetic_energy / freedoms as f64,
            },
            pressure: (2.0 * kinetic_energy + virial) / (3.0 * self.volume),
        };
        let step = self.step.number;
        match (observables.energy() + observables.pressure).is_finite() {
            true => Ok(observables),
            false => Err(Error::BlowUp { step }),
        }
    }

    /// Downloads the atoms, in their original order and wrapped into the box.
    pub fn atoms(&self) -> Result<Vec<Atom>, Error> {
        self.alarms()?;
        Ok(self.state.atoms(&self.motions)?)
    }

    /// Downloads the force on each atom, in the original order. The thermostat's friction and noise are not
    /// included.
    pub fn forces(&self) -> Result<Vec<[f64; 3]>, Error> {
        self.alarms()?;
        let forces = self.forces.download()?;
        Ok(self.state.by_id(|i| forces[i].map(T::wide).0)?)
    }

    /// The number of times that the neighbour lists have been built, including the first.
    pub fn list_builds(&self) -> u64 {
        self.builds
    }

    /// The number of pairs in the neighbour lists, counting each pair once.
    pub fn listed_pairs(&self) -> Result<u64, Error> {
        let counts = self.state.neighbours.counts.download()?;
        Ok(counts.into_iter().map(u64::from).sum::<u64>() / 2)
    }

    /// Waits for the alarms, and fails if the run has blown up.
    fn alarms(&self) -> Result<Vec<u64>, Error> {
        let alarms = self.alarms.download()?;
        match alarms[BLOWN_UP] {
            NEVER => Ok(alarms),
            step => Err(Error::BlowUp { step }),
        }
    }

    fn build_lists(&mut self) -> Result<(), Error> {
        self.alarms()?;
        let (grid, state) = (self.grid(), &mut self.state);
        let labels = &mut [&mut state.ids, &mut state.kinds];
        (self.bins).sort(&mut state.sites, &mut [&mut self.motions], labels)?;
        state.neighbours.build(&self.bins, &self.bins)?;
        if !state.links.is_empty() {
            let bonds = BondsArguments {
                starts: &state.starts,
                links: &state.links,
                ids: &state.ids,
            };
            let (counts, indices) = (&mut state.neighbours.counts, &mut state.neighbours.indices);
            follow_bonds::launch::<T>(
                &self.device,
                grid,
                bonds,
                &mut state.slots,
                counts,
                indices,
            )?;
        }
        self.builds += 1;
        Ok(self.alarms.fill(NEVER)?)
    }

    fn find_forces(&mut self) -> warpsmith::Result<()> {
        let interactions = self.state.interactions();
        sum_forces::launch::<T>(&self.device, self.grid(), interactions, &mut self.forces)
    }

    fn grid(&self) -> Grid {
        Grid::linear(self.motions.len())
    }
}
