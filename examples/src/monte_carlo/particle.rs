//! The physics of one flight.

use core::f32::consts::PI;

use warpsmith::prelude::*;

/// The tally of what leaves by the front.
pub const REFLECTED: usize = 0;
/// The tally of what leaves by the back without a collision.
pub const UNSCATTERED: usize = 1;
/// The tally of what leaves by the back after a collision.
pub const SCATTERED: usize = 2;
/// The tally of what the first layer absorbs. Those of the other layers follow.
pub const LAYERS: usize = 3;

/// A particle whose weight falls below this plays Russian roulette, since it costs as much as any and adds little.
const LIGHT: f32 = 0.1;
/// The weight with which it goes on if it wins.
const SURVIVOR: f32 = 0.3;

/// A uniform slab, with no end along its faces.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    /// From 0.001 to 1000. Beyond those, an `f32` is too coarse for a depth or a flight.
    pub thickness: f64,
    /// The share of the collisions that scatter, from 0 to 1. The others absorb.
    pub albedo: f64,
    /// The mean cosine of Henyey and Greenstein's law of scattering, from -0.99 to 0.99.
    pub anisotropy: f64,
    /// The number of equal layers for which absorption is tallied, from 1 to 1024.
    pub layers: u32,
}

/// A [`Slab`] as the kernel takes it.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Medium {
    thickness: f32,
    /// One minus the albedo. It is computed in `f64`: for an albedo of 0.9999999 in `f32`, it would be a fifth too
    /// large.
    absorption: f32,
    anisotropy: f32,
    layers: u32,
}

impl From<Slab> for Medium {
    fn from(slab: Slab) -> Self {
        Self {
            thickness: slab.thickness as f32,
            absorption: (1.0 - slab.albedo) as f32,
            anisotropy: slab.anisotropy as f32,
            layers: slab.layers,
        }
    }
}

impl Medium {
    /// The cosine of the angle by which a collision turns a particle, for a uniform `share`. The usual
    /// form divides by the anisotropy; this one holds at 0 too.
    #[inline(always)]
    fn deflection(&self, share: f32) -> f32 {
        let (g, s) = (self.anisotropy, 2.0 * share - 1.0);
        let over = (1.0 + g * s).recip();
        (s + g + 0.5 * g * (1.0 - g * g) * (1.0 - s * s) * over) * over
    }
}

pub struct Particle {
    random: Philox,
    depth: f32,
    /// The cosine of the angle between its path and the beam.
    cosine: f32,
    /// The share of it that has not been absorbed.
    weight: f32,
    /// The tally that it goes to if it leaves by the back.
    exit: usize,
}

impl Particle {
    #[inline(always)]
    pub fn new(random: Philox) -> Self {
        Self {
            random,
            depth: 0.0,
            cosine: 1.0,
            weight: 1.0,
            exit: UNSCATTERED,
        }
    }

    #[inline(always)]
    pub fn is_gone(&self) -> bool {
        self.weight == 0.0
    }

    /// Moves it to its next collision, or out of the slab. Gives the weight that it loses, and to which tally.
    #[inline(always)]
    pub fn fly(&mut self, slab: &Medium) -> (usize, f32) {
        // Always four numbers, which are one round of the generator.
        let distance: f32 = self.random.exponential();
        let polar: f32 = self.random.uniform();
        let azimuth: f32 = self.random.uniform();
        let luck: f32 = self.random.uniform();

        self.depth += self.cosine * distance;
        if !(0.0..slab.thickness).contains(&self.depth) {
            let tally = if self.depth < 0.0 {
                REFLECTED
            } else {
                self.exit
            };
            return (tally, core::mem::take(&mut self.weight));
        }
        let layer = (self.depth * (slab.layers as f32 / slab.thickness)) as u32;
        let absorbed = self.weight * slab.absorption;
        self.weight -= absorbed;
        if self.weight < LIGHT {
            self.weight = if luck * SURVIVOR < self.weight {
                SURVIVOR
            } else {
                0.0
            };
        }

        let turn = slab.deflection(polar);
        let sines = ((1.0 - turn * turn) * (1.0 - self.cosine * self.cosine))
            .max(0.0)
            .sqrt();
        self.cosine = self.cosine * turn + sines * fast::cos(PI * azimuth);
        self.exit = SCATTERED;
        (LAYERS + layer.min(slab.layers - 1) as usize, absorbed)
    }
}
