//! Tiles in shared memory, laid out as a tensor map copies them.

use core::cell::Cell;
use core::marker::PhantomData;

use warpsmith_abi::tensor_map::{Swizzle, panel_bytes, panel_swizzle};

use super::memory::{ALIGN, Region, common_blocks};
use crate::cells::check_index;
use crate::{Plain, Shared};

/// A tile of `ROWS` by `COLUMNS` elements in a stage of a [`Pipeline`](super::Pipeline). It is read-only, and can be
/// used only while its [`Stage`](super::Stage) is held. Its swizzle is that of a [`TensorMap`](crate::TensorMap) with
/// as many columns.
///
/// With `BLOCKS` above 1, the kernel's clusters have that many blocks, and they share the tile by multicast. Each block
/// copies its own share of the rows, in the order of their ranks, and all get the whole tile.
#[doc(alias = "multicast")]
pub struct SharedTile<T, const ROWS: usize, const COLUMNS: usize, const BLOCKS: usize = 1> {
    pub(super) region: Region,
    /// Whether this thread has read it by ordinary loads.
    was_read: Cell<bool>,
    element: PhantomData<T>,
}

/// Where the elements of a tile are. Its columns are cut into panels, which follow one another. A panel is stored by
/// rows, and then swizzled.
#[derive(Clone, Copy)]
pub struct Panels {
    pub count: usize,
    /// The bytes of a panel's row.
    pub width: usize,
    /// The bytes of a panel.
    pub stride: usize,
    pub swizzle: Swizzle,
}

impl Panels {
    pub const fn of<T>(rows: usize, columns: usize) -> Self {
        let row_bytes = columns * size_of::<T>();
        let width = panel_bytes(row_bytes);
        let count = row_bytes / width;
        assert!(
            rows > 0 && (count == 1 || rows.is_multiple_of(8)),
            "a tile whose rows are several times 128 bytes must have a multiple of 8 rows"
        );
        Self {
            count,
            width,
            stride: rows * width,
            swizzle: panel_swizzle(row_bytes),
        }
    }

    /// The offset of a byte of a row, before the swizzle.
    #[inline(always)]
    pub fn offset(self, row: u32, byte: u32) -> u32 {
        let width = self.width as u32;
        byte / width * self.stride as u32 + row * width + byte % width
    }
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const BLOCKS: usize>
    SharedTile<T, ROWS, COLUMNS, BLOCKS>
{
    pub(super) const PANELS: Panels = Panels::of::<T>(ROWS, COLUMNS);

    /// The element at `[column, row]`. Panics if that is outside the tile.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, [column, row]: [usize; 2]) -> T {
        check_index(column, COLUMNS);
        check_index(row, ROWS);
        self.was_read.set(true);
        let offset = Self::PANELS.offset(row as u32, (column * size_of::<T>()) as u32);
        let offset = Self::PANELS.swizzle.apply(offset);
        // SAFETY: the swizzle keeps an element aligned and within its row, and the stage is held.
        unsafe { Shared::from_raw_parts(self.region.start.add(offset as usize).cast(), 1) }.get(0)
    }
}

/// What a stage holds: a [`SharedTile`], or a tuple of up to four.
pub trait Tiles: Contents {}

impl<S: Contents> Tiles for S {}

/// The size of a stage's tiles, and how to find them. It is not exported, which seals [`Tiles`].
pub trait Contents {
    /// The bytes that are copied.
    const COPIED: usize;
    /// The bytes that the tiles occupy, including padding.
    const BYTES: usize;
    const BLOCKS: usize;

    /// # Safety
    ///
    /// The region must be aligned, and have `BYTES` that nothing writes while the result is in use.
    unsafe fn at(region: Region) -> Self;

    /// Whether this thread has read a tile by ordinary loads.
    fn was_read(&self) -> bool;
}

impl<T: Plain, const ROWS: usize, const COLUMNS: usize, const BLOCKS: usize> Contents
    for SharedTile<T, ROWS, COLUMNS, BLOCKS>
{
    const COPIED: usize = Self::PANELS.count * Self::PANELS.stride;
    const BYTES: usize = Self::COPIED.next_multiple_of(ALIGN);
    const BLOCKS: usize = {
        assert!(BLOCKS >= 1 && BLOCKS <= 8, "1 to 8 blocks can share a tile");
        BLOCKS
    };

    #[inline(always)]
    unsafe fn at(region: Region) -> Self {
        Self {
            region,
            was_read: Cell::new(false),
            element: PhantomData,
        }
    }

    #[inline(always)]
    fn was_read(&self) -> bool {
        self.was_read.get()
    }
}

/// Gives the start of `region` to an `S`, and moves on to what follows it.
#[inline(always)]
pub(super) fn take<S: Contents>(region: &mut Region) -> Region {
    core::mem::replace(region, region.skip(1, S::BYTES))
}

macro_rules! tuple {
    ($($tile:ident $index:tt),*) => {
        impl<$($tile: Contents),*> Contents for ($($tile,)*) {
            const COPIED: usize = 0 $(+ $tile::COPIED)*;
            const BYTES: usize = 0 $(+ $tile::BYTES)*;
            const BLOCKS: usize = {
                let blocks = 1;
                $(let blocks = common_blocks(blocks, $tile::BLOCKS);)*
                blocks
            };

            #[inline(always)]
            unsafe fn at(mut region: Region) -> Self {
                // SAFETY: the caller's promise covers each tile.
                unsafe { ($($tile::at(take::<$tile>(&mut region)),)*) }
            }

            #[inline(always)]
            fn was_read(&self) -> bool {
                $(self.$index.was_read())|*
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
