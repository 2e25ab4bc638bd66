//! Memory that is kept between calls only to save allocating it.

use warpsmith::{Buffer, Device, Plain, Result, ViewMut};

/// The first `len` elements of `scratch`, which grows if it must. Their contents are unspecified, so it does not
/// matter if a kernel's panic has poisoned them.
pub fn reserved<'a, T: Plain>(
    device: &Device,
    scratch: &'a mut Buffer<T>,
    len: usize,
) -> Result<ViewMut<'a, T>> {
    if scratch.len() < len {
        // Free the old memory first, so that the device never holds both allocations.
        *scratch = device.empty(0)?;
        *scratch = device.empty(len)?;
    }
    scratch.clear_if_spoiled()?;
    scratch.slice_mut(..len)
}
