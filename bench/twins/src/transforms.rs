//! The fast Walsh-Hadamard, Fourier and Haar transforms, and the backprojection of a Radon transform.

use core::f32::consts::{FRAC_1_SQRT_2, PI};
use core::ops::{Add, Mul, Sub};

use warpsmith::prelude::*;

/// The Walsh-Hadamard transform of each run of `1 << log2` numbers, in dynamic shared memory.
#[kernel]
pub fn walsh_runs(data: Cells<f32>, log2: u32) {
    let (staged, n) = (dynamic_shared::<f32>(), 1usize << log2);
    let (base, t) = (block::index() << log2, thread::index_in_block());
    for i in (t..n).step_by(block::threads()) {
        staged.set(i, data.get(base + i));
    }
    let mut stride = n / 2;
    while stride > 0 {
        block::sync();
        for pair in (t..n / 2).step_by(block::threads()) {
            let low = pair & (stride - 1);
            let i = ((pair - low) << 1) + low;
            let (a, b) = (staged.get(i), staged.get(i + stride));
            staged.set(i, a + b);
            staged.set(i + stride, a - b);
        }
        stride >>= 1;
    }
    block::sync();
    for i in (t..n).step_by(block::threads()) {
        data.set(base + i, staged.get(i));
    }
}

/// A complex number.
#[derive(Clone, Copy, Plain)]
#[repr(C, align(8))]
pub struct Complex {
    /// The real part.
    pub re: f32,
    /// The imaginary part.
    pub im: f32,
}

impl Add for Complex {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self {
            re: self.re + other.re,
            im: self.im + other.im,
        }
    }
}

impl Sub for Complex {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self {
            re: self.re - other.re,
            im: self.im - other.im,
        }
    }
}

impl Mul for Complex {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        Self {
            re: self.re * other.re - self.im * other.im,
            im: self.re * other.im + self.im * other.re,
        }
    }
}

/// One radix-2 pass of a Stockham FFT, which joins transforms of length `span`.
#[kernel]
pub fn fft_pass(input: &[Complex], span: usize, out: Cells<Complex>) {
    let (j, half) = (thread::index(), input.len() / 2);
    if j >= half {
        return;
    }
    let k = j % span;
    let (im, re) = (-PI * k as f32 / span as f32).sin_cos();
    let (a, b) = (input[j], input[j + half] * Complex { re, im });
    let to = (j - k) * 2 + k;
    out.set(to, a + b);
    out.set(to + span, a - b);
}

/// One level of the Haar wavelet transform.
#[kernel]
pub fn haar_level(signal: &[f32], averages: Out<f32>, details: Out<f32>) {
    for (i, (average, detail)) in averages.owned().zip(details.owned()) {
        let (even, odd) = (signal[2 * i], signal[2 * i + 1]);
        *average = (even + odd) * FRAC_1_SQRT_2;
        *detail = (even - odd) * FRAC_1_SQRT_2;
    }
}

/// Parallel-beam backprojection. Each view is a row of `bins` readings, and has the cosine and sine of its angle.
#[kernel]
pub fn backproject(
    sinogram: &[f32],
    bins: usize,
    directions: &[[f32; 2]],
    centre: f32,
    image: Out<f32, Dense<2>>,
) {
    for ([x, y], pixel) in image.owned() {
        let (x, y) = (x as f32 - centre, y as f32 - centre);
        let views = sinogram.chunks_exact(bins).zip(directions);
        let readings = views.map(|(view, [cos, sin])| {
            let place = x * cos + y * sin + 0.5 * bins as f32;
            let bin = place as usize;
            view[bin] + (place - bin as f32) * (view[bin + 1] - view[bin])
        });
        *pixel = readings.sum();
    }
}
