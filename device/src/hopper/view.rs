//! Parts and transposes of a tile, and the descriptors by which `wgmma` reads them.

use core::marker::PhantomData;

use warpsmith_abi::tensor_map::Swizzle;
use warpsmith_abi::wgmma::{Factor, MOST_STEPS, STEP_BYTES};

use super::SharedTile;
use super::tile::Panels;
use crate::cells::check_index;
use crate::{Plain, generator, unrolled};

/// A matrix of `ROWS` by `COLUMNS` within a [`SharedTile`], as the factor of a product. It borrows the tile's stage.
#[doc(alias = "GmmaDescriptor")]
#[derive(Clone, Copy)]
pub struct View<'s, T, const ROWS: usize, const COLUMNS: usize, O> {
    /// The tile's address, as a descriptor has it.
    chunk: u32,
    /// The row and the column of the tile at which the view starts. Each is a multiple of the view's extent.
    corner: [u32; 2],
    stage: PhantomData<(&'s [T], O)>,
}

/// How a [`View`] lies in its tile: [`ByRows`] or [`ByColumns`].
pub trait Order: Stored {
    /// The order of the view's transpose.
    type Transposed: Order;
}

/// The shape of a view's tile, and whether the view transposes it. It is not exported, which seals [`Order`].
pub trait Stored: Copy {
    const TILE: [usize; 2];
    const IS_TRANSPOSED: bool;
}

macro_rules! orders {
    ($($(#[$doc:meta])* $name:ident, $other:ident, $is_transposed:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $name<const ROWS: usize, const COLUMNS: usize>;

        impl<const ROWS: usize, const COLUMNS: usize> Order for $name<ROWS, COLUMNS> {
            type Transposed = $other<ROWS, COLUMNS>;
        }

        impl<const ROWS: usize, const COLUMNS: usize> Stored for $name<ROWS, COLUMNS> {
            const TILE: [usize; 2] = [ROWS, COLUMNS];
            const IS_TRANSPOSED: bool = $is_transposed;
        }
    )*};
}

orders! {
    /// The view's rows are rows of a tile of this shape.
    ByRows, ByColumns, false;
    /// The view's columns are rows of a tile of this shape.
    ByColumns, ByRows, true;
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const BLOCKS: usize>
    SharedTile<T, ROWS, COLUMNS, BLOCKS>
{
    /// The whole tile.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, ROWS, COLUMNS, ByRows<ROWS, COLUMNS>> {
        View::new(self.region.chunk, [0; 2])
    }

    /// The tile cut into pieces of `R` rows, which are put side by side. Its rows must be 128 bytes.
    ///
    /// This lets one kernel take a matrix either transposed or not, as chosen at run time.
    #[inline(always)]
    pub fn side_by_side<const R: usize, const C: usize>(&self) -> View<'_, T, R, C, ByRows<R, C>> {
        const {
            assert!(
                COLUMNS * size_of::<T>() == 128
                    && ROWS.is_multiple_of(R)
                    && C == ROWS / R * COLUMNS,
                "`side_by_side` needs rows of 128 bytes, and a shape that holds exactly the tile's pieces"
            );
        }
        View::new(self.region.chunk, [0; 2])
    }
}

impl<'s, T, const ROWS: usize, const COLUMNS: usize, O: Order> View<'s, T, ROWS, COLUMNS, O> {
    #[inline(always)]
    fn new(chunk: u32, corner: [u32; 2]) -> Self {
        Self {
            chunk,
            corner,
            stage: PhantomData,
        }
    }

    /// The `R` rows from `R * index` on. `R` must divide `ROWS`. Panics if they are outside the view.
    #[inline(always)]
    #[track_caller]
    pub fn rows<const R: usize>(mut self, index: usize) -> View<'s, T, R, COLUMNS, O> {
        const {
            assert!(
                R > 0 && ROWS.is_multiple_of(R),
                "a part must divide its view evenly"
            );
        }
        check_index(index, ROWS / R);
        self.corner[usize::from(O::IS_TRANSPOSED)] += (R * index) as u32;
        View::new(self.chunk, self.corner)
    }

    /// The `C` columns from `C * index` on. Otherwise as [`rows`](Self::rows).
    #[inline(always)]
    #[track_caller]
    pub fn columns<const C: usize>(self, index: usize) -> View<'s, T, ROWS, C, O> {
        let part = self.transposed().rows::<C>(index);
        View::new(part.chunk, part.corner)
    }

    /// The transpose, which moves nothing.
    #[inline(always)]
    pub fn transposed(self) -> View<'s, T, COLUMNS, ROWS, O::Transposed> {
        View::new(self.chunk, self.corner)
    }

    const PANELS: Panels = Panels::of::<T>(O::TILE[0], O::TILE[1]);

    /// How `wgmma` reads it, if the product's depth lies along its columns.
    pub(super) const FACTOR: Factor = {
        assert!(
            !matches!(Self::PANELS.swizzle, Swizzle::None),
            "the rows of a tile that is multiplied must be 32 or 64 bytes, or a multiple of 128"
        );
        let bytes = COLUMNS * size_of::<T>();
        assert!(
            bytes.is_multiple_of(STEP_BYTES) && bytes <= MOST_STEPS * STEP_BYTES,
            "the depth of a product must be a multiple of 32 bytes, and at most 512"
        );
        if O::IS_TRANSPOSED {
            assert!(
                size_of::<T>() == 2,
                "only `f16` and `bf16` can be multiplied across their tile: for other types, the left factor must be \
                 a tile's view, and the right one the transpose of a view"
            );
            assert!(
                (ROWS * size_of::<T>()).is_multiple_of(Self::PANELS.width),
                "a factor that is read across its tile must take the tile's whole rows, or a multiple of 64 columns"
            );
            Factor::MnMajor
        } else {
            Factor::KMajor
        }
    };

    /// A descriptor for each 32 bytes of its columns.
    #[inline(always)]
    pub(super) fn descriptors(self) -> [u64; MOST_STEPS] {
        let (panels, [row, column]) = (Self::PANELS, self.corner);
        // The leading offset is from panel to panel, and the stride from eight rows to the next.
        let leading = if O::IS_TRANSPOSED {
            panels.stride / 16
        } else {
            1
        };
        let high =
            (8 * panels.width as u64 / 16) << 32 | u64::from(4 - panels.swizzle.code()) << 62;
        let byte = column * size_of::<T>() as u32;
        generator::same_in_warp_group(self.chunk);
        generator::same_in_warp_group(row);
        generator::same_in_warp_group(column);
        let mut descriptors = [0; MOST_STEPS];
        unrolled!(for step in 0..MOST_STEPS => {
            let offset = match O::IS_TRANSPOSED {
                true => panels.offset(row + (step * STEP_BYTES / size_of::<T>()) as u32, byte),
                false => panels.offset(row, byte + (step * STEP_BYTES) as u32),
            };
            descriptors[step] = high | u64::from(self.chunk.wrapping_add(offset / 16 + ((leading as u32) << 16)));
        });
        descriptors
    }
}
