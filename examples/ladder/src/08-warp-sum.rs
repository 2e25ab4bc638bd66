//! Adding up a buffer, first with warp shuffles and then with `Sum`.
//!
//! A warp is 32 threads that run together, and each of them is called a lane. A shuffle reads a value from another lane
//! of the warp, with no shared memory and no barrier. Five shuffles are enough to add up all 32 lanes.
//!
//! The first kernel shows how that works. In your own code, call `warp::reduce` or `block::reduce` instead, or take a
//! `Sum` parameter, as the second kernel does, for a sum over the whole launch.

use warpsmith::prelude::*;
use warpsmith::{Device, Grid, Total};

/// Sets each element of `sums` to the sum of one row. `Per<Warp>` gives each element to a whole warp.
#[kernel]
fn sum_rows(matrix: Tensor<u32, 2>, sums: Out<u32, Per<Warp>>) {
    let [width, _] = matrix.shape();
    for (y, owned) in sums.owned() {
        // Each lane takes every 32nd element, so that neighbouring lanes read neighbouring addresses.
        let mut sum = 0;
        for x in Warp::stride(0..width) {
            sum += matrix[[x, y]];
        }
        // Lanes swap their sums in pairs, at ever shorter distances. Afterwards every lane has the total.
        for distance in [16, 8, 4, 2, 1] {
            sum += warp::shuffle_xor(sum, distance);
        }
        // Only the first lane is given the element to write.
        if let Some(owned) = owned {
            *owned = sum;
        }
    }
}

/// Adds up all the values. `Sum` combines the threads' parts, then the warps', and then the blocks'.
#[kernel]
fn sum_all(values: &[u32], total: Sum<u32>) {
    for i in grid::stride(values.len()) {
        total.add(values[i]);
    }
}

/// Adds up the rows of a matrix and then their sums, and compares both with the host's.
pub fn main() -> warpsmith::Result<()> {
    let device = Device::best()?;
    let shape @ [width, height] = [100, 50];
    let values: Vec<u32> = (1..=5000).collect();
    let matrix = device.upload(&values)?;
    let (mut sums, mut total) = (device.empty(height)?, Total::new(&device)?);

    let warp_for_each_row = Grid::linear(height * warp::LANES);
    sum_rows::launch(&device, warp_for_each_row, (&matrix, shape), &mut sums)?;
    sum_all::launch(&device, Grid::linear(height), &sums, &mut total)?;

    for (sum, row) in sums.download()?.into_iter().zip(values.chunks(width)) {
        assert_eq!(sum, row.iter().sum::<u32>());
    }
    let total = total.download()?;
    assert_eq!(total, 5000 * 5001 / 2);
    println!("1 + 2 + ... + 5000 = {total}");
    Ok(())
}
