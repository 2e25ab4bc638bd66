//! The calls of `cublas_api.h` that the comparison makes. They are alike in versions 12 and 13.

use std::error::Error;
use std::ffi::{CStr, c_char, c_void};
use std::path::Path;

use libloading::Library;

use super::places;
use crate::Result;

pub type Handle = *mut c_void;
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
    E4m3 = 28,
}

/// The functions of cuBLAS. They are all looked up in advance, so that no symbol lookup is timed.
pub struct Api {
    #[cfg(feature = "sm80")]
    library: &'static Library,
    pub create: unsafe extern "C" fn(&mut Handle) -> i32,
    pub destroy: unsafe extern "C" fn(Handle) -> i32,
    pub set_stream: unsafe extern "C" fn(Handle, *mut c_void) -> i32,
    pub gemm: Gemm,
    property: unsafe extern "C" fn(i32, &mut i32) -> i32,
    status_name: unsafe extern "C" fn(i32) -> *const c_char,
}

impl Api {
    pub fn load(path: &Path) -> Result<Self> {
        // Load the matching cuBLASLt first, or `LD_LIBRARY_PATH` could supply one from another release.
        if let Some(companion) = places::companion(path) {
            open(&companion)?;
        }
        let library = open(path)?;
        // SAFETY: the fields have the signatures in `cublas_api.h`, and the library stays loaded.
        unsafe {
            Ok(Self {
                #[cfg(feature = "sm80")]
                library,
                create: *library.get("cublasCreate_v2").map_err(explain)?,
                destroy: *library.get("cublasDestroy_v2").map_err(explain)?,
                set_stream: *library.get("cublasSetStream_v2").map_err(explain)?,
                gemm: *library.get("cublasGemmEx").map_err(explain)?,
                property: *library.get("cublasGetProperty").map_err(explain)?,
                status_name: *library.get("cublasGetStatusName").map_err(explain)?,
            })
        }
    }

    /// A function of this library, or of one that it links to.
    ///
    /// # Safety
    ///
    /// `F` must be its type.
    #[cfg(feature = "sm80")]
    pub unsafe fn symbol<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller's promise, and the library stays loaded.
        Ok(*unsafe { self.library.get(name) }.map_err(explain)?)
    }

    /// The version of cuBLAS, such as `13.1.0`.
    pub fn version(&self) -> Result<String> {
        let mut parts = [0; 3];
        for (property, part) in (0..).zip(&mut parts) {
            // SAFETY: 0, 1 and 2 are the `libraryPropertyType` of the major, minor and patch numbers.
            let status = unsafe { (self.property)(property, part) };
            self.succeeded("cublasGetProperty", status)?;
        }
        Ok(parts.map(|part| part.to_string()).join("."))
    }

    pub fn succeeded(&self, call: &str, status: i32) -> Result {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: it gives a static C string for any status.
        let name = unsafe { CStr::from_ptr((self.status_name)(status)) };
        Err(format!("{call} failed with {}", name.to_string_lossy()).into())
    }
}

/// Loads a library and never unloads it, because the CUDA runtime inside it registers exit handlers.
fn open(path: &Path) -> Result<&'static Library> {
    // SAFETY: cuBLAS's initialisers have no preconditions.
    let library = unsafe { Library::new(path) }.map_err(explain)?;
    Ok(Box::leak(Box::new(library)))
}

/// Describes a failure to load. The loader's own message is only in the error's source.
fn explain(error: libloading::Error) -> String {
    (error.source()).map_or_else(|| error.to_string(), ToString::to_string)
}
