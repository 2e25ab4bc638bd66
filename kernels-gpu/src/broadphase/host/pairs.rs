//! The result of a search.

use std::vec::Vec;

use warpsmith::{Bag, Device};

use super::Error;

/// Pairs of indices on the device. Each search replaces them, and makes more room if they do not fit.
#[derive(Debug)]
pub struct Pairs {
    device: Device,
    bag: Bag<[u32; 2]>,
    len: usize,
}

impl Pairs {
    /// No pairs, and room for `capacity`. A search that finds more runs twice.
    pub fn new(device: &Device, capacity: usize) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            bag: Bag::new(device, capacity)?,
            len: 0,
        })
    }

    /// How many the last search found.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it found none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The pairs in no particular order, for a kernel's `Items<[u32; 2]>`.
    pub fn bag(&self) -> &Bag<[u32; 2]> {
        &self.bag
    }

    /// The pairs, sorted.
    pub fn download(&self) -> Result<Vec<[u32; 2]>, Error> {
        let mut pairs = self.bag.download()?;
        pairs.sort_unstable();
        Ok(pairs)
    }

    pub(super) fn collect(
        &mut self,
        mut search: impl FnMut(&mut Bag<[u32; 2]>) -> warpsmith::Result<()>,
    ) -> Result<(), Error> {
        loop {
            self.len = 0;
            self.bag.clear()?;
            search(&mut self.bag)?;
            match self.bag.count() {
                // With room to spare, a count that creeps up does not cost two searches each time.
                Err(warpsmith::Error::Overflow { pushed, .. }) => {
                    self.bag = Bag::new(&self.device, pushed + pushed / 4)?;
                }
                count => {
                    self.len = count?;
                    return Ok(());
                }
            }
        }
    }
}
