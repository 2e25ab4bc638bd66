//! What happens within one cell: the 19 populations, their moments, and their collision.

use core::array::from_fn;

use warpsmith::prelude::*;

/// The number of directions.
pub const Q: usize = 19;

/// The lattice's directions. The first is rest, and the others come in pairs of opposites.
#[rustfmt::skip]
pub const DIRECTIONS: [[i32; 3]; Q] = [
    [0, 0, 0],
    [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0], [0, 0, 1], [0, 0, -1],
    [1, 1, 0], [-1, -1, 0], [1, -1, 0], [-1, 1, 0],
    [1, 0, 1], [-1, 0, -1], [1, 0, -1], [-1, 0, 1],
    [0, 1, 1], [0, -1, -1], [0, 1, -1], [0, -1, 1],
];

/// A cell's populations. Each is stored as its difference from its value at rest, so that all the precision of an `f32`
/// goes to the flow.
pub type Populations = [f32; Q];

#[inline(always)]
pub fn opposite(q: usize) -> usize {
    if q == 0 { 0 } else { ((q - 1) ^ 1) + 1 }
}

#[inline(always)]
fn weight(q: usize) -> f32 {
    match q {
        0 => 1.0 / 3.0,
        1..=6 => 1.0 / 18.0,
        _ => 1.0 / 36.0,
    }
}

/// `sign * x`, in a form that costs nothing in a sum when `sign` is 0. IEEE arithmetic forbids the compiler to drop a
/// product with 0, but lets it drop an addition of -0.
#[inline(always)]
fn signed(sign: i32, x: f32) -> f32 {
    if sign == 0 { -0.0 } else { sign as f32 * x }
}

/// The dot product of direction `q` with a vector.
#[inline(always)]
fn along(q: usize, [x, y, z]: [f32; 3]) -> f32 {
    let [i, j, k] = DIRECTIONS[q];
    signed(i, x) + signed(j, y) + signed(k, z)
}

/// The state of the fluid in one cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
#[repr(C, align(16))]
pub struct Moments {
    /// The velocity, in cells per step.
    pub velocity: [f32; 3],
    /// The density less 1, which is three times the pressure.
    pub excess: f32,
}

impl Moments {
    #[inline(always)]
    pub(super) fn of(f: &Populations) -> Self {
        let (mut velocity, mut excess) = ([-0.0; 3], -0.0);
        unrolled!(for q in 0..Q => {
            excess += f[q];
            velocity = from_fn(|k| velocity[k] + signed(DIRECTIONS[q][k], f[q]));
        });
        Self { velocity, excess }
    }

    /// These moments after the fluid's force has acted for this many steps.
    #[inline(always)]
    pub(super) fn pushed(self, fluid: &Fluid, steps: f32) -> Self {
        let velocity = from_fn(|k| self.velocity[k] + steps * fluid.force[k]);
        Self { velocity, ..self }
    }

    /// He and Luo's equilibrium, for incompressible flow.
    #[inline(always)]
    pub(super) fn equilibrium(&self, q: usize) -> f32 {
        let u = along(q, self.velocity);
        weight(q) * (self.excess - 1.5 * self.speed_squared() + u * (3.0 + 4.5 * u))
    }

    /// Whether it is slower than sound, beyond which the method means nothing. A NaN is not.
    #[inline(always)]
    pub(super) fn is_subsonic(&self) -> bool {
        self.speed_squared() < 1.0 / 3.0
    }

    #[inline(always)]
    fn speed_squared(&self) -> f32 {
        let [x, y, z] = self.velocity;
        x * x + y * y + z * z
    }
}

/// A fluid with two relaxation times.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C)]
pub struct Fluid {
    /// The rate at which the sum of two opposite populations relaxes.
    even: f32,
    /// The rate at which their difference relaxes.
    odd: f32,
    force: [f32; 3],
}

impl Fluid {
    /// The `magic` that puts a flat wall exactly halfway between two cells, at any viscosity.
    pub const EXACT_WALLS: f32 = 3.0 / 16.0;

    /// A fluid of this kinematic viscosity, with `force` acting on each cell. `magic` is the magic parameter of the
    /// two-relaxation-time method: the product of the two relaxation times, each less ½.
    pub fn new(viscosity: f32, magic: f32, force: [f32; 3]) -> Self {
        Self {
            even: 1.0 / (0.5 + 3.0 * viscosity),
            odd: 1.0 / (0.5 + magic / (3.0 * viscosity)),
            force,
        }
    }

    /// Population `q` after the collision, given the moments halfway through it.
    #[inline(always)]
    pub(super) fn collide(&self, f: &Populations, moments: &Moments, q: usize) -> f32 {
        let [own, other] = [q, opposite(q)].map(|q| f[q] - moments.equilibrium(q));
        let push = (3.0 - 1.5 * self.odd) * weight(q) * along(q, self.force);
        f[q] - 0.5 * self.even * (own + other) - 0.5 * self.odd * (own - other) + push
    }
}
