//! Incompressible flow by the lattice-Boltzmann method, on the lattice D3Q19. A cell is the unit of
//! length, and a step the unit of time.
//!
//! ```
//! use warpsmith_examples::lbm::{Cell, Fluid, Simulation};
//!
//! // Pushed along between two plates that are 8 apart, it peaks at F h² / 8ν = 0.048.
//! let device = warpsmith::Device::best()?;
//! let fluid = Fluid::new(1.0 / 6.0, Fluid::EXACT_WALLS, [1e-3, 0.0, 0.0]);
//! let cell = |[_, y, _]: [usize; 3]| if y == 0 { Cell::WALL } else { Cell::fluid([0.0; 3]) };
//! let mut channel = Simulation::new(&device, [1, 9, 1], fluid, cell)?;
//! channel.advance(300)?;
//! assert!((channel.moments()?[4].velocity[0] - 0.048).abs() < 0.001);
//! # Ok::<(), warpsmith_examples::lbm::Error>(())
//! ```

pub mod kernels;
mod lattice;
#[cfg(not(target_os = "cuda"))]
mod simulation;
mod site;

pub use lattice::{Fluid, Moments};
#[cfg(not(target_os = "cuda"))]
pub use simulation::{Error, Simulation};
pub use site::{Cell, Site};
