//! A star cluster in equilibrium: Plummer's model, sampled as by Aarseth, Hénon and Wielen (1974).

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use warpsmith_kernels::nbody::Body;

/// The model's scale length when the total mass is 1 and the energy is -1/4.
const SCALE: f64 = 3.0 * PI / 16.0;
/// The model has no edge. The last thousandth of its mass is too far out to matter.
const MASS_SAMPLED: f64 = 0.999;

/// `count` equal stars, the same on every run, with their centre of mass at rest at the origin.
pub fn sphere(count: usize) -> Vec<Body> {
    let mut random = Rng::with_seed(1911);
    let mass = 1.0 / count as f64;
    let mut stars: Vec<_> = (0..count).map(|_| star(&mut random, mass)).collect();
    for k in 0..3 {
        let centre: f64 = stars.iter().map(|star| mass * star.position[k]).sum();
        let momentum: f64 = stars.iter().map(|star| mass * star.velocity[k]).sum();
        for star in &mut stars {
            star.position[k] -= centre;
            star.velocity[k] -= momentum;
        }
    }
    stars
}

fn star(random: &mut Rng, mass: f64) -> Body {
    let mass_within = MASS_SAMPLED * random.f64();
    let radius = SCALE / (mass_within.powf(-2.0 / 3.0) - 1.0).sqrt();
    let escape_speed = (2.0 / radius.hypot(SCALE)).sqrt();
    // As a fraction q of the escape speed, a star's speed has the probability density q²(1 - q²)^3.5. That stays below
    // 0.1, so it can be sampled by rejection.
    let fraction = loop {
        let q = random.f64();
        if 0.1 * random.f64() < q * q * (1.0 - q * q).powf(3.5) {
            break q;
        }
    };
    Body {
        position: anywhere(random, radius),
        velocity: anywhere(random, fraction * escape_speed),
        mass,
    }
}

/// A vector of this length, equally likely to point in any direction.
fn anywhere(random: &mut Rng, length: f64) -> [f64; 3] {
    let z = 2.0 * random.f64() - 1.0;
    let (sin, cos) = (TAU * random.f64()).sin_cos();
    let across = (1.0 - z * z).sqrt();
    [across * cos, across * sin, z].map(|component| component * length)
}
