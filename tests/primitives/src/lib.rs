//! A user's own folds, filter and bins.

#![no_std]
#![allow(missing_docs, reason = "these are test fixtures")]

use warpsmith::prelude::*;
// These tests use the other name of `primitives`, to check that it works in `instances!` too.
use warpsmith_kernels::grid_reduce::{Binning, Filter, Fold, kernels};

/// The product of the matrices `[[1 + a b, a], [b, 1]]`, which depends on their order.
#[derive(Clone, Copy, Plain)]
pub struct Product;

impl Fold for Product {
    type Input = (u8, u64);
    type Value = [u64; 4];
    const IDENTITY: [u64; 4] = [1, 0, 0, 1];

    fn map(self, _: usize, (a, b): (u8, u64)) -> [u64; 4] {
        [b.wrapping_mul(a.into()).wrapping_add(1), a.into(), b, 1]
    }

    fn combine([a, b, c, d]: [u64; 4], [e, f, g, h]: [u64; 4]) -> [u64; 4] {
        let dot = |a: u64, e, b: u64, g| a.wrapping_mul(e).wrapping_add(b.wrapping_mul(g));
        [
            dot(a, e, b, g),
            dot(a, f, b, h),
            dot(c, e, d, g),
            dot(c, f, d, h),
        ]
    }
}

/// How many elements have each remainder by `N`.
#[derive(Clone, Copy, Plain)]
pub struct Tallies<const N: usize>;

impl<const N: usize> Fold for Tallies<N> {
    type Input = (u8,);
    type Value = [u16; N];
    const IDENTITY: [u16; N] = [0; N];

    fn map(self, _: usize, (x,): (u8,)) -> [u16; N] {
        core::array::from_fn(|i| u16::from(i == usize::from(x) % N))
    }

    fn combine(earlier: [u16; N], later: [u16; N]) -> [u16; N] {
        core::array::from_fn(|i| earlier[i].wrapping_add(later[i]))
    }
}

/// A count whose map panics at one index.
#[derive(Clone, Copy, Plain)]
pub struct Failing(pub usize);

impl Fold for Failing {
    type Input = (u32,);
    type Value = u32;
    const IDENTITY: u32 = 0;

    fn map(self, index: usize, _: (u32,)) -> u32 {
        assert!(index != self.0, "this element is bad");
        1
    }

    fn combine(earlier: u32, later: u32) -> u32 {
        earlier.wrapping_add(later)
    }
}

/// Keeps the points that lie above a height.
#[derive(Clone, Copy, Plain)]
pub struct Above(pub f32);

impl Filter for Above {
    type Input = (f32, f32, f32);
    type Output = [f32; 3];

    fn keep(self, _: usize, (x, y, z): (f32, f32, f32)) -> Option<[f32; 3]> {
        (z > self.0).then_some([x, y, z])
    }
}

#[derive(Clone, Copy, Plain)]
pub struct Remainder;

impl Binning for Remainder {
    type Input = (u64,);

    fn bin(self, bins: u32, (x,): (u64,)) -> Option<u32> {
        Some((x % u64::from(bins)) as u32)
    }
}

warpsmith::instances! {
    kernels::reduce<Product>;
    kernels::reduce_segments<Product>;
    kernels::scan<Product>;
    kernels::scan<Failing>;
    kernels::scan<Tallies<3>>;
    kernels::scan<Tallies<7>>;
    kernels::scan<Tallies<20>>;
    kernels::compact<Above>;
    kernels::histogram<Remainder>;
}
