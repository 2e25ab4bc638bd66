//! A GPU's primary context, with the stream that is our queue.

use core::ptr::null_mut;

use cudarc::driver::sys::{CUcontext, CUdevice, CUstream, CUstream_flags};

use super::driver::Driver;
use crate::Result;

pub struct Context {
    driver: &'static Driver,
    device: CUdevice,
    handle: CUcontext,
    pub stream: CUstream,
}

// SAFETY: the driver lets any thread use a context and its streams, once it has made it current.
unsafe impl Send for Context {}
// SAFETY: likewise; the driver does its own locking.
unsafe impl Sync for Context {}

impl Context {
    pub fn new(driver: &'static Driver, device: CUdevice) -> Result<Self> {
        let mut handle = null_mut();
        // SAFETY: the pointer is to a local, and `drop` releases the context.
        unsafe { driver.cuDevicePrimaryCtxRetain(&mut handle, device)? };
        let mut context = Self {
            driver,
            device,
            handle,
            stream: null_mut(),
        };
        let mut stream = null_mut();
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: the pointer is to a local, and `drop` destroys the stream.
        unsafe { context.bind()?.cuStreamCreate(&mut stream, flags)? };
        context.stream = stream;
        Ok(context)
    }

    /// The only way to the driver, so that no call is made under another context or none.
    pub fn bind(&self) -> Result<&'static Driver> {
        // SAFETY: the context is retained.
        unsafe { self.driver.cuCtxSetCurrent(self.handle)? };
        Ok(self.driver)
    }

    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is live.
        unsafe { self.bind()?.cuStreamSynchronize(self.stream) }
    }

    /// Releases something once the queue is done with it. If that cannot be known, it is leaked.
    pub fn release(&self, release: impl FnOnce(&Driver) -> Result<()>) {
        if self.synchronize().is_ok() {
            // There is nobody to tell, and a lost context reports itself at the next call.
            let _ = release(self.driver);
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.stream.is_null() {
            // SAFETY: this is the stream's last use.
            self.release(|driver| unsafe { driver.cuStreamDestroy_v2(self.stream) });
        }
        // SAFETY: this balances the retain in `new`.
        let _ = unsafe { self.driver.cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}
