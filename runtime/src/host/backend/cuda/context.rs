//! A GPU's context, and the rules for waiting on it and for giving things back to it.

use core::ffi::c_int;
use core::sync::atomic::{AtomicBool, Ordering};
use std::prelude::rust_2024::*;
use std::sync::Mutex;

use super::driver::{self, Driver, get};
use crate::Result;
use crate::host::backend::{Handle, Owner};
use crate::host::lock;

pub struct Context {
    driver: &'static Driver,
    pub handle: Handle,
    tenure: Tenure,
    /// The streams that run our work. Waiting for the whole context would break a capture in it.
    pub streams: Mutex<Vec<Handle>>,
    /// Set once a wait has failed for good, after which work may still use anything.
    unsure: AtomicBool,
}

enum Tenure {
    /// The primary context of this GPU, which we retained.
    Primary(c_int),
    Borrowed {
        _owner: Owner,
    },
}

impl Context {
    pub fn primary(driver: &'static Driver, device: c_int) -> Result<Self> {
        // SAFETY: `drop` releases the context.
        let handle = get(|handle| unsafe { driver.cuDevicePrimaryCtxRetain(handle, device) })?;
        Ok(Self::new(driver, handle, Tenure::Primary(device)))
    }

    /// # Safety
    ///
    /// The context must live as long as `owner`.
    pub unsafe fn borrowed(driver: &'static Driver, handle: Handle, owner: Owner) -> Self {
        Self::new(driver, handle, Tenure::Borrowed { _owner: owner })
    }

    fn new(driver: &'static Driver, handle: Handle, tenure: Tenure) -> Self {
        Self {
            driver,
            handle,
            tenure,
            streams: Mutex::default(),
            unsure: AtomicBool::new(false),
        }
    }

    /// The only way to the driver, so that no call is made under another context or none.
    #[inline]
    pub fn bind(&self) -> Result<&'static Driver> {
        // SAFETY: the context is alive.
        unsafe { self.driver.cuCtxSetCurrent(self.handle)? };
        Ok(self.driver)
    }

    /// Makes a call that waits. If it fails and the work may be going on, waits in another way.
    pub fn wait(&self, call: impl FnOnce(&Driver) -> Result<()>) -> Result<()> {
        let result = self.bind().and_then(call);
        // SAFETY: the context is current.
        let wait_for_all = |driver: &Driver| unsafe { driver.cuCtxSynchronize() };
        if was_refused(&result) && was_refused(&self.bind().and_then(wait_for_all)) {
            self.unsure.store(true, Ordering::Relaxed);
        }
        result
    }

    pub fn wait_for_stream(&self, stream: Handle) -> Result<()> {
        // SAFETY: the stream is live.
        self.wait(|driver| unsafe { driver.cuStreamSynchronize(stream) })
    }

    pub fn wait_for_all_streams(&self) {
        for &stream in &*lock(&self.streams) {
            // A lost context reports itself at the next call.
            let _ = self.wait_for_stream(stream);
        }
    }

    pub fn is_unsure(&self) -> bool {
        self.unsure.load(Ordering::Relaxed)
    }

    /// Gives back something that no work uses any more. If that cannot be known, it is leaked.
    pub fn release(&self, call: impl Fn(&Driver) -> Result<()>) {
        if !self.is_unsure() {
            insist(|| self.bind().and_then(&call));
        }
    }
}

/// Whether the call failed although the context is alive.
fn was_refused(result: &Result<()>) -> bool {
    result
        .as_ref()
        .is_err_and(|error| driver::code(error).is_some())
}

/// A destructor has nobody to tell of a refusal, so it tries once more.
fn insist(call: impl Fn() -> Result<()>) {
    if was_refused(&call()) {
        let _ = call();
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Tenure::Primary(device) = self.tenure
            && !self.is_unsure()
        {
            // SAFETY: this balances the retain in `primary`.
            insist(|| unsafe { self.driver.cuDevicePrimaryCtxRelease_v2(device) });
        }
    }
}
