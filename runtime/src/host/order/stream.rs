//! More queues on one device.

use core::fmt;
use core::ops::Deref;
use std::sync::Arc;

use super::queue::Queue;
use crate::host::backend;
use crate::host::device::Device;
use crate::host::error::{Error, Result};

/// A queue of its own on a device, whose work can overlap with that of other streams.
///
/// It dereferences to a [`Device`], so it goes wherever one does, and work that is given to it runs on
/// this stream. All streams of a device share its buffers. Where two use the same memory and one
/// writes it, the later work waits for the earlier by itself.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let (first, second) = (device.stream()?, device.stream()?);
/// let (mut a, mut b) = (device.zeros::<u32>(2)?, device.zeros::<u32>(2)?);
/// first.fill(&mut a, 7)?;
/// second.copy(&a, &mut b)?;
/// assert_eq!(b.download()?, [7, 7]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone)]
pub struct Stream(Device);

impl Device {
    /// A new stream on this device, of priority 0.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// A new stream whose blocks go before those of streams with a higher number. The number must be
    /// among [`Properties::priorities`](crate::Properties::priorities).
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        let allowed = self.properties().priorities.clone();
        if !allowed.contains(&priority) {
            return Err(Error::Priority { priority, allowed });
        }
        self.add_stream(self.backend().stream(priority)?, priority)
    }

    pub(in crate::host) fn add_stream(
        &self,
        stream: Arc<dyn backend::Stream>,
        priority: i32,
    ) -> Result<Stream> {
        let queue = Queue::new(self.0.engine.clone(), stream, priority)?;
        Ok(Stream(Self(Arc::new(queue))))
    }
}

impl Stream {
    /// The stream's priority. A lower number is more urgent.
    pub fn priority(&self) -> i32 {
        self.0.0.priority
    }
}

impl Deref for Stream {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.0
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Stream of priority {} on {}", self.priority(), self.0)
    }
}
