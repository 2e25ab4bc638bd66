//! Buffers that are indexed by position: a [`Tensor`] to read, and [`TensorCells`] to write.

mod cells;
pub(crate) mod frame;

use core::marker::PhantomData;
use core::ops::Index;

pub use cells::{Position, TensorCells};

use crate::parameter::{Parameter, by_pair, kind};
use crate::split::Dense;
use crate::{Layout, Plain};
use frame::{Frame, check_strided, strided_offset};

/// A read-only array of `D` dimensions, indexed as `tensor[[x, y]]`. Each axis is bounds-checked, and x is the
/// contiguous axis.
///
/// The launcher takes `(&buffer, [width, height])`. Methods such as [`window`](Self::window) make views of the same
/// elements, without copying.
#[derive(Clone, Copy)]
pub struct Tensor<'a, T, const D: usize> {
    /// Every position within the shape has an offset from here that is in the borrowed elements. A view with no
    /// positions may start anywhere, so making a view needs no test, and the compiler still sees which buffer it reads.
    start: *const T,
    frame: Frame<D>,
    elements: PhantomData<&'a [T]>,
}

// SAFETY: it stands for a `&[T]`.
unsafe impl<T: Sync, const D: usize> Send for Tensor<'_, T, D> {}
// SAFETY: it stands for a `&[T]`.
unsafe impl<T: Sync, const D: usize> Sync for Tensor<'_, T, D> {}

impl<'a, T, const D: usize> Tensor<'a, T, D> {
    /// Position `p` is element `p[0] * strides[0] + p[1] * strides[1] + ..`. Panics if that can be out
    /// of bounds.
    #[inline]
    #[track_caller]
    pub fn strided(elements: &'a [T], shape: [usize; D], strides: [usize; D]) -> Self {
        assert!(
            check_strided(shape, strides, elements.len()).is_ok(),
            "the tensor reaches past its elements"
        );
        Self::at(elements.as_ptr(), Frame { shape, strides })
    }

    #[inline(always)]
    fn at(start: *const T, frame: Frame<D>) -> Self {
        let elements = PhantomData;
        Self {
            start,
            frame,
            elements,
        }
    }

    /// Its extent along each axis.
    #[inline]
    pub fn shape(&self) -> [usize; D] {
        self.frame.shape
    }

    /// The element at `position`, if that is within the shape.
    #[inline]
    pub fn get(&self, position: [usize; D]) -> Option<&'a T> {
        let offset = || strided_offset(self.frame.strides, position);
        // SAFETY: the position is within the shape.
        (self.frame.contains(position)).then(|| unsafe { &*self.start.add(offset()) })
    }

    /// The element at `position + step`, or beyond an edge the nearest one: `image.clamped([x, y], [-1, 0])`.
    /// Panics if the tensor is empty.
    #[inline(always)]
    #[track_caller]
    pub fn clamped(&self, position: [usize; D], step: [isize; D]) -> T
    where
        T: Copy,
    {
        let offset = self.frame.clamped(position, step);
        // SAFETY: the offset is of a position within the shape.
        unsafe { *self.start.add(offset) }
    }

    /// The element at `position + step`, where each axis wraps around: `field.periodic([x, y], [-1, 0])`.
    /// Panics if `position` itself is out of bounds.
    #[doc(alias = "wrap")]
    #[inline(always)]
    #[track_caller]
    pub fn periodic(&self, position: [usize; D], step: [isize; D]) -> T
    where
        T: Copy,
    {
        let offset = self.frame.periodic(position, step);
        // SAFETY: the offset is of a position within the shape.
        unsafe { *self.start.add(offset) }
    }

    /// The same elements, with the axes in the opposite order.
    #[inline]
    pub fn transposed(mut self) -> Self {
        self.frame.shape.reverse();
        self.frame.strides.reverse();
        self
    }

    /// The same elements, where axis `k` is this one's `axes[k]`. Panics unless each is named once.
    #[inline]
    #[track_caller]
    pub fn permuted(self, axes: [usize; D]) -> Self {
        self.view((0, self.frame.permuted(axes)))
    }

    /// Every `steps[k]`th element along each axis `k`, from the first. Panics if a step is 0.
    #[inline]
    #[track_caller]
    pub fn step_by(self, steps: [usize; D]) -> Self {
        self.view((0, self.frame.step_by(steps)))
    }

    /// The box of this `shape` that starts at `corner`. Panics unless it is within this one.
    #[inline]
    #[track_caller]
    pub fn window(self, corner: [usize; D], shape: [usize; D]) -> Self {
        self.view(self.frame.window(corner, shape))
    }

    /// A view of these elements. The frame and its offset must be derived from this one's frame.
    #[inline(always)]
    fn view<const E: usize>(&self, (start, frame): (usize, Frame<E>)) -> Tensor<'a, T, E> {
        Tensor::at(self.start.wrapping_add(start), frame)
    }
}

macro_rules! selections {
    ($($rank:literal => $lower:literal),*) => {$(
        impl<'a, T> Tensor<'a, T, $rank> {
            /// The elements that have this `index` along `axis`, without that axis: row `y` is `matrix.select(1, y)`.
            /// Panics if either is out of bounds.
            #[inline]
            #[track_caller]
            pub fn select(self, axis: usize, index: usize) -> Tensor<'a, T, $lower> {
                self.view(self.frame.select(axis, index))
            }
        }

        impl<'a, T: Plain, P: crate::Place> TensorCells<'a, T, $rank, P> {
            /// As for a [`Tensor`], the cells that have this `index` along `axis`.
            #[inline]
            #[track_caller]
            pub fn select(self, axis: usize, index: usize) -> TensorCells<'a, T, $lower, P> {
                self.view(self.frame.select(axis, index))
            }
        }
    )*};
}

selections!(2 => 1, 3 => 2, 4 => 3, 5 => 4);

impl<T, const D: usize> Index<[usize; D]> for Tensor<'_, T, D> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, position: [usize; D]) -> &T {
        let offset = self.frame.offset(position);
        // SAFETY: the position is within the shape.
        unsafe { &*self.start.add(offset) }
    }
}

// SAFETY: it is a slice, and a shape that the launcher has checked against it.
unsafe impl<T: Plain, const D: usize> Parameter for Tensor<'_, T, D> {
    type Kind = kind::Shaped<kind::Reads<T>, Dense<D>>;
    type Received<'a> = Tensor<'a, T, D>;
    const LAYOUT: Layout = T::LAYOUT.with_field("tensor", D, u8::LAYOUT);
    by_pair!(&'static [T], [usize; D]);

    #[inline(always)]
    unsafe fn lend((elements, shape): &mut Self::State) -> Tensor<'_, T, D> {
        // SAFETY: the caller's promise.
        let (elements, shape) = unsafe { (<&[T]>::lend(elements), <[usize; D]>::lend(shape)) };
        Tensor::at(elements.as_ptr(), Frame::dense(shape))
    }
}
