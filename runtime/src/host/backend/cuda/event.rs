//! An event of the driver.

use core::time::Duration;
use std::sync::Arc;

use super::abi::status;
use super::context::Context;
use super::driver::{get, unless};
use crate::host::backend::handle::Handle;
use crate::host::backend::{Event, Stream};
use crate::host::error::Result;

pub struct CudaEvent {
    context: Arc<Context>,
    handle: Handle,
}

impl CudaEvent {
    pub fn new(context: &Arc<Context>, flags: u32) -> Result<Self> {
        let driver = context.bind()?;
        // SAFETY: the context is current.
        let handle = get(|event| unsafe { driver.cuEventCreate(event, flags) })?;
        Ok(Self {
            context: context.clone(),
            handle,
        })
    }
}

impl Drop for CudaEvent {
    fn drop(&mut self) {
        // SAFETY: this is our last use of it, and the driver keeps it for work that is still queued.
        self.context
            .release(|driver| unsafe { driver.cuEventDestroy_v2(self.handle) });
    }
}

impl Event for CudaEvent {
    fn handle(&self) -> Handle {
        self.handle
    }

    fn record(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: the event and the stream are live.
        unsafe {
            self.context
                .bind()?
                .cuEventRecord(self.handle, stream.handle())
        }
    }

    fn hold_back(&self, stream: &dyn Stream) -> Result<()> {
        // SAFETY: the event and the stream are live.
        unsafe {
            self.context
                .bind()?
                .cuStreamWaitEvent(stream.handle(), self.handle, 0)
        }
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is live.
        (self.context).relaxed(|driver| unsafe { driver.cuEventSynchronize(self.handle) })
    }

    fn is_done(&self) -> Result<bool> {
        // SAFETY: the event is live.
        let query = (self.context).relaxed(|driver| unsafe { driver.cuEventQuery(self.handle) });
        Ok(unless(status::NOT_READY, query)?.is_some())
    }

    fn since(&self, start: &dyn Event) -> Result<Duration> {
        let driver = self.context.bind()?;
        // SAFETY: both events are live.
        let milliseconds =
            get(|time| unsafe { driver.cuEventElapsedTime(time, start.handle(), self.handle) })?;
        Ok(Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default())
    }
}
