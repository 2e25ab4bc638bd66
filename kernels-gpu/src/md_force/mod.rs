//! Molecular dynamics in a periodic box: Lennard-Jones atoms of several kinds, charges and bonds, in `f32` or
//! `f64`. Boltzmann's and Coulomb's constants are 1.
//!
//! ```
//! use warpsmith_kernels::md_force::{Atom, Dynamics, Simulation, System};
//!
//! // Two atoms at the bottom of their well, which meet across a face of the box.
//! let atoms = [0.5, 0.5 - 2f64.powf(1.0 / 6.0)].map(|x| Atom::at([x, 0.0, 0.0]));
//! let system = System::new([6.0, 7.0, 8.0], atoms.into(), 2.5);
//! let device = warpsmith::Device::best()?;
//! let mut dimer = Simulation::<f64>::new(&device, &system, Dynamics::new(0.005))?;
//! for _ in 0..10 {
//!     dimer.step()?;
//! }
//! assert!((dimer.observe()?.potential_energy() + 1.0).abs() < 1e-12);
//! # Ok::<(), warpsmith_kernels::md_force::Error>(())
//! ```
//!
//! Describe the atoms with a [`System`] and the integrator with [`Dynamics`], and run them in a
//! [`Simulation`], which reports [`Observables`]. In the source, the kernels are in `forces` and `verlet`.

#![doc(alias("molecular_dynamics", "md"))]

mod forces;
#[cfg(not(target_os = "cuda"))]
mod host;
mod verlet;

pub use crate::neighbours::Real;
#[cfg(not(target_os = "cuda"))]
pub use host::*;
