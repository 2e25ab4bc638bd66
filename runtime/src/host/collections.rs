//! The host's side of `Sum`, `Append` and `Items` parameters: a total, and a list of any length.

use std::prelude::rust_2024::*;

use warpsmith_device::sum_scratch;

use super::arguments::{Kind, Slots};
use super::device::Device;
use super::error::{Error, Result};
use super::memory::buffer::Buffer;
use crate::parameter::kind;
use crate::{Plain, Summand};

/// The result of a reduction: the value on the device that a kernel's [`Sum`](crate::Sum) parameter adds up. Each
/// launch replaces the previous total.
#[derive(Debug)]
pub struct Total<T> {
    value: Buffer<T>,
    scratch: Buffer<u64>,
}

impl<T: Summand> Total<T> {
    /// A total of zero.
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self {
            value: device.zeros(1)?,
            scratch: device.zeros(sum_scratch::<T>())?,
        })
    }

    /// Waits for the sum, and copies it to the host.
    pub fn download(&self) -> Result<T> {
        Ok(self.value.download()?[0])
    }

    /// The sum on the device, for another kernel's `&T` parameter.
    pub fn buffer(&self) -> &Buffer<T> {
        &self.value
    }

    /// Sets the total to zero. A kernel's panic poisons the total, and launches refuse it until this is called.
    pub fn clear(&mut self) -> Result<()> {
        self.value.clear()?;
        self.scratch.clear()
    }
}

impl<T: Summand> Kind for kind::Sums<T> {
    type Argument<'a> = &'a mut Total<T>;

    fn bind(total: &&mut Total<T>, slots: &mut Slots) -> Result<()> {
        slots.push_output(&total.value)?;
        slots.zero_if_empty();
        slots.push(&total.value.len())?;
        push_whole(&total.scratch, slots)
    }
}

/// An append buffer: a list on the device, to which a kernel's [`Append`](crate::Append) parameter adds items in no
/// particular order. The length stays on the device, so another kernel can read the list through an
/// [`Items`](crate::Items) parameter without a download.
#[derive(Debug)]
pub struct Bag<T> {
    items: Buffer<T>,
    pushed: Buffer<u64>,
}

impl<T: Plain> Bag<T> {
    /// An empty bag with room for `capacity` items.
    pub fn new(device: &Device, capacity: usize) -> Result<Self> {
        Ok(Self {
            items: device.zeros(capacity)?,
            pushed: device.zeros(1)?,
        })
    }

    /// The maximum number of items.
    pub fn capacity(&self) -> usize {
        self.items.len()
    }

    /// Waits for the kernels that add items, and returns the number of items. Fails with [`Error::Overflow`] if
    /// more were pushed than fit.
    pub fn count(&self) -> Result<usize> {
        match (self.pushed.download()?[0] as usize, self.capacity()) {
            (pushed, capacity) if pushed > capacity => Err(Error::Overflow { pushed, capacity }),
            (pushed, _) => Ok(pushed),
        }
    }

    /// Waits for the items, and copies them to the host. It fails as [`count`](Self::count) does.
    pub fn download(&self) -> Result<Vec<T>> {
        let count = self.count()?;
        let mut items = self.items.download()?;
        items.truncate(count);
        Ok(items)
    }

    /// Removes all items. A kernel's panic poisons the bag, and launches refuse it until this is called.
    pub fn clear(&mut self) -> Result<()> {
        self.pushed.clear()?;
        self.items.clear_if_spoiled()
    }
}

impl<T: Plain> Kind for kind::Appends<T> {
    type Argument<'a> = &'a mut Bag<T>;

    fn bind(bag: &&mut Bag<T>, slots: &mut Slots) -> Result<()> {
        push_whole(&bag.items, slots)?;
        push_whole(&bag.pushed, slots)
    }
}

impl<T: Plain> Kind for kind::ReadsBag<T> {
    type Argument<'a> = &'a Bag<T>;

    fn bind(bag: &&Bag<T>, slots: &mut Slots) -> Result<()> {
        kind::Reads::<T>::bind(&&bag.items, slots)?;
        kind::Reads::<u64>::bind(&&bag.pushed, slots)
    }
}

fn push_whole<T: Plain>(buffer: &Buffer<T>, slots: &mut Slots) -> Result<()> {
    slots.push_output(buffer)?;
    slots.push(&buffer.len())
}
