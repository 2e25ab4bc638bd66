//! A generic kernel, and a struct of your own in a buffer.
//!
//! A kernel can have type parameters and trait bounds, like any Rust function. The program gets a compiled copy for
//! each type that it launches the kernel with, as it would of a template in CUDA C++.
//!
//! A buffer's elements must be `Plain`: data with no pointers, for which any bytes are a valid value. Numbers and
//! arrays are `Plain`, and a struct of them can derive it.

use std::ops::{Add, Mul};

use warpsmith::prelude::*;
use warpsmith::{Device, Grid};

/// Replaces each value with that of a polynomial there, by Horner's rule. The highest coefficient comes first.
#[kernel]
fn polynomial<T: Plain + Add<Output = T> + Mul<Output = T>>(coefficients: [T; 3], values: Out<T>) {
    let [a, b, c] = coefficients;
    for (_, x) in values.owned() {
        *x = (a * *x + b) * *x + c;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Plain)]
struct Complex {
    re: f32,
    im: f32,
}

const fn complex(re: f32, im: f32) -> Complex {
    Complex { re, im }
}

// These are ordinary methods. Whatever a kernel calls is compiled for the GPU too, with no attribute.
impl Add for Complex {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        complex(self.re + other.re, self.im + other.im)
    }
}

impl Mul for Complex {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        complex(
            self.re * other.re - self.im * other.im,
            self.re * other.im + self.im * other.re,
        )
    }
}

/// Evaluates x² + 2x + 5 at some integers, and at its two complex roots.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;

    let mut integers = device.upload(&[0, 1, -3])?;
    polynomial::launch(&device, Grid::linear(3), [1, 2, 5], &mut integers)?;
    assert_eq!(integers.download()?, [5, 8, 8]);

    let coefficients = [1.0, 2.0, 5.0].map(|re| complex(re, 0.0));
    let mut roots = device.upload(&[complex(-1.0, 2.0), complex(-1.0, -2.0)])?;
    polynomial::launch(&device, Grid::linear(2), coefficients, &mut roots)?;
    assert_eq!(roots.download()?, [complex(0.0, 0.0); 2]);

    println!("one kernel ran on i32 and on Complex");
    Ok(())
}
