use warpsmith::{Buffer, Device, Grid, Result};
use warpsmith_tests::elementwise::{
    Quad, add_index, copy_quads, positions, roots, saxpy, sum_quads,
};
use warpsmith_tests::names;

use crate::device;

#[test]
fn saxpy_by_position_and_by_name() -> Result<()> {
    let device = device();
    let x = device.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = device.zeros::<f32>(3)?;
    saxpy::launch(&device, Grid::linear(3), 2.0, &x, &mut y)?;
    saxpy::params()
        .y(&mut y)
        .x(&x)
        .a(2.0)
        .launch(&device, Grid::linear(3))?;
    assert_eq!(y.download()?, [4.0, 8.0, 12.0]);
    Ok(())
}

#[test]
fn complete_parameters_can_be_changed_and_launched_again() -> Result<()> {
    let (device, grid) = (device(), Grid::linear(2));
    let x = device.upload(&[1.0f32, 2.0])?;
    let (mut y, mut z) = (device.zeros::<f32>(2)?, device.zeros::<f32>(2)?);
    let mut params = saxpy::params().a(1.0).x(&x).y(&mut y);
    for a in [10.0, 100.0] {
        params.launch(&device, grid)?;
        params = params.a(a);
    }
    let params = params.y(&mut z);
    assert_eq!(y.download()?, [11.0, 22.0]);
    params.launch(&device, grid)?;
    assert_eq!(z.download()?, [100.0, 200.0]);
    Ok(())
}

#[test]
fn a_borrowed_buffer_can_be_launched_on_twice() -> Result<()> {
    fn twice(device: &Device, values: &mut Buffer<u64>) -> Result<()> {
        add_index::launch(device, Grid::linear(3), values)?;
        add_index::launch(device, Grid::linear(3), values)
    }
    let device = device();
    let mut values = Box::new(device.zeros(3)?);
    twice(&device, &mut values)?;
    assert_eq!(values.download()?, [0, 2, 4]);
    Ok(())
}

#[test]
fn every_shape_of_launch_visits_each_element_once() -> Result<()> {
    let device = device();
    for grid in [
        Grid::linear(1).block([1, 1, 1]),
        Grid::linear(100),
        Grid::linear(5000).block([1024, 1, 1]),
        Grid::linear(100_000).block([33, 1, 1]),
        Grid::blocks([3, 2, 5]).block([7, 3, 2]),
        Grid::blocks([1, 1, 9]).block([1, 1, 64]),
    ] {
        let mut values = device.zeros::<u64>(5000)?;
        add_index::launch(&device, grid, &mut values)?;
        assert!(values.download()?.into_iter().eq(0..5000), "{grid:?}");
    }
    Ok(())
}

#[test]
fn threads_know_where_they_are() -> Result<()> {
    let device = device();
    let mut out = device.zeros(24 * 30)?;
    positions::launch(&device, Grid::blocks([2, 3, 4]).block([5, 2, 3]), &mut out)?;
    let place = |i: u32, [x, y, _]: [u32; 3]| [i % x, i / x % y, i / x / y];
    let (block, grid) = ([5, 2, 3], [2, 3, 4]);
    let expected = (0..720).map(|i| [place(i % 30, block), place(i / 30, grid), block, grid]);
    assert_eq!(out.download()?, expected.collect::<Vec<_>>());
    Ok(())
}

