//! The shape of a launch, and its limits.

use super::backend::{Properties, Shape};
use super::error::{Error, Result};

/// The threads of a block when neither the kernel nor the launch says.
const DEFAULT_BLOCK: [usize; 3] = [256, 1, 1];

/// How many threads a launch has, and how they are cut into blocks.
///
/// ```
/// use warpsmith::Grid;
///
/// let for_elements = Grid::linear(10_000);
/// let in_small_blocks = Grid::linear(10_000).block([64, 1, 1]);
/// let explicit = Grid::blocks([8, 8, 1]).block([16, 16, 1]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    extent: Extent,
    block: Option<[usize; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Extent {
    Threads(usize),
    Blocks([usize; 3]),
}

impl Grid {
    /// Enough blocks, in a row, for one thread to each of `elements`. For none, nothing runs.
    pub const fn linear(elements: usize) -> Self {
        Self {
            extent: Extent::Threads(elements),
            block: None,
        }
    }

    /// This many blocks along x, y and z.
    pub const fn blocks(blocks: [usize; 3]) -> Self {
        Self {
            extent: Extent::Blocks(blocks),
            block: None,
        }
    }

    /// Sets the threads of a block along x, y and z. Otherwise a block is the kernel's own, or 256.
    #[must_use]
    pub const fn block(mut self, threads: [usize; 3]) -> Self {
        self.block = Some(threads);
        self
    }

    /// The shape to launch, if there is anything to run. `max_threads` is the compiled kernel's limit.
    pub(super) fn resolve(
        self,
        kernel: &'static str,
        required: Option<[usize; 3]>,
        max_threads: u32,
        device: &Properties,
    ) -> Result<Option<Shape>> {
        if let (Some(asked), Some(required)) = (self.block, required)
            && asked != required
        {
            return Err(Error::BlockSize {
                kernel,
                asked,
                required,
            });
        }
        let within = |what, value: u128, limit: u64| match (1..=limit.into()).contains(&value) {
            true => Ok(value as u64),
            false => Err(Error::Limit {
                kernel,
                what,
                value,
                limit,
            }),
        };
        let axes = |names: [_; 3], values: [usize; 3], limits: [u32; 3]| {
            let axis = |i: usize| within(names[i], values[i] as u128, limits[i].into());
            Ok([axis(0)? as u32, axis(1)? as u32, axis(2)? as u32])
        };
        let product = |extents: [u32; 3]| extents.map(u128::from).iter().product::<u128>();

        let block = self.block.or(required).unwrap_or(DEFAULT_BLOCK);
        let names = ["the block's x", "the block's y", "the block's z"];
        let block = axes(names, block, device.max_block)?;
        let threads = within(
            "the number of threads in a block",
            product(block),
            max_threads.into(),
        )?;
        let grid = match self.extent {
            Extent::Threads(0) => return Ok(None),
            Extent::Threads(elements) => [elements.div_ceil(threads as usize), 1, 1],
            Extent::Blocks(blocks) => blocks,
        };
        let grid = axes(
            ["the grid's x", "the grid's y", "the grid's z"],
            grid,
            device.max_grid,
        )?;
        // `Out` adds this to an index, and must not wrap.
        within(
            "the number of threads",
            product(grid) * product(block),
            i64::MAX as u64,
        )?;
        Ok(Some(Shape { grid, block }))
    }
}
