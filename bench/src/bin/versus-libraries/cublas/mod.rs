//! cuBLAS, found and loaded at run time.

mod api;
#[cfg(feature = "sm80")]
mod fp8;
mod places;

use std::path::Path;
use std::{fmt, ptr};

pub use api::Type;
use api::{Api, Handle};
#[cfg(feature = "sm80")]
pub use fp8::Fp8Product;
use warpsmith::{Buffer, Device};

use crate::Result;

const NOT_TRANSPOSED: i32 = 0;
const TRANSPOSED: i32 = 1;
/// Sums in `f32`, and no rounding of `f32` factors to TF32.
const COMPUTE_32F: i32 = 68;
const DEFAULT_ALGORITHM: i32 = -1;

pub struct Cublas {
    api: Api,
    handle: Handle,
    device: Device,
    name: String,
}

impl Cublas {
    /// Finds the first cuBLAS that loads and initialises. An older one may work where a newer needs a newer
    /// driver.
    pub fn find(device: &Device) -> Result<Self> {
        let mut reasons = String::new();
        for path in places::candidates() {
            match Self::start(device, &path) {
                Ok(cublas) => return Ok(cublas),
                Err(error) => reasons += &format!("\n  {error}"),
            }
        }
        Err(format!(
            "no cuBLAS from the loader, nvcc's toolkit or Python's packages works; install `nvidia-cublas` \
             with pip, or name the library or its folder in WARPSMITH_CUBLAS{reasons}"
        )
        .into())
    }

    fn start(device: &Device, path: &Path) -> Result<Self> {
        let api = Api::load(path)?;
        let name = format!("cuBLAS {} at {}", api.version()?, path.display());
        let stream = device.raw_handles().ok_or("cuBLAS needs a GPU")?.stream;
        // cuBLAS takes the thread's current context, and any call to the device makes that ours.
        device.available_memory()?;
        let mut handle = ptr::null_mut();
        // SAFETY: the pointer is to a local.
        let status = unsafe { (api.create)(&mut handle) };
        api.succeeded(&format!("{name}: cublasCreate"), status)?;
        let cublas = Self {
            api,
            handle,
            device: device.clone(),
            name,
        };
        // SAFETY: the stream is of the handle's context, and lives as long as `cublas.device`.
        let status = unsafe { (cublas.api.set_stream)(handle, stream) };
        (cublas.api).succeeded(&format!("{cublas}: cublasSetStream"), status)?;
        Ok(cublas)
    }

    /// Queues `c` = `a` `b` or `a` `b`ᵀ, for square matrices by rows.
    ///
    /// # Safety
    ///
    /// `T` must be `element`, and each buffer must have `side` rows of `side`.
    pub unsafe fn multiply<T>(
        &self,
        element: Type,
        side: usize,
        transposes_b: bool,
        [a, b]: [&Buffer<T>; 2],
        c: &mut Buffer<T>,
    ) -> Result {
        let (device, n) = (&self.device, i32::try_from(side)?);
        let (a, b, c) = (device.lend(a)?, device.lend(b)?, device.lend_mut(c)?);
        let of_b = if transposes_b {
            TRANSPOSED
        } else {
            NOT_TRANSPOSED
        };
        // cuBLAS is column-major, so it sees the transposes, and Cᵀ = Bᵀ Aᵀ.
        // SAFETY: the caller's promise.
        #[rustfmt::skip]
        let status = unsafe {
            (self.api.gemm)(
                self.handle, of_b, NOT_TRANSPOSED, n, n, n,
                &1.0, b.address(), element, n, a.address(), element, n,
                &0.0, c.address(), element, n,
                COMPUTE_32F, DEFAULT_ALGORITHM,
            )
        };
        self.api.succeeded("cublasGemmEx", status)
    }
}

/// Shows the library's version and its file.
impl fmt::Display for Cublas {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Drop for Cublas {
    fn drop(&mut self) {
        // SAFETY: the handle is live, and is not used again.
        unsafe { (self.api.destroy)(self.handle) };
    }
}
