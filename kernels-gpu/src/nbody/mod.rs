//! Gravity between all pairs of bodies, with G = 1 and Plummer softening.
//!
//! ```
//! use warpsmith_kernels::nbody::{Body, Simulation};
//!
//! let body = |x, speed| Body { position: [x, 0.0, 0.0], velocity: [0.0, speed, 0.0], mass: 1.0 };
//! let device = warpsmith::Device::best()?;
//! let mut binary = Simulation::new(&device, &[body(-1.0, -0.5), body(1.0, 0.5)], 0.0)?;
//! for _ in 0..100 {
//!     binary.step(0.01)?;
//! }
//! assert!((binary.energy()? + 0.25).abs() < 1e-5);
//! # Ok::<(), warpsmith::Error>(())
//! ```

pub mod kernels;
#[cfg(not(target_os = "cuda"))]
mod simulation;
#[cfg(not(target_os = "cuda"))]
mod team;

#[cfg(not(target_os = "cuda"))]
pub use {
    simulation::{Overflow, Simulation},
    team::{Alone, Team},
};

use warpsmith::Plain;

/// A point mass. Its state is in `f64`, so that many small steps add up without loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Body {
    /// Where it is.
    pub position: [f64; 3],
    /// How fast it moves.
    pub velocity: [f64; 3],
    /// Its mass; with none it feels gravity but exerts none.
    pub mass: f64,
}
