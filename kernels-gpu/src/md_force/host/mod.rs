//! The host's side: describes a system, checks it, and launches the kernels.

mod checks;
mod dynamics;
mod error;
mod observables;
mod simulation;
mod state;
mod system;

#[doc(alias("thermostat", "NVT"))]
pub use dynamics::Langevin;
pub use dynamics::{Dynamics, Rebuild};
pub use error::Error;
pub use observables::Observables;
pub use simulation::{Compiled, Simulation};
pub use system::{Atom, Bond, LennardJones, PairTable, System};
