//! `ndarray` to and from buffers.

use ndarray::{Array, Array2, Array3, ArrayView3, ShapeBuilder, arr0, array, s};
use warpsmith::{Device, Grid, Plain, Result};
use warpsmith_integration_tests::label;

use crate::refused;

fn numbered(shape: impl ShapeBuilder<Dim = ndarray::Ix3>) -> Array3<u32> {
    Array::from_shape_fn(shape, |(z, y, x)| (z * 1_000_000 + y * 1000 + x) as u32)
}

fn views(array: &Array3<u32>) -> Vec<ArrayView3<'_, u32>> {
    let orders = [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ];
    let parts = [
        array.view(),
        array.slice(s![..;-1, ..;-1, ..;-1]),
        array.slice(s![1.., ..;2, 1..;-3]),
        array.slice(s![1..2, .., 2..3]),
        array.slice(s![.., 1..1, ..]),
    ];
    let permuted = parts
        .iter()
        .flat_map(|part| orders.map(|it| part.permuted_axes(it)));
    permuted.collect()
}

#[test]
fn a_kernel_finds_each_element_at_the_reversed_index() -> Result<()> {
    let (device, row) = (Device::best()?, array![7, 8, 9]);
    let (by_rows, by_columns) = (numbered((3, 4, 5)), numbered((3, 4, 5).f()));
    let broadcast = row.broadcast((2, 4, 3)).unwrap();
    for view in [views(&by_rows), views(&by_columns), vec![broadcast]].concat() {
        let (input, shape) = device.upload_array(&view)?;
        let mut out = device.zeros(input.len())?;
        label::launch(
            &device,
            Grid::covering(shape),
            (&input, shape),
            (&mut out, shape),
        )?;
        let expected = Array::from_shape_fn(view.dim(), |(z, y, x)| {
            [view[[z, y, x]], x as u32, y as u32, z as u32]
        });
        assert_eq!(out.download_array(shape)?, expected, "{view:?}");
    }
    Ok(())
}

#[test]
fn views_that_are_copied_box_by_box_keep_their_order() -> Result<()> {
    let (device, array) = (Device::best()?, numbered((23, 41, 67)));
    for view in views(&array) {
        let mut buffer = device.zeros(view.len())?;
        buffer.upload_array(&view.into_dyn())?;
        assert!(buffer.download()?.iter().eq(&view), "{:?}", view.strides());
    }
    Ok(())
}

#[test]
fn a_scalar_and_padded_elements_come_back() -> Result<()> {
    #[derive(Clone, Copy, Debug, PartialEq, Plain)]
    #[repr(C)]
    struct Padded(u8, u64);

    let device = Device::best()?;
    let (buffer, shape) = device.upload_array(&arr0(5.0))?;
    assert_eq!(buffer.download_array(shape)?, arr0(5.0));
    let array = Array2::from_shape_fn((2, 3), |(y, x)| Padded(y as u8, x as u64));
    let (buffer, shape) = device.upload_array(&array.t())?;
    assert_eq!(shape, [2, 3]);
    assert_eq!(buffer.download_array(shape)?, array.t());
    Ok(())
}

#[test]
fn shapes_that_do_not_fit_are_refused() -> Result<()> {
    let (device, array) = (Device::best()?, Array2::<u8>::zeros((2, 4)));
    let mut buffer = device.zeros::<u8>(6)?;
    refused(
        buffer.download_array([4, 2]),
        "6 elements cannot be an array of the shape [4, 2]",
    );
    refused(
        buffer.download_array([(1 << 63) + 3, 2]),
        "cannot be an array",
    );
    refused(
        device.zeros::<u8>(0)?.download_array([0, usize::MAX]),
        "cannot be an array",
    );
    refused(buffer.upload_array(&array), "has 6 elements");
    refused(buffer.upload_array(&array.t()), "has 6 elements");
    let vast = array.broadcast((1 << 50, 2, 4)).unwrap();
    refused(device.upload_array(&vast), "no room");
    Ok(())
}
