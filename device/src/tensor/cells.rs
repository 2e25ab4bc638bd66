//! [`Cells`] with a shape, or with gaps between them.

use core::marker::PhantomData;
use core::ptr;

use super::frame::{Frame, check_dense};
use crate::parameter::{Parameter, by_pair, kind};
use crate::split::Dense;
use crate::{Atomic, AtomicNumber, Cells, InBuffer, Layout, Place, Plain};

/// An array of `D` dimensions that any thread may read and write, as in `grid.set([x, y], value)`. Each axis is
/// bounds-checked, and the rules of [`Cells`] apply.
///
/// As a parameter, the launcher takes `(&mut buffer, [width, height])`. [`Cells::shaped`] makes one of shared memory.
#[derive(Clone, Copy)]
pub struct TensorCells<'a, T, const D: usize, P = InBuffer> {
    /// Every position within the shape is a valid and aligned cell.
    start: *mut T,
    pub(super) frame: Frame<D>,
    /// The bytes of one element of the frame, which is a whole record where `T` is a field.
    pitch: usize,
    place: PhantomData<Cells<'a, T, P>>,
}

/// A position in `D` dimensions: an array of indices, or for one dimension just an index.
pub trait Position<const D: usize> {
    #[doc(hidden)]
    fn indices(self) -> [usize; D];
}

impl<const D: usize> Position<D> for [usize; D] {
    #[inline(always)]
    fn indices(self) -> Self {
        self
    }
}

impl Position<1> for usize {
    #[inline(always)]
    fn indices(self) -> [usize; 1] {
        [self]
    }
}

impl<'a, T: Plain, P: Place> Cells<'a, T, P> {
    /// The same cells as an array of this shape, in which x is the contiguous axis. Panics unless the shape has exactly
    /// as many cells.
    #[inline(always)]
    #[track_caller]
    pub fn shaped<const D: usize>(self, shape: [usize; D]) -> TensorCells<'a, T, D, P> {
        assert!(
            check_dense(shape, 1, self.len()).is_ok(),
            "the shape {shape:?} does not have {} cells",
            self.len()
        );
        // SAFETY: that was just checked.
        unsafe { TensorCells::dense(self, shape) }
    }

    /// One field of each record, to access without moving the rest: `particles.field(|p| &p.mass).get(i)`.
    /// See [`TensorCells::field`].
    #[inline(always)]
    #[track_caller]
    pub fn field<F: Plain>(self, pick: impl FnOnce(&T) -> &F) -> TensorCells<'a, F, 1, P> {
        // SAFETY: the shape is the length.
        unsafe { TensorCells::dense(self, [self.len()]) }.field(pick)
    }
}

impl<'a, T: Plain, const D: usize, P: Place> TensorCells<'a, T, D, P> {
    /// # Safety
    ///
    /// The shape must have no more positions than there are cells.
    #[inline(always)]
    unsafe fn dense(cells: Cells<'a, T, P>, shape: [usize; D]) -> Self {
        Self {
            start: cells.as_ptr(),
            frame: Frame::dense(shape),
            pitch: size_of::<T>(),
            place: PhantomData,
        }
    }

    /// Its extent along each axis.
    #[inline(always)]
    pub fn shape(self) -> [usize; D] {
        self.frame.shape
    }

    /// Whether it has this position.
    #[inline(always)]
    pub fn contains(self, position: impl Position<D>) -> bool {
        self.frame.contains(position.indices())
    }

    /// The element at a position. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, position: impl Position<D>) -> T {
        self.cell(position).get(0)
    }

    /// Stores `value` at a position. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, position: impl Position<D>, value: T) {
        self.cell(position).set(0, value);
    }

    /// The element at a position, for atomic operations. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn atomic(self, position: impl Position<D>) -> Atomic<'a, T>
    where
        T: AtomicNumber,
    {
        self.cell(position).atomic(0)
    }

    /// The box of this `shape` that starts at `corner`. Panics unless it is within this one.
    #[inline(always)]
    #[track_caller]
    pub fn window(self, corner: [usize; D], shape: [usize; D]) -> Self {
        self.view(self.frame.window(corner, shape))
    }

    /// One field of each record, to access without moving the rest: `nodes.field(|n| &n.mass).atomic([x, y]).add(m)`.
    ///
    /// `pick` only says where the field is. It is called once, on a record of zeros, and the compiler removes the call.
    /// It panics if the result is not a part of that record.
    #[inline(always)]
    #[track_caller]
    pub fn field<F: Plain>(self, pick: impl FnOnce(&T) -> &F) -> TensorCells<'a, F, D, P> {
        const {
            assert!(
                align_of::<F>() <= align_of::<T>() && size_of::<F>() <= size_of::<T>(),
                "the record has no room for such a field"
            );
        };
        // SAFETY: any bits are valid plain data.
        let record: T = unsafe { core::mem::zeroed() };
        let offset = (ptr::from_ref(pick(&record)).addr()).wrapping_sub((&raw const record).addr());
        assert!(
            offset <= size_of::<T>() - size_of::<F>(),
            "the field is not a part of the record"
        );
        // It is aligned in that record, and so in every one.
        TensorCells {
            start: self.start.wrapping_byte_add(offset).cast(),
            frame: self.frame,
            pitch: self.pitch,
            place: PhantomData,
        }
    }

    /// A view of these cells. The frame and its offset must be derived from this one's frame.
    #[inline(always)]
    pub(super) fn view<const E: usize>(
        self,
        (start, frame): (usize, Frame<E>),
    ) -> TensorCells<'a, T, E, P> {
        TensorCells {
            // Only a view with no positions can start past the cells.
            start: self.start.wrapping_byte_add(start.wrapping_mul(self.pitch)),
            frame,
            pitch: self.pitch,
            place: PhantomData,
        }
    }

    #[inline(always)]
    #[track_caller]
    fn cell(self, position: impl Position<D>) -> Cells<'a, T, P> {
        let offset = self.frame.offset(position.indices());
        // SAFETY: the position is within the shape, so its cell is valid and its distance does not overflow.
        unsafe { Cells::from_raw_parts(self.start.byte_add(offset.unchecked_mul(self.pitch)), 1) }
    }
}

// SAFETY: it is `Cells`, and a shape that the launcher has checked against them.
unsafe impl<T: Plain, const D: usize> Parameter for TensorCells<'_, T, D> {
    type Kind = kind::Shaped<kind::Writes<T>, Dense<D>>;
    type Received<'a> = TensorCells<'a, T, D>;
    const LAYOUT: Layout = T::LAYOUT.with_field("tensor cells", D, u8::LAYOUT);
    by_pair!(Cells<'static, T>, [usize; D]);

    #[inline(always)]
    unsafe fn lend((cells, shape): &mut Self::State) -> TensorCells<'_, T, D> {
        // SAFETY: the caller's promise.
        unsafe { TensorCells::dense(Cells::<T>::lend(cells), <[usize; D]>::lend(shape)) }
    }
}
