//! Where in a tensor a tile comes from, and the instructions that copy it.

use core::marker::PhantomData;

use warpsmith_abi::tensor_map::{GLOBAL_ALIGN, SHARED_ALIGN};

use super::barrier::Barrier;
use super::memory::Region;
use super::tile::{SharedTile, Tiles, take};
use crate::{Plain, TensorMap, cluster, ptx, unrolled};

/// The most panels of 128 bytes in a row of a tile.
const MOST_PANELS: usize = 8;

/// A tile of a [`TensorMap`] that is yet to be copied, from [`TensorMap::tile`].
#[derive(Clone, Copy)]
pub struct TileAt<'a, T, const D: usize, const ROWS: usize, const COLUMNS: usize> {
    map: u64,
    corner: [i32; D],
    elements: PhantomData<&'a [T]>,
}

impl<'a, T, const D: usize, const ROWS: usize, const COLUMNS: usize, G>
    TensorMap<'a, T, D, ROWS, COLUMNS, G>
{
    /// The tile whose first element is at `corner`, which is `[column, row, ..]`. What it has outside the tensor is
    /// zeros. Panics unless the column is a multiple of 16 bytes.
    #[inline(always)]
    #[track_caller]
    pub fn tile(&self, corner: [usize; D]) -> TileAt<'a, T, D, ROWS, COLUMNS> {
        check_column::<T>(corner[0]);
        let mut signed = [0; D];
        // A coordinate too large for an `i32` is outside the tensor. So is `i32::MIN`, which therefore gives the same
        // zeros.
        unrolled!(for k in 0..D => signed[k] = corner[k].try_into().unwrap_or(i32::MIN));
        self.signed_tile(signed)
    }

    /// As [`tile`](Self::tile), for a corner that may be before the tensor's start, as that of a halo is.
    #[inline(always)]
    #[track_caller]
    pub fn signed_tile(&self, corner: [i32; D]) -> TileAt<'a, T, D, ROWS, COLUMNS> {
        check_column::<T>(corner[0] as usize);
        TileAt {
            map: self.address(),
            corner,
            elements: PhantomData,
        }
    }
}

#[inline(always)]
#[track_caller]
pub(super) fn check_column<T>(column: usize) {
    assert!(
        column.is_multiple_of(GLOBAL_ALIGN as usize / size_of::<T>()),
        "a tile must start at a column that is a multiple of 16 bytes"
    );
}

/// A tiled copy of `$rank` dimensions at `$corner`. `$head` ends with the map, and `$tail` follows the coordinates.
macro_rules! copy_tile {
    ($corner:expr, $head:literal, $tail:literal, $($operands:tt)*) => {{
        let corner: &[i32] = &$corner;
        match *corner {
            [x, y] => copy_tile!(@ "2d", $head, "{x}, {y}", $tail, [x y], $($operands)*),
            [x, y, z] => copy_tile!(@ "3d", $head, "{x}, {y}, {z}", $tail, [x y z], $($operands)*),
            [x, y, z, u] => copy_tile!(@ "4d", $head, "{x}, {y}, {z}, {u}", $tail, [x y z u], $($operands)*),
            [x, y, z, u, v] => copy_tile!(@ "5d", $head, "{x}, {y}, {z}, {u}, {v}", $tail, [x y z u v], $($operands)*),
            _ => unreachable!("a tensor map has 2 to 5 dimensions"),
        }
    }};
    (@ $rank:literal, $head:literal, $list:literal, $tail:literal, [$($axis:ident)*], $($operands:tt)*) => {
        ptx!(
            concat!("cp.async.bulk.tensor.", $rank, $head, ", {{", $list, "}}]", $tail),
            $($operands)*, $($axis = in(reg32) $axis,)* options(nostack)
        )
    };
}
#[cfg(feature = "half")]
pub(super) use copy_tile;

/// What can fill the tiles `S` of a stage.
///
/// | to fill | give |
/// |---|---|
/// | a [`SharedTile`] | a [`TileAt`] of its shape, or an array of lower ones, which are stacked |
/// | one that several blocks share | the same for this block's share of the rows |
/// | a tuple of tiles | a tuple of those |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot fill a stage of `{S}`",
    note = "each tile of the stage needs a `map.tile(..)` with its element type and its number of columns"
)]
pub trait Source<S: Tiles>: Sealed {
    /// Starts copies of all the bytes of `S`, or this block's share of them.
    ///
    /// # Safety
    ///
    /// Nothing may be using the region in any block that gets the copies, and `full` must be initialised there.
    #[doc(hidden)]
    unsafe fn copy(self, to: Region, full: Barrier);
}

