//! The special instructions that the compiler selects give the host's results.

use proptest::prelude::*;
use warpsmith_tests::instructions::*;

use crate::arithmetic::run;

fn pairs<T: Copy>(values: &[T]) -> impl Iterator<Item = [T; 2]> {
    (values.iter()).flat_map(move |&a| values.iter().map(move |&b| [a, b]))
}

#[test]
fn a_cast_rounds_first_and_then_saturates() {
    let ends = [0, 7, 16, 31, 32, 63, 64].map(|bits| 2f64.powi(bits));
    let near = |end| [-1.5, -1.0, -0.5, 0.0, 0.5, 1.5].map(|step| end + step);
    let edges = (ends.into_iter().flat_map(near)).chain([f64::NAN, f64::INFINITY, 1e-40, 5e-324]);
    let edges = Vec::from_iter(edges.flat_map(|x| [x, -x]));
    let random = (-1.0..1.0, -4..70).prop_map(|(x, exponent)| x * 2f64.powi(exponent));
    for (x, results) in run(each_rounded::launch, &edges, random) {
        assert_eq!(results, rounded(x), "{x:e}");
    }
}

#[test]
fn products_of_bytes_keep_their_signs_and_their_sum_wraps() {
    let words = [0, 0x7f7f_7f7f, 0x8080_8080, u32::MAX, 0x80ff_017f];
    let edges = Vec::from_iter(pairs(&words).map(|[a, b]| [a, b, b, a, 0x7fff_fff0]));
    for (input, results) in run(each_dot_product::launch, &edges, any::<[u32; 5]>()) {
        assert_eq!(results, dot_products(input), "{input:x?}");
    }
}

#[test]
fn a_dot_product_of_rows_pairs_the_right_bytes() {
    let edges = Vec::from_iter(pairs(&[[i8::MIN; 16], [-1; 16], [i8::MAX; 16]]));
    for (input, result) in run(each_byte_row::launch, &edges, any::<[[i8; 16]; 2]>()) {
        assert_eq!(result, byte_rows(input), "{input:?}");
    }
}

#[test]
fn small_integers_are_extended_as_each_operation_reads_them() {
    let ends = [0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xff80, 0xffff];
    let edges = Vec::from_iter(pairs(&ends).flat_map(|[a, b]| ends.map(|c| [a, b, c])));
    for (input, results) in run(each_small::launch, &edges, any::<[u16; 3]>()) {
        assert_eq!(results, small(input), "{input:x?}");
    }
}

#[test]
fn the_total_order_includes_zeros_and_nans() {
    let magnitudes = [0, 1, 1 << 32, 0x7f8 << 52, 0x7ff << 52, u64::MAX >> 1];
    let floats = magnitudes.map(|bits| [bits, bits | 1 << 63]);
    let edges = Vec::from_iter(pairs(floats.as_flattened()));
    for (input, results) in run(each_order::launch, &edges, any::<[u64; 2]>()) {
        assert_eq!(results, order(input), "{input:x?}");
    }
}

#[test]
fn constants_from_a_table_keep_their_bits() {
    for (x, result) in run(each_polynomial::launch, &[0.0, -0.7], -2.0..2.0) {
        assert_eq!(result.to_bits(), polynomial(x).to_bits(), "{x:e}");
    }
}
