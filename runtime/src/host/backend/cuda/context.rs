//! A GPU's `CUcontext`, with the rules for making calls in it, waiting for its work and releasing its objects.

use core::ffi::c_int;
use core::mem::take;
use core::sync::atomic::{AtomicBool, Ordering};
use std::collections::btree_map::{BTreeMap, Entry};
use std::prelude::rust_2024::*;
use std::sync::Mutex;

use super::abi::CAPTURE_MODE_RELAXED;
use super::driver::{self, Driver, get};
use super::stream::is_capturing;
use crate::host::backend::handle::{Handle, Owner};
use crate::host::error::Result;
use crate::host::lock::lock;

pub struct Context {
    driver: &'static Driver,
    pub handle: Handle,
    /// Set if the context is another library's.
    _owner: Option<Owner>,
    /// The streams that run our work, and whether each is another library's. We wait for these one by one, because
    /// waiting for the whole context would invalidate another library's capture.
    pub streams: Mutex<Vec<(Handle, bool)>>,
    /// The modules that were dropped during a capture.
    kept_modules: Mutex<Vec<Handle>>,
    /// Set when a wait has failed and so has its fallback. Work may then still be using any object, so nothing more
    /// is freed.
    unsure: AtomicBool,
}

impl Context {
    /// A GPU's primary context. As in CUDA's runtime, it is retained once and never released. Releasing it would
    /// destroy it, and creating it again takes a large part of a second.
    pub fn primary(driver: &'static Driver, device: c_int) -> Result<Self> {
        static RETAINED: Mutex<BTreeMap<c_int, Handle>> = Mutex::new(BTreeMap::new());
        let handle = match lock(&RETAINED).entry(device) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(new) => {
                // SAFETY: the device is one that the driver gave.
                *new.insert(get(|handle| unsafe {
                    driver.cuDevicePrimaryCtxRetain(handle, device)
                })?)
            }
        };
        Ok(Self::new(driver, handle, None))
    }

    /// # Safety
    ///
    /// The context must live as long as `owner`.
    pub unsafe fn borrowed(driver: &'static Driver, handle: Handle, owner: Owner) -> Self {
        Self::new(driver, handle, Some(owner))
    }

    fn new(driver: &'static Driver, handle: Handle, owner: Option<Owner>) -> Self {
        Self {
            driver,
            handle,
            _owner: owner,
            streams: Mutex::default(),
            kept_modules: Mutex::default(),
            unsure: AtomicBool::new(false),
        }
    }

    /// Makes the context current, and returns the driver. This is the only access to the driver, so every call runs
    /// in the right context.
    #[inline]
    pub fn bind(&self) -> Result<&'static Driver> {
        // SAFETY: the context is alive.
        unsafe { self.driver.cuCtxSetCurrent(self.handle)? };
        Ok(self.driver)
    }

    /// Makes a call that allocates, frees, loads or waits, in the relaxed capture mode. In the other modes, the
    /// driver forbids such calls while another library captures a stream. Relaxing is safe, because the library's
    /// graph never needs to repeat our calls.
    pub fn relaxed<T>(&self, call: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let (driver, mut mode) = (self.bind()?, CAPTURE_MODE_RELAXED);
        // SAFETY: the pointer is to a local.
        let mut exchange = || unsafe { driver.cuThreadExchangeStreamCaptureMode(&mut mode) };
        exchange().or_else(|_| exchange())?;
        let result = call(driver);
        // Ignore an error in restoring the mode, because returning it would leak whatever the call has created.
        let _ = exchange().or_else(|_| exchange());
        result
    }

    /// Makes a call that waits. If the call fails while the work may still be running, waits for the whole context
    /// instead.
    pub fn wait(&self, call: impl FnOnce(&Driver) -> Result<()>) -> Result<()> {
        let result = self.relaxed(call);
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

    /// Unloads a module after waiting for all our streams. If a stream is being captured, the module stays loaded
    /// until the context is dropped, because that stream cannot be waited for and its graph may use the module's
    /// kernels.
    ///
    /// # Safety
    ///
    /// No function of the module may be left.
    pub unsafe fn unload(&self, module: Handle) {
        let streams = lock(&self.streams);
        // SAFETY: a stream is live while it is listed.
        let ask = |stream| unsafe { is_capturing(self.bind()?, stream) };
        if (streams.iter()).any(|&(stream, is_foreign)| is_foreign && ask(stream).unwrap_or(true)) {
            return lock(&self.kept_modules).push(module);
        }
        for &(stream, _) in &*streams {
            // The error can be ignored: if the context is lost, the next call reports that too.
            let _ = self.wait_for_stream(stream);
        }
        drop(streams);
        // SAFETY: the caller's promise, and all launches of the module's kernels have ended.
        self.release(|driver| unsafe { driver.cuModuleUnload(module) });
    }

    pub fn is_unsure(&self) -> bool {
        self.unsure.load(Ordering::Relaxed)
    }

    /// Releases an object that no work uses any more. If a failed wait has left that in doubt, the object is leaked
    /// instead.
    pub fn release(&self, call: impl Fn(&Driver) -> Result<()>) {
        let attempt = || self.relaxed(&call);
        // A destructor cannot report an error, so retry once and then give up.
        if !self.is_unsure() && was_refused(&attempt()) {
            let _ = attempt();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let kept = take(&mut *lock(&self.kept_modules));
        for module in kept {
            // SAFETY: no function of the module was left when `unload` put it in this list.
            unsafe { self.unload(module) };
        }
    }
}

/// Whether the call failed although the context is alive.
fn was_refused(result: &Result<()>) -> bool {
    result
        .as_ref()
        .is_err_and(|error| driver::code(error).is_some())
}
