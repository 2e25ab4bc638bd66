//! The scan of a mask, from and to the host's memory.

use std::vec::Vec;

use warpsmith::Device;

use super::Workspace;
use super::error::{Error, countable};
use crate::primitives::CountNonZero;

/// An exclusive prefix sum of a mask in host memory. Returns, for each byte, the number of non-zero bytes before
/// it, and also the total number of non-zero bytes.
///
/// ```
/// let (before, total) = warpsmith_kernels::primitives::prefix_sum_mask(&[1, 0, 1, 1, 0, 1]);
/// assert_eq!((before, total), (vec![0, 1, 1, 2, 3, 3], 4));
/// ```
///
/// # Panics
///
/// If there are more than `u32::MAX` bytes, or if the device from [`Device::best`] reports an error.
/// [`Workspace::prefix_sum_mask`] returns those errors, and does not open a device for each call.
pub fn prefix_sum_mask(mask: &[u8]) -> (Vec<u32>, u32) {
    let run = || Workspace::new(&Device::best()?)?.prefix_sum_mask(mask);
    run().unwrap_or_else(|error| panic!("prefix_sum_mask: {error}"))
}

impl Workspace {
    /// [`prefix_sum_mask`] on this device. It waits for the result.
    pub fn prefix_sum_mask(&mut self, mask: &[u8]) -> Result<(Vec<u32>, u32), Error> {
        countable("bytes in the mask", mask.len())?;
        let (bytes, mut counts) = (
            self.device.upload(mask)?,
            self.device.empty(mask.len() + 1)?,
        );
        self.exclusive_scan(CountNonZero::new(), &bytes, &mut counts)?;
        let mut counts = counts.download()?;
        let total = counts.pop().expect("the scan ends with its total");
        Ok((counts, total))
    }
}
