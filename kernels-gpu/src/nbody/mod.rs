//! Direct N-body gravity, with G = 1 and Plummer softening.
//!
//! A [`Simulation`] moves [`Body`]s by leapfrog (kick-drift-kick) steps. To divide the work among several
//! devices, implement [`Team`].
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
#[doc(alias("MPI"))]
pub use team::Team;
#[cfg(not(target_os = "cuda"))]
pub use {
    simulation::{Overflow, Simulation},
    team::Alone,
};

use warpsmith::Plain;

/// A point mass. Its state is in `f64`, so that many small steps add up without loss.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C)]
pub struct Body {
    /// The position.
    pub position: [f64; 3],
    /// The velocity.
    pub velocity: [f64; 3],
    /// The mass. A body of mass 0 feels gravity but exerts none.
    pub mass: f64,
}
