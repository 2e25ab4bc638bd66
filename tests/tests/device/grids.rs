use warpsmith::{CachePreference, Grid, Parameters, Result};
use warpsmith_tests::elementwise::{add_index, positions};
use warpsmith_tests::stepping::mirror;

use crate::modules::portable;
use crate::{device, refused};

#[test]
fn elements_are_covered_by_whole_blocks() {
    for (grid, blocks, block) in [
        (Grid::linear(10_000), [40, 1, 1], [256, 1, 1]),
        (
            Grid::linear((1 << 32) + 5),
            [(1 << 24) + 1, 1, 1],
            [256, 1, 1],
        ),
        (Grid::linear(256), [1, 1, 1], [256, 1, 1]),
        (
            Grid::linear(257).block(Grid::TINY_BLOCK),
            [5, 1, 1],
            [64, 1, 1],
        ),
        (
            Grid::linear(1000).cluster([3, 1, 1]),
            [6, 1, 1],
            [256, 1, 1],
        ),
        (Grid::plane([1024, 768]), [64, 48, 1], [16, 16, 1]),
        (
            Grid::plane([100, 9]).block([32, 8, 1]),
            [4, 2, 1],
            [32, 8, 1],
        ),
        (Grid::volume([64, 65, 5]), [8, 9, 2], [8, 8, 4]),
    ] {
        let shape = grid.shape().unwrap();
        assert_eq!((shape.grid, shape.block), (blocks, block), "{grid}");
    }
    let large = Grid::blocks([1 << 30, 1 << 10, 2])
        .block(Grid::MAX_BLOCK)
        .shape()
        .unwrap();
    assert_eq!((large.blocks(), large.threads()), (1 << 41, 1 << 51));
    assert_eq!(
        [Grid::resident().shape(), Grid::linear(usize::MAX).shape()],
        [None, None]
    );
}

#[test]
fn a_kernel_sees_the_shape_that_was_promised() -> Result<()> {
    let device = device();
    let (function, mut out) = (positions::function(&device)?, device.zeros(1)?);
    for grid in [
        Grid::plane([40, 17]),
        Grid::volume([9, 1, 5]),
        Grid::resident(),
        Grid::strided(3000),
        Grid::linear(3000).best_block(),
    ] {
        positions::launch(&device, grid, &mut out)?;
        let ([_, _, block, blocks], shape) = (out.download()?[0], function.shape(grid)?.unwrap());
        assert_eq!((blocks, block), (shape.grid, shape.block), "{grid}");
    }
    Ok(())
}

#[test]
fn no_elements_along_any_axis_run_nothing() -> Result<()> {
    let device = device();
    let mut values = device.zeros(2)?;
    for grid in [
        Grid::linear(0),
        Grid::plane([5, 0]),
        Grid::volume([0, 5, 5]),
    ] {
        device.time(|| add_index::launch(&device, grid, &mut values))?;
    }
    assert_eq!(values.download()?, [0, 0]);
    Ok(())
}

#[test]
fn a_strided_grid_is_linear_until_it_fills_the_device() -> Result<()> {
    let function = positions::function(&device())?;
    let full = Grid::resident().block(Grid::DEFAULT_BLOCK);
    for (elements, same) in [
        (0, Grid::linear(0)),
        (257, Grid::linear(257)),
        (usize::MAX, full),
    ] {
        let shape = function.shape(Grid::strided(elements))?;
        assert_eq!(shape, function.shape(same)?, "{elements}");
    }
    Ok(())
}

#[test]
fn a_resident_grid_fills_the_device() -> Result<()> {
    let device = device();
    let (limits, function) = (device.properties(), portable(&device)?.function("nothing")?);
    let shape = function.shape(Grid::resident())?.unwrap();
    assert_eq!(
        shape.threads(),
        u64::from(limits.multiprocessors * limits.threads_per_multiprocessor)
    );
    assert_eq!(function.occupancy(Grid::resident())?.fraction, 1.0);

    let in_warps = function.occupancy(Grid::resident().block([32, 1, 1]))?;
    assert_eq!(
        in_warps.blocks_per_multiprocessor,
        limits.blocks_per_multiprocessor
    );
    let greedy =
        function.occupancy(Grid::linear(1).shared_bytes(limits.shared_per_block_opt_in))?;
    assert_eq!(
        (greedy.threads_per_block, greedy.blocks_per_multiprocessor),
        (256, 1)
    );
    Ok(())
}

#[test]
fn a_typed_kernel_has_attributes_and_keeps_its_own_block() -> Result<()> {
    let device = device();
    let function = mirror::function(&device)?;
    function.set_cache_preference(CachePreference::Shared)?;
    let attributes = function.attributes();
    assert!(
        attributes.shared_bytes >= 256 && attributes.max_threads >= 64,
        "{attributes:?}"
    );
    assert_eq!(
        attributes.registers.is_none(),
        device.properties().is_simulator
    );
    assert_eq!(function.shape(Grid::resident())?.unwrap().block, [64, 1, 1]);
    Ok(())
}

#[test]
fn launch_bounds_lower_the_default_block_and_refuse_a_larger_one() -> Result<()> {
    let function = portable(&device())?.function("shared_size")?;
    let block = |grid| function.shape(grid).map(|shape| shape.unwrap().block);
    assert_eq!(
        [block(Grid::linear(1))?, block(Grid::plane([1, 1]))?],
        [[96, 1, 1], [16, 6, 1]]
    );
    refused(
        block(Grid::linear(1).block(Grid::SMALL_BLOCK)),
        "threads in a block is 128, but must be from 1 to 96",
    );
    Ok(())
}

#[test]
fn dynamic_shared_memory_reaches_the_limit_with_no_opt_in() -> Result<()> {
    let device = device();
    let (function, mut size) = (
        portable(&device)?.function("shared_size")?,
        device.zeros::<u32>(1)?,
    );
    let parameters = Parameters::from_values([(&mut size).into()])?;
    // SAFETY: the kernel writes one word.
    let launch = |grid| unsafe { function.launch(&device, grid, &parameters) };
    let (limit, one) = (device.properties().shared_per_block_opt_in, Grid::linear(1));
    assert_eq!(function.attributes().shared_bytes, 1024);
    for words in [3, 47 * 256, 47 * 256 + 1, limit / 4 - 256, 5] {
        launch(one.shared::<f32>(words))?;
        assert_eq!(size.download()?, [4 * words as u32]);
    }
    let expected = format!(
        "1024 static and {} dynamic bytes of shared memory, but the limit is {limit}",
        limit - 1023
    );
    refused(launch(one.shared_bytes(limit - 1023)), &expected);
    refused(
        launch(one.shared::<u32>((1 << 62) + 1)),
        "bytes of shared memory",
    );
    Ok(())
}
