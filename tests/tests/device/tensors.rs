//! Views of tensors, cells with a shape, and fields, against index arithmetic on the host.

use std::array::from_fn;

use warpsmith::{Device, Grid, Result};
use warpsmith_tests::outputs::code;
use warpsmith_tests::tensors::*;

use crate::outputs::{codes, positions};
use crate::{device, refused};

#[test]
fn a_position_far_outside_is_clamped() -> Result<()> {
    let (device, far) = (
        device(),
        [
            3,
            (1 << 31) - (1 << 15),
            (1 << 31) - 1,
            1 << 31,
            (1 << 32) + 2,
            1 << 63,
            usize::MAX,
        ],
    );
    let (input, positions) = (device.upload(&[0, 1, 2, 3, 4, 5, 6])?, device.upload(&far)?);
    let short = [0, -2, 1 << 15, -(1 << 15)];
    for step in short
        .into_iter()
        .chain([3 - (1 << 31), -(1 << 32), isize::MIN, isize::MAX])
    {
        let mut out = device.zeros(far.len())?;
        nearest::launch(
            &device,
            Grid::linear(far.len()),
            (&input, [7]),
            &positions,
            step,
            &mut out,
        )?;
        let expected = far.map(|position| (position as i128 + step as i128).clamp(0, 6) as u32);
        assert_eq!(out.download()?, expected, "by {step}");
    }
    Ok(())
}

#[test]
fn a_step_is_clamped_or_wraps_around() -> Result<()> {
    let device = device();
    let steps = [
        [0, 0],
        [1, -1],
        [-1, 1],
        [5, -3],
        [-6, 4],
        [23, -11],
        [2, -2],
        [-2, 2],
        [isize::MIN, isize::MAX],
        [isize::MAX, isize::MIN],
        [isize::MIN + 1, isize::MAX - 1],
    ];
    for shape in [[5, 3], [1, 1], [2, 7]] {
        let (input, grid) = (device.upload(&codes(shape, 0))?, Grid::plane(shape));
        for step in steps {
            let mut out = device.zeros(input.len())?;
            neighbours::launch(&device, grid, (&input, shape), step, (&mut out, shape))?;
            let rules: [fn(i128, i128) -> i128; 2] = [|x, n| x.clamp(0, n - 1), i128::rem_euclid];
            let expected = positions(shape).map(|position| {
                let moved = |k: usize| position[k] as i128 + step[k] as i128;
                rules.map(|rule| code([0, 1].map(|k| rule(moved(k), shape[k] as i128) as usize)))
            });
            assert_eq!(
                out.download()?,
                Vec::from_iter(expected),
                "{shape:?} by {step:?}"
            );
        }
    }
    for (shape, len, message) in [([0, 2], 0, "the len is 0"), ([1, 2], 2, "the index is 1")] {
        let (input, mut out) = (device.zeros(len)?, device.zeros(4)?);
        neighbours::launch(
            &device,
            Grid::plane([2, 2]),
            (&input, shape),
            [0, 0],
            (&mut out, [2, 2]),
        )?;
        refused(device.synchronize(), message);
    }
    Ok(())
}

#[test]
fn a_view_permutes_selects_and_steps() -> Result<()> {
    let (device, shape) = (device(), [5, 2, 4, 3, 3]);
    let input = device.upload(&codes(shape, 0))?;
    let copy = |axes, selected, steps, left: [usize; 4]| {
        let mut out = device.zeros(left.iter().product())?;
        view::launch(
            &device,
            Grid::covering(left),
            (&input, shape),
            axes,
            selected,
            steps,
            (&mut out, left),
        )?;
        out.download()
    };
    let (axes, steps) = ([2, 0, 4, 1, 3], [1, 2, 1, 3]);
    for axis in 0..5 {
        let kept = Vec::from_iter(axes.into_iter().filter(|&other| other != axes[axis]));
        let left = from_fn(|k| shape[kept[k]].div_ceil(steps[k]));
        let expected = positions(left).map(|position| {
            let mut source = [1; 5];
            (0..4).for_each(|k| source[kept[k]] = position[k] * steps[k]);
            code(source)
        });
        assert_eq!(
            copy(axes, [axis, 1], steps, left)?,
            Vec::from_iter(expected)
        );
    }
    refused(
        copy([0, 1, 2, 3, 3], [0, 0], steps, [1; 4]),
        "each axis must be named once",
    );
    refused(copy(axes, [5, 0], steps, [1; 4]), "the index is 5");
    refused(copy(axes, [0, 4], steps, [1; 4]), "the len is 4");
    refused(
        copy(axes, [0, 0], [1, 0, 1, 1], [1; 4]),
        "a step must be above 0",
    );
    refused(copy(axes, [0, 0], steps, [1, 3, 1, 1]), "the index is 2");
    Ok(())
}

#[test]
fn cells_have_a_shape_in_a_buffer_and_in_shared_memory() -> Result<()> {
    let (device, grid) = (device(), Grid::blocks([1, 1, 1]));
    let transposed = |shape, plane| {
        let mut out = device.upload(&codes(shape, 0))?;
        transpose_inside::launch::<4, 3>(&device, grid, plane, (&mut out, shape))?;
        out.download()
    };
    let expected = positions([6, 5, 3]).map(|position| match position {
        [x @ 1..4, y @ 1..5, 1] => code([y, x, 1]),
        _ => code(position),
    });
    assert_eq!(transposed([6, 5, 3], 1)?, Vec::from_iter(expected));
    refused(transposed([6, 5, 3], 3), "the index is 3");
    refused(transposed([6, 4, 3], 1), "the window is outside");

    let one = grid.block([1, 1, 1]);
    let reshaped = |shape| {
        let mut cells = device.zeros(6)?;
        reshape::launch(&device, one, shape, &mut cells)?;
        cells.download()
    };
    assert_eq!(reshaped([2, 3])?, [0, 0, 0, 0, 0, 1]);
    refused(reshaped([3, 2]), "the index is 2");
    refused(reshaped([2, 4]), "the shape [2, 4] does not have 6 cells");
    refused(reshaped([2, 1 << 63 | 3]), "does not have 6 cells");
    Ok(())
}

#[test]
fn fields_of_one_record_change_at_once_with_no_race() -> Result<()> {
    for device in [device(), Device::checked()?] {
        let mut records = device.zeros(50)?;
        change_fields::launch(&device, Grid::linear(150), 2, &mut records)?;
        one_field::launch(&device, Grid::linear(50).block([50, 1, 1]), &mut records)?;
        let expected = (0..50).map(|i| Record {
            tag: 1,
            weight: f64::from(6 * i + 2),
            counts: [0, 0, if i == 0 { 50 } else { 0 }],
        });
        assert_eq!(records.download()?, Vec::from_iter(expected));
        foreign_field::launch(&device, Grid::linear(1), &mut records)?;
        refused(
            device.synchronize(),
            "the field is not a part of the record",
        );
    }
    Ok(())
}

#[test]
fn a_long_loop_over_a_local_array_gives_the_hosts_result() -> Result<()> {
    let (device, shape) = (device(), [4, 5, 4]);
    let (places, weights) = (device.upload(&[[1, 2]])?, device.upload(&[[2, 3, 5]])?);
    let mut out = device.zeros(80)?;
    scatter_weights::launch(
        &device,
        Grid::linear(1),
        &places,
        &weights,
        (&mut out, shape),
    )?;
    let expected = positions(shape).map(|[x, y, _]| [0, 4, 9, 25][x] * [0, 0, 4, 9, 25][y]);
    assert_eq!(out.download()?, Vec::from_iter(expected));
    Ok(())
}
