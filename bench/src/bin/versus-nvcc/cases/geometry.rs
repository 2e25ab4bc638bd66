//! The kernels of `geometry.cu`.

use std::array::from_fn;

use warpsmith::Grid;
use warpsmith_twins::geometry::{self as twins, BoxNode};

use super::inputs::{arrays, bytes, floats};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

/// The table has random counts of up to five triangles.
pub fn classify_voxels(duel: &Duel, n: usize) -> Outcome {
    // A grid is at most 65,535 blocks deep.
    let (device, shape @ [w, h, d]) = (duel.device, [60, 60, n.div_ceil(4096).min(65535)]);
    let (field, level) = (device.upload(&bytes(1, w * h * d))?, 100u32);
    let table = device.upload(&Vec::from_iter(bytes(2, 256).iter().map(|b| b % 6 * 3)))?;
    duel.run(
        Grid::volume(shape).block([32, 8, 1]),
        (vec![0u8; w * h * d], vec![0u32; w * h * d]),
        |grid, (cubes, counts)| {
            let (cubes, counts) = ((cubes, shape), (counts, shape));
            twins::classify_voxels::launch(
                device,
                grid,
                (&field, shape),
                level,
                &table,
                cubes,
                counts,
            )
        },
        |(cubes, counts)| {
            values![
                &field, level, &table, cubes, counts, w as i32, h as i32, d as i32
            ]
        },
    )
}

/// The tree halves the unit cube along each axis in turn, down to 4096 leaves.
pub fn query_boxes(duel: &Duel, n: usize) -> Outcome {
    let (device, n, reach) = (duel.device, uneven(n / 64), 0.03f32);
    let leaf = |low, high| BoxNode {
        low,
        high,
        children: [0; 2],
    };
    let mut nodes = vec![leaf([0.0; 3], [1.0; 3])];
    for i in 0..4095usize {
        let (BoxNode { low, high, .. }, axis) = (nodes[i], (i + 1).ilog2() as usize % 3);
        let cut = |corner: [f32; 3]| {
            from_fn(|k| {
                if k == axis {
                    low[k].midpoint(high[k])
                } else {
                    corner[k]
                }
            })
        };
        nodes[i].children = [2 * i as u32 + 1, 2 * i as u32 + 2];
        nodes.extend([leaf(low, cut(high)), leaf(cut(low), high)]);
    }
    let nodes = device.upload(&nodes)?;
    let points = device.upload(&arrays::<_, 3>(floats(1, 3 * n)))?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, counts| twins::query_boxes::launch(device, grid, &nodes, &points, reach, counts),
        |counts| values![&nodes, &points, reach, counts, n as i32],
    )
}
