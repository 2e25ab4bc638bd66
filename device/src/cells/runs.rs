//! Neighbouring elements that move together, in accesses of up to 16 bytes.

use super::{Cells, copy};
use crate::Plain;

/// A `V` with the alignment of `Piece`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Aligned<Piece, V>([Piece; 0], V);

/// The bytes of the widest load or store, up to 16, that divides the size of a `V`.
const fn width<V>() -> usize {
    1 << (size_of::<V>() | 16).trailing_zeros()
}

/// Evaluates `$access` with `$aligned` as a `$value` that is aligned to its [`width`].
macro_rules! widely {
    ($value:ty as $aligned:ident => $access:expr) => {
        widely!($value, $aligned, $access, 16 u128 8 u64 4 u32 2 u16 1 u8)
    };
    ($value:ty, $aligned:ident, $access:expr, $($width:literal $piece:ident)*) => {
        $(if const { width::<$value>() == $width } {
            type $aligned<V> = Aligned<$piece, V>;
            $access
        } else)* { unreachable!() }
    };
}

/// Vectorised loads, like a cast to `float4*` in CUDA: reads a slice in runs of `N` elements, with as few instructions
/// as their size allows. Four `f32` take one.
///
/// ```
/// # use warpsmith_device::{Runs, Vector};
/// let aligned = Vector([1u32, 2, 3, 4, 5, 6, 7, 8]);
/// assert_eq!(Runs::<_, 4>::new(&aligned[..]).unwrap().get(1), [5, 6, 7, 8]);
/// assert!(Runs::<_, 4>::new(&aligned[1..]).is_none());
/// ```
#[derive(Clone, Copy)]
pub struct Runs<'a, T, const N: usize>(pub(super) &'a [[T; N]]);

impl<'a, T: Plain, const N: usize> Runs<'a, T, N> {
    /// Divides `elements` into runs, leaving out any remainder. Returns `None` if the slice is misaligned for wide
    /// loads, which a whole buffer never is.
    #[inline(always)]
    pub fn new(elements: &'a [T]) -> Option<Self> {
        is_aligned::<T, N>(elements.as_ptr()).then_some(Self(elements.as_chunks().0))
    }

    /// The number of runs.
    #[inline(always)]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there is no whole run.
    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The elements from `index * N` on. Panics if they are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> [T; N] {
        let run: *const [T; N] = &self.0[index];
        // SAFETY: the first run is aligned to the width, which divides the size of each.
        unsafe { widely!([T; N] as Wide => run.cast::<Wide<[T; N]>>().read().1) }
    }
}

/// [`Cells`] of a buffer that are read and written `N` at a time, from [`Cells::runs`].
#[derive(Clone, Copy)]
pub struct CellRuns<'a, T, const N: usize>(Cells<'a, [T; N]>);

impl<'a, T: Plain> Cells<'a, T> {
    /// The whole runs of `N` cells, or `None` if they are misaligned for wide accesses. See [`Runs`].
    #[inline(always)]
    pub fn runs<const N: usize>(self) -> Option<CellRuns<'a, T, N>> {
        is_aligned::<T, N>(self.start).then(|| CellRuns(self.cast()))
    }
}

impl<T: Plain, const N: usize> CellRuns<'_, T, N> {
    /// The cells from `index * N` on. Panics if they are out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn get(self, index: usize) -> [T; N] {
        let run = self.0.row(index).start;
        // SAFETY: the run is in bounds, aligned as in `Runs::get`, and plain data.
        unsafe { widely!([T; N] as Wide => copy::load(run.cast::<Wide<[T; N]>>()).1) }
    }

    /// Stores `values` from cell `index * N` on. Panics if that is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn set(self, index: usize, values: [T; N]) {
        let run = self.0.row(index).start;
        // SAFETY: the run is in bounds, and aligned as in `Runs::get`. Cells have no references.
        unsafe {
            widely!([T; N] as Wide => copy::store(run.cast::<Wide<[T; N]>>(), Aligned([], values)))
        }
    }
}

#[inline(always)]
fn is_aligned<T, const N: usize>(start: *const T) -> bool {
    width::<[T; N]>() <= align_of::<T>() || start.addr().is_multiple_of(width::<[T; N]>())
}