/// Seals [`Source`], because a stage's barrier relies on exactly the stage's bytes being copied.
pub trait Sealed {}

impl<T, const D: usize, const ROWS: usize, const COLUMNS: usize> Sealed
    for TileAt<'_, T, D, ROWS, COLUMNS>
{
}

impl<S: Sealed, const N: usize> Sealed for [S; N] {}

impl<
    T: Plain,
    const D: usize,
    const R: usize,
    const ROWS: usize,
    const COLUMNS: usize,
    const BLOCKS: usize,
> Source<SharedTile<T, ROWS, COLUMNS, BLOCKS>> for TileAt<'_, T, D, R, COLUMNS>
{
    #[inline(always)]
    unsafe fn copy(self, to: Region, full: Barrier) {
        // SAFETY: the caller's promise.
        unsafe { Source::<SharedTile<T, ROWS, COLUMNS, BLOCKS>>::copy([self], to, full) }
    }
}

impl<
    T: Plain,
    const D: usize,
    const R: usize,
    const N: usize,
    const ROWS: usize,
    const COLUMNS: usize,
    const BLOCKS: usize,
> Source<SharedTile<T, ROWS, COLUMNS, BLOCKS>> for [TileAt<'_, T, D, R, COLUMNS>; N]
{
    #[inline(always)]
    unsafe fn copy(self, to: Region, full: Barrier) {
        let panels = const {
            let panels = SharedTile::<T, ROWS, COLUMNS, BLOCKS>::PANELS;
            assert!(
                R * N * BLOCKS == ROWS,
                "the tiles that fill a `SharedTile` must have its rows, divided by the blocks that share it"
            );
            assert!(
                R == ROWS || R.is_multiple_of(8) && (R * panels.width).is_multiple_of(SHARED_ALIGN),
                "a part of a `SharedTile` must have a multiple of 8 rows"
            );
            assert!(
                panels.count <= MOST_PANELS,
                "a row of a `SharedTile` has at most 1024 bytes"
            );
            panels
        };
        let rank = if BLOCKS > 1 { cluster::rank() } else { 0 };
        let share = to.skip(rank as u32, R * N * panels.width);
        unrolled!(for part in 0..N => unrolled!(for panel in 0..MOST_PANELS => if panel < panels.count {
            let TileAt { map, mut corner, .. } = self[part];
            corner[0] = corner[0].wrapping_add((panel * panels.width / size_of::<T>()) as i32);
            let to = share.skip(1, panel * panels.stride + part * R * panels.width).address;
            // SAFETY: the box is this part of this panel, which is aligned for its swizzle, and the map bounds the reads.
            unsafe {
                match BLOCKS {
                    1 => copy_tile!(
                        corner, ".shared::cluster.global.mbarrier::complete_tx::bytes [{to}], [{map}", ", [{full}];",
                        to = in(reg32) to, map = in(reg64) map, full = in(reg32) full.0
                    ),
                    _ => copy_tile!(
                        corner,
                        ".shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [{to}], [{map}",
                        ", [{full}], {blocks};",
                        to = in(reg32) to, map = in(reg64) map, full = in(reg32) full.0,
                        blocks = in(reg16) (1u16 << BLOCKS) - 1
                    ),
                }
            }
        }));
    }
}

macro_rules! tuple {
    ($($source:ident $tile:ident $index:tt),*) => {
        impl<$($source: Sealed),*> Sealed for ($($source,)*) {}

        impl<$($tile: Tiles, $source: Source<$tile>),*> Source<($($tile,)*)> for ($($source,)*) {
            #[inline(always)]
            unsafe fn copy(self, mut to: Region, full: Barrier) {
                // SAFETY: the caller's promise covers each tile.
                $(unsafe { self.$index.copy(take::<$tile>(&mut to), full) };)*
            }
        }
    };
}

tuple!(P A 0, Q B 1);
tuple!(P A 0, Q B 1, R C 2);
tuple!(P A 0, Q B 1, R C 2, S D 3);
