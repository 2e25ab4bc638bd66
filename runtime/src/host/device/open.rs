//! Choosing and opening a device.

use core::ffi::c_void;
use std::io::{self, Write};
use std::prelude::rust_2024::*;
use std::sync::Once;

use super::Device;
#[cfg(feature = "sim")]
use super::simulator::{Simulator, demanded_by};
use crate::host::backend::cuda::{self, Cuda};
use crate::host::error::{Error, Result};
use crate::host::queue::Queue;

/// Choosing and opening a device.
impl Device {
    /// Opens the first GPU of compute capability 7.5 or later, or the simulator if there is no GPU.
    ///
    /// It falls back to the simulator only if the machine has no driver or no GPU, and then says so once on stderr.
    /// A failing driver, or a GPU that is too old, is an error.
    ///
    /// `WARPSMITH_DEVICE` overrides the choice with any name that [`named`](Self::named) accepts.
    /// `WARPSMITH_CHECK=1`, `WARPSMITH_STOP_AT_NAN=1` and `WARPSMITH_SEED=N` each choose the simulator.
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
                        _ = writeln!(
                            io::stderr(),
                            "warpsmith: {reason}, so kernels run on the simulator"
                        );
                    });
                    Self::simulator()
                }
                result => result,
            },
        }
    }

    /// Opens a device by name: `cuda:N` for GPU number N, `sim` for the simulator, or a name such as `sim:sm_86`
    /// for the simulator with that architecture's limits.
    pub fn named(name: &str) -> Result<Self> {
        match name.split_once(':') {
            None if name == "sim" => Self::simulator(),
            Some(("sim", architecture)) => simulate(Some(architecture)),
            Some(("cuda", index)) if let Ok(index) = index.parse() => Self::cuda(index),
            _ => Err(Error::UnknownDevice(name.to_owned())),
        }
    }

    /// The number of GPUs, as from `cudaGetDeviceCount`. It is 0 if there is no driver. A failing driver is an
    /// error.
    #[doc(alias = "cudaGetDeviceCount")]
    pub fn gpu_count() -> Result<usize> {
        match cuda::count() {
            Err(Error::NoGpu(_)) => Ok(0),
            result => result,
        }
    }

    /// Opens GPU number `index` in its primary context; use this in place of `cudaSetDevice`. Each call returns a
    /// separate device, which refuses the buffers of the others.
    #[doc(alias = "cudaSetDevice")]
    pub fn cuda(index: usize) -> Result<Self> {
        Queue::open(Box::new(Cuda::open(index)?)).map(Self)
    }

    /// A new simulated GPU.
    pub fn simulator() -> Result<Self> {
        simulate(None)
    }

    /// Opens a device on another library's `CUcontext` and `CUstream`. Dropping the device destroys neither.
    ///
    /// # Safety
    ///
    /// The stream must belong to that context. Both must outlive the device and everything that is made from it.
    pub unsafe fn from_raw(context: *mut c_void, stream: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe {
            Queue::open_borrowed(
                context.expose_provenance(),
                stream.expose_provenance(),
                || Box::new(()),
            )
            .map(Self)
        }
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

/// Without the simulator, a variable that asks for its checks is an error. Otherwise tests would pass unchecked.
#[cfg(not(feature = "sim"))]
fn demanded_by() -> Result<Option<&'static str>> {
    let is_set = |variable, off| {
        std::env::var_os(variable).is_some_and(|value| !value.is_empty() && value != off)
    };
    match is_set("WARPSMITH_CHECK", "0")
        || is_set("WARPSMITH_STOP_AT_NAN", "0")
        || is_set("WARPSMITH_SEED", "")
    {
        true => Err(Error::NoSimulator),
        false => Ok(None),
    }
}
