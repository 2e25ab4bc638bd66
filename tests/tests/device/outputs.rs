use warpsmith::{Buffer, Colour, Device, Error, Grid, Permutation, Result};
use warpsmith_tests::outputs::*;

use crate::{device, refused};

/// Too few threads, too many, and more axes or fewer than the data has.
pub const GRIDS: [Grid; 5] = [
    Grid::linear(1).block([1, 1, 1]),
    Grid::linear(300),
    Grid::plane([20, 20]),
    Grid::blocks([2, 1, 3]).block([3, 2, 1]),
    Grid::blocks([1, 2, 2]).block([1, 3, 2]),
];

/// Every shape of launch must turn zeros into `expected`.
#[track_caller]
pub fn assert_fills(
    expected: &[u32],
    launch: impl Fn(&Device, Grid, &mut Buffer<u32>) -> Result<()>,
) {
    let device = device();
    for grid in GRIDS {
        let mut out = device.zeros(expected.len()).unwrap();
        launch(&device, grid, &mut out).unwrap();
        assert_eq!(out.download().unwrap(), expected, "{grid:?}");
    }
}

/// All positions in a box of this shape, in the order of their addresses.
pub fn positions<const D: usize>(shape: [usize; D]) -> impl Iterator<Item = [usize; D]> {
    (0..shape.iter().product()).map(move |mut i| shape.map(|extent| (i % extent, i /= extent).0))
}

fn is_inside<const D: usize>(position: [usize; D], shape: [usize; D], halo: usize) -> bool {
    (0..D).all(|k| position[k] >= halo && position[k] + halo < shape[k])
}

/// The code of each cell of a box that is `halo` from its edges, and zero for the others.
pub fn codes<const D: usize>(shape: [usize; D], halo: usize) -> Vec<u32> {
    let cell = |position| u32::from(is_inside(position, shape, halo)) * code(position);
    positions(shape).map(cell).collect()
}

#[test]
fn boxes_of_every_dimension() {
    assert_fills(&codes([37], 0), |d, g, out| {
        interior::launch::<1, 0>(d, g, (out, [37]))
    });
    assert_fills(&codes([7, 11], 0), |d, g, out| {
        interior::launch::<2, 0>(d, g, (out, [7, 11]))
    });
    assert_fills(&codes([5, 7, 9], 0), |d, g, out| {
        interior::launch::<3, 0>(d, g, (out, [5, 7, 9]))
    });
    assert_fills(&[], |d, g, out| {
        interior::launch::<2, 0>(d, g, (out, [5, 0]))
    });
}

#[test]
fn an_interior_leaves_its_halo() {
    for shape in [[7, 11], [3, 3], [2, 9], [1, 1]] {
        assert_fills(&codes(shape, 1), |d, g, out| {
            interior::launch::<2, 1>(d, g, (out, shape))
        });
    }
    assert_fills(&codes([6, 7, 9], 2), |d, g, out| {
        interior::launch::<3, 2>(d, g, (out, [6, 7, 9]))
    });
}

#[test]
fn rows_and_tiles() {
    assert_fills(&codes([7, 11], 0), |d, g, out| {
        even_rows::launch(d, g, (out, 7))
    });
    assert_fills(&codes([9, 7], 0), |d, g, out| {
        tiles::launch(d, g, 0, (out, [9, 7]))
    });
    let ragged = [0, code([0, 0]), code([1, 0]), code([0, 2]), 0];
    assert_fills(&ragged, |d, g, out| {
        ragged_rows::launch(d, g, (out, &d.upload(&[1, 3, 3, 4])?))
    });
}

#[test]
fn planes_beside_a_box() {
    let cells = codes([7, 5], 0);
    let times = |factor| cells.iter().map(move |code| factor * code);
    let expected: Vec<_> = times(1).chain(times(2)).chain(times(3)).collect();
    assert_fills(&expected, |device, grid, out| {
        let mut sums = device.zeros(35)?;
        planes::launch(device, grid, (out, [7, 5]), (&mut sums, [7, 5]))?;
        assert!(sums.download()?.into_iter().eq(times(6)));
        Ok(())
    });
}

#[test]
fn strides_leave_gaps() {
    let mut expected = [0; 20];
    for (x, y) in (0..3).flat_map(|x| [(x, 0), (x, 1)]) {
        expected[7 * x + 2 * y] = code([x, y]);
    }
    assert_fills(&expected, |d, g, out| {
        strided::launch(d, g, (out, [[3, 2], [7, 2]]))
    });
}

#[test]
fn chunks_beside_elements() {
    assert_fills(&[1, 4], |device, grid, firsts| {
        let mut out = device.upload(&[1, 2, 3, 4, 5, 6])?;
        chunks::launch(device, grid, &mut out, firsts)?;
        assert_eq!(out.download()?, [2, 3, 1, 5, 6, 5]);
        Ok(())
    });
}

