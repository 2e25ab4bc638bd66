//! How tensor cores round, on cases that are small enough to work out from the published rule.

use crate::dots::{self, Dot, encode};

fn power(exponent: i32) -> f32 {
    2f64.powi(exponent) as f32
}

/// Checks the sum of the products of these pairs, and of `c`.
#[track_caller]
fn check(how: &str, pairs: &[(f32, f32)], c: f32, expected: f32) {
    let [architecture, opcodes, factor, sum] = Vec::from_iter(how.split(' '))[..] else {
        panic!("{how}");
    };
    let (a, b) = pairs.iter().copied().unzip();
    let dot = [Dot { a, b, c }];
    for opcode in opcodes.split('/') {
        let result = dots::run(architecture, opcode, factor, sum, &dot);
        assert_eq!(result, [encode(sum, expected)], "{how}: {opcode}");
    }
}

const AMPERE: &str = "sm_80 mma/wmma f16 f32";
const HOPPER: &str = "sm_90 mma/wmma/wgmma f16 f32";

#[test]
fn terms_are_cut_when_they_are_aligned() {
    // Beside 1, Hopper keeps a term of 2^-25 and Ampere does not. Neither keeps 2^-26, of either sign.
    let small = [(power(-12), power(-13)); 4];
    check(HOPPER, &small, 1.0, 1.0 + power(-23));
    check(AMPERE, &small, 1.0, 1.0);
    check(HOPPER, &[(power(-13), -power(-13)); 16], 1.0, 1.0);
}

#[test]
fn a_product_is_not_normalised() {
    // 1.5 * 1.5 has the exponent 0, and the same number as `c` has the exponent 1.
    let mut pairs = vec![(power(-12), power(-13)); 8];
    check(HOPPER, &pairs, 2.25, 2.25);
    pairs.push((1.5, 1.5));
    check(HOPPER, &pairs, 0.0, 2.25 + power(-22));
}

#[test]
fn singles_round_toward_zero_and_halves_to_nearest() {
    check(HOPPER, &[(3.0 * power(-12), power(-13))], 1.0, 1.0);
    check(HOPPER, &[(-power(-12), power(-13))], 1.0, 1.0 - power(-24));
    let halves = "sm_90 mma/wmma/wgmma f16 f16";
    check(halves, &[(3.0, power(-12))], 1.0, 1.0 + power(-10));
    check(halves, &[(1.0, power(-11))], 1.0, 1.0);
    check(halves, &[(256.0, 256.0)], 0.0, f32::INFINITY);
}

#[test]
fn each_group_is_rounded_by_itself() {
    // Two terms of 2^-24 make one unit in the last place only if they are in one group.
    let apart = |distance: usize| {
        let mut pairs = vec![(0.0, 0.0); distance + 1];
        (pairs[0], pairs[distance]) = ((power(-12), power(-12)), (power(-12), power(-12)));
        pairs
    };
    let together = 1.0 + power(-23);
    check(AMPERE, &apart(7), 1.0, together);
    check(AMPERE, &apart(8), 1.0, 1.0);
    check(HOPPER, &apart(15), 1.0, together);
    check("sm_80 mma/wmma tf32 f32", &apart(4), 1.0, 1.0);
    check("sm_90 mma/wgmma tf32 f32", &apart(4), 1.0, together);
    check("sm_90 wmma tf32 f32", &apart(4), 1.0, 1.0);
}

#[test]
fn eight_bit_floats() {
    let small = [(power(-7), power(-7)); 2];
    check("sm_89 mma e5m2 f32", &small, 1.0, 1.0);
    check("sm_90 wgmma e5m2 f32", &small, 1.0, 1.0);
    check("sm_120 mma e5m2 f32", &small, 1.0, 1.0 + power(-13));
    // Hopper's `mma` widens them, and adds `c` with rounding to nearest.
    let over_half = [(1.5 * power(-12), power(-12))];
    check("sm_90 mma e5m2 f32", &over_half, 1.0, 1.0 + power(-23));
    // The largest terms that there are.
    check("sm_120 mma e4m3 f32", &[(1.875, -1.875); 32], -1.0, -113.5);
}

#[test]
fn special_values() {
    let (infinity, nan) = (f32::INFINITY, f32::from_bits(0x7fff_ffff));
    check(HOPPER, &[(infinity, -1.0), (2.0, 2.0)], 1.0, -infinity);
    check(HOPPER, &[(infinity, 0.0)], 1.0, nan);
    check(HOPPER, &[(infinity, 1.0)], -infinity, nan);
    check(AMPERE, &[(2.0, 2.0)], -infinity, -infinity);
    check(AMPERE, &[(2.0, 2.0)], nan, nan);
    check(HOPPER, &[(-1.0, 0.0)], -0.0, 0.0);
    check(HOPPER, &[(power(-24), power(-24))], 0.0, power(-48));
    let wide = "sm_90 mma/wmma/wgmma bf16 f32";
    check(wide, &[(power(100), power(28))], 0.0, infinity);
    check(
        wide,
        &[(power(100), power(100)), (power(100), -power(100))],
        0.0,
        0.0,
    );
    check(
        wide,
        &[(power(-70), power(-70))],
        power(-149),
        power(-140) + power(-149),
    );
}
