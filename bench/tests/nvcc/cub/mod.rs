//! CUB on the simulator. `host` runs it, the tests here check its results, and `yardstick` compares our
//! primitives with it.

mod host;
mod yardstick;

use bytemuck::Pod;
use std::fmt::Debug;
use warpsmith_sim::{Launch, Properties};

use host::Call;

/// Compares with `expected` at sizes from part of a warp to many tiles.
fn compare<T: Pod + PartialEq + Debug>(
    name: &str,
    value: fn(&mut fastrand::Rng) -> T,
    expected: fn(Vec<T>) -> Vec<T>,
) {
    // CUB's sort passes each count with its flag in one volatile word.
    let options = Launch {
        allow_volatile_races: name.starts_with("sort"),
        ..Launch::new([1; 3], [1; 3])
    };
    for count in [1, 1000, 20_001, 400_003] {
        let mut random = fastrand::Rng::with_seed(count);
        let input: Vec<T> = (0..count).map(|_| value(&mut random)).collect();
        let expected = expected(input.clone());
        let call = Call {
            name,
            elements: input.len(),
            inputs: [bytemuck::cast_slice(&input), &[]],
            outputs: [size_of_val(&*expected), 0],
            multiprocessors: Properties::default().multiprocessors,
        };
        for options in crate::variants(&options) {
            let ([actual, _], _) = call.run(options);
            let actual = actual
                .chunks(size_of::<T>())
                .map(bytemuck::pod_read_unaligned::<T>);
            assert_eq!(
                actual.zip(&expected).position(|(a, &b)| a != b),
                None,
                "{name} of {count}"
            );
        }
    }
}

fn signed_double(random: &mut fastrand::Rng) -> f64 {
    (random.f64() - 0.5) * 10f64.powi(random.i32(-20..20))
}

#[test]
fn reduce() {
    compare(
        "sum_u32",
        |random| random.u32(..),
        |values| vec![values.into_iter().fold(0, u32::wrapping_add)],
    );
    compare("max_f64", signed_double, |values| {
        vec![values.into_iter().fold(f64::MIN, f64::max)]
    });
}

#[test]
fn scan() {
    compare(
        "inclusive_sum_u32",
        |random| random.u32(..1000),
        |mut values| {
            (1..values.len()).for_each(|index| values[index] += values[index - 1]);
            values
        },
    );
    compare(
        "exclusive_sum_u64",
        |random| random.u64(..1 << 40),
        |values| {
            values
                .iter()
                .scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value)))
                .collect()
        },
    );
}

#[test]
fn sort() {
    compare(
        "sort_u32",
        |random| random.u32(..),
        |mut values| {
            values.sort_unstable();
            values
        },
    );
    compare("sort_descending_f64", signed_double, |mut values| {
        values.sort_unstable_by(|a, b| b.total_cmp(a));
        values
    });
}
