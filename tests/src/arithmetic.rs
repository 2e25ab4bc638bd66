//! Functions that are run on both sides and compared. They aim at what GPU compilers get wrong.

use warpsmith::prelude::*;

/// A kernel that applies a function to each element.
macro_rules! each {
    ($($kernel:ident = $function:ident: $input:ty => $output:ty;)*) => {$(
        #[kernel]
        pub fn $kernel(inputs: &[$input], outputs: Out<$output>) {
            for (i, output) in outputs.owned() {
                *output = $function(inputs[i]);
            }
        }
    )*};
}
pub(crate) use each;

each! {
    each_wide = wide: [u128; 2] => [u128; 9];
    each_casts = casts: f64 => [i128; 22];
    each_remainders = remainders: [f64; 2] => [f64; 2];
    each_shifts = shifts: i64 => [i64; 6];
    each_lookup = lookup: usize => [u32; 3];
    each_sorted = sorted: [u8; 24] => [u8; 25];
}

pub fn wide([a, b]: [u128; 2]) -> [u128; 9] {
    [
        a.checked_div(b).unwrap_or(1),
        a.checked_rem(b).unwrap_or(2),
        a.wrapping_mul(b),
        a.checked_mul(b).unwrap_or(3),
        a >> (b % 128),
        (a as i128).checked_div(b as i128).unwrap_or(4) as u128,
        (a as i128).checked_mul(b as i128).unwrap_or(5) as u128,
        u128::from((a as f64).to_bits()) << 64 | u128::from((a as i128 as f32).to_bits()),
        u128::from(a.leading_zeros() + 200 * b.count_ones()) ^ a.rotate_left(b as u32),
    ]
}

pub fn casts(x: f64) -> [i128; 22] {
    macro_rules! to {
        ($($ty:ty),*) => { [$(x as $ty as i128, x as f32 as $ty as i128),*] };
    }
    to!(u8, i8, u16, i16, u32, i32, u64, i64, usize, u128, i128)
}

pub fn remainders([a, b]: [f64; 2]) -> [f64; 2] {
    [a % b, f64::from(a as f32 % b as f32)]
}

#[derive(Clone, Copy)]
#[repr(i32)]
enum Sign {
    Minus = -1,
    Zero = 0,
}

#[inline(never)]
fn to_top_of_32(sign: Sign) -> i64 {
    i64::from((sign as i32) << 31)
}

#[inline(never)]
fn to_top_of_16(sign: Sign) -> i32 {
    i32::from((sign as i16) << 15)
}

pub fn shifts(x: i64) -> [i64; 6] {
    let sign = if x < 0 { Sign::Minus } else { Sign::Zero };
    [
        to_top_of_32(sign),
        i64::from(to_top_of_16(sign)),
        i64::from(x as i32) << 31,
        i64::from(i32::from(x as i16) << 15),
        i64::from((x as u32 & 1) << 31),
        i64::from(x as i32) * i64::from(i32::MIN),
    ]
}

#[expect(clippy::large_const_arrays, reason = "a `const` is what is tested")]
const SQUARES: [u32; 40_000] = {
    let (mut table, mut k) = ([0; 40_000], 0);
    while k < table.len() {
        table[k] = (k * k % 65_521) as u32;
        k += 1;
    }
    table
};
static TABLE: [u32; 40_000] = SQUARES;
static WINDOWS: [&[u32]; 2] = [TABLE.split_at(1000).1, &[5, 6, 7, 8]];

pub fn lookup(i: usize) -> [u32; 3] {
    [TABLE[i], WINDOWS[i % 2][i % 4], SQUARES[i]]
}

/// The bytes in order, and whether the first three were the same as the next three.
pub fn sorted(mut bytes: [u8; 24]) -> [u8; 25] {
    let run = usize::from(bytes[23] % 4);
    let mut result = [u8::from(bytes[..run] == bytes[run..2 * run]); 25];
    bytes.sort_unstable();
    result[..24].copy_from_slice(&bytes);
    result
}
