//! How tensor cores add up products of floats, which the PTX manual leaves open.
//!
//! They take a group of products at a time, with the sum so far as one more term:
//!
//! 1. A product is exact and is not normalised, so its exponent is the sum of its factors'.
//! 2. All terms are aligned to the largest exponent, and cut toward zero after so many fraction bits.
//! 3. They are added exactly. An `f32` sum is then rounded toward zero, and an `f16` sum to nearest.
//!
//! The sizes in [`Rule::of`] are those that Khattak and Mikaitis ("Accurate Models of NVIDIA Tensor Cores") and
//! Microsoft's MMA-Sim measured. The way that a PTX instruction splits into machine instructions comes from the
//! output of `ptxas` 13.0.

use crate::lanes::dispatch::versioned;
use crate::softfloat::{E4M3, E5M2, F16, Format, TF32};

/// The opcode of a product of matrices.
#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Mma,
    Wmma,
    Wgmma,
}

/// The rows that are summed side by side, in one of the host's vectors.
const BAND: usize = 16;
/// The largest K of an instruction on floats.
const DEPTH: usize = 32;
/// No factor has more fraction bits than this.
const FACTOR_BITS: i32 = 10;
/// No architecture keeps more fraction bits of a term than this.
const TERM_BITS: i32 = 25;
/// The exponent of a zero, which is too low to decide an alignment.
const ABSENT: i32 = -1000;

/// How one instruction sums on one architecture.
pub struct Rule {
    /// The formats that the hardware takes A and B in, and that of the sum.
    factors: [Format; 2],
    sum: Format,
    /// The products that are added in one step.
    group: usize,
    /// The fraction bits that an aligned term keeps, and those that the sum keeps.
    term_bits: i32,
    sum_bits: i32,
    /// The lowest exponent that terms are aligned to.
    floor: i32,
    /// The GPU has no `mma` on 8-bit floats. `ptxas` widens them to `f16`, multiplies the first two of every four and
    /// then the others, and adds C last with an ordinary addition.
    emulated: bool,
}

impl Rule {
    /// `major` is that of the compute capability.
    pub fn of(major: u32, family: Family, factors: [Format; 2], sum: Format, k: usize) -> Self {
        let is_byte = matches!(factors[0], E4M3 | E5M2);
        let emulated = is_byte && family == Family::Mma && matches!(major, 9 | 10);
        let (halves, wide_bits) = if major < 9 { (8, 24) } else { (16, 25) };
        let group = match factors[0] {
            _ if emulated => k / 2,
            _ if is_byte => 2 * halves,
            TF32 if family == Family::Wmma => 4,
            TF32 => halves / 2,
            _ => halves,
        };
        let is_short = is_byte && !emulated && major < 10;
        let term_bits = if is_short { 13 } else { wide_bits };
        Self {
            factors: if emulated { [F16; 2] } else { factors },
            sum,
            group: group.min(k),
            term_bits,
            sum_bits: term_bits.min(sum.fraction_bits() as i32),
            floor: if sum == F16 && !is_short { 4 } else { -108 } - wide_bits,
            emulated,
        }
    }

    /// Adds the product of `a` and the transpose of `b`, whose rows have `k` elements, to `sums`.
    pub fn accumulate(&self, a: &[f64], b: &[f64], k: usize, sums: &mut [f64]) {
        // SAFETY: `accumulator` picked a version that this CPU has.
        unsafe { accumulator()(self, a, b, k, sums) }
    }

    /// Rounds to a number with this many fraction bits, in the range of the sum's format.
    #[inline(always)]
    fn round(&self, value: f64, bits: i32, to_nearest: bool) -> f64 {
        let unit = exponent_of(value, self.sum).wrapping_sub(bits).min(512);
        let units = value * power_of_two(unit.wrapping_neg());
        let units = match to_nearest {
            true => units.round_ties_even(),
            false => units.trunc(),
        };
        let rounded = units * power_of_two(unit);
        // Even rounding toward zero overflows to an infinity, and a zero is never negative.
        match rounded.abs() < power_of_two(2i32.wrapping_sub(self.sum.min_exponent())) {
            true => rounded + 0.0,
            false => rounded * f64::INFINITY,
        }
    }

