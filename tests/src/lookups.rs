//! Kernels whose indices come from their data, or whose accesses are skipped at a border.

use warpsmith::prelude::*;

/// Each lookup is a function of a loaded key, a parameter `n` and a table, for the host to run too.
macro_rules! lookups {
    ($($name:ident: |$key:pat_param, $n:pat_param, $x:ident| $read:expr;)*) => {
        $(#[kernel]
        pub fn $name(keys: &[u32], n: usize, table: &[u32], out: Out<u32>) {
            for (i, out) in out.owned() {
                *out = plainly::$name(keys[i], n, table);
            }
        })*

        pub mod plainly {
            use super::*;

            $(#[inline(always)]
            pub fn $name($key: u32, $n: usize, $x: &[u32]) -> u32 {
                $read
            })*
        }
    };
}
pub(crate) use lookups;

/// Combines values so that their order matters.
pub(crate) fn mix(sum: u32, value: u32) -> u32 {
    sum.rotate_left(5) ^ value
}

lookups! {
    at_float: |key, _, x| x[f32::from_bits(key) as usize];
    at_capped_float: |key, n, x| {
        let index = f64::from(f32::from_bits(key)).floor() as usize;
        mix(x[index.min(n) % 64], (index > n).into())
    };
    at_byte: |key, _, x| x[usize::from(key as u8)];
    with_successor: |key, _, x| mix(x[key as usize + 1], x[key as usize]);
    at_saturated_sum: |key, n, x| {
        let moved = (key as i8 as isize).saturating_add(n as isize).max(0) as usize;
        mix(x[moved.min(x.len().wrapping_sub(1))], ((key as u8 as usize).saturating_add(n) >> 1) as u32)
    };
    beside_signed: |key, n, x| {
        let (column, row, width) = (key as i32, (key >> 4 & 3) as i32 - 1, n as i32);
        let at = |column: i32| match column >= 0 && column < width && (0..2).contains(&row) {
            true => x[row.wrapping_mul(width).wrapping_add(column) as usize],
            false => 1,
        };
        mix(mix(at(column.wrapping_sub(1)), at(column)), at(column.wrapping_add(1)))
    };
    in_nth_chunk: |key, n, x| x.chunks(n).nth(key as usize).map_or(1, |chunk| chunk[0]);
    at_partition: |key, n, x| x[x[..n].partition_point(|&it| it < key)];
    at_greatest: |key, n, x| {
        let (mut best, mut place, mut changes) = (0, 0, 0);
        for (k, &value) in x[..n].iter().enumerate() {
            if value ^ key > best {
                (best, place, changes) = (value ^ key, k, changes + 1);
            }
        }
        mix(x[place], x[changes])
    };
    bordered_window: |key, n, x| {
        let (centre, radius, mut sum) = (key as u8 as i32, n as u8 as i32, 0);
        for step in -radius..=radius {
            if centre + step >= 0 && centre + step < n as i32 {
                sum = mix(sum, x[(centre + step) as usize]);
            }
        }
        sum
    };
    bordered_line: |key, n, x| {
        let near = |step| {
            let k = (key as usize % 128).wrapping_add_signed(step);
            if k < n { x[k] } else { 1 }
        };
        mix(mix(near(-2), near(-1)), mix(near(1), near(2)))
    };
    // LLVM writes `start + 1` as `start | 1`, and computes that before the loop, for an odd start too.
    after_even_start: |key, n, x| {
        let (start, mut sum) = (key % 64 + n as u32 % 4, 0);
        for k in 0..n as u32 % 32 {
            if (0x2d5b >> k) & 1 != 0 {
                sum = mix(sum, x[(start + k) as usize]);
            } else if start & 1 == 0 {
                sum = mix(sum, x[(start + 1) as usize]);
            }
        }
        sum
    };
    two_ranges: |key, n, x| {
        let (mut k, mut other, mut sum) = (0, key as u8 as usize, 0);
        while (k < n) & (other < x.len()) {
            (sum, k, other) = (mix(sum, x[k + 1] ^ x[other] << 8), k + 1, other + 1);
        }
        sum
    };
    between_loaded_ends: |key, _, x| (key as usize..x[0] as usize).step_by(4).fold(0, |sum, k| mix(sum, x[k]));
    // The loops of a Cholesky factorisation.
    triangular: |key, _, x| {
        let x = &x[..5];
        let (mut lower, mut total) = ([[0u32; 5]; 5], 0);
        for i in 0..5 {
            for j in 0..=i {
                let mut rest = x[i] ^ x[j] << 8 ^ key;
                #[allow(clippy::needless_range_loop, reason = "`k` indexes two rows")]
                for k in 0..j {
                    rest = rest.wrapping_sub(lower[i][k].wrapping_mul(lower[j][k]));
                }
                lower[i][j] = if i == j { rest >> 20 | 1 } else { rest.checked_div(lower[j][j]).unwrap_or(0) };
                total = mix(total, lower[i][j]);
            }
        }
        total
    };
}
