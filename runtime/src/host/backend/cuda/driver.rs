//! The raw driver calls.
//!
//! The calls are declared here, and not taken from cudarc. Its declarations panic on a missing symbol, and return
//! a closed enum, for which an error code of a newer driver would be undefined behaviour.
#![allow(non_snake_case, reason = "these are the driver's names")]

use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::ptr::null;
use std::prelude::rust_2024::*;
use std::sync::OnceLock;

use libloading::Library;

use super::abi::{
    ArrayDescriptor, Copy2d, Copy3d, DeviceAttribute, Edge, FunctionAttribute, KernelNode,
    LaunchAttributeId, LaunchConfig, LaunchValue, MemsetNode, PoolAttribute, PoolProperties,
    ResourceDescriptor, TensorMap, TextureDescriptor, UpdateResult, status,
};
use crate::host::backend::handle::Handle;
use crate::host::error::{Error, Result};

/// CUDA 12.0, the first to read the PTX that is built by default.
const OLDEST_VERSION: c_int = 12_000;

macro_rules! calls {
    (
        $(fn $name:ident($($argument:ident: $ty:ty),*);)*
        optional { $(fn $newer:ident($($newer_argument:ident: $newer_ty:ty),*);)* }
    ) => {
        pub struct Driver {
            /// The CUDA version, times 1000.
            pub version: c_int,
            error_name: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
            $($name: unsafe extern "C" fn($($ty),*) -> u32,)*
            $($newer: Option<unsafe extern "C" fn($($newer_ty),*) -> u32>,)*
        }

        #[allow(clippy::too_many_arguments)]
        impl Driver {
            fn resolve(library: &'static Library) -> Result<Self> {
                // SAFETY: the types are those that `cuda.h` gives these names.
                unsafe {
                    Ok(Self {
                        version: 0,
                        error_name: symbol(library, "cuGetErrorName")?,
                        $($name: symbol(library, stringify!($name))?,)*
                        $($newer: symbol(library, stringify!($newer)).ok(),)*
                    })
                }
            }

            $(pub unsafe fn $name(&self, $($argument: $ty),*) -> Result<()> {
                // SAFETY: the caller keeps the driver's rules for this call.
                self.check(stringify!($name), unsafe { (self.$name)($($argument),*) })
            })*

            $(pub unsafe fn $newer(&self, $($newer_argument: $newer_ty),*) -> Result<()> {
                let call = self.$newer.ok_or(Error::MissingCall(stringify!($newer)))?;
                // SAFETY: the caller keeps the driver's rules for this call.
                self.check(stringify!($newer), unsafe { call($($newer_argument),*) })
            })*
        }
    };
}

