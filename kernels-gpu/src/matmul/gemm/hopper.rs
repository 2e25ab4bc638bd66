//! The product by tiled copies and `wgmma`, on sm_90a, for matrices whose rows are aligned to 16 bytes.
//!
//! A cluster of two blocks makes 256 by 256 elements of C at a time, and goes on to the next such tile while the last
//! one is being stored. Each block has 128 of the rows. The two share their tiles of B by multicast.
//!
//! Every copy is a box of 64 rows by 128 bytes. For 16-bit types that is square, so one kernel serves all four
//! transposes: they differ only in the boxes' corners, and in the views of the main loop.

use half::{bf16, f16};
use warpsmith::hopper::{
    Consumer, Outlet, OutletMap, Pipeline, SharedTile, Stages, TileAt, WarpGroups,
};
use warpsmith::mma::Sums;
use warpsmith::prelude::*;
use warpsmith::{F8E4M3, TensorMap};

use super::result::{Destination, Update};
use super::{Epilogue, Factor, Place, Unchanged};
use crate::matmul::{Shape, TileShape};
use crate::tile_io::{Output, share};

/// The blocks of a cluster.
pub const BLOCKS: usize = 2;
/// The rows of a box, and of a consumer's sums.
const BOX: usize = 64;
/// This many stages, together with the staging buffers for C, fill the shared memory.
const STAGES: usize = 4;
/// What a cluster makes at a time. A stage's depth is 128 bytes, whatever the type.
pub const TILE: TileShape = TileShape {
    rows: 256,
    columns: 256,
    depth: 64,
    stages: STAGES,
};

type Tiles<T, const DEPTH: usize> = (SharedTile<T, 128, DEPTH>, SharedTile<T, 256, DEPTH, BLOCKS>);
pub type Groups<T, const DEPTH: usize> = WarpGroups<(Pipeline<Tiles<T, DEPTH>, STAGES>, Outlet), 2>;

/// A or B, for all the products of a batch.
#[derive(Clone, Copy, Parameter)]
pub struct Mapped<'a, T: Factor, const DEPTH: usize> {
    /// Its matrices as they are stored. If all the products share one, it has only that.
    pub map: TensorMap<'a, T, 3, BOX, DEPTH, Strided<3>>,
    /// Whether the product's depth is the contiguous axis.
    pub is_by_depth: bool,
}

/// What a [`Destination`] has, with a tensor map for C.
#[derive(Clone, Copy, Parameter)]
#[allow(missing_docs, reason = "they are those of a `Destination`")]
pub struct MappedDestination<'a, O: Output, E: Epilogue> {
    pub c: OutletMap<'a, O, 3, Strided<3>>,
    pub update: Update<'a, E>,
}

/// The kernel for `f16` and `bf16`, with any transposes.
#[kernel(block = Groups::<f16, 64>::THREADS, cluster = BLOCKS, target = "sm_90a", instances(
    <f16, f32, Unchanged>, <f16, f16, Unchanged>,
    <bf16, f32, Unchanged>, <bf16, bf16, Unchanged>,
))]
pub fn gemm_sm90<T: Factor, O: Output, E: Epilogue>(
    a: Mapped<T, 64>,
    b: Mapped<T, 64>,
    destination: MappedDestination<O, E>,
) {
    run(
        a,
        b,
        destination,
        #[inline(always)]
        |group, stages, steps| {
            macro_rules! accumulate {
                ($a:ident => $left:expr, $b:ident => $right:expr) => {
                    group.accumulate(stages, steps, |($a, $b)| {
                        let $a = $a.view().rows::<BOX>(group.index());
                        ($left, $right)
                    })
                };
            }
            let sums: Sums<16, 4> = match [a.is_by_depth, b.is_by_depth] {
                [true, true] => accumulate!(a => a, b => b.view().transposed()),
                [true, false] => accumulate!(a => a, b => b.side_by_side::<64, 256>()),
                [false, true] => accumulate!(a => a.transposed(), b => b.view().transposed()),
                [false, false] => {
                    accumulate!(a => a.transposed(), b => b.side_by_side::<64, 256>())
                }
            };
            [sums]
        },
    );
}

