//! What can go wrong on the host.

use std::prelude::rust_2024::*;

use super::panic::Panic;
use crate::Layout;

/// The result of anything that involves a device.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// Why something that involves a device failed. The device stays usable unless it is [`Error::Lost`].
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A kernel panicked.
    #[error("{0}")]
    Panic(Box<Panic>),
    /// A buffer holds the results of a kernel that panicked, or of one queued after it.
    #[error("this buffer holds no good result until it is written again, because {0}")]
    Spoiled(Box<Panic>),
    /// A fault ruined the device's context, and all its buffers.
    #[error("the device is lost, with all its buffers, until the program restarts: {0}")]
    Lost(String),

    /// This machine has no NVIDIA driver, or no GPU.
    #[error("there is no GPU: {0}")]
    NoGpu(String),
    /// There are GPUs, but not the one that was asked for.
    #[error("there is no GPU {index}; this machine has {count}, numbered from 0")]
    NoSuchGpu { index: usize, count: usize },
    /// The GPU is older than Turing.
    #[error("{name} has compute capability {}.{}, and 7.5 or later is needed; WARPSMITH_DEVICE=sim uses the simulator", capability.0, capability.1)]
    OldGpu {
        name: String,
        capability: (u32, u32),
    },
    /// The driver is older than CUDA 12.0, or incomplete.
    #[error("the NVIDIA driver {0}; install one for CUDA 12.0 (release 525) or later")]
    OldDriver(String),
    /// A call to the driver failed.
    #[error("{call} failed with {name} ({code})")]
    Driver {
        call: &'static str,
        code: u32,
        name: String,
    },
    /// `WARPSMITH_DEVICE` has a value that names no device.
    #[error("WARPSMITH_DEVICE is `{0}`, but it must be `sim`, or `cuda:N` for GPU number N")]
    UnknownDevice(String),
    /// The simulator was asked for, but is not built in.
    #[error("the simulator is not built in; turn on the feature `sim` of `warpsmith`")]
    NoSimulator,

    /// The device has no room for a buffer.
    #[error("the device has no room for {count} elements of {size} bytes")]
    OutOfMemory { count: usize, size: usize },
    /// A copy between a buffer and a slice of another length.
    #[error("the buffer has {buffer} elements, but the slice has {slice}")]
    Length { buffer: usize, slice: usize },

    /// A buffer was passed to a launch on a device other than its own.
    #[error(
        "the buffer for `{parameter}` belongs to another device; use the `Device` that made it, or a clone of that"
    )]
    WrongDevice { parameter: &'static str },
    /// A launch is outside a limit of the device.
    #[error("cannot launch `{kernel}`: {what} is {value}, but must be from 1 to {limit}")]
    Limit {
        kernel: &'static str,
        what: &'static str,
        value: u128,
        limit: u64,
    },
    /// A launch asks for another block than the kernel's own.
    #[error(
        "cannot launch `{kernel}` with blocks of {asked:?} threads: it is written for {required:?}"
    )]
    BlockSize {
        kernel: &'static str,
        asked: [usize; 3],
        required: [usize; 3],
    },
    /// The two builds of a kernel disagree on a type.
    #[error(
        "cannot launch `{kernel}`: the type of `{parameter}` has {} bytes aligned to {} on the host, and {} aligned to {} on the GPU{}; \
         look for a `cfg`, a feature or a version that differs between the two builds",
        host.size, host.align, device.size, device.align,
        if (host.size, host.align) == (device.size, device.align) { ", but other fields" } else { "" }
    )]
    Layout {
        kernel: &'static str,
        parameter: &'static str,
        host: Layout,
        device: Layout,
    },
    /// A kernel's PTX could not be used.
    #[error("cannot load `{kernel}`: {reason}")]
    Load {
        kernel: &'static str,
        reason: String,
    },
    /// The simulator refused an operation.
    #[error("{0}")]
    Simulator(String),
}

/// The same as `Display`, since this is what `unwrap`, and `?` in `main`, show to people.
impl core::fmt::Debug for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        core::fmt::Display::fmt(self, f)
    }
}
