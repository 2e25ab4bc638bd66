//! The parts of `warpsmith::mma` that the library's kernels do not show.

use half::f16;
use warpsmith::mma::{Accumulator, Left, PerRow, Right, Sums};
use warpsmith::prelude::*;
use warpsmith::{Device, Grid, Result};

fn value(row: usize, column: usize) -> f32 {
    ((7 * row + 13 * column) % 31) as f32 - 15.0
}

/// Two warps hold 32 by 32 values, and store them masked, with the maximum and the sum of each row.
#[kernel(block = 64, target = 80)]
fn describe_rows(masked: Cells<f32>, summaries: Cells<[f32; 2]>) {
    let mut sums = Sums::<2, 2>::ZERO;
    sums.map_in_place(|row, column, _| value(row, column));
    let maxima = sums.reduce_rows(f32::max);
    let totals = sums
        .fold_rows(PerRow::splat(0.0), |a, b| a + b)
        .across_threads(|a, b| a + b);
    (maxima.zip(totals, |a, b| [a, b])).for_each_once(|row, both| summaries.set(row, both));

    let ends = PerRow::numbers().map(|row| 2 * row as i32 - 9);
    let sums = sums.zip(sums.zip_rows(maxima, |x, maximum| x - maximum), |a, b| {
        a + 100.0 * b
    });
    sums.fill_from(ends, 0.5)
        .for_each_pair(|row, column, [first, second]| {
            masked.set(32 * row + column, first);
            masked.set(32 * row + column + 1, second);
        });
}

#[test]
fn sums_know_their_rows_and_columns() -> Result<()> {
    let device = Device::best()?;
    let (mut masked, mut summaries) = (device.empty(32 * 32)?, device.empty(32)?);
    describe_rows::launch(&device, Grid::linear(64), &mut masked, &mut summaries)?;
    let (masked, summaries) = (masked.download()?, summaries.download()?);
    for row in 0..32 {
        let values = (0..32).map(|column| value(row, column));
        let maximum = values.clone().fold(f32::MIN, f32::max);
        assert_eq!(summaries[row], [maximum, values.clone().sum()]);
        for (column, x) in values.enumerate() {
            let expected = if column + 9 < 2 * row {
                x + 100.0 * (x - maximum)
            } else {
                0.5
            };
            assert_eq!(masked[32 * row + column], expected, "at {row}, {column}");
        }
    }
    Ok(())
}

/// Each of the first `threads` stores its part of (Mᵀ M) Mᵀ.
#[kernel(target = 80)]
fn chain(threads: usize, matrix: &[f16], product: Cells<f32>) {
    let cells = shared![Vector<f16, 8>; 32];
    for i in Block::stride(0..256) {
        cells.cast().set(i, matrix[i]);
    }
    block::sync();
    if thread::index_in_block() >= threads {
        return;
    }
    let (mut first, mut second) = (Accumulator::ZERO, Accumulator::ZERO);
    first.add_product(Left::load_transposed(cells, 0, 2), Right::load(cells, 0, 2));
    second.add_product(first.to_left(0), Right::load_transposed(cells, 0, 2));
    second.for_each_pair(|row, column, pair| product.cast().set((16 * row + column) / 2, pair));
}

#[test]
fn a_product_is_the_next_left_factor_and_needs_its_whole_warp() -> Result<()> {
    let device = Device::best()?;
    let m = |row: usize, column: usize| value(row, column) % 4.0;
    let matrix = device.upload(&Vec::from_iter(
        (0..256).map(|i| f16::from_f32(m(i / 16, i % 16))),
    ))?;
    let run = |block: usize, threads| {
        let mut product = device.empty(256)?;
        let grid = Grid::linear(block).block([block, 1, 1]);
        chain::launch(&device, grid, threads, &matrix, &mut product)?;
        product.download()
    };
    let gram = |row, column| (0..16).map(|i| m(i, row) * m(i, column)).sum::<f32>();
    let expected = (0..256).map(|at| {
        (0..16)
            .map(|i| gram(at / 16, i) * m(at % 16, i))
            .sum::<f32>()
    });
    assert_eq!(run(40, 32)?, Vec::from_iter(expected));
    for (block, threads) in [(32, 20), (20, 20)] {
        let error = run(block, threads).unwrap_err().to_string();
        // The checker reports lanes that have returned before the kernel's own guard can.
        let expected = match device.is_checked() && threads < block {
            true => "threads 20-31 exited without reaching",
            false => "needs all 32 lanes",
        };
        assert!(error.contains(expected), "{error}");
    }
    Ok(())
}
