//! The types and numbers of `cuda.h` that the calls take.

use core::ffi::{c_int, c_uint, c_void};

use crate::host::backend::handle::Handle;

pub mod status {
    pub const INVALID_VALUE: u32 = 1;
    pub const OUT_OF_MEMORY: u32 = 2;
    pub const STUB_LIBRARY: u32 = 34;
    pub const NO_DEVICE: u32 = 100;
    pub const NOT_READY: u32 = 600;
    pub const NOT_SUPPORTED: u32 = 801;
    /// The errors with which the driver rejects a launch without any effect: an invalid value, too many registers,
    /// too many blocks to be resident, or an invalid cluster.
    pub const REFUSALS: [u32; 4] = [INVALID_VALUE, 701, 720, 912];
    pub const GRAPH_EXEC_UPDATE_FAILURE: u32 = 910;
    /// The sticky errors, after which the context is unusable.
    pub const STICKY: [u32; 13] = [
        226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911,
    ];
}

pub const STREAM_LEGACY: Handle = 1;
pub const STREAM_PER_THREAD: Handle = 2;
pub const STREAM_NON_BLOCKING: c_uint = 1;
pub const CAPTURE_MODE_RELAXED: c_uint = 2;
pub const EVENT_BLOCKING_SYNC: c_uint = 1;
pub const EVENT_DISABLE_TIMING: c_uint = 2;
pub const JIT_ERROR_LOG: c_uint = 5;
pub const JIT_ERROR_LOG_SIZE: c_uint = 6;
pub const JIT_GENERATE_LINE_INFO: c_uint = 13;
const MEMORY_TYPE_HOST: c_uint = 1;
pub const MEMORY_TYPE_DEVICE: c_uint = 2;
const MEMORY_TYPE_ARRAY: c_uint = 3;
const RESOURCE_TYPE_ARRAY: c_uint = 0;
pub const NORMALIZED_COORDINATES: c_uint = 2;

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum DeviceAttribute {
    MaxThreadsPerBlock = 1,
    MaxBlockX = 2,
    MaxBlockY = 3,
    MaxBlockZ = 4,
    MaxGridX = 5,
    MaxGridY = 6,
    MaxGridZ = 7,
    SharedPerBlock = 8,
    Multiprocessors = 16,
    ThreadsPerMultiprocessor = 39,
    CapabilityMajor = 75,
    CapabilityMinor = 76,
    SharedPerMultiprocessor = 81,
    CooperativeLaunch = 95,
    SharedPerBlockOptIn = 97,
    BlocksPerMultiprocessor = 106,
    MemoryPools = 115,
    ClusterLaunch = 120,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum FunctionAttribute {
    MaxThreadsPerBlock = 0,
    SharedBytes = 1,
    LocalBytes = 3,
    Registers = 4,
    MaxDynamicSharedBytes = 8,
}

#[derive(Clone, Copy)]
#[repr(u32)]
pub enum PoolAttribute {
    ReleaseThreshold = 4,
    ReservedBytes = 5,
    UsedBytes = 7,
}

/// `CUmemPoolProps`.
#[repr(C)]
pub struct PoolProperties {
    allocation_type: c_uint,
    handle_types: c_uint,
    location_type: c_uint,
    device: c_int,
    rest: [usize; 9],
}

impl PoolProperties {
    /// The device's own memory, which no other process can import.
    pub fn on(device: c_int) -> Self {
        Self {
            allocation_type: 1,
            handle_types: 0,
            location_type: 1,
            device,
            rest: [0; 9],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum LaunchAttributeId {
    Ignore = 0,
    Cooperative = 2,
    ClusterDimension = 4,
    ClusterSchedulingPolicy = 5,
    ProgrammaticStreamSerialization = 6,
    ProgrammaticEvent = 7,
    MemorySyncDomain = 10,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct LaunchAttribute {
    pub id: LaunchAttributeId,
    pub value: LaunchValue,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub union LaunchValue {
    pub padding: [u8; 64],
    pub number: c_int,
    pub extents: [c_uint; 3],
    pub event: ProgrammaticEvent,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct ProgrammaticEvent {
    pub event: Handle,
    pub flags: c_int,
    pub trigger_at_block_start: c_int,
}

#[repr(C)]
pub struct LaunchConfig {
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub stream: Handle,
    pub attributes: *const LaunchAttribute,
    pub attribute_count: c_uint,
}

/// One side of a [`Copy2d`].
#[derive(Default)]
#[repr(C)]
pub struct Pitched {
    pub x: usize,
    pub y: usize,
    pub memory_type: c_uint,
    pub host: usize,
    pub device: u64,
    pub array: Handle,
    pub pitch: usize,
}

#[repr(C)]
pub struct Copy2d {
    pub from: Pitched,
    pub to: Pitched,
    pub width: usize,
    pub height: usize,
}

/// One side of a [`Copy3d`].
#[derive(Default)]
#[repr(C)]
pub struct Pitched3d {
    start_and_level: [usize; 4],
    memory_type: c_uint,
    host: usize,
    device: u64,
    array: Handle,
    reserved: usize,
    pitch: usize,
    height: usize,
}

impl Pitched3d {
    pub fn on_device(device: u64, pitch: usize, height: usize) -> Self {
        Self {
            memory_type: MEMORY_TYPE_DEVICE,
            device,
            pitch,
            height,
            ..Self::default()
        }
    }

    /// `host` is an exposed address.
    pub fn on_host(host: usize, pitch: usize, height: usize) -> Self {
        Self {
            memory_type: MEMORY_TYPE_HOST,
            host,
            pitch,
            height,
            ..Self::default()
        }
    }

    pub fn in_array(array: Handle) -> Self {
        Self {
            memory_type: MEMORY_TYPE_ARRAY,
            array,
            ..Self::default()
        }
    }
}

#[repr(C)]
pub struct Copy3d {
    pub from: Pitched3d,
    pub to: Pitched3d,
    pub extents: [usize; 3],
}

/// `CUDA_ARRAY3D_DESCRIPTOR`.
#[repr(C)]
pub struct ArrayDescriptor {
    pub extents: [usize; 3],
    pub format: c_uint,
    pub channels: c_uint,
    pub flags: c_uint,
}

/// `CUDA_RESOURCE_DESC`, with the member of its union that is for an array.
#[derive(Default)]
#[repr(C)]
pub struct ResourceDescriptor {
    kind: c_uint,
    array: Handle,
    rest_of_union: [c_int; 30],
    flags: c_uint,
}

impl ResourceDescriptor {
    pub fn of_array(array: Handle) -> Self {
        Self {
            kind: RESOURCE_TYPE_ARRAY,
            array,
            ..Self::default()
        }
    }
}

/// `CUDA_TEXTURE_DESC`.
#[derive(Default)]
#[repr(C)]
pub struct TextureDescriptor {
    pub address_modes: [c_uint; 3],
    pub filter: c_uint,
    pub flags: c_uint,
    pub anisotropy_and_mipmaps: [c_uint; 5],
    pub border_colour: [f32; 4],
    pub reserved: [c_int; 12],
}

#[repr(C)]
pub struct MemsetNode {
    pub to: u64,
    pub pitch: usize,
    pub value: c_uint,
    pub element_size: c_uint,
    pub width: usize,
    pub height: usize,
}

#[repr(C)]
pub struct KernelNode {
    pub function: Handle,
    pub grid: [c_uint; 3],
    pub block: [c_uint; 3],
    pub shared_bytes: c_uint,
    pub parameters: *mut *mut c_void,
    pub extra: *mut *mut c_void,
    /// The driver reads these only if `function` is null.
    pub kernel_and_context: [Handle; 2],
}

/// `CUgraphEdgeData`: the source port, the destination port, the dependency type, and reserved zeros.
#[repr(C)]
pub struct Edge([u8; 8]);

impl Edge {
    pub const PROGRAMMATIC: Self = Self([1, 0, 1, 0, 0, 0, 0, 0]);
}

#[derive(Default)]
#[repr(C)]
pub struct UpdateResult {
    pub result: c_uint,
    pub nodes: [Handle; 2],
}

const _: () = assert!(
    size_of::<LaunchAttribute>() == 72
        && size_of::<LaunchConfig>() == 56
        && size_of::<Copy2d>() == 128
        && size_of::<Copy3d>() == 200
        && size_of::<ArrayDescriptor>() == 40
        && size_of::<ResourceDescriptor>() == 144
        && size_of::<TextureDescriptor>() == 104
        && size_of::<MemsetNode>() == 40
        && size_of::<KernelNode>() == 72
        && size_of::<PoolProperties>() == 88
        && size_of::<UpdateResult>() == 24
);

/// `CUtensorMap`, with the alignment that `cuda.h` has given it since CUDA 13.0.
#[repr(C, align(128))]
pub struct TensorMap(pub [u8; warpsmith_abi::tensor_map::SIZE]);
