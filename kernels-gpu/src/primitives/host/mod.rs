//! The host's side: checks the lengths, keeps the scratch memory, and launches.

#[cfg(feature = "primitives")]
mod algorithms;
#[cfg(feature = "primitives")]
mod by_key;
mod error;
mod inputs;
#[cfg(feature = "primitives")]
mod mask;
#[cfg(feature = "primitives")]
mod primitives;
mod sort;

#[cfg(feature = "primitives")]
pub use algorithms::Algorithms;
pub use error::Error;
pub use inputs::Inputs;
#[cfg(feature = "primitives")]
pub use mask::prefix_sum_mask;
pub use sort::Key;

use warpsmith::{Buffer, Device, Grid, ViewMut};

use super::columns::Nothing;
use super::kernels::counting;
use crate::scratch::reserved;

/// Runs the primitives on one stream, and owns their scratch memory, which CUB calls temporary storage.
///
/// Each call queues its work and leaves the results on the device. The scratch memory grows to the largest
/// call so far, and a call that needs no more neither waits nor allocates.
#[derive(Debug)]
pub struct Workspace {
    device: Device,
    /// The counters and slots through which blocks pass partial results to each other.
    status: Buffer<u64>,
    /// Where a sort keeps its keys and values between two passes.
    spare: Buffer<u64>,
    nothing: Buffer<Nothing>,
    /// An empty buffer that stands for the values in a sort of keys alone.
    no_values: Buffer<u64>,
}

impl Workspace {
    /// A workspace for the stream of `device`, with no memory yet.
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            status: device.empty(0)?,
            spare: device.empty(0)?,
            nothing: device.empty(0)?,
            no_values: device.empty(0)?,
        })
    }

    /// The bytes of scratch memory that it holds.
    pub fn bytes(&self) -> usize {
        (self.status.len() + self.spare.len()) * size_of::<u64>()
    }
}

/// A one-dimensional grid. Unlike `Grid::blocks`, it allows zero blocks.
fn line(blocks: usize, threads: usize) -> Grid {
    Grid::linear(blocks * threads).block([threads, 1, 1])
}

/// The grid of a histogram. It has no more blocks than fill the device, because each block must add its private
/// counts to the result.
fn counting_grid(device: &Device, len: usize) -> Grid {
    let limits = device.properties();
    let threads = (limits.multiprocessors * limits.threads_per_multiprocessor) as usize;
    let blocks = len
        .div_ceil(counting::TILE)
        .min(threads / counting::THREADS);
    line(blocks, counting::THREADS)
}

/// The first `words` of `scratch`, zeroed. Zeroing before each call, rather than after, means that neither a panic
/// nor the replay of a graph can leave stale words.
fn zeroed<'a>(
    device: &Device,
    scratch: &'a mut Buffer<u64>,
    words: usize,
) -> warpsmith::Result<ViewMut<'a, u64>> {
    let mut words = reserved(device, scratch, words)?;
    device.fill(&mut words, 0)?;
    Ok(words)
}
