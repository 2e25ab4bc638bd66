//! The same multiplies and adds, with fusing on and off.

use warpsmith::prelude::*;

/// The second product has different factors, or the compiler would compute one `fma` for both.
fn both_ways([a, b, c]: [f32; 3]) -> [f32; 2] {
    [a * a + c, b.mul_add(b, c)]
}

#[kernel]
pub fn multiply_add(operands: [f32; 3], results: Out<[f32; 2]>) {
    for (_, result) in results.owned() {
        *result = both_ways(operands);
    }
}

#[kernel(fma = false)]
pub fn multiply_add_apart(operands: [f32; 3], results: Out<[f32; 2]>) {
    for (_, result) in results.owned() {
        *result = both_ways(operands);
    }
}

#[inline(never)]
fn called(a: f64, c: f64) -> f64 {
    a * a + c
}

static POINTED_TO: [fn(f64, f64) -> f64; 2] = [|a, c| c + a * a, |a, c| -c - a * a];

#[kernel(fma = false)]
pub fn calls_apart(a: f64, c: f64, results: Out<f64>) {
    for (i, result) in results.owned() {
        *result = POINTED_TO.get(i).map_or_else(|| called(a, c), |f| f(a, c));
    }
}
