//! Tiles hold what their tensor has, and zeros beyond it.

use warpsmith::Result;
use warpsmith_hopper_tests::copies::*;

use crate::{Matrix, device, grid};

#[test]
fn a_halo_has_zeros_beyond_every_edge() -> Result<()> {
    let (device, rows, columns) = (device(), 19, 84);
    let from = Matrix::random(7, rows, columns);
    let mut to = device.empty(rows * columns)?;
    neighbours::launch(
        &device,
        grid(rows.div_ceil(8), Halo::THREADS, Halo::SHARED_BYTES),
        (&device.upload(&from.values)?, from.shape),
        (&mut to, from.shape),
    )?;
    let expected = Matrix::from_fn(rows, columns, |y, x| {
        let around = [
            (y, x.wrapping_sub(1)),
            (y, x + 1),
            (y.wrapping_sub(1), x),
            (y + 1, x),
        ];
        let inside = around.into_iter().filter(|&(y, x)| y < rows && x < columns);
        inside.map(|(y, x)| from.at(y, x)).sum()
    });
    assert_eq!(to.download()?, expected.values);
    Ok(())
}

#[test]
fn tiles_are_stacked_and_no_coordinate_wraps_around() -> Result<()> {
    let (device, shape) = (device(), [200, 11, 2, 3, 2]);
    let from = device.upload(&Vec::from_iter(1..=shape.iter().product::<usize>() as u16))?;
    let element = |place: [usize; 5]| {
        let mut axes = place.into_iter().zip(shape).rev();
        let index = axes.try_fold(0, |index, (at, extent)| {
            (at < extent).then(|| index * extent + at)
        });
        index.map_or(0, |index| index as u16 + 1)
    };
    for corners in [
        [[8, 1, 1, 2, 1], [120, 6, 0, 1, 0]],
        [[1 << 32, 0, 0, 0, 0], [0, 0, 0, (1 << 32) + 1, 0]],
        [[(1 << 31) - 64, 0, 0, 0, 0], [0, usize::MAX - 7, 0, 0, 0]],
    ] {
        let mut to = device.empty(16 * 128)?;
        let grid = grid(1, Stacked::THREADS, Stacked::SHARED_BYTES);
        stacked::launch(
            &device,
            grid,
            (&from, shape),
            corners[0],
            corners[1],
            &mut to,
        )?;
        let expected = (0..16 * 128).map(|i| {
            let [x, y, z, u, v] = corners[i / (8 * 128)];
            element([x + i % 128, y + i / 128 % 8, z, u, v])
        });
        assert_eq!(to.download()?, Vec::from_iter(expected), "{corners:?}");
    }
    Ok(())
}
