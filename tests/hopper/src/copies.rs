//! Pipelines whose tiles are read by ordinary code.

use warpsmith::TensorMap;
use warpsmith::hopper::{Pipeline, SharedTile, WarpGroups};
use warpsmith::prelude::*;

pub type Halo = WarpGroups<Pipeline<SharedTile<f32, 10, 24>, 2>, 1>;

/// The sum of each element's four neighbours, with zeros beyond the edges. A block walks along 8 rows.
#[kernel(block = Halo::THREADS, target = "sm_90a")]
pub fn neighbours(from: TensorMap<f32, 2, 10, 24>, to: TensorCells<f32, 2>) {
    let ([width, height], top) = (from.shape(), 8 * block::index());
    Halo::run(
        |filler| {
            for left in (0..width).step_by(16) {
                filler.fill(from.signed_tile([left as i32 - 4, top as i32 - 1]));
            }
        },
        |group, stages| {
            let (x, y) = (group.thread() % 16, group.thread() / 16);
            for left in (0..width).step_by(16) {
                let tile = stages.take();
                let across = tile.get([x + 3, y + 1]) + tile.get([x + 5, y + 1]);
                let sum = across + tile.get([x + 4, y]) + tile.get([x + 4, y + 2]);
                if left + x < width && top + y < height {
                    to.set([left + x, top + y], sum);
                }
            }
        },
    );
}

pub type Stacked = WarpGroups<Pipeline<SharedTile<u16, 16, 128>, 1>, 1>;

/// Two tiles of a tensor of five dimensions, one above the other.
#[kernel(block = Stacked::THREADS, target = "sm_90a")]
pub fn stacked(
    from: TensorMap<u16, 5, 8, 128>,
    upper: [usize; 5],
    lower: [usize; 5],
    to: Cells<u16>,
) {
    Stacked::run(
        |filler| filler.fill([from.tile(upper), from.tile(lower)]),
        |group, stages| {
            let tile = stages.take();
            for row in 0..16 {
                to.set(128 * row + group.thread(), tile.get([group.thread(), row]));
            }
        },
    );
}
