//! Arrays of `ndarray`, to and from buffers.
//!
//! A buffer holds an array in row-major order. `ndarray` lists the slowest axis first and a `Tensor` the fastest, so
//! the same elements have the reverse shape: `array[[y, x]]` is `tensor[[x, y]]`.

use core::mem::MaybeUninit;
use std::prelude::rust_2024::*;

use ndarray::{Array, ArrayRef, ArrayView, ArrayViewMut, Axis, Dim, Dimension};

use super::device::Device;
use super::error::{Error, Result};
use super::memory::buffer::Buffer;
use crate::Plain;

/// The size of the tiles in which `gather` transposes an array. A tile of this size stays in the cache while it is
/// read along one axis and written along another.
const BOX_BYTES: usize = 16 * 1024;

impl Device {
    /// Uploads an `ndarray` array or view, in any memory order, to a new buffer in row-major order.
    ///
    /// Also returns the shape to pass for a [`Tensor`](crate::Tensor), which is the reverse of the array's shape.
    ///
    /// ```
    /// let array = ndarray::array![[1, 2, 3], [4, 5, 6]];
    /// let (buffer, shape) = warpsmith::Device::best()?.upload_array(&array)?;
    /// assert_eq!(shape, [3, 2]);
    /// assert_eq!(buffer.download_array(shape)?, array);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    pub fn upload_array<T: Plain, const D: usize>(
        &self,
        array: &ArrayRef<T, Dim<[usize; D]>>,
    ) -> Result<(Buffer<T>, [usize; D])>
    where
        Dim<[usize; D]>: Dimension,
    {
        let mut buffer = self.empty(array.len())?;
        buffer.upload_array(array)?;
        let shape = core::array::from_fn(|axis| array.shape()[D - 1 - axis]);
        Ok((buffer, shape))
    }
}

impl<T: Plain> Buffer<T> {
    /// Overwrites the buffer with an array's elements in row-major order. The number of elements must match.
    pub fn upload_array<D: Dimension>(&mut self, array: &ArrayRef<T, D>) -> Result<()> {
        if let Some(elements) = array.as_slice() {
            return self.upload(elements);
        }
        let (count, size) = (array.len(), size_of::<T>());
        if count != self.len() {
            let (buffer, slice) = (self.len(), count);
            return Err(Error::Length { buffer, slice });
        }
        let mut elements = Vec::new();
        (elements.try_reserve_exact(count)).map_err(|_| Error::OutOfHostMemory { count, size })?;
        let room =
            ArrayViewMut::from_shape(array.raw_dim(), &mut elements.spare_capacity_mut()[..count]);
        gather(array.view(), room.expect("it has the array's length"));
        // SAFETY: `gather` has written all `count` elements.
        unsafe { elements.set_len(count) };
        self.upload(&elements)
    }

    /// Like [`download`](Self::download), but returns an array. `shape` is the shape of the
    /// [`Tensor`](crate::Tensor), so the array's shape is its reverse.
    pub fn download_array<const D: usize>(
        &self,
        shape: [usize; D],
    ) -> Result<Array<T, Dim<[usize; D]>>>
    where
        Dim<[usize; D]>: Dimension,
    {
        let misfit = || Error::ArrayShape {
            len: self.len(),
            shape: shape.to_vec(),
        };
        let mut reversed = Dim::<[usize; D]>::zeros(D);
        (0..D).for_each(|axis| reversed[axis] = shape[D - 1 - axis]);
        if reversed.size_checked() != Some(self.len()) {
            return Err(misfit());
        }
        Array::from_shape_vec(reversed, self.download()?).map_err(|_| misfit())
    }
}

/// Copies an array into row-major order. If the source is contiguous along another axis, the copy is split into
/// tiles, because a plain loop would miss the cache at every element.
fn gather<T: Copy, D: Dimension>(from: ArrayView<T, D>, to: ArrayViewMut<MaybeUninit<T>, D>) {
    let axes = || {
        (0..from.ndim())
            .map(Axis)
            .filter(|&axis| from.len_of(axis) > 1)
    };
    let step = |axis: &Axis| from.stride_of(*axis).unsigned_abs();
    let runs_across = axes().rev().min_by_key(step) != axes().next_back();
    match axes().max_by_key(|&axis| from.len_of(axis)) {
        Some(longest) if runs_across && from.len() * size_of::<T>() > BOX_BYTES => {
            let middle = from.len_of(longest) / 2;
            let (from, to) = (from.split_at(longest, middle), to.split_at(longest, middle));
            gather(from.0, to.0);
            gather(from.1, to.1);
        }
        _ => from.assign_to(to),
    }
}
