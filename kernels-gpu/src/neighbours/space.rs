//! Points in either precision, in open or periodic space.

use core::ops::{Add, Div, Mul, Neg, Sub};

use warpsmith::{Float, Plain, Vector};

use crate::triple::Triple;

/// The precision of a simulation: `f32` or `f64`.
pub trait Real:
    Plain
    + Float
    + Default
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The machine epsilon: the gap between 1 and the next larger number.
    const EPSILON: f64;
    /// Rounds `x` to this precision.
    fn of(x: f64) -> Self;
    /// The same number as an `f64`.
    fn wide(self) -> f64;
}

macro_rules! reals {
    ($($real:ty),*) => {$(
        impl Real for $real {
            const EPSILON: f64 = <$real>::EPSILON as f64;

            #[inline(always)]
            fn of(x: f64) -> Self {
                x as Self
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }
        }
    )*};
}
reals!(f32, f64);

/// Three coordinates and a fourth value, such as a charge or a pressure, which one vector load fetches
/// together.
pub type Point<T> = Vector<T, 4>;

#[inline(always)]
pub fn place<T: Real>(point: Point<T>) -> Triple<T> {
    Vector([point[0], point[1], point[2]])
}

#[inline(always)]
pub fn joined<T: Real>(place: Triple<T>, own: T) -> Point<T> {
    Vector([place[0], place[1], place[2], own])
}

/// A periodic box with a corner at the origin. The default, all zeros, is open space.
#[derive(Clone, Copy, Debug, Default, Plain)]
#[repr(C)]
pub struct Space<T> {
    sides: [T; 3],
    per_side: [T; 3],
}

impl<T: Real> Space<T> {
    pub fn periodic(sides: [f64; 3]) -> Self {
        Self {
            sides: sides.map(T::of),
            per_side: sides.map(|side| T::of(1.0 / side)),
        }
    }

    /// The vector from the nearest periodic image of `other` to `this` (the minimum image convention).
    #[inline(always)]
    pub fn offset(&self, this: Point<T>, other: Point<T>) -> Triple<T> {
        let offset = place(this) - place(other);
        offset - Vector(self.sides) * (offset * Vector(self.per_side)).map(T::round_ties_even)
    }

    /// The periodic image of `place` that is inside the box.
    #[inline(always)]
    pub fn wrap(&self, place: Triple<T>) -> Triple<T> {
        place - Vector(self.sides) * (place * Vector(self.per_side)).map(T::floor)
    }
}
