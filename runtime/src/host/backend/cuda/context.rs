//! A GPU's context, and the rules for waiting on it and for giving things back to it.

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
    /// The streams that run our work, and whether each is another library's. Waiting for the whole context would
    /// break that library's capture.
    pub streams: Mutex<Vec<(Handle, bool)>>,
    /// The modules that were dropped during a capture.
    kept_modules: Mutex<Vec<Handle>>,
    /// Set once a wait has failed for good, after which work may still use anything.
    unsure: AtomicBool,
}

impl Context {
    /// A GPU's primary context. As in CUDA's runtime, it is retained once and for good: releasing it
    /// would destroy it, and making it again takes a large part of a second.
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

    /// The only way to the driver, so that no call is made under another context or none.
    #[inline]
    pub fn bind(&self) -> Result<&'static Driver> {
        // SAFETY: the context is alive.
        unsafe { self.driver.cuCtxSetCurrent(self.handle)? };
        Ok(self.driver)
    }

    /// Makes a call that allocates, frees, loads or waits. While another library captures a stream, the driver bans
    /// those unless the thread relaxes that rule. None of ours is a part of what the library's graph must repeat.
    pub fn relaxed<T>(&self, call: impl FnOnce(&Driver) -> Result<T>) -> Result<T> {
        let (driver, mut mode) = (self.bind()?, CAPTURE_MODE_RELAXED);
        // SAFETY: the pointer is to a local.
        let mut exchange = || unsafe { driver.cuThreadExchangeStreamCaptureMode(&mut mode) };
        exchange().or_else(|_| exchange())?;
        let result = call(driver);
        // What the call has made must not be lost to an error here.
        let _ = exchange().or_else(|_| exchange());
        result
    }

    /// Makes a call that waits. If it fails and the work may be going on, waits in another way.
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

    /// Unloads a module after all our work. A stream in a capture cannot be waited for, and its graph may have the
    /// module's kernels, so then the module stays until this is dropped.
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
            // A lost context reports itself at the next call.
            let _ = self.wait_for_stream(stream);
        }
        drop(streams);
        // SAFETY: the caller's promise, and no launch of it is left.
        self.release(|driver| unsafe { driver.cuModuleUnload(module) });
    }

    pub fn is_unsure(&self) -> bool {
        self.unsure.load(Ordering::Relaxed)
    }

    /// Gives back something that no work uses any more. If that cannot be known, it is leaked.
    pub fn release(&self, call: impl Fn(&Driver) -> Result<()>) {
        let attempt = || self.relaxed(&call);
        // A destructor has nobody to tell of a refusal, so it tries once more.
        if !self.is_unsure() && was_refused(&attempt()) {
            let _ = attempt();
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        let kept = take(&mut *lock(&self.kept_modules));
        for module in kept {
            // SAFETY: that held when it was kept.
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