    /// Adds the products at these places along K to the sum of each row of a band.
    #[inline(always)]
    fn step(
        &self,
        group: &[usize],
        a: &[Parts<BAND>; DEPTH],
        b: &Parts<DEPTH>,
        sums: &mut [f64; BAND],
    ) {
        let mut top = [0; BAND];
        for row in 0..BAND {
            let own = exponent_of(sums[row], self.sum).min(512);
            top[row] = if sums[row] == 0.0 { self.floor } else { own };
        }
        for &place in group {
            let (a, exponent) = (&a[place], b.exponent[place]);
            for (top, own) in top.iter_mut().zip(&a.exponent) {
                *top = own.wrapping_add(exponent).max(*top);
            }
        }
        // A term is below 2^27, so neither sum of 32 magnitudes overflows.
        let (mut all, mut negative) = ([0u32; BAND], [0u32; BAND]);
        for &place in group {
            let (a, sign) = (&a[place], b.sign[place]);
            let magnitude = b.magnitude[place] << (TERM_BITS - 2 * FACTOR_BITS);
            let offset = (TERM_BITS.wrapping_sub(self.term_bits)).wrapping_sub(b.exponent[place]);
            for row in 0..BAND {
                let shift = top[row].wrapping_sub(a.exponent[row]).wrapping_add(offset);
                let product = a.magnitude[row].wrapping_mul(magnitude);
                let term = product.wrapping_shr((shift as u32).min(31));
                all[row] = all[row].wrapping_add(term);
                negative[row] = negative[row].wrapping_add(term & (a.sign[row] ^ sign));
            }
        }
        for row in 0..BAND {
            let unit = top[row].wrapping_sub(self.term_bits);
            let own = (sums[row] * power_of_two(unit.wrapping_neg())).trunc();
            let units = own + f64::from(all[row]) - 2.0 * f64::from(negative[row]);
            sums[row] = self.round(units * power_of_two(unit), self.sum_bits, self.sum == F16);
        }
    }
}

#[inline(always)]
fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits((exponent.wrapping_add(1023) as u64) << 52)
}

/// The exponent that a value has in a format, where subnormal numbers share the lowest.
#[inline(always)]
fn exponent_of(value: f64, format: Format) -> i32 {
    let biased = (value.to_bits() >> 52 & 0x7ff) as i32;
    biased.wrapping_sub(1023).max(format.min_exponent())
}

/// Factors, split into their fields. A magnitude has `FACTOR_BITS` fraction bits, and a sign is all ones or all
/// zeros.
#[derive(Clone, Copy)]
struct Parts<const N: usize> {
    magnitude: [u32; N],
    exponent: [i32; N],
    sign: [u32; N],
}

impl<const N: usize> Parts<N> {
    const UNSET: Self = Self {
        magnitude: [0; N],
        exponent: [0; N],
        sign: [0; N],
    };

    /// An infinity or a NaN is stored as zero here, because its effect on the sum is computed separately.
    #[inline(always)]
    fn set(&mut self, values: &[f64], format: Format) {
        for (index, &value) in values[..values.len().min(N)].iter().enumerate() {
            let high = (value.to_bits() >> 32) as u32;
            let own = ((high >> 20 & 0x7ff) as i32).wrapping_sub(1023);
            let exponent = own.max(format.min_exponent());
            let shift = exponent.wrapping_sub(own).wrapping_add(20 - FACTOR_BITS);
            let counts = own != -1023 && own != 1024;
            let magnitude = (high & 0xf_ffff | 1 << 20).wrapping_shr(shift as u32);
            self.magnitude[index] = if counts { magnitude } else { 0 };
            self.exponent[index] = if counts { exponent } else { ABSENT };
            self.sign[index] = (high as i32 >> 31) as u32;
        }
    }
}

versioned! {
    fn accumulator[](rule: &Rule, a: &[f64], b: &[f64], k: usize, sums: &mut [f64]) -> () {
        let n = b.len() / k;
        let order = match rule.emulated {
            true => Vec::from_iter([0, 2].into_iter().flat_map(|pair| (0..k).filter(move |place| place & 2 == pair))),
            false => Vec::from_iter(0..k),
        };
        let mut is_finite = true;
        for value in [a, b].into_iter().flatten() {
            is_finite &= value.is_finite();
        }
        let (mut left, mut right) = ([Parts::UNSET; DEPTH], Parts::UNSET);
        for (a, sums) in a.chunks(BAND * k).zip(sums.chunks_mut(BAND * n)) {
            let rows = a.len() / k;
            for (place, left) in left[..k].iter_mut().enumerate() {
                left.set(&column_of(a, k, rows, place), rule.factors[0]);
            }
            for (column, b) in b.chunks(k).enumerate() {
                right.set(b, rule.factors[1]);
                let starts = column_of(sums, n, rows, column);
                let mut band = if rule.emulated { [0.0; BAND] } else { starts };
                for group in order.chunks(rule.group) {
                    rule.step(group, &left, &right, &mut band);
                    if !is_finite {
                        for (sum, a) in band.iter_mut().zip(a.chunks(k)) {
                            let products = group.iter().map(|&place| a[place] * b[place]);
                            *sum += products.filter(|it| !it.is_finite()).fold(0.0, |all, it| all + it);
                        }
                    }
                }
                if rule.emulated {
                    for row in 0..BAND {
                        band[row] = rule.round(band[row] + starts[row], rule.sum_bits, true);
                    }
                }
                for (row, &sum) in band[..rows].iter().enumerate() {
                    sums[row.wrapping_mul(n).wrapping_add(column)] = sum;
                }
            }
        }
    }
}

/// One column of a band of a matrix, with zeros below its last row.
#[inline(always)]
fn column_of(band: &[f64], width: usize, rows: usize, column: usize) -> [f64; BAND] {
    let mut values = [0.0; BAND];
    for (row, value) in values[..rows].iter_mut().enumerate() {
        *value = band[row.wrapping_mul(width).wrapping_add(column)];
    }
    values
}
