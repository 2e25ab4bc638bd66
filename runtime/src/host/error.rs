//! What can go wrong on the host.

use core::ops::RangeInclusive;
use std::prelude::rust_2024::*;

use warpsmith_abi::tensor_map::TensorMapError;
use warpsmith_abi::texture::TextureError;
use warpsmith_ptx::Parameter;

use super::panic::Panic;
use super::rows::Rows;
use crate::Layout;

/// The result of a device operation.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// An error from a device operation, in place of `cudaError_t`. The device stays usable unless the error is
/// [`Error::Lost`].
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum Error {
    /// A kernel panicked.
    #[error("{0}")]
    Panic(Box<Panic>),
    /// The simulator's checker found a bug in a kernel, and stopped it.
    #[cfg(feature = "sim")]
    #[error("{0}")]
    Finding(Box<warpsmith_sim::Fault>),
    /// A buffer, or a kernel's `static`, is poisoned by the panic or finding that this holds.
    ///
    /// That kernel could write the memory, or the memory was computed after it. To clear the poison, overwrite the
    /// buffer completely, or call [`Function::reset_statics`](crate::Function::reset_statics).
    #[doc(alias("poisoned", "PoisonError"))]
    #[error(
        "this buffer or static is poisoned, and holds no good result until it is cleared, overwritten or reset, because {0}"
    )]
    Spoiled(Box<Error>),
    /// A fault destroyed the device's context and all its buffers. CUDA calls this a sticky error.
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
    /// The driver lacks a call that only this operation needs.
    #[error("the NVIDIA driver lacks {0}, which those for CUDA 12.4 (release 550) to 13.0 have")]
    MissingCall(&'static str),
    /// A call to the driver failed.
    #[error("{call} failed with {name} ({code})")]
    Driver {
        call: &'static str,
        code: u32,
        name: String,
    },
    /// `WARPSMITH_DEVICE` has a value that names no device.
    #[error(
        "WARPSMITH_DEVICE is `{0}`, but it must be `sim`, `sim:sm_XY` for that architecture, or `cuda:N` for GPU number N"
    )]
    UnknownDevice(String),
    /// The simulator does not know an architecture's limits.
    #[error("the simulator has no architecture `{name}`; it has {}", known.join(", "))]
    UnknownArchitecture {
        name: String,
        known: Vec<&'static str>,
    },
    /// An environment variable has an invalid value.
    #[error("{variable} is `{value}`, but it must be {expected}")]
    Setting {
        variable: &'static str,
        value: String,
        expected: &'static str,
    },
    /// The environment asks for both a GPU and something that only the simulator does.
    #[error("{variable} needs the simulator, but WARPSMITH_DEVICE is `{name}`; unset one of them")]
    NeedsSimulator {
        variable: &'static str,
        name: String,
    },
    /// The simulator was asked for something that only a GPU does.
    #[error("the simulator cannot {0}")]
    NeedsGpu(&'static str),
    /// The simulator was asked for, but is not built in.
    #[error("the simulator is not built in; turn on the feature `sim` of `warpsmith`")]
    NoSimulator,
    /// Counters were requested from a device that does not count.
    #[error("this device does not count; `Device::counted()` gives one that does")]
    NotCounting,
    /// The simulator refused an operation.
    #[error("{0}")]
    Simulator(String),

    /// The device has no room for a buffer.
    #[doc(alias = "cudaErrorMemoryAllocation")]
    #[error("the device has no room for {count} elements of {size} bytes")]
    OutOfMemory { count: usize, size: usize },
    /// The requested stack for each thread is too large.
    #[error("a thread's stack cannot have {bytes} bytes; the limit is {limit}")]
    Stack { bytes: usize, limit: usize },
    /// The host has no room for pinned memory or a download.
    #[error("the host has no room for {count} elements of {size} bytes")]
    OutOfHostMemory { count: usize, size: usize },
    /// A copy between a buffer and a slice of another length.
    #[error("the buffer has {buffer} elements, but the slice has {slice}")]
    Length { buffer: usize, slice: usize },
    /// The buffer's length does not match the requested array shape.
    #[error("a buffer of {len} elements cannot be an array of the shape {shape:?}")]
    ArrayShape { len: usize, shape: Vec<usize> },
    /// A copy between buffers of different lengths.
    #[error("cannot copy {from} elements to a buffer of {to}")]
    CopyLength { from: usize, to: usize },
    /// The two buffers of a `zip_map` have different lengths.
    #[error("cannot zip a buffer of {first} elements with one of {second}")]
    ZipLength { first: usize, second: usize },
    /// A part of a buffer does not lie within it.
    #[error("the range from {start} to {end} does not lie within a buffer of {len} elements")]
    Range {
        start: usize,
        end: usize,
        len: usize,
    },
    /// The indices for a [`Permutation`](crate::Permutation) have a repeat, or one that is out of range.
    #[error(
        "element {index} of a permutation of {len} is {place}, which {}",
        if *place as usize >= *len { "is past the end" } else { "an earlier one is too" }
    )]
    Permutation {
        index: usize,
        place: u32,
        len: usize,
    },
    /// The runs of a strided copy overlap each other, or extend past the end of their buffer.
    #[error(
        "{rows:?} must have a stride of at least its width, and lie within its buffer of {len} elements"
    )]
    Rows { rows: Rows, len: usize },
    /// The two sides of a strided copy differ in shape.
    #[error("cannot copy {} runs of {} elements to {} runs of {}", from.count, from.width, to.count, to.width)]
    RowShapes { from: Rows, to: Rows },
    /// An operation conflicts with a loan of the memory to another library, or with another thread's copy of it.
    #[error(
        "the buffer is on loan to another library, or is being copied to or from the host; wait until that ends"
    )]
    Held,
    /// The source and the destination of a copy overlap.
    #[error("the source and the destination of a copy overlap")]
    Overlap,
    /// An address is null, misaligned or otherwise impossible for a buffer of this element type.
    #[error(
        "{address:#x} cannot be the address of a buffer whose elements are aligned to {align} bytes"
    )]
    Address { address: u64, align: usize },
    /// A texture's shape, sampler or number of texels is invalid.
    #[error("{0}")]
    Texture(TextureError),
    /// The description of a tensor map breaks one of the driver's rules.
    #[error("cannot make the tensor map: {0}")]
    TensorMap(TensorMapError),
    /// The tensor of a tensor map does not end within its buffer.
    #[error(
        "cannot make the tensor map: the tensor ends at byte {end}, and its buffer has {bytes}"
    )]
    TensorBeyondBuffer { end: u128, bytes: usize },
    /// The device is too old for tensor maps.
    #[error("a tensor map needs compute capability 9.0, and this device has {}.{}", capability.0, capability.1)]
    NoTensorMaps { capability: (u32, u32) },
    /// An object was used with a device other than the one that made it.
    #[error("{0} belongs to another device; use the `Device` that made it, or a stream of that")]
    OtherDevice(&'static str),

    /// A stream's priority is outside the device's range.
    #[error("the priority is {priority}, but must be from {} (the most urgent) to {}", allowed.start(), allowed.end())]
    Priority {
        priority: i32,
        allowed: RangeInclusive<i32>,
    },
    /// Another library's stream is CUDA's per-thread default stream, which is not supported.
    #[error(
        "the per-thread stream is another stream on each thread, so no order can be kept on it; create a stream"
    )]
    PerThreadStream,
    /// An event belongs to another device, or has been dropped.
    #[error("the event belongs to another device, or has been dropped")]
    UnknownEvent,
    /// The time between two events was requested, but one has no timing or has not been recorded.
    #[error("both events must come from `Event::with_timing`, and have been recorded")]
    NoTime,
    /// An operation that a graph cannot record was attempted while this thread was recording a graph.
    #[error("cannot {0} while this thread records a graph; do that before or after")]
    Recording(&'static str),
    /// The operation was refused because it would have invalidated another library's stream capture.
    #[error(
        "cannot wait for a stream, or for its work on a buffer, while its owner captures it in a graph; do that before or after"
    )]
    Capturing,
    /// The operation was refused because it could use borrowed memory after the end of the borrow.
    #[error("cannot {0} borrowed memory, since that could outlast the borrow")]
    Borrowed(&'static str),
    /// Borrowed memory was used after the end of the borrow.
    #[error("the buffer's memory was borrowed, and has gone back to its owner")]
    Returned,
    /// A graph has no step with this number.
    #[error("there is no step {index}; the graph has {count}, numbered from 0")]
    NoSuchStep { index: usize, count: usize },

    /// A configuration of an [`Autotune`](crate::Autotune) failed. If the device refused every configuration, this
    /// is the error of the first.
    #[error("cannot tune with the configuration {config}: {cause}")]
    Tuning { config: String, cause: Box<Error> },
    /// The closure of an [`Autotune`](crate::Autotune) began and ended a borrow of another library's memory.
    #[error(
        "the work uses memory that has been given back to its owner; borrow it outside the closure"
    )]
    BorrowEnded,

    /// A buffer was passed to a launch on a device other than its own.
    #[error(
        "the buffer for `{parameter}` belongs to another device; use the `Device` that made it, or a stream of that"
    )]
    WrongDevice { parameter: &'static str },
    /// A texture was passed to a launch on a device other than its own.
    #[error(
        "the texture for `{parameter}` belongs to another device; use the `Device` that made it, or a stream of that"
    )]
    TextureOfOtherDevice { parameter: &'static str },
    /// Two arguments of a launch are the same memory, and the kernel can write it.
    #[error(
        "cannot launch `{kernel}`: the buffer for `{parameter}` overlaps an earlier one, and the kernel can write one of them"
    )]
    Aliased {
        kernel: String,
        parameter: &'static str,
    },
    /// A buffer's length or shape does not fit the parameter that it was passed for.
    #[error("cannot launch `{kernel}`: the buffer for `{parameter}` has {len} elements, {problem}")]
    Shape {
        kernel: &'static str,
        parameter: &'static str,
        len: usize,
        problem: String,
    },
    /// More items were pushed than a [`Bag`](crate::Bag) holds.
    #[error(
        "{pushed} items were pushed into a bag that holds {capacity}; make a larger one, and launch again"
    )]
    Overflow { pushed: usize, capacity: usize },
    /// A launch is outside a limit of the device or the kernel.
    #[error("cannot launch `{kernel}`: {what} is {value}, but must be from 1 to {limit}")]
    Limit {
        kernel: String,
        what: &'static str,
        value: u128,
        limit: u64,
    },
    /// A launch's block size differs from the one that the kernel declares.
    #[error(
        "cannot launch `{kernel}` with blocks of {asked:?} threads: it is written for {required:?}"
    )]
    BlockSize {
        kernel: String,
        asked: [usize; 3],
        required: [usize; 3],
    },
    /// A launch's cluster size differs from the one that the kernel declares.
    #[error(
        "cannot launch `{kernel}` with clusters of {asked:?} blocks: it is written for {required:?}"
    )]
    ClusterSize {
        kernel: String,
        asked: [usize; 3],
        required: [usize; 3],
    },
    /// A kernel that needs clusters was launched without a cluster size.
    #[error(
        "cannot launch `{kernel}`: it needs the size of a cluster, which `Grid::cluster` gives"
    )]
    NoCluster { kernel: String },
    /// The grid is not a whole number of clusters.
    #[error(
        "cannot launch `{kernel}`: clusters of {cluster:?} blocks do not divide the grid of {grid:?}"
    )]
    Indivisible {
        kernel: String,
        grid: [usize; 3],
        cluster: [usize; 3],
    },
    /// A block needs more shared memory than the device allows.
    #[error(
        "cannot launch `{kernel}`: a block needs {fixed} static and {dynamic} dynamic bytes of shared memory, but the limit is {limit} in all"
    )]
    SharedMemory {
        kernel: String,
        fixed: usize,
        dynamic: usize,
        limit: usize,
    },
    /// A cooperative launch has more blocks than the device holds at once.
    #[error(
        "cannot launch `{kernel}` cooperatively with {blocks} blocks: at most {limit} are resident at once, which `Grid::resident` gives"
    )]
    NotResident {
        kernel: String,
        blocks: u64,
        limit: u64,
    },
    /// A launch needs something that the device lacks.
    #[error("cannot launch `{kernel}`: this device of compute capability {}.{} lacks {feature}", capability.0, capability.1)]
    Unsupported {
        kernel: String,
        feature: &'static str,
        capability: (u32, u32),
    },
    /// A programmatic dependent launch was requested for a kernel that does not wait for its predecessor.
    #[error(
        "cannot launch `{kernel}` programmatically: it does not wait for the kernel before it, with `griddepcontrol.wait`"
    )]
    DoesNotWait { kernel: String },
    /// An event with timing was used as a programmatic event.
    #[error(
        "cannot launch `{kernel}`: a programmatic event must come from `Event::new`, with no timing"
    )]
    TimedEvent { kernel: String },
    /// A parameter's type has different layouts in the host's build and the GPU's build.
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

    /// PTX or a cubin could not be loaded. The text has the driver's log.
    #[error("cannot load the module: {0}")]
    Module(String),
    /// A module has no kernel of this name.
    #[error("the module has no kernel `{name}`; it has {}", list(kernels.iter().map(|name| format!("`{name}`"))))]
    NoSuchKernel { name: String, kernels: Vec<String> },
    /// `Parameters` cannot have so many slots.
    #[error("{count} parameters are asked for, but the limit is {limit}")]
    TooManyParameters { count: usize, limit: usize },
    /// A value was added to `Parameters` whose slots are all set.
    #[error("cannot add a parameter: all {count} slots are set")]
    ParametersFull { count: usize },
    /// A slot beyond the last was set.
    #[error("there is no slot {slot}; the parameters have {count}, numbered from 0")]
    NoSuchSlot { slot: usize, count: usize },
    /// A launch's `Parameters` have unset slots, which are listed by number and name.
    #[error("cannot launch `{kernel}`: nothing is set for {}", list(slots.iter().map(|(slot, name)| format!("slot {slot} (`{name}`)"))))]
    Unset {
        kernel: String,
        slots: Vec<(usize, String)>,
    },
    /// A launch with more or fewer `Parameters` than the kernel has.
    #[error("cannot launch `{kernel}`: it takes {expected} parameters, but {given} are given")]
    ParameterCount {
        kernel: String,
        given: usize,
        expected: usize,
    },
    /// A value's size or type does not match its slot.
    #[error(
        "cannot launch `{kernel}`: slot {slot} (`{}`) takes {} bytes of {}, but is given {given}, of {given_size} bytes",
        parameter.name, parameter.size, parameter.ty
    )]
    ParameterType {
        kernel: String,
        slot: usize,
        parameter: Box<Parameter>,
        given: &'static str,
        given_size: usize,
    },
    /// A slot holds a buffer of a device other than the launch's.
    #[error("cannot launch `{kernel}`: the buffer in slot {slot} belongs to another device")]
    SlotOfOtherDevice { kernel: String, slot: usize },
}

fn list(items: impl Iterator<Item = String>) -> String {
    items
        .reduce(|all, item| all + ", " + &item)
        .unwrap_or_else(|| "none".to_owned())
}

/// Prints the same as `Display`, because `unwrap` and an error returned from `main` show the `Debug` output to the
/// user.
impl core::fmt::Debug for Error {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        core::fmt::Display::fmt(self, f)
    }
}