/// The kernel for fp8. The tensor cores can read fp8 only with the depth as its contiguous axis.
///
/// They keep only 13 fraction bits of an fp8 sum, so each stage's product is added to the total in ordinary `f32`.
/// Holding both takes twice the registers, so the tile is multiplied in two halves.
#[kernel(block = Groups::<F8E4M3, 128>::THREADS, cluster = BLOCKS, target = "sm_90a", instances(<F8E4M3, bf16, Unchanged>))]
pub fn gemm_fp8_sm90<T: Factor, O: Output, E: Epilogue>(
    a: Mapped<T, 128>,
    b: Mapped<T, 128>,
    destination: MappedDestination<O, E>,
) {
    run(
        a,
        b,
        destination,
        #[inline(always)]
        |group, stages, steps| {
            let mut halves = [Sums::<8, 4>::ZERO; 2];
            group.roll_call();
            unroll!(
                1,
                for _ in 0..steps {
                    let stage = stages.take();
                    let left = stage.0.view().rows::<BOX>(group.index());
                    unrolled!(for half in 0..2 => {
                        let right = stage.1.view().rows::<128>(half).transposed();
                        halves[half] = halves[half].zip(group.multiply(left, right).wait(), |sum, part| sum + part);
                        group.compute(&halves[half]);
                    });
                }
            );
            halves
        },
    );
}

/// Everything that both kernels share. `multiply` is the main loop: it consumes a given number of stages, and
/// returns a consumer's sums in parts that lie side by side.
#[inline(always)]
fn run<
    T: Factor,
    O: Output,
    E: Epilogue,
    const DEPTH: usize,
    const N: usize,
    const PARTS: usize,
>(
    a: Mapped<T, DEPTH>,
    b: Mapped<T, DEPTH>,
    to: MappedDestination<O, E>,
    multiply: impl Fn(Consumer, &mut Stages<Tiles<T, DEPTH>, STAGES>, usize) -> [Sums<N, 4>; PARTS],
) {
    let ([n, m, batches], of_a) = (to.c.shape(), a.map.shape());
    let k = if a.is_by_depth { of_a[0] } else { of_a[1] };
    let (shape, steps) = (Shape { m, n, k }, k.div_ceil(DEPTH));
    let own = cluster::rank() * TILE.rows / BLOCKS;
    let places = share(batches * TILE.tiles(shape), BLOCKS).map(|index| TILE.place(shape, index));
    Groups::<T, DEPTH>::run(
        #[inline(always)]
        |(filler, _)| {
            for [batch, row, column] in places.clone() {
                unroll!(
                    1,
                    for step in 0..steps {
                        filler.fill((
                            a.boxes(batch, row + own, step),
                            b.boxes(batch, column + own, step),
                        ));
                    }
                );
            }
        },
        #[inline(always)]
        |group, (stages, outlet)| {
            let destination = Destination {
                c: to.c.elements(),
                update: to.update,
            };
            for [batch, row, column] in places.clone() {
                let sums = multiply(group, stages, steps);
                let row = row + own + BOX * group.index();
                unrolled!(for part in 0..PARTS => {
                    let column = column + part * Sums::<N, 4>::COLUMNS;
                    let values = destination.values(shape, Place { batch, row, column }, sums[part]);
                    outlet.store(values, to.c, [column, row, batch]);
                });
            }
        },
    );
}

impl<'a, T: Factor, const DEPTH: usize> Mapped<'a, T, DEPTH> {
    /// One step's boxes of the 128 rows of A, or columns of B, from `first` on.
    #[inline(always)]
    fn boxes(self, batch: usize, first: usize, step: usize) -> [TileAt<'a, T, 3, BOX, DEPTH>; 2] {
        // No extent is above `i32::MAX`. A box beyond that wraps to a negative corner, which is outside too.
        let batch = if self.map.shape()[2] == 1 {
            0
        } else {
            batch as i32
        };
        let (depth, first) = ((step * DEPTH) as i32, (first / BOX * BOX) as i32);
        [first, first.wrapping_add(BOX as i32)].map(
            #[inline(always)]
            |across| match self.is_by_depth {
                true => self.map.signed_tile([depth, across, batch]),
                false => self.map.signed_tile([across, depth, batch]),
            },
        )
    }
}
