//! Random inputs, which are the same on every run.

use std::ops::RangeInclusive;

use fastrand::Rng;
use warpsmith_bench::baselines::uniform;
use warpsmith_twins::Float4;

/// From 0 to 1.
pub fn floats(seed: u64, count: usize) -> Vec<f32> {
    uniform(seed, count as u32)
}

/// From -4 to 4, each converted to the type of the element.
pub fn signed<T>(seed: u64, count: usize, convert: impl Fn(f32) -> T) -> Vec<T> {
    let floats = floats(seed, count).into_iter();
    floats.map(|x| convert(8.0 * x - 4.0)).collect()
}

/// From 0 to 1.
pub fn doubles(seed: u64, count: usize) -> Vec<f64> {
    floats(seed, count).into_iter().map(f64::from).collect()
}

pub fn groups(seed: u64, count: usize) -> Vec<Float4> {
    let floats = floats(seed, 4 * count);
    floats
        .as_chunks()
        .0
        .iter()
        .map(|&four| four.into())
        .collect()
}

/// Each `N` neighbouring values as one element.
pub fn arrays<T: Copy, const N: usize>(values: Vec<T>) -> Vec<[T; N]> {
    values.as_chunks().0.to_vec()
}

pub fn bytes(seed: u64, count: usize) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| random.u8(..)).collect()
}

pub fn words(seed: u64, count: usize) -> Vec<u32> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| random.u32(..)).collect()
}

pub fn below(seed: u64, count: usize, limit: usize) -> Vec<u32> {
    let mut random = Rng::with_seed(seed);
    (0..count).map(|_| random.u32(..limit as u32)).collect()
}

/// The same bits as signed numbers, for a kernel that takes `i32`.
pub fn ints(values: Vec<u32>) -> Vec<i32> {
    values.into_iter().map(u32::cast_signed).collect()
}

/// Where each of some rows of random lengths starts, and where the last one ends.
pub fn row_starts(rows: usize, lengths: RangeInclusive<u32>) -> Vec<u32> {
    let (mut starts, mut random) = (vec![0], Rng::with_seed(1));
    for row in 0..rows {
        starts.push(starts[row] + random.u32(lengths.clone()));
    }
    starts
}

/// The starts of the rows of a square CSR matrix, and the column of each entry.
pub fn sparse_rows(rows: usize, lengths: RangeInclusive<u32>) -> [Vec<u32>; 2] {
    let starts = row_starts(rows, lengths);
    let columns = below(2, starts[rows] as usize, rows);
    [starts, columns]
}
