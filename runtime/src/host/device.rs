//! Choosing and opening a device.

use core::any::Any;
use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::{Arc, Once};

use super::backend::cuda::{self, Cuda};
use super::backend::{Backend, Stream};
use super::error::{Error, Result};
use super::order::queue::{Engine, Queue};
use super::properties::Properties;
use super::simulator::{Simulator, demanded_by};

#[cfg(feature = "sim")]

/// A GPU or the simulator, with a stream on which the work that it is given runs in order.
///
/// Clones are the same device and the same stream, and can be used from any thread.
/// [`stream`](Self::stream) adds another stream.
#[derive(Clone)]
pub struct Device(pub(super) Arc<Queue>);

impl Device {
    /// The first GPU of compute capability 7.5 or later.
    ///
    /// Only on a machine with no driver or no GPU is it the simulator, which it says once on stderr.
    /// A failing driver, or too old a GPU, is an error. `WARPSMITH_DEVICE=sim` or `cuda:N` overrides
    /// the choice, and `WARPSMITH_CHECK=1` or `WARPSMITH_SEED=N` chooses the simulator.
    pub fn best() -> Result<Self> {
        let name = std::env::var_os("WARPSMITH_DEVICE").filter(|name| !name.is_empty());
        match (
            name.map(|name| name.to_string_lossy().into_owned()),
            demanded_by()?,
        ) {
            (Some(name), Some(variable)) if name.starts_with("cuda:") => {
                Err(Error::NeedsSimulator { variable, name })
            }
            (Some(name), _) => Self::named(&name),
            (None, Some(_)) => Self::simulator(),
            (None, None) => match Self::first_gpu() {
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

    /// The device that `name` means: `cuda:N` for GPU number N, `sim`, or `sim:sm_86` and the like for
    /// the simulator with that architecture's limits.
    pub fn named(name: &str) -> Result<Self> {
        match name.split_once(':') {
            None if name == "sim" => Self::simulator(),
            Some(("sim", architecture)) => simulate(Some(architecture)),
            Some(("cuda", index)) if let Ok(index) = index.parse() => Self::cuda(index),
            _ => Err(Error::UnknownDevice(name.to_owned())),
        }
    }

    /// The number of GPUs, which is 0 where there is no driver. A failing driver is an error.
    pub fn gpu_count() -> Result<usize> {
        match cuda::count() {
            Err(Error::NoGpu(_)) => Ok(0),
            result => result,
        }
    }

    /// GPU number `index`. Each call gives a device of its own, which shares no buffer with the others.
    pub fn cuda(index: usize) -> Result<Self> {
        Self::new(Box::new(Cuda::open(index)?))
    }

    /// A new simulated GPU.
    pub fn simulator() -> Result<Self> {
        simulate(None)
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

    pub(super) fn new(backend: Box<dyn Backend>) -> Result<Self> {
        let stream = backend.stream(0)?;
        Self::on_stream(backend, stream, 0)
    }

    pub(super) fn on_stream(
        backend: Box<dyn Backend>,
        stream: Arc<dyn Stream>,
        priority: i32,
    ) -> Result<Self> {
        Ok(Self(Arc::new(Queue::new(
            Engine::new(backend)?,
            stream,
            priority,
        )?)))
    }

    /// The device's name and limits.
    pub fn properties(&self) -> &Properties {
        self.backend().properties()
    }

    /// The bytes of global memory that are free.
    pub fn available_memory(&self) -> Result<u64> {
        self.backend().available_memory()
    }

    /// Gives every thread at least `bytes` of stack for recursion, in the place of CUDA's 1024. A GPU sets
    /// that much aside for each thread that it can hold.
    pub fn reserve_stack(&self, bytes: usize) -> Result<()> {
        const LIMIT: usize = 512 * 1024;
        if bytes > LIMIT {
            return Err(Error::Stack {
                bytes,
                limit: LIMIT,
            });
        }
        self.backend().reserve_stack(bytes)
    }

    /// Waits for all work on this stream, and returns the first panic in it.
    pub fn synchronize(&self) -> Result<()> {
        self.0.wait()
    }

    /// Whether both are streams of one device, and so can use the same buffers.
    #[inline]
    pub(super) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0.engine, &other.0.engine)
    }

    pub(super) fn backend(&self) -> &dyn Backend {
        &*self.0.engine.backend
    }

    pub(super) fn gpu(&self) -> Result<&Cuda> {
        let gpu = (self.backend() as &dyn Any).downcast_ref();
        gpu.ok_or(Error::NeedsGpu("use the driver's handles"))
    }
}

#[cfg(feature = "sim")]
fn simulate(architecture: Option<&str>) -> Result<Device> {
    architecture
        .into_iter()
        .fold(Simulator::new(), Simulator::architecture)
        .open()
}

#[cfg(not(feature = "sim"))]
fn simulate(_: Option<&str>) -> Result<Device> {
    Err(Error::NoSimulator)
}

/// A run that was asked to check must not pass without having checked.
#[cfg(not(feature = "sim"))]
fn demanded_by() -> Result<Option<&'static str>> {
    let is_set = |variable, off| {
        std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != off)
    };
    match is_set("WARPSMITH_CHECK", "0") || is_set("WARPSMITH_SEED", "") {
        true => Err(Error::NoSimulator),
        false => Ok(None),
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
