//! Views: parts of a buffer, which can be used wherever a whole buffer can.

use core::marker::PhantomData;
use core::ops::{Bound, Deref, DerefMut, RangeBounds};

use super::buffer::Buffer;
use crate::Plain;
use crate::host::error::{Error, Result};

/// A read-only part of a [`Buffer`]. It dereferences to a buffer, and copies nothing.
///
/// ```
/// let buffer = warpsmith::Device::best()?.upload(&[1, 2, 3, 4])?;
/// assert_eq!(buffer.slice(1..3)?.download()?, [2, 3]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Debug)]
pub struct View<'a, T>(Buffer<T>, PhantomData<&'a Buffer<T>>);

/// A writable part of a [`Buffer`]. It dereferences to a buffer, and copies nothing.
///
/// ```
/// let mut buffer = warpsmith::Device::best()?.upload(&[1, 2, 3, 4])?;
/// let (front, mut back) = buffer.split_at_mut(2)?;
/// back.copy_from(&front)?;
/// assert_eq!(buffer.download()?, [1, 2, 1, 2]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
// `mem::swap` can move the inner buffer out of its borrow. That is harmless, because the buffer keeps its
// allocation alive, and every launch and copy checks its arguments for overlap with each other, with loans and with
// host copies.
#[derive(Debug)]
pub struct ViewMut<'a, T>(Buffer<T>, PhantomData<&'a mut Buffer<T>>);

impl<T> Buffer<T> {
    /// A read-only view of the elements in `range`, which must lie within the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<View<'_, T>> {
        self.part(range).map(|part| View(part, PhantomData))
    }

    /// A writable view of the elements in `range`, which must lie within the buffer.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<ViewMut<'_, T>> {
        self.part(range).map(|part| ViewMut(part, PhantomData))
    }

    /// Splits the buffer into two read-only views, of the elements before `middle` and of the rest.
    pub fn split_at(&self, middle: usize) -> Result<(View<'_, T>, View<'_, T>)> {
        Ok((self.slice(..middle)?, self.slice(middle..)?))
    }

    /// Splits the buffer into two writable views at `middle`. Two streams can work on them at once.
    pub fn split_at_mut(&mut self, middle: usize) -> Result<(ViewMut<'_, T>, ViewMut<'_, T>)> {
        let (front, back) = (self.part(..middle)?, self.part(middle..)?);
        Ok((ViewMut(front, PhantomData), ViewMut(back, PhantomData)))
    }

    pub(super) fn part(&self, range: impl RangeBounds<usize>) -> Result<Self> {
        let len = self.len();
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            return Err(Error::Range { start, end, len });
        }
        let address = self.address + (start * size_of::<T>()) as u64;
        Ok(Self::from_parts(
            self.allocation.clone(),
            address,
            end - start,
        ))
    }
}

impl<T: Plain> Buffer<T> {
    /// Views the same bytes as elements of type `U`, like `reinterpret_cast`. The view has as many elements as fit.
    /// Fails if the buffer is not aligned for `U`.
    ///
    /// ```
    /// let buffer = warpsmith::Device::best()?.upload(&[1.0f32])?;
    /// assert_eq!(buffer.cast::<u32>()?.download()?, [1.0f32.to_bits()]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    #[doc(alias = "reinterpret_cast")]
    pub fn cast<U: Plain>(&self) -> Result<View<'_, U>> {
        self.retyped().map(|cast| View(cast, PhantomData))
    }

    /// Like [`cast`](Self::cast), but the view is writable.
    pub fn cast_mut<U: Plain>(&mut self) -> Result<ViewMut<'_, U>> {
        self.retyped().map(|cast| ViewMut(cast, PhantomData))
    }

    fn retyped<U: Plain>(&self) -> Result<Buffer<U>> {
        let (address, align) = (self.address, align_of::<U>());
        if !address.is_multiple_of(align as u64) {
            return Err(Error::Address { address, align });
        }
        let len = self.bytes().checked_div(size_of::<U>()).unwrap_or(0);
        Ok(Buffer::from_parts(self.allocation.clone(), address, len).with_padding_declared())
    }
}

impl<T> Deref for View<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> Deref for ViewMut<'_, T> {
    type Target = Buffer<T>;

    fn deref(&self) -> &Buffer<T> {
        &self.0
    }
}

impl<T> DerefMut for ViewMut<'_, T> {
    fn deref_mut(&mut self) -> &mut Buffer<T> {
        &mut self.0
    }
}