calls! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut c_int, index: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: DeviceAttribute, device: c_int);
    fn cuDeviceTotalMem_v2(bytes: *mut usize, device: c_int);
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: c_int);

    fn cuCtxGetCurrent(context: *mut Handle);
    fn cuCtxSetCurrent(context: Handle);
    fn cuCtxGetDevice(device: *mut c_int);
    fn cuCtxGetStreamPriorityRange(least: *mut c_int, greatest: *mut c_int);
    fn cuCtxGetLimit(value: *mut usize, limit: c_int);
    fn cuCtxSetLimit(limit: c_int, value: usize);
    fn cuCtxSynchronize();

    fn cuStreamCreateWithPriority(stream: *mut Handle, flags: c_uint, priority: c_int);
    fn cuStreamGetPriority(stream: Handle, priority: *mut c_int);
    fn cuStreamIsCapturing(stream: Handle, status: *mut c_uint);
    fn cuThreadExchangeStreamCaptureMode(mode: *mut c_uint);
    fn cuStreamSynchronize(stream: Handle);
    fn cuStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint);
    fn cuStreamDestroy_v2(stream: Handle);
    fn cuEventCreate(event: *mut Handle, flags: c_uint);
    fn cuEventRecord(event: Handle, stream: Handle);
    fn cuEventQuery(event: Handle);
    fn cuEventSynchronize(event: Handle);
    fn cuEventElapsedTime(milliseconds: *mut f32, start: Handle, end: Handle);
    fn cuEventDestroy_v2(event: Handle);

    fn cuGraphCreate(graph: *mut Handle, flags: c_uint);
    fn cuGraphAddKernelNode_v2(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, kernel: *const KernelNode);
    fn cuGraphKernelNodeSetAttribute(node: Handle, id: LaunchAttributeId, value: *const LaunchValue);
    fn cuGraphAddMemsetNode(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, memset: *const MemsetNode, context: Handle);
    fn cuGraphAddMemcpyNode(node: *mut Handle, graph: Handle, after: *const Handle, count: usize, copy: *const Copy3d, context: Handle);
    fn cuGraphInstantiateWithFlags(executable: *mut Handle, graph: Handle, flags: u64);
    fn cuGraphExecUpdate_v2(executable: Handle, graph: Handle, result: *mut UpdateResult);
    fn cuGraphLaunch(executable: Handle, stream: Handle);
    fn cuGraphExecDestroy(executable: Handle);
    fn cuGraphDestroy(graph: Handle);

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize);
    fn cuMemAlloc_v2(address: *mut u64, bytes: usize);
    fn cuMemFree_v2(address: u64);
    fn cuMemPoolCreate(pool: *mut Handle, properties: *const PoolProperties);
    fn cuMemPoolSetAttribute(pool: Handle, attribute: PoolAttribute, value: *mut u64);
    fn cuMemPoolGetAttribute(pool: Handle, attribute: PoolAttribute, value: *mut u64);
    fn cuMemPoolTrimTo(pool: Handle, bytes_to_keep: usize);
    fn cuMemAllocFromPoolAsync(address: *mut u64, bytes: usize, pool: Handle, stream: Handle);
    fn cuMemFreeAsync(address: u64, stream: Handle);
    fn cuMemHostAlloc(start: *mut *mut u8, bytes: usize, flags: c_uint);
    fn cuMemFreeHost(start: *mut u8);
    fn cuMemsetD8Async(address: u64, byte: u8, count: usize, stream: Handle);
    fn cuMemsetD32Async(address: u64, word: u32, count: usize, stream: Handle);
    fn cuMemcpyHtoDAsync_v2(to: u64, from: *const u8, bytes: usize, stream: Handle);
    fn cuMemcpyDtoHAsync_v2(to: *mut u8, from: u64, bytes: usize, stream: Handle);
    fn cuMemcpyDtoDAsync_v2(to: u64, from: u64, bytes: usize, stream: Handle);
    fn cuMemcpy2DAsync_v2(copy: *const Copy2d, stream: Handle);
    fn cuMemcpy3DAsync_v2(copy: *const Copy3d, stream: Handle);
    fn cuMemcpyPeerAsync(to: u64, to_context: Handle, from: u64, from_context: Handle, bytes: usize, stream: Handle);

    fn cuArray3DCreate_v2(array: *mut Handle, descriptor: *const ArrayDescriptor);
    fn cuArrayDestroy(array: Handle);
    fn cuTexObjectCreate(object: *mut u64, resource: *const ResourceDescriptor, sampler: *const TextureDescriptor, view: *const c_void);
    fn cuTexObjectDestroy(object: u64);

    fn cuModuleLoadDataEx(module: *mut Handle, image: *const u8, count: c_uint, options: *mut c_uint, values: *mut usize);
    fn cuModuleUnload(module: Handle);
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    fn cuModuleGetGlobal_v2(address: *mut u64, size: *mut usize, module: Handle, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: FunctionAttribute, function: Handle);
    fn cuFuncSetAttribute(function: Handle, attribute: FunctionAttribute, value: c_int);
    fn cuFuncSetCacheConfig(function: Handle, config: c_uint);
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(blocks: *mut c_int, function: Handle, threads: c_int, shared_bytes: usize);
    fn cuOccupancyMaxPotentialBlockSize(
        blocks: *mut c_int,
        threads: *mut c_int,
        function: Handle,
        shared_for_threads: *const c_void,
        shared_bytes: usize,
        max_threads: c_int
    );
    fn cuLaunchKernel(
        function: Handle,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        shared_bytes: c_uint,
        stream: Handle,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void
    );
    fn cuLaunchKernelEx(config: *const LaunchConfig, function: Handle, parameters: *mut *mut c_void, extra: *mut *mut c_void);

    // A driver may lack these. The first is deprecated, the second is only for sm_90 and later, and the others came
    // with CUDA 12.3 and 12.4.
    optional {
        fn cuFuncSetSharedMemConfig(function: Handle, config: c_uint);
        fn cuTensorMapEncodeTiled(
            map: *mut TensorMap,
            element: c_uint,
            rank: u32,
            address: *mut c_void,
            extents: *const u64,
            strides: *const u64,
            box_extents: *const u32,
            element_strides: *const u32,
            interleave: c_uint,
            swizzle: c_uint,
            l2_promotion: c_uint,
            fill: c_uint
        );
        fn cuGraphAddDependencies_v2(graph: Handle, from: *const Handle, to: *const Handle, edges: *const Edge, count: usize);
        fn cuFuncGetName(name: *mut *const c_char, function: Handle);
        fn cuFuncGetParamInfo(function: Handle, index: usize, offset: *mut usize, size: *mut usize);
        fn cuModuleGetFunctionCount(count: *mut c_uint, module: Handle);
        fn cuModuleEnumerateFunctions(functions: *mut Handle, count: c_uint, module: Handle);
    }
}

