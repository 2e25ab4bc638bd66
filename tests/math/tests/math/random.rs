//! Random numbers against published vectors, and against their distributions.

use warpsmith::Grid;
use warpsmith::random::Philox;
use warpsmith::random::rand_core::{Rng, SeedableRng};
use warpsmith_math_tests::random::*;

use crate::device;

/// The key, counter and result of `philox4x32 10` in the known-answer file of Random123.
const KNOWN: [([u32; 2], [u32; 4], [u32; 4]); 3] = [
    (
        [0; 2],
        [0; 4],
        [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8],
    ),
    (
        [!0; 2],
        [!0; 4],
        [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd],
    ),
    (
        [0xa4093822, 0x299f31d0],
        [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
        [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
    ),
];

#[test]
fn blocks_match_the_published_vectors() {
    let device = device();
    let keys = device.upload(&KNOWN.map(|known| known.0)).unwrap();
    let mut counters = device.upload(&KNOWN.map(|known| known.1)).unwrap();
    blocks::launch(&device, Grid::linear(3), &keys, &mut counters).unwrap();
    assert_eq!(counters.download().unwrap(), KNOWN.map(|known| known.2));
}

/// The C++26 standard gives this number for `std::philox4x32`, whose default seed this is.
#[test]
fn the_stream_is_that_of_standard_cpp() {
    let mut random = Philox::seed_from_u64(20_111_115);
    let mut skipped = random.clone();
    assert_eq!(
        (0..10_000).map(|_| random.next_u32()).last(),
        Some(1_955_073_260)
    );
    skipped.skip(9_999);
    assert_eq!(skipped.next_u32(), 1_955_073_260);
}

#[test]
fn the_seed_is_the_key_and_the_stream_is_the_top_of_the_counter() {
    let mut random = Philox::new(0x299f31d0_a4093822, 0x03707344_13198a2e);
    for _ in 0..4 {
        random.skip(0x85a308d3_243f6a88);
    }
    let mut bytes = [0; 15];
    random.fill_bytes(&mut bytes);
    assert_eq!(bytes, KNOWN[2].2.map(u32::to_le_bytes).as_flattened()[..15]);
}

#[test]
fn skipping_is_drawing() {
    for (before, count) in (0..6).flat_map(|before| (0..10).map(move |count| (before, count))) {
        let mut drawn = Philox::new(3, 4);
        (0..before).for_each(|_| _ = drawn.next_u32());
        let mut skipped = drawn.clone();
        (0..count).for_each(|_| _ = drawn.next_u32());
        skipped.skip(count);
        for _ in 0..6 {
            assert_eq!(skipped.next_u32(), drawn.next_u32(), "{before} {count}");
        }
    }
}

#[test]
fn every_launch_shape_gives_the_hosts_numbers() {
    let device = device();
    let expected: Vec<_> = (0..1000).map(|i| later_words(7, i)).collect();
    for grid in [
        Grid::linear(1000),
        Grid::linear(1).block([1, 1, 1]),
        Grid::blocks([2, 3, 1]).block([5, 2, 2]),
    ] {
        let mut results = device.zeros(1000).unwrap();
        words::launch(&device, grid, 7, &mut results).unwrap();
        assert_eq!(results.download().unwrap(), expected);
    }
}

const SAMPLES: usize = 50_000;

#[test]
fn an_exponential_number_is_the_quantile_of_its_words() {
    let (mut random, mut words) = (Philox::new(5, 6), Philox::new(5, 6));
    for _ in 0..1000 {
        let share = (f64::from(words.next_u32()) + 0.5) / 2f64.powi(32);
        assert!((f64::from(random.exponential::<f32>()) + share.ln()).abs() < 2e-6);
        let share = words.next_u64() as f64 / 2f64.powi(64);
        assert!((random.exponential::<f64>() + share.ln()).abs() < 1e-14);
    }
}

/// Kolmogorov and Smirnov's test of each column, and the correlation of each with each, at about the
/// 0.1% level.
fn check_distributions(rows: &[[f64; 4]]) {
    let root = (SAMPLES as f64).sqrt();
    assert!(rows.iter().all(|row| (0.0..1.0).contains(&row[0])));
    let normal = |x: f64| 0.5 + 0.5 * pxfm::f_erf(x / 2f64.sqrt());
    let quantiles: Vec<_> = (rows.iter())
        .map(|&[uniform, a, b, c]| [uniform, normal(a), normal(b), normal(c)])
        .collect();
    for column in 0..4 {
        let mut sorted: Vec<_> = quantiles.iter().map(|row| row[column]).collect();
        sorted.sort_by(f64::total_cmp);
        let gaps = (sorted.iter().enumerate()).map(|(i, q)| (q - i as f64 / SAMPLES as f64).abs());
        assert!(gaps.fold(0.0, f64::max) * root < 1.95, "{column}");
        for other in 0..column {
            let products = quantiles
                .iter()
                .map(|row| (row[column] - 0.5) * (row[other] - 0.5));
            assert!(
                (12.0 * products.sum::<f64>() / root).abs() < 3.3,
                "{column} {other}"
            );
        }
    }
}

#[test]
fn samples_have_their_distributions() {
    let (device, grid) = (device(), Grid::linear(SAMPLES));
    let mut singles = device.zeros(SAMPLES).unwrap();
    single_samples::launch(&device, grid, 1, &mut singles).unwrap();
    let singles = singles.download().unwrap().into_iter();
    check_distributions(&singles.map(|row| row.map(f64::from)).collect::<Vec<_>>());
    let mut doubles = device.zeros(SAMPLES).unwrap();
    double_samples::launch(&device, grid, 2, &mut doubles).unwrap();
    check_distributions(&doubles.download().unwrap());
}