#[test]
fn tensors_are_read_through_windows_and_strides() {
    let expected = [[2, 1], [2, 2], [3, 1], [3, 2], [4, 1], [4, 2]].map(code);
    assert_fills(&expected, |device, grid, out| {
        let input = device.upload(&codes([5, 4], 0))?;
        window::launch(
            device,
            grid,
            (&input, [5, 4]),
            [2, 1],
            [3, 2],
            (out, [2, 3]),
        )
    });
    assert_fills(&[1, 3, 5, 99], |d, g, out| {
        every_other::launch(d, g, &d.upload(&[1, 2, 3, 4, 5])?, 3, out)
    });
}

#[test]
fn cells_are_scattered_into() {
    assert_fills(&[2, 0, 0, 1], |d, g, out| {
        scatter::launch(d, g, &d.upload(&[1, 3, 0])?, out)
    });
}

#[test]
fn a_shape_that_does_not_suit_its_buffer_is_refused() -> Result<()> {
    let (device, one) = (device(), Grid::linear(1));
    let (out, other) = (&mut device.zeros(20)?, &mut device.zeros(20)?);
    for (result, expected) in [
        (
            interior::launch::<2, 0>(&device, one, (out, [4, 6])),
            "`out` has 20 elements, but [4, 6] needs 24",
        ),
        (
            interior::launch::<2, 0>(&device, one, (out, [4, 4])),
            "but [4, 4] needs 16",
        ),
        // In 64 bits the product wraps round to 20.
        (
            interior::launch::<2, 0>(&device, one, (out, [4, (1 << 62) + 5])),
            "needs 18446744073709551636",
        ),
        (
            planes::launch(&device, one, (out, [4, 5]), (other, [4, 5])),
            "but [4, 5] needs 60",
        ),
        (
            even_rows::launch(&device, one, (out, 0)),
            "the width must be above 0",
        ),
        (
            even_rows::launch(&device, one, (out, 3)),
            "divide the length",
        ),
        (
            chunks::launch(&device, one, out, other),
            "not a whole number of chunks of 3",
        ),
        (
            strided::launch(&device, one, (out, [[3, 3], [7, 3]])),
            "needs 21",
        ),
        (
            strided::launch(&device, one, (out, [[3, 2], [2, 4]])),
            "two positions would be the same element",
        ),
        (
            strided::launch(&device, one, (out, [[3, 1], [0, 0]])),
            "two positions would be the same element",
        ),
        (
            window::launch(&device, one, (out, [3, 7]), [0; 2], [1; 2], (other, [4, 5])),
            "`input` has 20",
        ),
    ] {
        let error = result.unwrap_err();
        assert!(
            matches!(error, Error::Shape { .. }) && error.to_string().contains(expected),
            "{error}"
        );
    }
    Ok(())
}

#[test]
fn no_position_reaches_outside_its_part() -> Result<()> {
    let (device, one) = (device(), Grid::linear(1));
    let (input, fresh) = (&device.zeros(6)?, || device.zeros(6));
    let panics = |launched: Result<()>, expected: &str| {
        let error = launched
            .and_then(|()| device.synchronize())
            .unwrap_err()
            .to_string();
        assert!(error.contains(expected), "{error}");
    };
    panics(
        tiles::launch(&device, one, 1, (&mut fresh()?, [2, 3])),
        "the position is outside the tile",
    );
    panics(
        scatter::launch(&device, one, &device.upload(&[6])?, &mut fresh()?),
        "the len is 6 but the index is 6",
    );
    panics(
        ragged_rows::launch(&device, one, (&mut fresh()?, &device.upload(&[0, 7])?)),
        "from 0 to 7 is out of bounds",
    );
    panics(
        ragged_rows::launch(&device, one, (&mut fresh()?, &device.upload(&[4, 2])?)),
        "from 4 to 2 is out of bounds",
    );
    panics(
        window::launch(
            &device,
            one,
            (input, [3, 2]),
            [1, 0],
            [3, 2],
            (&mut fresh()?, [2, 3]),
        ),
        "the window is outside",
    );
    // Within the buffer, but past the end of an axis.
    panics(
        window::launch(
            &device,
            one,
            (input, [3, 2]),
            [0, 0],
            [2, 2],
            (&mut fresh()?, [2, 3]),
        ),
        "the len is 2 but the index is 2",
    );
    panics(
        every_other::launch(&device, one, input, 4, &mut fresh()?),
        "reaches past its elements",
    );
    panics(
        planes::launch(
            &device,
            one,
            (&mut fresh()?, [2, 1]),
            (&mut device.zeros(2)?, [1, 2]),
        ),
        "zipped outputs differ",
    );
    Ok(())
}

