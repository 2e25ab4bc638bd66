//! Seeded arguments, crowded where functions change their method or lose accuracy.

use std::f64::consts::{FRAC_PI_2, LN_2};

use fastrand::Rng;

/// The exponents of the smallest positive float of a type, and of the first power of two beyond it.
#[derive(Clone, Copy)]
pub struct Exponents(pub i32, pub i32);

/// The values that C's Annex F has rules for, and the floats nearest to a multiple of `π/2`.
fn edges(Exponents(least, beyond): Exponents) -> Vec<f64> {
    let largest = if beyond == f32::MAX_EXP {
        f32::MAX.into()
    } else {
        f64::MAX
    };
    let magnitudes = [
        0.0,
        f64::from(least).exp2(),
        f64::from(2 - beyond).exp2(),
        0.5,
        1.0,
        2.0,
        2.5,
        3.0,
        16_777_215.0,
        9_007_199_254_740_991.0,
        16_367_173.0 * 2f64.powi(72),
        6_381_956_970_095_103.0 * 2f64.powi(797),
        largest,
        f64::INFINITY,
        f64::NAN,
    ];
    magnitudes.into_iter().flat_map(|x| [x, -x]).collect()
}

fn random(rng: &mut Rng, Exponents(least, beyond): Exponents) -> f64 {
    let nearly =
        |rng: &mut Rng, x: f64| x * (1.0 + (rng.f64() - 0.5) * 0.5f64.powi(rng.i32(0..54)));
    let magnitude = match rng.u8(..10) {
        0 | 1 => (1.0 + rng.f64()) * f64::from(rng.i32(least..beyond)).exp2(),
        2 => rng.f64() * 2f64.powi(rng.i32(-60..70)),
        3 => nearly(rng, 1.0),
        4 => (rng.f64() * 2f64.powi(rng.i32(0..40))).ceil() * FRAC_PI_2,
        // Where exponentials overflow and underflow.
        5 => {
            let limit = f64::from([beyond, beyond + 1, beyond - 2, -least][rng.usize(..4)]);
            let unit = if rng.bool() { LN_2 } else { 1.0 };
            nearly(rng, limit * unit)
        }
        6 => rng.f64() * 20.0,
        7 => rng.f64() * 4.0,
        _ => rng.f64() * 1.2,
    };
    if rng.bool() { magnitude } else { -magnitude }
}

/// Every pair of edge values, and then `count` random pairs.
pub fn pairs(exponents: Exponents, count: usize) -> Vec<[f64; 2]> {
    let (edges, mut rng) = (edges(exponents), Rng::with_seed(1));
    let of_edges = edges
        .iter()
        .flat_map(|&x| edges.iter().map(move |&y| [x, y]));
    let random_pairs = (0..count).map(|i| {
        let x = random(&mut rng, exponents);
        // A power whose result lies anywhere in the range of the type.
        let power = f64::from(exponents.0) * (2.0 * rng.f64() - 1.0) / x.abs().log2();
        match i % 4 {
            0 => [x, power],
            1 => [x, power.round()],
            _ => [x, random(&mut rng, exponents)],
        }
    });
    of_edges.chain(random_pairs).collect()
}
