//! The result of a search.

use std::vec::Vec;

use warpsmith::{Bag, Device};

use super::Error;

/// The pairs of indices that a search found, on the device. Each search replaces the contents, and grows the
/// storage if they do not fit.
#[derive(Debug)]
pub struct Pairs {
    device: Device,
    bag: Bag<[u32; 2]>,
    len: usize,
}

impl Pairs {
    /// Creates an empty list with room for `capacity` pairs. A search that finds more grows the list and runs
    /// again.
    pub fn new(device: &Device, capacity: usize) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            bag: Bag::new(device, capacity)?,
            len: 0,
        })
    }

    /// The number of pairs that the last search found.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the last search found no pairs.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The pairs in no particular order, for a kernel's `Items<[u32; 2]>`.
    pub fn bag(&self) -> &Bag<[u32; 2]> {
        &self.bag
    }

    /// Copies the pairs to the host, and sorts them.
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
                // A quarter extra, so that a slowly rising count does not make every search run twice.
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
