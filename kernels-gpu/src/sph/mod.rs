//! Weakly compressible smoothed-particle hydrodynamics (SPH): a fluid with a free surface, in two or three
//! dimensions.
//!
//! Describe the fluid with [`Settings`] and its [`Particle`]s, and step it as a [`Fluid`].
//!
//! ```
//! use warpsmith_kernels::sph::{Fluid, Particle, Settings};
//!
//! // A square of water, a centimetre to a particle, falls for a tenth of a second.
//! let at = |i: u32| Particle::at([i % 4, i / 4].map(|cell| 0.01 * f64::from(cell)));
//! let drop: Vec<_> = (0..16).map(at).collect();
//! let settings = Settings::water(0.01, 10.0, [0.0, -10.0]);
//! let mut fluid = Fluid::new(&warpsmith::Device::best()?, settings, &drop, &[])?;
//! while fluid.time() < 0.1 {
//!     fluid.step(0.1)?;
//! }
//! let height: f64 = fluid.particles()?.iter().map(|particle| particle.position[1] / 16.0).sum();
//! assert!((height - (0.015 - 0.05)).abs() < 1e-5);
//! # Ok::<(), warpsmith_kernels::sph::Error>(())
//! ```
//!
//! To read the source, start with `smoothing`, which weights each neighbour, and then `kernels`, which sums
//! over the neighbours.

#[cfg(not(target_os = "cuda"))]
mod host;
mod kernels;
mod smoothing;

#[cfg(not(target_os = "cuda"))]
pub use host::*;
