//! Checks each function against its error bound in the table of `docs/reference/math.md`.

use std::env;

use warpsmith::Grid;
use warpsmith_math_tests::functions::*;

use crate::arguments::{Exponents, pairs};
use crate::{device, reference};

const MANUAL: &str = include_str!("../../../../docs/reference/math.md");

/// The bound in the table's row that names the function. Column 0 is for `f32`.
fn bound(name: &str, column: usize) -> u64 {
    let name = format!("`{}`", name.split('.').next().unwrap());
    let table = MANUAL.split_once("| `f32` | `f64` |").unwrap().1;
    let row = table
        .lines()
        .find(|row| row.starts_with('|') && row.contains(&name));
    let mut cells = row
        .unwrap_or_else(|| panic!("no row has {name}"))
        .split('|');
    cells.nth(2 + column).unwrap().trim().parse().unwrap()
}

fn samples() -> usize {
    env::var("WARPSMITH_SAMPLES").map_or(10_000, |count| count.parse().unwrap())
}

macro_rules! precision {
    ($module:ident: $ty:ident, $column:literal, $fused:ident, $unfused:ident) => {
        mod $module {
            use super::*;

            /// The distance between two floats in ulps. A wrong sign, even of a zero, counts as a huge
            /// distance.
            fn distance(got: $ty, expected: $ty) -> u64 {
                match (got.is_nan(), expected.is_nan()) {
                    (false, false) => got.to_bits().abs_diff(expected.to_bits()).into(),
                    (true, true) => 0,
                    _ => u64::MAX,
                }
            }

            fn run(name: &str, fused: bool, factor: $ty, arguments: &[[$ty; 2]]) -> Vec<$ty> {
                let (device, grid) = (device(), Grid::linear(arguments.len()));
                let function = NAMES.iter().position(|known| *known == name).unwrap();
                let mut results = device.zeros(arguments.len()).unwrap();
                let arguments = device.upload(arguments).unwrap();
                match fused {
                    true => {
                        $fused::launch(&device, grid, function, factor, &arguments, &mut results)
                    }
                    false => {
                        $unfused::launch(&device, grid, function, factor, &arguments, &mut results)
                    }
                }
                .unwrap();
                results.download().unwrap()
            }

            fn check(factor: $ty, count: usize) {
                let least = $ty::MIN_EXP - $ty::MANTISSA_DIGITS as i32;
                let arguments = pairs(Exponents(least, $ty::MAX_EXP), count);
                let arguments: Vec<_> = (arguments.into_iter())
                    .map(|[x, y]| [x as $ty / factor, y as $ty])
                    .collect();
                for (function, &name) in NAMES.iter().enumerate() {
                    let [fused, unfused] =
                        [true, false].map(|on| run(name, on, factor, &arguments));
                    let (bound, mut worst) = (bound(name, $column), 0);
                    for (i, &[x, y]) in arguments.iter().enumerate() {
                        let x = x * factor;
                        let expected = reference::$fused(name, x, y);
                        let is_special = |x: $ty| x == 0.0 || !x.is_finite();
                        let is_exact = is_special(x) && is_special(expected);
                        for got in [fused[i], unfused[i], evaluate(function, x, y)] {
                            let error = distance(got, expected);
                            let allowed = if is_exact { 0 } else { bound };
                            assert!(
                                error <= allowed,
                                "{name}({x:e}, {y:e}) is {got:e}, not {expected:e}"
                            );
                            worst = worst.max(error);
                        }
                    }
                    println!("{} {name}: {worst} of {bound} ulp", stringify!($ty));
                }
            }

            #[test]
            fn errors_are_within_the_table() {
                check(1.0, samples());
            }

            #[test]
            fn an_inexact_product_as_the_argument_is_rounded_first() {
                check(0.7, 1000);
            }

            #[test]
            fn results_that_are_small_integers_are_exact() {
                let whole = |range: std::ops::Range<i32>| range.map(|n| n as $ty);
                let check = |name, cases: Vec<([$ty; 2], $ty)>| {
                    let (arguments, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
                    assert_eq!(run(name, true, 1.0, &arguments), expected, "{name}");
                };
                let power = |x: $ty, n: $ty| u64::pow(x as u64, n as u32) as $ty;
                check(
                    "cbrt",
                    whole(-200..200).map(|n| ([n * n * n, 0.0], n)).collect(),
                );
                check(
                    "log2",
                    whole(0..60).map(|n| ([power(2.0, n), 0.0], n)).collect(),
                );
                check(
                    "log10",
                    whole(0..11).map(|n| ([power(10.0, n), 0.0], n)).collect(),
                );
                check(
                    "hypot",
                    whole(0..200)
                        .map(|n| ([3.0 * n, 4.0 * n], 5.0 * n))
                        .collect(),
                );
                let powers = whole(1..16).flat_map(|x| whole(0..7).map(move |n| [x, n]));
                check("powf", powers.map(|[x, n]| ([x, n], power(x, n))).collect());
                for name in ["exp", "exp2", "cos", "cosh"] {
                    check(name, vec![([0.0; 2], 1.0)]);
                }
                for name in ["ln", "acos", "acosh"] {
                    check(name, vec![([1.0; 2], 0.0)]);
                }
            }
        }
    };
}

precision!(of_f32: f32, 0, single, single_unfused);
precision!(of_f64: f64, 1, double, double_unfused);

#[test]
fn fast_functions_are_close() {
    let device = device();
    let arguments: Vec<_> = (1..300)
        .map(|i| [i as f32 / 100.0, 3.0 - i as f32 / 77.7])
        .collect();
    let (uploaded, grid) = (
        device.upload(&arguments).unwrap(),
        Grid::linear(arguments.len()),
    );
    let mut results = device.zeros(arguments.len()).unwrap();
    for (function, &name) in FAST_NAMES.iter().enumerate() {
        approximate::launch(&device, grid, function, 1.0, &uploaded, &mut results).unwrap();
        let tolerance = if name == "tanh" { 1e-3 } else { 2e-6 };
        for (&[x, y], on_device) in arguments.iter().zip(results.download().unwrap()) {
            let expected = reference::single(name, x, y);
            for got in [on_device, evaluate_fast(function, x, y)] {
                let error = (got - expected).abs() / expected.abs().max(1.0);
                assert!(
                    error < tolerance,
                    "{name}({x}, {y}) is {got}, not {expected}"
                );
            }
        }
    }
}