#[test]
fn z_is_shared_among_the_axes_of_a_box_of_rank_four_or_five() -> Result<()> {
    fn check<const D: usize, const HALO: usize>(shape: [usize; D]) -> Result<()> {
        let (device, expected) = (device(), codes(shape, HALO));
        let deep = (1..=62).map(|depth| Grid::blocks([1, 1, depth]).block([4, 4, 1]));
        for grid in deep.chain(GRIDS).chain([Grid::covering(shape)]) {
            let mut out = device.zeros(expected.len())?;
            interior::launch::<D, HALO>(&device, grid, (&mut out, shape))?;
            assert_eq!(out.download()?, expected, "{shape:?} in {grid}");
        }
        Ok(())
    }
    check::<4, 1>([4, 3, 5, 6])?;
    check::<4, 1>([3, 3, 2, 9])?;
    check::<5, 0>([3, 2, 4, 3, 5])?;
    check::<5, 0>([5, 2, 1, 7, 1])?;
    check::<5, 0>([2, 2, 3, 0, 2])
}

#[test]
fn zipped_boxes_of_different_shapes_are_named() -> Result<()> {
    let (device, grid) = (device(), Grid::plane([5, 5]));
    let (mut cells, mut sums) = (device.zeros(60)?, device.zeros(20)?);
    planes::launch(&device, grid, (&mut cells, [5, 4]), (&mut sums, [4, 5]))?;
    refused(
        device.synchronize(),
        "zipped outputs differ in shape: [5, 4] and [4, 5]",
    );
    Ok(())
}

#[test]
fn an_output_is_written_through_a_permutation() -> Result<()> {
    let (device, places) = (device(), Vec::from_iter((0..2048).map(|i| i * 37 % 2048)));
    let order = Permutation::new(&device, &places)?;
    for grid in GRIDS.into_iter().chain([Grid::linear(places.len())]) {
        let mut out = device.zeros(places.len())?;
        permuted::launch(&device, grid, (&mut out, &order))?;
        let out = out.download()?;
        assert!(
            places.iter().map(|&place| out[place as usize]).eq(1..=2048),
            "{grid}"
        );
    }
    let launch = permuted::launch(&device, Grid::linear(9), (&mut device.zeros(9)?, &order));
    refused(launch, "but its permutation has 2048");
    let new = |places: &[u32]| Permutation::new(&device, places);
    refused(
        new(&[2, 0, 2]),
        "element 2 of a permutation of 3 is 2, which an earlier one is too",
    );
    refused(
        new(&[0, 2]),
        "element 1 of a permutation of 2 is 2, which is past the end",
    );
    permuted::launch(
        &device,
        Grid::linear(1),
        (&mut device.zeros(0)?, &new(&[])?),
    )
}

#[test]
fn a_thread_writes_its_own_colour_and_reads_the_other() -> Result<()> {
    fn check<const D: usize, const HALO: usize>(shape: [usize; D], step: [isize; D]) -> Result<()> {
        let start = codes(shape, 0);
        for (colour, parity) in [(Colour::Red, 0), (Colour::Black, 1)] {
            let expected = Vec::from_iter(positions(shape).map(|position| {
                let other = std::array::from_fn(|k| position[k].wrapping_add_signed(step[k]));
                let read = if (0..D).all(|k| other[k] < shape[k]) {
                    code::<D>(other)
                } else {
                    7
                };
                match is_inside(position, shape, HALO)
                    && position.iter().sum::<usize>() % 2 == parity
                {
                    true => 2 * code(position) + read,
                    false => code(position),
                }
            }));
            for device in [device(), Device::checked()?] {
                for grid in GRIDS.into_iter().chain([Grid::covering(shape)]) {
                    let mut out = device.upload(&start)?;
                    red_black::launch::<D, HALO>(&device, grid, step, (&mut out, shape, colour))?;
                    assert_eq!(
                        out.download()?,
                        expected,
                        "{colour:?} of {shape:?} in {grid}"
                    );
                }
            }
        }
        Ok(())
    }
    check::<1, 0>([37], [-1])?;
    for shape in [[7, 6], [8, 5], [3, 3], [2, 9], [0, 0]] {
        check::<2, 1>(shape, [0, 1])?;
        check::<2, 1>(shape, [-2, 1])?;
    }
    check::<3, 0>([5, 4, 3], [1, 1, -1])?;
    check::<4, 1>([5, 4, 3, 4], [0, 0, 0, 1])?;

    let (device, grid) = (device(), Grid::plane([4, 4]));
    red_black::launch::<2, 1>(
        &device,
        grid,
        [1, 1],
        (&mut device.zeros(16)?, [4, 4], Colour::Red),
    )?;
    refused(
        device.synchronize(),
        "the cell at [1, 1] has this one's colour",
    );
    beyond_the_edge::launch(&device, grid, (&mut device.zeros(16)?, [4, 4], Colour::Red))?;
    refused(
        device.synchronize(),
        "the cell at [2, -1] from this one is outside the box",
    );
    Ok(())
}
