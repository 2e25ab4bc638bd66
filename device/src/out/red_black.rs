//! A box that is updated in place, one colour of a checkerboard at a time.

use core::array::from_fn;
use core::marker::PhantomData;
use core::ops::Index;

use super::domain::{Box, BoxWalk, Domain};
use crate::generator::is_within;
use crate::tensor::frame::Frame;
use crate::unrolled;

/// Half of the cells of a [`RedBlack`](super::split::RedBlack) output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Those whose indices have an even sum.
    Red,
    /// Those whose indices have an odd sum.
    Black,
}

/// The cells of the other colour, by their distance from a thread's own: `around[[-1, 0]]`. No thread writes those.
///
/// Indexing panics unless the steps have an odd sum. For constant steps within the halo, the checks compile to nothing.
#[derive(Clone, Copy)]
pub struct Around<'a, T, const D: usize> {
    cell: *const T,
    position: [usize; D],
    domain: Box<D>,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T, const D: usize> Around<'a, T, D> {
    /// # Safety
    ///
    /// `cell` must be at `position`, which is in the domain, of a dense box. For `'a`, nothing may write the cells of
    /// the other colour.
    #[inline(always)]
    pub(super) unsafe fn new(cell: *const T, position: [usize; D], domain: Box<D>) -> Self {
        Self {
            cell,
            position,
            domain,
            borrow: PhantomData,
        }
    }

    /// The cell at this distance, unless that is beyond the box.
    #[inline(always)]
    #[track_caller]
    pub fn get(&self, steps: [isize; D]) -> Option<&'a T> {
        // SAFETY: it is within the box, and has the other colour.
        (self.offset(steps)).map(|offset| unsafe { &*self.cell.offset(offset) })
    }

    #[inline(always)]
    #[track_caller]
    fn offset(&self, steps: [isize; D]) -> Option<isize> {
        let Box { halo, shape } = self.domain;
        let strides = Frame::dense(shape).strides;
        let (mut is_odd, mut is_inside, mut offset) = (false, true, 0isize);
        unrolled!(for k in 0..D => {
            is_odd ^= steps[k] & 1 != 0;
            is_inside &= steps[k].unsigned_abs() <= halo || self.position[k].wrapping_add_signed(steps[k]) < shape[k];
            offset = offset.wrapping_add(steps[k].wrapping_mul(strides[k] as isize));
        });
        assert!(
            is_odd,
            "the cell at {steps:?} has this one's colour, so another thread may be writing it"
        );
        is_inside.then_some(offset)
    }
}

impl<T, const D: usize> Index<[isize; D]> for Around<'_, T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, steps: [isize; D]) -> &T {
        // Through `get`, the address would be tested for null.
        let Some(offset) = self.offset(steps) else {
            panic!("the cell at {steps:?} from this one is outside the box")
        };
        // SAFETY: as in `get`.
        unsafe { &*self.cell.offset(offset) }
    }
}

/// The positions of one colour in a box. Each row is cut into pairs, which are dealt out as the cells of a box are.
#[derive(Clone, Copy)]
pub struct Squares<const D: usize> {
    pub board: Box<D>,
    /// The sum of a position's indices is even if this is, and odd if not.
    pub parity: u32,
}

pub struct SquareWalk<const D: usize> {
    pairs: BoxWalk<D>,
    domain: Squares<D>,
}

// SAFETY: a pair has one cell of the colour, and the pairs do not overlap.
unsafe impl<const D: usize> Domain for Squares<D> {
    type Walk = SquareWalk<D>;

    #[inline(always)]
    fn walk(self) -> SquareWalk<D> {
        let Box { halo, shape } = self.board;
        let mut shape: [usize; D] = from_fn(|k| shape[k].saturating_sub(2 * halo));
        shape[0] = shape[0].div_ceil(2);
        SquareWalk {
            pairs: Box { halo: 0, shape }.walk(),
            domain: self,
        }
    }

    #[inline(always)]
    fn assert_same(self, other: Self) {
        self.board.assert_same(other.board);
        assert!(
            self.parity == other.parity,
            "zipped outputs differ in colour"
        );
    }
}

impl<const D: usize> Iterator for SquareWalk<D> {
    type Item = [usize; D];

    #[inline(always)]
    fn next(&mut self) -> Option<[usize; D]> {
        let Box { halo, shape } = self.domain.board;
        loop {
            let pair = self.pairs.next()?;
            let mut position = from_fn(|k| halo + if k == 0 { 2 * pair[0] } else { pair[k] });
            let mut sum = self.domain.parity as usize + D * halo;
            unrolled!(for k in 0..D => sum = sum.wrapping_add(if k == 0 { 0 } else { pair[k] }));
            position[0] += sum % 2;
            // The last pair of an odd row has only one cell.
            if position[0] + halo < shape[0] {
                // SAFETY: that was just tested, and the other axes are those of the pairs.
                unrolled!(for k in 0..D => unsafe { is_within(position[k], halo, shape[k] - halo) });
                return Some(position);
            }
        }
    }
}
