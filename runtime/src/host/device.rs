//! Choosing and opening a device.

use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Once};

use super::backend::{self, Backend, Properties, cuda};
use super::buffer::Buffer;
use super::error::{Error, Result};
use super::queue::Queue;
use crate::Plain;

/// A GPU or the simulator, with one queue on which all its work runs in order.
///
/// Clones are the same device, and can be used from any thread.
#[derive(Clone)]
pub struct Device(pub(super) Arc<Queue>);

impl Device {
    /// The first GPU of compute capability 7.5 or later.
    ///
    /// Only on a machine with no driver or no GPU is it the simulator, which it says once on stderr.
    /// A failing driver, or too old a GPU, is an error. `WARPSMITH_DEVICE=sim` or `cuda:N` overrides
    /// the choice.
    pub fn best() -> Result<Self> {
        match std::env::var_os("WARPSMITH_DEVICE").filter(|name| !name.is_empty()) {
            Some(name) => Self::named(&name.to_string_lossy()),
            None => match Self::first_gpu() {
                Err(Error::NoGpu(reason)) if cfg!(feature = "sim") => {
                    static NOTE: Once = Once::new();
                    NOTE.call_once(|| {
                        eprintln!("warpsmith: {reason}, so kernels run on the simulator")
                    });
                    Self::simulator()
                }
                result => result,
            },
        }
    }

    /// The device that `name` means: `sim`, or `cuda:N` for GPU number N.
    pub fn named(name: &str) -> Result<Self> {
        match name.strip_prefix("cuda:").map(str::parse) {
            Some(Ok(index)) => Self::cuda(index),
            _ if name == "sim" => Self::simulator(),
            _ => Err(Error::UnknownDevice(name.to_owned())),
        }
    }

    /// GPU number `index`.
    pub fn cuda(index: usize) -> Result<Self> {
        Self::new(Box::new(cuda::Cuda::open(index)?))
    }

    /// A new simulated GPU.
    pub fn simulator() -> Result<Self> {
        Self::new(backend::simulator()?)
    }

    fn first_gpu() -> Result<Self> {
        let mut first = Self::cuda(0);
        for index in 1..cuda::count()? {
            if !matches!(first, Err(Error::OldGpu { .. })) {
                break;
            }
            first = Self::cuda(index);
        }
        first
    }

    fn new(backend: Box<dyn Backend>) -> Result<Self> {
        Ok(Self(Arc::new(Queue::new(backend)?)))
    }

    /// The device's name and limits.
    pub fn properties(&self) -> &Properties {
        self.0.backend.properties()
    }

    /// A new buffer that holds a copy of `elements`.
    pub fn upload<T: Plain>(&self, elements: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, elements.len())?;
        buffer.upload(elements)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = Buffer::allocate(self, len)?;
        buffer.clear()?;
        Ok(buffer)
    }

    /// Waits for all queued work, and returns the first panic in it.
    pub fn synchronize(&self) -> Result<()> {
        self.0.lock().wait()
    }
}

/// The device's name.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.properties().name)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Device")
            .field(&self.properties().name)
            .finish()
    }
}
