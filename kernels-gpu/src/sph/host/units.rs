//! Converts to and from the kernels' units, so that `f32` is enough for a fluid of any size and position.

use core::array::from_fn;

use warpsmith::Vector;

use super::{Error, Particle, Settings};
use crate::neighbours::{Lattice, Point, Triple, joined};
use crate::sph::kernels::Material;
use crate::sph::smoothing::{H, slope_scale};

/// The widest scene, in spacings. An `f32` then still resolves a two-thousandth of a spacing.
const WIDEST: f64 = 16384.0;

#[derive(Debug)]
pub struct Units<const D: usize> {
    settings: Settings<D>,
    origin: [f64; D],
    /// The size of the box around all particles at the start, in spacings.
    extent: [f64; 3],
    /// The number of particles, including those of the walls.
    particles: usize,
}

impl<const D: usize> Units<D> {
    pub fn new(
        settings: Settings<D>,
        fluid: &[Particle<D>],
        walls: &[Particle<D>],
    ) -> Result<Self, Error> {
        settings.check()?;
        for (set, particles) in [("fluid", fluid), ("walls", walls)] {
            if let Some(index) = particles.iter().position(|particle| !particle.is_finite()) {
                return Err(Error::NotFinite { set, index });
            }
        }
        let (mut origin, mut extent) = ([0.0; D], [0.0; 3]);
        for k in 0..D {
            let all = || {
                fluid
                    .iter()
                    .chain(walls)
                    .map(|particle| particle.position[k])
            };
            let [low, high] = [f64::min, f64::max].map(|pick| all().reduce(pick).unwrap_or(0.0));
            let (spacings, most) = ((high - low) / settings.spacing, WIDEST);
            if spacings > most {
                return Err(Error::Extent { spacings, most });
            }
            (origin[k], extent[k]) = (low.midpoint(high), spacings);
        }
        Ok(Self {
            settings,
            origin,
            extent,
            particles: fluid.len() + walls.len(),
        })
    }

    pub fn lattice(&self, radius: f32) -> Lattice<f32> {
        Lattice::open(self.extent, radius.into(), self.particles)
    }

    pub fn time(&self) -> f64 {
        self.settings.spacing / self.settings.sound_speed
    }

    fn pressure(&self) -> f64 {
        self.settings.density * self.settings.sound_speed.powi(2)
    }

    pub fn material(&self) -> Material {
        let settings = &self.settings;
        let viscosity = settings.viscosity / (settings.spacing * settings.sound_speed);

        Material {
            gravity: triple(settings.gravity, settings.sound_speed / self.time()),
            scale: slope_scale(D),
            viscosity: viscosity as f32,
            damping: settings.artificial_viscosity as f32 * H,
        }
    }

    pub fn point(&self, particle: &Particle<D>) -> Point<f32> {
        let offset: [f64; D] = from_fn(|k| particle.position[k] - self.origin[k]);
        let pressure = particle.pressure / self.pressure();
        joined(triple(offset, self.settings.spacing), pressure as f32)
    }

    pub fn velocity(&self, particle: &Particle<D>) -> Point<f32> {
        joined(triple(particle.velocity, self.settings.sound_speed), 0.0)
    }

    pub fn particle(&self, point: Point<f32>, velocity: Point<f32>) -> Particle<D> {
        Particle {
            position: from_fn(|k| self.origin[k] + f64::from(point[k]) * self.settings.spacing),
            velocity: from_fn(|k| f64::from(velocity[k]) * self.settings.sound_speed),
            pressure: f64::from(point[3]) * self.pressure(),
        }
    }

    pub fn acceleration(&self, acceleration: Point<f32>) -> [f64; D] {
        from_fn(|k| f64::from(acceleration[k]) * self.settings.sound_speed / self.time())
    }
}

fn triple<const D: usize>(vector: [f64; D], unit: f64) -> Triple<f32> {
    Vector(from_fn(|k| {
        vector.get(k).map_or(0.0, |x| (x / unit) as f32)
    }))
}
