//! One product for each type, swizzle and transpose. Each copies two whole matrices, and multiplies views of them.

use half::{bf16, f16};
use warpsmith::hopper::{Pipeline, SharedTile, WarpGroups};
use warpsmith::mma::Sums;
use warpsmith::prelude::*;
use warpsmith::{F8E4M3, F8E5M2, TensorMap};

macro_rules! products {
    ($($name:ident($a:ident: $A:ty [$a_rows:literal, $a_columns:literal], $b:ident: $B:ty [$b_rows:literal, $b_columns:literal])
        -> $n:literal { $left:expr, $right:expr })*) => {$(
        #[kernel(block = 256, target = "sm_90a")]
        pub fn $name(
            $a: TensorMap<$A, 2, $a_rows, $a_columns>,
            $b: TensorMap<$B, 2, $b_rows, $b_columns>,
            c: TensorCells<f32, 2>,
        ) {
            type Tiles = (SharedTile<$A, $a_rows, $a_columns>, SharedTile<$B, $b_rows, $b_columns>);
            WarpGroups::<Pipeline<Tiles, 1>, 1>::run(
                |filler| filler.fill(($a.tile([0, 0]), $b.tile([0, 0]))),
                |group, stages| {
                    let stage = stages.take();
                    let ($a, $b) = &*stage;
                    let sums: Sums<$n, 4> = group.multiply($left, $right).wait();
                    sums.for_each_pair(|row, column, pair| {
                        c.set([column, row], pair[0]);
                        c.set([column + 1, row], pair[1]);
                    });
                },
            );
        }
    )*};
}

products! {
    wide_rows(a: f16 [64, 128], b: f16 [48, 128]) -> 3 { a.view(), b.view().transposed() }
    wide_columns(a: bf16 [32, 64], b: bf16 [32, 128]) -> 8 { a.view().transposed(), b.view() }
    rows_and_columns_of_64_bytes(a: f16 [64, 32], b: f16 [32, 32]) -> 2 { a.view(), b.view() }
    rows_and_columns_of_32_bytes(a: bf16 [64, 16], b: bf16 [16, 16]) -> 1 { a.view(), b.view() }
    parts(a: f16 [128, 192], b: f16 [96, 128]) -> 4 {
        a.view().rows::<64>(1).columns::<48>(1), b.view().columns::<64>(1).rows::<48>(1)
    }
    single(a: f32 [64, 64], b: f32 [16, 64]) -> 1 { a.view(), b.view().transposed() }
    bytes(a: F8E4M3 [64, 64], b: F8E5M2 [32, 64]) -> 2 { a.view(), b.view().transposed() }
}
