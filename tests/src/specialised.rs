//! Kernels whose bounds checks the launcher can make, or must not.

use warpsmith::prelude::*;

/// Each way to index is a function of `i`, a parameter `n` and the input, for the host to run too.
macro_rules! readers {
    ($($name:ident: |$i:pat_param, $n:pat_param, $x:ident| $read:expr;)*) => {
        $(#[kernel]
        pub fn $name(n: usize, input: &[u32], out: Out<u32>) {
            for (i, out) in out.owned() {
                *out = plainly::$name(i, n, input);
            }
        })*

        pub mod plainly {
            $(pub fn $name($i: usize, $n: usize, $x: &[u32]) -> u32 {
                $read
            })*
        }
    };
}

readers! {
    next: |i, _, x| x[i + 1];
    odd: |i, _, x| x[2 * i + 1];
    from_the_end: |i, n, x| x[n.wrapping_sub(i)];
    shifted_in_32_bits: |i, n, x| x[(i as u32).wrapping_sub(n as u32) as usize];
    shifted_in_a_byte: |i, n, x| x[usize::from((i as u8).wrapping_add(250).wrapping_add(n as u8))];
    around: |i, n, x| x[(i + 3) % n];
    clamped: |i, n, x| x[i.min(n)] + x[i.saturating_sub(n) / 2];
    row_sum: |i, n, x| (0..n).map(|k| x[i * n + k]).sum();
    triangle: |i, n, x| (n..i).map(|k| x[k]).sum();
    neighbour: |i, _, x| x[i | 1];
    guarded: |i, n, x| if i < n { x[i + 2] } else { 0 };
    asserted: |i, n, x| {
        assert!(x.len() == n || i < 2);
        1
    };
}

#[kernel]
pub fn diagonal_neighbours(input: Tensor<u32, 2>, out: Out<u32, Interior<2>>) {
    for ([x, y], out) in out.owned() {
        *out = input[[x - 1, y + 1]] + input[[x + 1, y - 1]];
    }
}

#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Affine {
    pub shift: u32,
    pub scale: u32,
    pub factor: f64,
}

#[kernel]
pub fn offset(map: Affine, x: &[f64], out: Out<f64>) {
    for (i, out) in out.owned() {
        *out = x[i + map.shift as usize] * map.factor * f64::from(map.scale);
    }
}

/// How far a product is above 1000.
#[kernel]
pub fn excess(a: f32, values: Out<f32>) {
    for (_, value) in values.owned() {
        let product = a * *value;
        *value = product - product.min(1000.0);
    }
}

/// Either product of a sum could be fused, and one of them is the same in each pass.
#[kernel]
pub fn products(a: f32, b: f32, x: &[f32], out: Out<[f32; 3]>) {
    for (i, out) in out.owned() {
        *out = [a * b + x[i], a * b - x[i] * x[i], x[i] * a + x[i] * b];
    }
}
