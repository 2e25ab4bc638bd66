//! A beam of particles of one speed, such as photons, that meets a slab head on. Lengths are in mean free paths.
//!
//! ```
//! use warpsmith::{Device, Grid};
//! use warpsmith_examples::monte_carlo::{Experiment, Slab};
//!
//! let black = Slab { thickness: 1.0, albedo: 0.0, anisotropy: 0.0, layers: 1 };
//! let mut experiment = Experiment::new(&Device::best()?, black, 7)?;
//! for _ in 0..20 {
//!     experiment.run_batch(Grid::strided(1000), 1000)?;
//! }
//! let transmitted = experiment.results()?.transmitted;
//! assert!((transmitted.mean() - (-1f64).exp()).abs() < 4.0 * transmitted.error());
//! # Ok::<(), warpsmith_examples::monte_carlo::Error>(())
//! ```

mod estimate;
#[cfg(not(target_os = "cuda"))]
mod experiment;
pub mod kernels;
mod particle;

pub use estimate::Estimate;
#[cfg(not(target_os = "cuda"))]
pub use experiment::{Error, Experiment, Results};
pub use particle::{Medium, Slab};
