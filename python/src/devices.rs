//! The devices, which hold the loaded kernels and so last from one call to the next.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{mem, process, ptr};

use pyo3::prelude::*;
use warpsmith::{Device, Gpus, Result, Simulator, Stream};

use crate::exceptions::exception;

/// Opening a GPU takes a while, so this is used only with the GIL released.
pub static GPUS: Gpus = Gpus::new();

/// This is locked only with the GIL held, so Python cannot fork while it is locked.
static SIMULATOR: Mutex<Option<Arc<Simulated>>> = Mutex::new(None);

/// No panic can leave what this crate keeps under a lock half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub struct Simulated {
    options: Simulator,
    /// The process that opened the device.
    process: u32,
    device: Device,
    idle: Mutex<Vec<Stream>>,
}

impl Simulated {
    fn open(options: Simulator) -> PyResult<Arc<Self>> {
        Ok(Arc::new(Self {
            device: (options.clone().open()).map_err(|error| exception(error.into()))?,
            options,
            process: process::id(),
            idle: Mutex::default(),
        }))
    }

    /// Each call has a stream to itself, so that none is given the panic of another thread's kernel.
    pub fn with_stream<T>(&self, work: impl FnOnce(&Device) -> T) -> Result<T> {
        let idle = lock(&self.idle).pop();
        let stream = idle.map_or_else(|| self.device.stream(), Ok)?;
        let result = work(&stream);
        lock(&self.idle).push(stream);
        Ok(result)
    }
}

pub fn simulator(py: Python<'_>) -> PyResult<Arc<Simulated>> {
    let open = lock(&SIMULATOR).clone();
    match open {
        Some(open) if open.process == process::id() => Ok(open),
        _ => replace_simulator(
            py,
            open.map(|open| open.options.clone()).unwrap_or_default(),
        ),
    }
}

pub fn replace_simulator(_attached: Python<'_>, options: Simulator) -> PyResult<Arc<Simulated>> {
    let new = Simulated::open(options)?;
    let old = lock(&SIMULATOR).replace(new.clone());
    // After a fork, the parent's device may be locked by a thread that does not exist here.
    mem::forget(old.filter(|old| old.process != new.process));
    Ok(new)
}

/// Goes through all the waits, also after an error, so that no panic is left for a later one.
pub fn first_error<E>(waits: impl Iterator<Item = Result<(), E>>) -> Result<(), E> {
    waits.reduce(Result::and).unwrap_or(Ok(()))
}

/// Waits for every stream that a call has used.
pub fn synchronize(py: Python<'_>) -> PyResult<()> {
    (py.detach(|| GPUS.synchronize_borrowed())).map_err(|error| exception(error.into()))
}

/// Waits for a stream and forgets it, on one GPU or on all.
pub fn release_stream(py: Python<'_>, gpu: Option<usize>, handle: usize) -> PyResult<()> {
    let release = |index, device: &Device| match gpu.is_none_or(|only| only == index) {
        true => device.release_stream(ptr::with_exposed_provenance_mut(handle)),
        false => Ok(()),
    };
    (py.detach(|| GPUS.for_each(release))).map_err(|error| exception(error.into()))
}
