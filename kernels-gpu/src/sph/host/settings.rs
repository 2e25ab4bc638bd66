//! What a fluid is like, in any consistent units.

use super::Error;

/// The properties and the resolution of a fluid in `D` dimensions, in any consistent units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings<const D: usize> {
    /// The distance between particles at rest. Each stands for a square or a cube with this side.
    pub spacing: f64,
    /// The numerical speed of sound. The real one would need tiny steps, so choose about ten times the speed
    /// of the fastest flow. The density then varies by about 1%.
    pub sound_speed: f64,
    /// The acceleration of free fall.
    pub gravity: [f64; D],
    /// The density at rest, where the pressure is zero.
    pub density: f64,
    /// The kinematic viscosity. It also acts between the fluid and the walls.
    pub viscosity: f64,
    /// Monaghan's artificial viscosity α, which keeps the particles in an orderly arrangement. It adds 1.3 α
    /// `spacing` `sound_speed` / (2 `D` + 4) to the viscosity within the fluid, and nothing at the walls.
    pub artificial_viscosity: f64,
}

impl<const D: usize> Settings<D> {
    /// The number of layers of particles, `spacing` apart, that a wall needs to fill the smoothing kernel's
    /// reach.
    pub const WALL_LAYERS: usize = 3;

    /// Water in SI units: a density of 1000, a viscosity of 10⁻⁶ and an artificial viscosity of 0.04.
    pub const fn water(spacing: f64, sound_speed: f64, gravity: [f64; D]) -> Self {
        Self {
            spacing,
            sound_speed,
            gravity,
            density: 1000.0,
            viscosity: 1e-6,
            artificial_viscosity: 0.04,
        }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let positive = |name, value: f64| (name, value, value > 0.0, "more than 0");
        let non_negative = |name, value: f64| (name, value, value >= 0.0, "at least 0");
        let rules = [
            positive("the spacing", self.spacing),
            positive("the speed of sound", self.sound_speed),
            positive("the density", self.density),
            non_negative("the viscosity", self.viscosity),
            non_negative("the artificial viscosity", self.artificial_viscosity),
            non_negative(
                "the strength of gravity",
                self.gravity.into_iter().fold(0.0, f64::hypot),
            ),
        ];
        match (rules.into_iter()).find(|&(_, value, holds, _)| !(holds && value.is_finite())) {
            Some((name, value, _, rule)) => Err(Error::Setting { name, value, rule }),
            None => Ok(()),
        }
    }
}

/// A particle of the fluid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Particle<const D: usize> {
    /// The position of its centre.
    pub position: [f64; D],
    /// The velocity.
    pub velocity: [f64; D],
    /// The gauge pressure. The particle's density exceeds that at rest by `pressure / sound_speed²`.
    pub pressure: f64,
}

impl<const D: usize> Particle<D> {
    /// A particle at rest at `position`, with zero pressure.
    pub const fn at(position: [f64; D]) -> Self {
        Self {
            position,
            velocity: [0.0; D],
            pressure: 0.0,
        }
    }

    pub(super) fn is_finite(&self) -> bool {
        let numbers = self.position.iter().chain(&self.velocity);
        numbers.chain([&self.pressure]).all(|x| x.is_finite())
    }
}
