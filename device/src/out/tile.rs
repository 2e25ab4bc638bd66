//! A block's piece of a plane.

use crate::{Cells, Plain};

/// Up to `W` x `H` elements of a plane, which the threads of one block write together. Positions are
/// relative to its corner. Like [`Cells`], it hands out values and never references.
#[derive(Clone, Copy)]
pub struct Tile<'a, T, const W: usize, const H: usize> {
    /// The plane, from the tile's corner on.
    pub(super) rest: Cells<'a, T>,
    pub(super) pitch: usize,
    /// How far the plane reaches from the corner.
    pub(super) room: [usize; 2],
}

impl<T: Plain, const W: usize, const H: usize> Tile<'_, T, W, H> {
    /// Its width and height, which are less than `W` and `H` at the far edges of the plane.
    #[inline]
    pub fn shape(self) -> [usize; 2] {
        [self.room[0].min(W), self.room[1].min(H)]
    }

    /// Whether it has this position.
    #[inline]
    pub fn contains(self, [x, y]: [usize; 2]) -> bool {
        x < W && y < H && x < self.room[0] && y < self.room[1]
    }

    /// The element at a position. Panics if that is outside the tile.
    #[inline]
    #[track_caller]
    pub fn get(self, position: [usize; 2]) -> T {
        // SAFETY: the index is of a position within the plane.
        unsafe { self.rest.get_unchecked(self.index(position)) }
    }

    /// Stores `value` at a position. Panics if that is outside the tile.
    #[inline]
    #[track_caller]
    pub fn set(self, position: [usize; 2], value: T) {
        // SAFETY: the index is of a position within the plane.
        unsafe { self.rest.set_unchecked(self.index(position), value) }
    }

    #[inline(always)]
    #[track_caller]
    fn index(self, [x, y]: [usize; 2]) -> usize {
        assert!(self.contains([x, y]), "the position is outside the tile");
        y * self.pitch + x
    }
}
