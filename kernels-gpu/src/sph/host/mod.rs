//! The host's side: describes a fluid, checks it, and launches the kernels.

mod error;
mod fluid;
mod particles;
mod settings;
mod units;

pub use error::Error;
pub use fluid::Fluid;
pub use settings::{Particle, Settings};
