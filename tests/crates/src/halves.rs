//! The 16-bit floats of `half`.

use half::{bf16, f16};
use warpsmith::prelude::*;

on_both_sides! {
    pub fn narrow(x: f32) -> [u16; 2] {
        [f16::from_f32(x).to_bits(), bf16::from_f32(x).to_bits()]
    }

    pub fn widen(bits: u16) -> [f64; 3] {
        let (x, y) = (f16::from_bits(bits), bf16::from_bits(bits));
        [x.to_f32().into(), x.to_f64(), y.to_f32().into()]
    }

    pub fn f16_operators([a, b]: [f16; 2]) -> [f16; 6] {
        [a + b, a - b, a * b, a / b, a * a + b, a.max(-b)]
    }

    pub fn bf16_operators([a, b]: [bf16; 2]) -> [bf16; 6] {
        [a + b, a - b, a * b, a / b, a * a + b, a.max(-b)]
    }
}

#[kernel]
pub fn scale_halves(factor: f16, values: Out<Vector<f16, 8>>) {
    for (_, value) in values.owned() {
        *value *= factor;
    }
}
