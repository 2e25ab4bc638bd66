//! The devices that a framework's operator keeps between calls.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::prelude::rust_2024::*;
use std::sync::Mutex;

use super::Device;
use super::borrowing::first_error;
use crate::host::error::Result;
use crate::host::lock::lock;

/// One [`Device`] for each GPU, which is opened at its first use. A device holds the loaded kernels, so an operator
/// that a framework calls should keep this in a `static`.
///
/// ```no_run
/// static GPUS: warpsmith::Gpus = warpsmith::Gpus::new();
///
/// let device = GPUS.get(0)?;
/// // Borrow the framework's stream, and launch on it. Later, collect any panic:
/// GPUS.synchronize_borrowed()?;
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Debug, Default)]
pub struct Gpus(Mutex<BTreeMap<usize, Device>>);

impl Gpus {
    /// Creates a set in which no GPU is open yet.
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// The device for GPU number `index`. The first call opens it with [`Device::cuda`].
    pub fn get(&self, index: usize) -> Result<Device> {
        Ok(match lock(&self.0).entry(index) {
            Entry::Occupied(open) => open.get().clone(),
            Entry::Vacant(new) => new.insert(Device::cuda(index)?).clone(),
        })
    }

    /// Runs `work` on each open device, with its GPU's number, and returns the first error. It goes on after an
    /// error, and [keeps the calling thread's context](Device::keeping_context).
    pub fn for_each(&self, mut work: impl FnMut(usize, &Device) -> Result<()>) -> Result<()> {
        // The work may wait, so it runs without the lock.
        let open = lock(&self.0).clone();
        first_error(
            (open.iter()).map(|(&index, device)| Device::keeping_context(|| work(index, device))?),
        )
    }

    /// Calls [`Device::synchronize_borrowed`] [for each](Self::for_each) open device.
    pub fn synchronize_borrowed(&self) -> Result<()> {
        self.for_each(|_, device| device.synchronize_borrowed())
    }
}
