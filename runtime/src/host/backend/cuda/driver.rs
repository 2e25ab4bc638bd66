//! The raw driver calls.
//!
//! cudarc finds and opens the library. The calls are declared here because its own wrappers panic on
//! a missing symbol, and return a closed enum, for which a newer driver's error code would be
//! undefined behaviour.
#![allow(non_snake_case, reason = "these are the driver's names")]

use core::ffi::{CStr, c_char, c_int, c_uint, c_void};
use core::ptr::null;
use std::prelude::rust_2024::*;
use std::sync::OnceLock;

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUdeviceptr, CUfunction, CUmodule, CUstream};

use crate::{Error, Result};

pub const OUT_OF_MEMORY: u32 = 2;
const STUB_LIBRARY: u32 = 34;
const NO_DEVICE: u32 = 100;
/// The errors after which the context is of no more use.
const STICKY: [u32; 13] = [
    226, 700, 702, 710, 714, 715, 716, 717, 718, 719, 721, 810, 911,
];
/// CUDA 12.0, the first to read the PTX that is built by default.
const OLDEST_VERSION: c_int = 12_000;

macro_rules! calls {
    ($(fn $name:ident($($argument:ident: $ty:ty),*);)*) => {
        pub struct Driver {
            error_name: unsafe extern "C" fn(u32, *mut *const c_char) -> u32,
            $($name: unsafe extern "C" fn($($ty),*) -> u32,)*
        }

        impl Driver {
            fn resolve() -> Result<Self> {
                // SAFETY: the types are those that `cuda.h` gives these names.
                unsafe { Ok(Self { error_name: symbol("cuGetErrorName")?, $($name: symbol(stringify!($name))?,)* }) }
            }

            $(
                #[allow(clippy::too_many_arguments)]
                pub unsafe fn $name(&self, $($argument: $ty),*) -> Result<()> {
                    // SAFETY: the caller keeps the driver's rules for this call.
                    self.check(stringify!($name), unsafe { (self.$name)($($argument),*) })
                }
            )*
        }
    };
}

calls! {
    fn cuInit(flags: c_uint);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDeviceGet(device: *mut CUdevice, index: c_int);
    fn cuDeviceGetName(name: *mut c_char, len: c_int, device: CUdevice);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: sys::CUdevice_attribute, device: CUdevice);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice);
    fn cuCtxSetCurrent(context: CUcontext);
    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamDestroy_v2(stream: CUstream);
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize);
    fn cuMemFree_v2(address: CUdeviceptr);
    fn cuMemsetD8Async(address: CUdeviceptr, byte: u8, count: usize, stream: CUstream);
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream);
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream);
    fn cuModuleLoadDataEx(
        module: *mut CUmodule,
        image: *const c_void,
        count: c_uint,
        options: *mut sys::CUjit_option,
        values: *mut *mut c_void
    );
    fn cuModuleUnload(module: CUmodule);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuFuncGetAttribute(value: *mut c_int, attribute: sys::CUfunction_attribute, function: CUfunction);
    fn cuLaunchKernel(
        function: CUfunction,
        grid_x: c_uint,
        grid_y: c_uint,
        grid_z: c_uint,
        block_x: c_uint,
        block_y: c_uint,
        block_z: c_uint,
        shared_bytes: c_uint,
        stream: CUstream,
        parameters: *mut *mut c_void,
        extra: *mut *mut c_void
    );
}

/// # Safety
///
/// The library must be present, and `F` must be the type of its function `name`.
unsafe fn symbol<F: Copy>(name: &str) -> Result<F> {
    // SAFETY: the caller's promise. cudarc never closes the library.
    let found = unsafe { sys::culib().get::<F>(name) };
    found
        .map(|symbol| *symbol)
        .map_err(|_| Error::OldDriver(format!("lacks {name}")))
}

impl Driver {
    /// The initialised driver. [`Error::NoGpu`] means that there is none, and no other error does.
    pub fn get() -> Result<&'static Self> {
        static DRIVER: OnceLock<Result<Driver>> = OnceLock::new();
        DRIVER
            .get_or_init(Self::open)
            .as_ref()
            .map_err(Error::clone)
    }

    fn open() -> Result<Self> {
        // SAFETY: opening the driver's library runs only its own initialisers.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoGpu("no NVIDIA driver was found".to_owned()));
        }
        let driver = Self::resolve()?;
        // SAFETY: the flags must be zero.
        unsafe { driver.cuInit(0) }.map_err(|error| match error {
            Error::Driver {
                code: NO_DEVICE, ..
            } => no_device(),
            Error::Driver {
                code: STUB_LIBRARY, ..
            } => Error::NoGpu("the only libcuda is the CUDA toolkit's stub".to_owned()),
            error => error,
        })?;
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { driver.cuDriverGetVersion(&mut version)? };
        if version < OLDEST_VERSION {
            let (major, minor) = (version / 1000, version % 1000 / 10);
            return Err(Error::OldDriver(format!("is for CUDA {major}.{minor}")));
        }
        Ok(driver)
    }

    fn check(&self, call: &'static str, code: u32) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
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
        Err(match STICKY.contains(&code) {
            true => Error::Lost(format!("a kernel faulted with {name} ({code})")),
            false => Error::Driver { call, code, name },
        })
    }
}

pub fn no_device() -> Error {
    Error::NoGpu("the NVIDIA driver finds no GPU".to_owned())
}
