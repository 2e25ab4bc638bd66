//! PTX that the driver has compiled, and launches of it.

use core::ffi::{CStr, c_void};
use core::ptr::{null_mut, without_provenance_mut};
use std::ffi::CString;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use cudarc::driver::sys::{CUfunction, CUfunction_attribute, CUjit_option, CUmodule};

use super::context::Context;
use crate::host::backend::{Function, Module, Shape};
use crate::{Error, Result};

const LOG_BYTES: usize = 16 * 1024;

pub struct CudaModule {
    context: Arc<Context>,
    handle: CUmodule,
}

struct CudaFunction {
    module: Arc<CudaModule>,
    handle: CUfunction,
    max_threads: u32,
}

// SAFETY: any thread may use a module under its context.
unsafe impl Send for CudaModule {}
// SAFETY: likewise.
unsafe impl Sync for CudaModule {}
// SAFETY: any thread may use a function under its context.
unsafe impl Send for CudaFunction {}
// SAFETY: likewise.
unsafe impl Sync for CudaFunction {}

impl CudaModule {
    pub fn load(context: &Arc<Context>, kernel: &'static str, ptx: &str) -> Result<Arc<Self>> {
        let refuse = |reason| Error::Load { kernel, reason };
        let ptx = CString::new(ptx).map_err(|error| refuse(error.to_string()))?;
        let mut log = vec![0u8; LOG_BYTES];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), without_provenance_mut(LOG_BYTES)];
        let (driver, mut handle) = (context.bind()?, null_mut());
        // SAFETY: the text ends in a NUL, and the options describe `log`.
        let loaded = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            driver.cuModuleLoadDataEx(&mut handle, ptx.as_ptr().cast(), 2, options, values)
        };
        if let Err(error @ Error::Driver { .. }) = loaded {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
            return Err(refuse(
                format!("{error}\n{}", log.to_string_lossy())
                    .trim_end()
                    .to_owned(),
            ));
        }
        loaded.map(|()| {
            Arc::new(Self {
                context: context.clone(),
                handle,
            })
        })
    }
}

impl Module for Arc<CudaModule> {
    fn function(&self, entry: &str) -> Result<Box<dyn Function>> {
        let name = CString::new(entry).expect("the name was found in PTX, which holds no NUL");
        let (driver, mut handle, mut max_threads) = (self.context.bind()?, null_mut(), 0);
        let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
        // SAFETY: the module is loaded, and the pointers are to locals.
        unsafe {
            driver.cuModuleGetFunction(&mut handle, self.handle, name.as_ptr())?;
            driver.cuFuncGetAttribute(&mut max_threads, attribute, handle)?;
        }
        Ok(Box::new(CudaFunction {
            module: self.clone(),
            handle,
            max_threads: max_threads as u32,
        }))
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // SAFETY: no function of the module is left.
        self.context
            .release(|driver| unsafe { driver.cuModuleUnload(self.handle) });
    }
}

impl Function for CudaFunction {
    fn max_threads(&self) -> u32 {
        self.max_threads
    }

    unsafe fn launch(&self, shape: Shape, parameters: &[u8]) -> Result<()> {
        const BUFFER: *mut c_void = without_provenance_mut(1);
        const BUFFER_SIZE: *mut c_void = without_provenance_mut(2);
        const END: *mut c_void = null_mut();
        let (start, mut size) = (parameters.as_ptr().cast_mut(), parameters.len());
        let mut extra = [
            BUFFER,
            start.cast(),
            BUFFER_SIZE,
            (&raw mut size).cast(),
            END,
        ];
        let ([gx, gy, gz], [bx, by, bz]) = (shape.grid, shape.block);
        let (context, extra) = (&self.module.context, extra.as_mut_ptr());
        let (driver, stream) = (context.bind()?, context.stream);
        // SAFETY: the driver copies the parameters before it returns; the caller vouches for them.
        unsafe {
            driver.cuLaunchKernel(
                self.handle,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                0,
                stream,
                null_mut(),
                extra,
            )
        }
    }
}
