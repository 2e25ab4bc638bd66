//! The devices, which hold the loaded kernels and so last from one call to the next.
//!
//! The locks here can be held through a wait, so they are taken only with the GIL released.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ptr;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::prelude::*;
use warpsmith::{Device, Result, Simulator};

use crate::exceptions::exception;

static GPUS: Mutex<BTreeMap<usize, Device>> = Mutex::new(BTreeMap::new());

static SIMULATOR: Mutex<Option<Device>> = Mutex::new(None);

/// A closure that panics in Rust leaves these intact.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn gpu(index: usize) -> Result<Device> {
    Ok(match lock(&GPUS).entry(index) {
        Entry::Occupied(open) => open.get().clone(),
        Entry::Vacant(new) => new.insert(Device::cuda(index)?).clone(),
    })
}

/// Python's threads take turns, so that none is given the panic of another's kernel.
pub fn with_simulator<T>(work: impl FnOnce(&Device) -> T) -> Result<T> {
    let mut simulator = lock(&SIMULATOR);
    let device = match &mut *simulator {
        Some(open) => open,
        none => none.insert(Device::simulator()?),
    };
    Ok(work(device))
}

pub fn replace_simulator(py: Python<'_>, options: Simulator) -> PyResult<()> {
    let replaced = py.detach(|| {
        options
            .open()
            .map(|device| *lock(&SIMULATOR) = Some(device))
    });
    replaced.map_err(|error| exception(error.into()))
}

/// Waits for every stream that a call has used. It goes on after an error, so that no panic is left for a later wait.
pub fn synchronize(py: Python<'_>) -> PyResult<()> {
    on_each_gpu(py, None, |gpu| {
        let streams = gpu.borrowed_streams();
        (streams.iter().map(|stream| stream.synchronize())).fold(Ok(()), Result::and)
    })
}

/// Waits for a stream and forgets it, on one GPU or on all.
pub fn release_stream(py: Python<'_>, gpu: Option<usize>, handle: usize) -> PyResult<()> {
    on_each_gpu(py, gpu, |gpu| {
        gpu.release_stream(ptr::with_exposed_provenance_mut(handle))
    })
}

/// Raises the first error, after `work` has run on each open GPU, or on `only` that one.
fn on_each_gpu(
    py: Python<'_>,
    only: Option<usize>,
    work: impl Fn(&Device) -> Result<()> + Sync,
) -> PyResult<()> {
    let outcome = py.detach(|| {
        let gpus = lock(&GPUS).clone();
        let chosen = (gpus.iter()).filter(|(index, _)| only.is_none_or(|only| only == **index));
        (chosen.map(|(_, gpu)| Device::keeping_context(|| work(gpu))?)).fold(Ok(()), Result::and)
    });
    outcome.map_err(|error| exception(error.into()))
}
