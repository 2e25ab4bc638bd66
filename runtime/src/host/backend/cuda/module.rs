//! Code that the driver has loaded.

use core::ffi::CStr;
use std::ffi::CString;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::prelude::rust_2024::*;
use std::sync::Arc;

use warpsmith_ptx::{Parameter, Type};

use super::abi::{JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE, JIT_GENERATE_LINE_INFO, status};
use super::context::Context;
use super::driver::{get, unless};
use crate::host::backend::Contents;
use crate::host::backend::handle::Handle;
use crate::host::error::{Error, Result};
use crate::host::properties::Properties;

const LOG_BYTES: usize = 16 * 1024;

pub struct CudaModule {
    pub context: Arc<Context>,
    handle: Handle,
    /// The limits on a block's shared memory, without and with the opt-in.
    pub shared_limits: [usize; 2],
    /// A hash of the PTX or cubin that the module was loaded from.
    pub digest: u64,
}

impl CudaModule {
    /// # Safety
    ///
    /// The image must be PTX that ends in a NUL, or a whole binary.
    pub unsafe fn load(
        context: &Arc<Context>,
        properties: &Properties,
        image: &[u8],
    ) -> Result<Arc<Self>> {
        let mut log = vec![0u8; LOG_BYTES];
        // `JIT_GENERATE_LINE_INFO` is off by default. It makes the driver keep the `.loc` lines, for profilers.
        let mut options = [JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE, JIT_GENERATE_LINE_INFO];
        let mut values = [log.as_mut_ptr().expose_provenance(), LOG_BYTES, 1];
        let count = options.len() as u32;
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the caller's promise, and the options describe `log`.
        let loaded = context.relaxed(|driver| unsafe {
            Ok(get(|module| {
                driver.cuModuleLoadDataEx(module, image.as_ptr(), count, options, values)
            }))
        })?;
        if let Err(error @ Error::Driver { .. }) = loaded {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
            let report = format!("{error}\n{}", log.to_string_lossy());
            return Err(Error::Module(report.trim_end().to_owned()));
        }
        Ok(Arc::new(Self {
            handle: loaded?,
            digest: BuildHasherDefault::<DefaultHasher>::new().hash_one(image),
            context: context.clone(),
            shared_limits: [
                properties.shared_per_block,
                properties.shared_per_block_opt_in,
            ],
        }))
    }

    pub fn contents(&self) -> Result<Contents> {
        let driver = self.context.bind()?;
        // SAFETY: the module is loaded.
        let count = get(|count| unsafe { driver.cuModuleGetFunctionCount(count, self.handle) })?;
        let mut functions = vec![0; count as usize];
        if count > 0 {
            // SAFETY: there is room for that many.
            unsafe {
                driver.cuModuleEnumerateFunctions(functions.as_mut_ptr(), count, self.handle)?
            };
        }
        let describe = |function| {
            // SAFETY: the driver gives a C string that lives as long as the module.
            let name = unsafe { CStr::from_ptr(get(|name| driver.cuFuncGetName(name, function))?) };
            let name = name.to_string_lossy().into_owned();
            // An enumerated function may not be loaded yet, and asking for it by name loads it.
            let parameters = self.parameters(self.find(&name)?)?;
            Ok((name, parameters))
        };
        functions.into_iter().map(describe).collect()
    }

    /// The parameters of a kernel in a cubin. The driver gives only their offsets and sizes. It has no call for
    /// their number, so this asks until an index is refused.
    fn parameters(&self, function: Handle) -> Result<Vec<Parameter>> {
        let (driver, mut parameters) = (self.context.bind()?, Vec::new());
        loop {
            let (index, mut offset, mut size) = (parameters.len(), 0, 0);
            // SAFETY: the pointers are to locals.
            let result =
                unsafe { driver.cuFuncGetParamInfo(function, index, &mut offset, &mut size) };
            if unless(status::INVALID_VALUE, result)?.is_none() {
                return Ok(parameters);
            }
            let name = format!("parameter_{index}");
            parameters.push(Parameter {
                name,
                offset,
                size,
                align: 1,
                ty: Type::B8,
            });
        }
    }

    /// The address and the size of a variable.
    pub fn variable(&self, name: &str) -> Result<(u64, usize)> {
        let name = CString::new(name).expect("a name in PTX holds no NUL");
        let (driver, mut address, mut size) = (self.context.bind()?, 0, 0);
        // SAFETY: the module is loaded, and the pointers are to locals.
        unsafe {
            driver.cuModuleGetGlobal_v2(&mut address, &mut size, self.handle, name.as_ptr())?
        };
        Ok((address, size))
    }

    pub fn find(&self, entry: &str) -> Result<Handle> {
        let name =
            CString::new(entry).expect("the name was found in the module, so it holds no NUL");
        // SAFETY: the module is loaded.
        self.context.relaxed(|driver| unsafe {
            get(|function| driver.cuModuleGetFunction(function, self.handle, name.as_ptr()))
        })
    }
}

impl Drop for CudaModule {
    fn drop(&mut self) {
        // SAFETY: each function holds a reference to its module, so no function is left.
        unsafe { self.context.unload(self.handle) };
    }
}
