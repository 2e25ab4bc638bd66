//! Threads exchange the right values without a guard, and in an unrolled loop.

use warpsmith::{Grid, Result};
use warpsmith_tests::rounds::*;

use crate::device;

#[test]
fn a_row_of_32_threads_is_a_warp_only_in_a_block_of_whole_warps() -> Result<()> {
    let device = device();
    for block in [[64, 1, 1], [48, 1, 1], [8, 5, 1], [4, 3, 3], [16, 2, 2]] {
        let threads: usize = block.iter().product();
        for rows in 1..=3 {
            let mut out = device.zeros(32 * rows)?;
            sums_by_row::launch(
                &device,
                Grid::blocks([3, 1, 1]).block(block),
                rows,
                &mut out,
            )?;
            let sum = |i: usize, lanes: usize| {
                let group = |k: usize| (k / threads, k % threads / lanes);
                (0..32 * rows)
                    .filter(|&k| group(k) == group(i))
                    .sum::<usize>() as u32
            };
            let expected = Vec::from_iter((0..32 * rows).map(|i| [sum(i, 32), sum(i, 8)]));
            assert_eq!(
                out.download()?,
                expected,
                "{rows} rows in blocks of {block:?}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_loop_with_barriers_makes_each_round_once() -> Result<()> {
    let device = device();
    for rounds in [0, 1, 2, 3, 7, 8, 21] {
        let (amounts, mut out) = (Vec::from_iter(100..100 + rounds), device.zeros(64)?);
        passed_round::launch(
            &device,
            Grid::linear(64),
            &device.upload(&amounts)?,
            &mut out,
        )?;
        let round = |old: Vec<u32>, amount: &u32| {
            Vec::from_iter((0..64).map(|i| old[((i ^ 1) + 1) % 64].wrapping_mul(3) ^ amount))
        };
        let expected = amounts.iter().fold((0..64).collect(), round);
        assert_eq!(out.download()?, expected, "{rounds} rounds");
    }
    Ok(())
}