/// # Safety
///
/// `F` must be the type of the library's function `name`.
unsafe fn symbol<F: Copy>(library: &'static Library, name: &str) -> Result<F> {
    // SAFETY: the caller's promise. The library is never closed.
    let found = unsafe { library.get::<F>(name) };
    found
        .map(|symbol| *symbol)
        .map_err(|_| Error::OldDriver(format!("lacks {name}")))
}

impl Driver {
    /// The initialised driver. The error is [`Error::NoGpu`] exactly when the machine has no driver or no GPU.
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER
            .get_or_init(Self::open)
            .as_ref()
            .map_err(Error::clone)
    }

    fn open() -> Result<Self> {
        let missing = || Error::NoGpu("no NVIDIA driver was found".to_owned());
        let mut driver = Self::resolve(library().ok_or_else(missing)?)?;
        // SAFETY: the flags must be zero.
        unsafe { driver.cuInit(0) }.map_err(|error| match code(&error) {
            Some(status::NO_DEVICE) => no_device(),
            Some(status::STUB_LIBRARY) => {
                Error::NoGpu("the only libcuda is the CUDA toolkit's stub".to_owned())
            }
            _ => error,
        })?;
        // SAFETY: the pointer is to a local.
        let version = get(|version| unsafe { driver.cuDriverGetVersion(version) })?;
        if version < OLDEST_VERSION {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return Err(Error::OldDriver(format!("is for CUDA {major}.{minor}")));
        }
        driver.version = version;
        Ok(driver)
    }

    /// Whether the driver supports graph edges with data, which a programmatic launch in a graph needs.
    pub fn has_edge_data(&self) -> bool {
        self.cuGraphAddDependencies_v2.is_some()
    }

    #[inline]
    fn check(&self, call: &'static str, code: u32) -> Result<()> {
        match code {
            0 => Ok(()),
            _ => Err(self.error(call, code)),
        }
    }

    #[cold]
    fn error(&self, call: &'static str, code: u32) -> Error {
        let mut name = null();
        // SAFETY: the driver stores null, or the address of a static C string.
        let name = unsafe {
            (self.error_name)(code, &mut name);
            if name.is_null() {
                c"an unknown error"
            } else {
                CStr::from_ptr(name)
            }
        };
        let name = name.to_string_lossy().into_owned();
        match status::STICKY.contains(&code) {
            true => Error::Lost(format!("a kernel faulted with {name} ({code})")),
            false => Error::Driver { call, code, name },
        }
    }
}

/// The names are in cudarc's order, so that both find the same library. Its own loader exists only in some of its
/// configurations, and not in candle's.
fn library() -> Option<&'static Library> {
    static LIBRARY: OnceLock<Option<Library>> = OnceLock::new();
    let names = ["libcuda.so", "libcuda.so.1", "nvcuda.dll"];
    // SAFETY: opening the driver's library runs only its own initialisers.
    let open = |name| unsafe { Library::new(name) }.ok();
    LIBRARY
        .get_or_init(|| names.into_iter().find_map(open))
        .as_ref()
}

/// Calls `call` with a pointer to a local variable, and returns the value that it stores there.
pub fn get<T: Default>(call: impl FnOnce(*mut T) -> Result<()>) -> Result<T> {
    let mut value = T::default();
    call(&mut value).map(|()| value)
}

/// The driver's code, for an error that leaves the context usable.
pub fn code(error: &Error) -> Option<u32> {
    match error {
        Error::Driver { code, .. } => Some(*code),
        _ => None,
    }
}

/// Turns a failure with the error code `expected` into `None`.
pub fn unless<T>(expected: u32, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if code(&error) == Some(expected) => Ok(None),
        result => result.map(Some),
    }
}

/// Turns a failed allocation into `None`. That includes `INVALID_VALUE`, which the driver returns for a size that
/// is far too large; no other argument of ours can be invalid.
pub fn unless_too_large<T>(allocated: Result<T>) -> Result<Option<T>> {
    let allocated = unless(status::OUT_OF_MEMORY, allocated);
    Ok(unless(status::INVALID_VALUE, allocated)?.flatten())
}

pub fn no_device() -> Error {
    Error::NoGpu("the NVIDIA driver finds no GPU".to_owned())
}
