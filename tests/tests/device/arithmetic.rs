//! One function on both sides, over edge values and seeded random ones.

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use warpsmith::{Buffer, Device, Grid, Plain, Result};
use warpsmith_tests::arithmetic::*;

use crate::device;

type Launcher<I, O> = fn(&Device, Grid, &Buffer<I>, &mut Buffer<O>) -> Result<()>;

/// Each input paired with the device's result. The inputs are `edges`, and then 300 from `random`.
pub fn run<I: Plain + std::fmt::Debug, O: Plain>(
    launch: Launcher<I, O>,
    edges: &[I],
    random: impl Strategy<Value = I>,
) -> Vec<(I, O)> {
    let mut runner = TestRunner::deterministic();
    let mut inputs = edges.to_vec();
    inputs.extend((0..300).map(|_| random.new_tree(&mut runner).unwrap().current()));
    let device = device();
    let mut outputs = device.zeros(inputs.len()).unwrap();
    let grid = Grid::linear(inputs.len());
    launch(
        &device,
        grid,
        &device.upload(&inputs).unwrap(),
        &mut outputs,
    )
    .unwrap();
    inputs
        .into_iter()
        .zip(outputs.download().unwrap())
        .collect()
}

/// The bits, with all NaNs alike.
fn bits(x: f64) -> Option<u64> {
    (!x.is_nan()).then(|| x.to_bits())
}

/// Floats of every magnitude that an integer type can hold, and a little more.
fn scaled() -> impl Strategy<Value = f64> + Clone {
    (-1.0..1.0, -4..132).prop_map(|(x, exponent)| x * 2f64.powi(exponent))
}

#[test]
fn integers_of_128_bits() {
    let edges = [
        [(1 << 100) + 12_345, (1 << 64) + 3],
        [u128::MAX, 1],
        [1 << 127, u128::MAX],
        [5, 0],
    ];
    let any_width = (any::<u128>(), 0..128).prop_map(|(x, shift)| x >> shift);
    let results = run(each_wide::launch, &edges, [any_width.clone(), any_width]);
    assert_eq!(
        results[0].1[..2],
        [68_719_476_735, 18_446_743_867_551_133_756]
    );
    for (input, output) in results {
        assert_eq!(output, wide(input), "{input:?}");
    }
}

#[test]
fn casts_from_floats_saturate() {
    let edges = [
        f64::NAN,
        -1.5,
        300.7,
        1e30,
        f64::NEG_INFINITY,
        f64::INFINITY,
        -0.0,
        2f64.powi(127),
    ];
    for (input, output) in run(each_casts::launch, &edges, scaled()) {
        assert_eq!(output, casts(input), "{input}");
    }
}

#[test]
fn float_remainders_are_exact() {
    let edges = [
        [1e17, 3.0],
        [1e10, 7.0],
        [-4.0, 2.0],
        [1.0, 0.0],
        [5.0, f64::INFINITY],
    ];
    let results = run(each_remainders::launch, &edges, [scaled(), scaled()]);
    assert_eq!((results[0].1[0], results[1].1[1]), (1.0, 4.0));
    for (input, output) in results {
        assert_eq!(output.map(bits), remainders(input).map(bits), "{input:?}");
    }
}

#[test]
fn shifts_keep_their_sign_when_widened() {
    let results = run(each_shifts::launch, &[-1, 0, 1, i64::MIN], any::<i64>());
    assert_eq!(results[0].1[..2], [-2_147_483_648, -32_768]);
    for (input, output) in results {
        assert_eq!(output, shifts(input), "{input}");
    }
}

#[test]
fn large_tables_and_pointers_in_statics_keep_their_values() {
    let results = run(each_lookup::launch, &[300, 39_999, 2], 0..40_000usize);
    assert_eq!(
        [results[0].1[0], results[1].1[2], results[2].1[1]],
        [24_479, 28_223, 21_189]
    );
    for (input, output) in results {
        assert_eq!(output, lookup(input), "{input}");
    }
}

#[test]
fn sorting_and_comparing_slices() {
    for (input, output) in run(each_sorted::launch, &[[3; 24]], any::<[u8; 24]>()) {
        assert_eq!(output, sorted(input), "{input:?}");
    }
}
