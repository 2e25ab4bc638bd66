//! Functions for which the compiler selects special instructions. They are run on both sides and compared.

use core::array::from_fn;

use warpsmith::prelude::*;

use crate::arithmetic::each;

each! {
    each_rounded = rounded: f64 => [[i64; 12]; 4];
    each_dot_product = dot_products: [u32; 5] => [i32; 7];
    each_byte_row = byte_rows: [[i8; 16]; 2] => i32;
    each_small = small: [u16; 3] => [[i32; 6]; 4];
    each_order = order: [u64; 2] => [u8; 8];
    each_polynomial = polynomial: f64 => f64;
}

/// The low half of each constant but 0.5 has bits set, and one constant is used twice.
pub fn polynomial(x: f64) -> f64 {
    match x < -0.7 {
        true => x * 0.1,
        false => x.mul_add(0.1, 0.3).mul_add(x, 0.5).mul_add(x, -1e-310),
    }
}

pub fn rounded(x: f64) -> [[i64; 12]; 4] {
    macro_rules! casts {
        ($($round:ident)*) => {{
            let y = x as f32;
            [$(casts!($round: x, y)),*]
        }};
        ($round:ident: $($x:ident),*) => {
            [$(
                $x.$round() as i8 as i64,
                $x.$round() as u16 as i64,
                $x.$round() as i32 as i64,
                $x.$round() as u32 as i64,
                $x.$round() as i64,
                $x.$round() as u64 as i64,
            )*]
        };
    }
    casts!(floor ceil trunc round_ties_even)
}

/// Each signedness, bytes in another order, bytes from two words, and sums that only partly qualify.
pub fn dot_products([a, b, c, d, start]: [u32; 5]) -> [i32; 7] {
    let signed = |word: u32| word.to_le_bytes().map(|byte| i32::from(byte as i8));
    let unsigned = |word: u32| word.to_le_bytes().map(i32::from);
    let dot = |x: [i32; 4], y: [i32; 4]| {
        (0..4).fold(start as i32, |sum, k| sum.wrapping_add(x[k] * y[k]))
    };
    let across = [unsigned(c), unsigned(d)];
    [
        dot(signed(a), signed(b)),
        dot(unsigned(a), unsigned(b)),
        dot(signed(c), unsigned(d)),
        dot(signed(a), from_fn(|k| signed(d)[3 - k])),
        dot(signed(b), from_fn(|k| across.as_flattened()[k + 1])),
        dot(signed(d), from_fn(|k| [signed(a), unsigned(a)][k % 2][k])),
        dot(unsigned(a), unsigned(c)).wrapping_add(signed(b)[1] * signed(c)[2]),
    ]
}

/// The loads of these bytes are merged into vectors.
pub fn byte_rows([x, y]: [[i8; 16]; 2]) -> i32 {
    (0..16).map(|k| i32::from(x[k]) * i32::from(y[k])).sum()
}

pub fn small([a, b, c]: [u16; 3]) -> [[i32; 6]; 4] {
    macro_rules! of {
        ($ty:ty, $signed:ty, $unsigned:ty) => {{
            let [a, b, c] = [a, b, c].map(|it| it as $ty);
            [
                a.min(b).into(),
                // The result is read with the other signedness.
                (a.max(b) as $signed).min(c as $signed).into(),
                (a.min(c) as $unsigned).max(b as $unsigned).into(),
                (a as $signed).wrapping_abs().into(),
                (b as $signed).unsigned_abs().into(),
                i32::from(a.abs_diff(b)) + (i32::from(a) - i32::from(c as $signed)).abs(),
            ]
        }};
    }
    [
        of!(u8, i8, u8),
        of!(i8, i8, u8),
        of!(u16, i16, u16),
        of!(i16, i16, u16),
    ]
}

/// Compares two `f64`s, and the `f32`s in their high halves.
pub fn order(bits: [u64; 2]) -> [u8; 8] {
    let [a, b] = bits.map(f64::from_bits);
    let [x, y] = bits.map(|it| f32::from_bits((it >> 32) as u32));
    [
        a.total_cmp(&b).is_lt(),
        a.total_cmp(&b).is_le(),
        a.total_cmp(&b).is_gt(),
        a.total_cmp(&b).is_ge(),
        x.total_cmp(&y).is_lt(),
        x.total_cmp(&y).is_le(),
        x.total_cmp(&y).is_gt(),
        x.total_cmp(&y).is_ge(),
    ]
    .map(u8::from)
}