#[test]
fn a_launch_beyond_a_limit_names_it() -> Result<()> {
    let device = device();
    let mut values = device.zeros::<u64>(2)?;
    for (grid, expected) in [
        (
            Grid::blocks([0, 1, 1]),
            "the grid's x is 0, but must be from 1 to 2147483647",
        ),
        (
            Grid::blocks([1, 65_536, 1]),
            "the grid's y is 65536, but must be from 1 to 65535",
        ),
        (
            Grid::blocks([(1 << 32) + 1, 1, 1]),
            "the grid's x is 4294967297",
        ),
        (
            Grid::linear(usize::MAX),
            "the grid's x is 72057594037927936",
        ),
        (Grid::linear(1).block([0, 1, 1]), "the block's x is 0"),
        (
            Grid::linear(1).block([1, 1, 65]),
            "the block's z is 65, but must be from 1 to 64",
        ),
        (
            Grid::linear(1).block([64, 32, 1]),
            "threads in a block is 2048, but must be from 1 to 1024",
        ),
        (
            Grid::blocks([1 << 30, 65_535, 65_535]),
            "must be from 1 to 9223372036854775807",
        ),
    ] {
        let error = add_index::launch(&device, grid, &mut values)
            .unwrap_err()
            .to_string();
        assert!(
            error.contains(expected) && error.contains("add_index"),
            "{error}"
        );
    }
    assert_eq!(values.download()?, [0, 0]);
    Ok(())
}

#[test]
fn a_kernel_with_its_own_block_refuses_another() -> Result<()> {
    let device = device();
    let grid = Grid::linear(1).block([64, 1, 1]);
    let error = names::a::apply::launch(&device, grid, &mut device.zeros(1)?).unwrap_err();
    assert!(
        error.to_string().ends_with("it is written for [32, 1, 1]"),
        "{error}"
    );
    Ok(())
}

#[test]
fn square_roots_are_correctly_rounded() -> Result<()> {
    let device = device();
    let x: Vec<f32> = (0..1000).map(|i| f32::from_bits(i * 2_139_000)).collect();
    let (mut single, mut double) = (device.zeros(1000)?, device.zeros(1000)?);
    roots::launch(
        &device,
        Grid::linear(1000),
        &device.upload(&x)?,
        &mut single,
        &mut double,
    )?;
    assert!(
        single
            .download()?
            .into_iter()
            .eq(x.iter().map(|x| x.sqrt()))
    );
    assert!(
        double
            .download()?
            .into_iter()
            .eq(x.iter().map(|&x| f64::from(x).sqrt()))
    );
    Ok(())
}

#[test]
fn aligned_records_are_copied_whole() -> Result<()> {
    let device = device();
    let quads: Vec<_> = (0..1024)
        .map(|i| Quad([0, 1, 2, 3].map(|j| (i + j) as f32)))
        .collect();
    let mut copy = device.zeros(1024)?;
    copy_quads::launch(
        &device,
        Grid::linear(1024),
        &device.upload(&quads)?,
        &mut copy,
    )?;
    assert_eq!(copy.download()?, quads);
    let mut sums = device.zeros(1024)?;
    sum_quads::launch(&device, Grid::linear(1024), &copy, &mut sums)?;
    assert_eq!(
        sums.download()?,
        Vec::from_iter((0..1024).map(|i| (4 * i + 6) as f32))
    );
    Ok(())
}

#[test]
fn kernels_are_known_by_their_whole_path() -> Result<()> {
    let device = device();
    let result = |launch: fn(&Device, Grid, &mut Buffer<u32>) -> Result<()>| {
        let mut values = device.upload(&[1, 2, 3])?;
        launch(&device, Grid::linear(3), &mut values)?;
        values.download()
    };
    assert_eq!(result(names::b::apply::launch)?, [10, 20, 30]);
    assert_eq!(result(names::a::apply::launch)?, [2, 3, 4]);
    assert_eq!(result(names::größe::launch)?, [7; 3]);
    assert_eq!(result(names::r#loop::launch)?, [8; 3]);
    Ok(())
}

#[test]
fn kernels_share_a_static() -> Result<()> {
    let device = device();
    let mut count = device.zeros(1)?;
    names::visit::launch(&device, Grid::blocks([2, 1, 1]))?;
    names::visits::launch(&device, Grid::linear(1), &mut count)?;
    assert_eq!(count.download()?, [100 + 2 * 256]);
    Ok(())
}
