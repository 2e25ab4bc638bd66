//! Indices that are known to differ, so that a kernel can write through them with no race.

use std::prelude::rust_2024::*;
use std::vec;

use super::arguments::{Kind, Slots};
use super::device::Device;
use super::error::{Error, Result};
use super::memory::buffer::Buffer;
use super::shapes::misfit;
use crate::Plain;
use crate::parameter::kind;

/// A permutation on the device: a list that holds each index below its length exactly once. A kernel scatters
/// through it with an [`Out<T, Permuted>`](crate::split::Permuted) parameter.
///
/// The indices are checked once, when the permutation is made, and cannot change. A launch then checks only the
/// length.
///
/// ```
/// # let device = warpsmith::Device::best()?;
/// let rotation = warpsmith::Permutation::new(&device, &[1, 2, 0])?;
/// assert_eq!(rotation.buffer().len(), 3);
/// assert!(warpsmith::Permutation::new(&device, &[1, 1, 0]).is_err());
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Debug)]
pub struct Permutation(Buffer<u32>);

impl Permutation {
    /// Creates the permutation that sends `i` to `places[i]`. Fails with [`Error::Permutation`] if a place is
    /// repeated or out of range.
    pub fn new(device: &Device, places: &[u32]) -> Result<Self> {
        let (len, mut is_taken) = (places.len(), vec![false; places.len()]);
        for (index, &place) in places.iter().enumerate() {
            match is_taken.get_mut(place as usize) {
                Some(is_taken @ false) => *is_taken = true,
                _ => return Err(Error::Permutation { index, place, len }),
            }
        }
        device.upload(places).map(Self)
    }

    /// The indices as a buffer, for a kernel that gathers through a `&[u32]` parameter.
    pub fn buffer(&self) -> &Buffer<u32> {
        &self.0
    }
}

impl<T: Plain> Kind for kind::Permutes<T> {
    type Argument<'a> = (&'a mut Buffer<T>, &'a Permutation);

    fn bind((buffer, Permutation(places)): &Self::Argument<'_>, slots: &mut Slots) -> Result<()> {
        if buffer.len() != places.len() {
            let problem = format!("but its permutation has {}", places.len());
            return Err(misfit(slots, buffer.len(), problem));
        }
        kind::Writes::bind(buffer, slots)?;
        kind::Reads::bind(&places, slots)
    }
}
