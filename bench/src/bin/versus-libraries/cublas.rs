//! cuBLAS, loaded at run time.

use std::ffi::{OsString, c_void};
use std::{env, ptr};

use libloading::Library;
use warpsmith::{Buffer, Device};

use crate::Result;

type Handle = *mut c_void;
/// `cublasGemmEx`. Each matrix is its address, its type and its leading dimension.
#[rustfmt::skip]
type Gemm = unsafe extern "C" fn(
    Handle, i32, i32, i32, i32, i32,
    &f32, u64, Type, i32, u64, Type, i32,
    &f32, u64, Type, i32,
    i32, i32,
) -> i32;

/// `cudaDataType`.
#[derive(Clone, Copy)]
#[repr(i32)]
#[cfg_attr(not(feature = "sm80"), allow(dead_code))]
pub enum Type {
    F32 = 0,
    F16 = 2,
    Bf16 = 14,
}

const NOT_TRANSPOSED: i32 = 0;
/// Sums in `f32`, and no rounding of `f32` factors to TF32.
const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;

pub struct Cublas {
    library: Library,
    handle: Handle,
    device: Device,
}

fn succeeded(call: &str, status: i32) -> Result {
    match status {
        0 => Ok(()),
        _ => Err(format!("{call} failed with status {status}").into()),
    }
}

impl Cublas {
    pub fn load(device: &Device) -> Result<Self> {
        let names = match env::var_os("WARPSMITH_CUBLAS") {
            Some(path) => vec![path],
            None => ["libcublas.so.13", "libcublas.so.12"]
                .map(OsString::from)
                .into(),
        };
        // SAFETY: cuBLAS's initialisers have no preconditions.
        let library = names
            .iter()
            .find_map(|name| unsafe { Library::new(name) }.ok());
        let library = library.ok_or(format!(
            "cannot load any of {names:?}; name cuBLAS in WARPSMITH_CUBLAS"
        ))?;
        let stream = device.raw_handles().ok_or("cuBLAS needs a GPU")?.stream;
        let mut handle = ptr::null_mut();
        // SAFETY: these are the signatures in `cublas_api.h`, and the stream is of the primary context.
        unsafe {
            let create =
                library.get::<unsafe extern "C" fn(&mut Handle) -> i32>(b"cublasCreate_v2")?;
            succeeded("cublasCreate", create(&mut handle))?;
            let set = library
                .get::<unsafe extern "C" fn(Handle, Handle) -> i32>(b"cublasSetStream_v2")?;
            succeeded("cublasSetStream", set(handle, stream))?;
        }
        let device = device.clone();
        Ok(Self {
            library,
            handle,
            device,
        })
    }

    /// Queues `c` = `a` `b`, for square matrices by rows.
    ///
    /// # Safety
    ///
    /// `T` must be `element`, and each buffer must have `side` rows of `side`.
    pub unsafe fn multiply<T>(
        &self,
        element: Type,
        side: usize,
        [a, b]: [&Buffer<T>; 2],
        c: &mut Buffer<f32>,
    ) -> Result {
        let (device, n) = (&self.device, i32::try_from(side)?);
        let (a, b, c) = (device.lend(a)?, device.lend(b)?, device.lend_mut(c)?);
        // cuBLAS goes by columns, so it sees the transposes, and Cᵀ = Bᵀ Aᵀ.
        // SAFETY: the caller's promise.
        #[rustfmt::skip]
        let status = unsafe {
            self.library.get::<Gemm>(b"cublasGemmEx")?(
                self.handle, NOT_TRANSPOSED, NOT_TRANSPOSED, n, n, n,
                &1.0, b.address(), element, n, a.address(), element, n,
                &0.0, c.address(), Type::F32, n,
                COMPUTE_32F, DEFAULT_ALGORITHM,
            )
        };
        succeeded("cublasGemmEx", status)
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the signature is that of `cublas_api.h`, and the handle is not used again.
        unsafe {
            if let Ok(destroy) = self
                .library
                .get::<unsafe extern "C" fn(Handle) -> i32>(b"cublasDestroy_v2")
            {
                destroy(self.handle);
            }
        }
    }
}
