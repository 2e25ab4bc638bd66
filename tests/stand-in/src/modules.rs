//! Modules, and the attributes and occupancy of their functions.

use std::ffi::{CStr, CString, c_char};

use warpsmith_sim::{Kernel, Properties};

use crate::assembler;
use crate::devices::store_text;
use crate::state::{Context, Handle};
use crate::status::{
    INVALID_HANDLE, INVALID_PTX, INVALID_VALUE, NOT_FOUND, Status, require, violation,
};

const ERROR_LOG: u32 = 5;
const ERROR_LOG_SIZE: u32 = 6;
const GENERATE_LINE_INFO: u32 = 13;
const MAX_DYNAMIC_SHARED: u32 = 8;
/// What a kernel has if no assembler is asked, since the simulator allocates none.
const REGISTERS: u32 = 32;

pub struct Function {
    pub module: Handle,
    pub kernel: Kernel,
    name: CString,
    registers: u32,
    pub max_dynamic_shared: usize,
}

impl Function {
    pub fn max_threads(&self, gpu: &Properties) -> u32 {
        let signature = self.kernel.signature();
        let own = signature.required_block.map(|block| block.iter().product());
        let by_registers = 32 * Properties::warps_with_registers(self.registers);
        let bounds = [own, signature.max_threads, Some(by_registers)]
            .into_iter()
            .flatten();
        bounds.fold(gpu.max_threads_per_block, u32::min)
    }

    /// No block fits if it has more shared memory than the function has opted in to.
    pub fn occupancy(&self, gpu: &Properties, threads: u32, shared_bytes: usize) -> u32 {
        match shared_bytes <= self.max_dynamic_shared && threads <= self.max_threads(gpu) {
            true => (gpu.occupancy(threads, self.kernel.static_shared_bytes() + shared_bytes))
                .min(Properties::blocks_with_registers(threads, self.registers)),
            false => 0,
        }
    }
}

impl Context {
    pub fn function(&self, function: Handle) -> Status<&Function> {
        self.functions.get(&function).ok_or(INVALID_HANDLE)
    }

    fn functions_of(&self, module: Handle) -> Status<Vec<Handle>> {
        require(self.modules.contains_key(&module), INVALID_HANDLE)?;
        let own = self
            .functions
            .iter()
            .filter(|(_, function)| function.module == module);
        let mut handles: Vec<_> = own.map(|(&handle, _)| handle).collect();
        handles.sort_unstable();
        Ok(handles)
    }
}

calls! {
    fn cuModuleLoadDataEx(driver, module: *mut Handle, image: *const c_char, count: u32, options: *const u32, values: *const usize) {
        let image = CStr::from_ptr(image).to_string_lossy();
        let ptx = image.strip_prefix("\x7fELF").unwrap_or(&image);
        let gpu = driver.context()?.gpu.clone();
        require(ptx.is_ascii(), INVALID_PTX)?;
        let option = |wanted| (0..count as usize).find(|&i| *options.add(i) == wanted).map(|i| *values.add(i));
        if option(GENERATE_LINE_INFO) != Some(1) {
            driver.control.note(|| " WITHOUT_LINE_INFO".to_owned());
        }
        let loaded = gpu.load(ptx).map_err(|error| error.to_string());
        let (loaded, registers) = loaded.and_then(|loaded| Ok((loaded, assembler::registers(ptx)?))).map_err(|error| {
            if let (Some(log), Some(room @ 1..)) = (option(ERROR_LOG), option(ERROR_LOG_SIZE)) {
                store_text(&error, log as *mut c_char, room);
            }
            INVALID_PTX
        })?;
        *module = driver.new_handle();
        for kernel in loaded.kernels() {
            let function = Function {
                module: *module,
                registers: registers.get(&kernel.signature().name).copied().unwrap_or(REGISTERS),
                name: CString::new(&*kernel.signature().name).unwrap_or_default(),
                max_dynamic_shared: gpu.properties().shared_per_block.saturating_sub(kernel.static_shared_bytes()),
                kernel,
            };
            let handle = driver.new_handle();
            driver.context()?.functions.insert(handle, function);
        }
        driver.context()?.modules.insert(*module, loaded);
        Ok(())
    }

    fn cuModuleUnload(driver, module: Handle) {
        let context = driver.context()?;
        if context.is_needed(module) {
            violation("a module was unloaded under a launch or a graph");
        }
        context.variables.retain(|_, (_, owner)| *owner != module);
        context.functions.retain(|_, function| function.module != module);
        context.modules.remove(&module).map(drop).ok_or(INVALID_HANDLE)
    }

    fn cuModuleGetFunction(driver, function: *mut Handle, module: Handle, name: *const c_char) {
        let context = driver.context()?;
        let is_it = |handle: &Handle| *context.functions[handle].name == *CStr::from_ptr(name);
        *function = context.functions_of(module)?.into_iter().find(is_it).ok_or(NOT_FOUND)?;
        Ok(())
    }

    fn cuModuleGetGlobal_v2(driver, address: *mut u64, size: *mut usize, module: Handle, name: *const c_char) {
        let context = driver.context()?;
        let name = CStr::from_ptr(name).to_string_lossy();
        (*address, *size) = context.modules.get(&module).ok_or(INVALID_HANDLE)?.global(&name).ok_or(NOT_FOUND)?;
        context.variables.insert(*address, (*size, module));
        Ok(())
    }

    fn cuModuleGetFunctionCount(driver, count: *mut u32, module: Handle) {
        driver.context()?.functions_of(module).map(|functions| *count = functions.len() as u32)
    }

    fn cuModuleEnumerateFunctions(driver, functions: *mut Handle, room: u32, module: Handle) {
        let all = driver.context()?.functions_of(module)?;
        functions.copy_from(all.as_ptr(), all.len().min(room as usize));
        Ok(())
    }

    fn cuFuncGetName(driver, name: *mut *const c_char, function: Handle) {
        driver.context()?.function(function).map(|function| *name = function.name.as_ptr())
    }

    fn cuFuncGetParamInfo(driver, function: Handle, index: usize, offset: *mut usize, size: *mut usize) {
        let context = driver.context()?;
        let signature = context.function(function)?.kernel.signature();
        *size = signature.parameters.get(index).ok_or(INVALID_VALUE)?.size;
        *offset = assembler::offsets(signature, context.gpu.properties())[index];
        Ok(())
    }

    fn cuFuncGetAttribute(driver, value: *mut i32, attribute: u32, function: Handle) {
        let context = driver.context()?;
        let function = context.function(function)?;
        *value = match attribute {
            0 => function.max_threads(context.gpu.properties()) as usize,
            1 => function.kernel.static_shared_bytes(),
            3 => function.kernel.local_bytes(),
            4 => function.registers as usize,
            MAX_DYNAMIC_SHARED => function.max_dynamic_shared,
            _ => return Err(INVALID_VALUE),
        } as i32;
        Ok(())
    }

    fn cuFuncSetAttribute(driver, function: Handle, attribute: u32, value: i32) {
        driver.control.note(|| format!(" {attribute}={value}"));
        let context = driver.context()?;
        let function = context.functions.get_mut(&function).ok_or(INVALID_HANDLE)?;
        let most = context.gpu.properties().shared_per_block_opt_in - function.kernel.static_shared_bytes();
        require(attribute == MAX_DYNAMIC_SHARED && (0..=most as i32).contains(&value), INVALID_VALUE)?;
        function.max_dynamic_shared = value as usize;
        Ok(())
    }

    fn cuFuncSetCacheConfig(driver, function: Handle, config: u32) {
        driver.control.note(|| format!(" {config}"));
        driver.context()?.function(function).and(require(config <= 3, INVALID_VALUE))
    }

    fn cuFuncSetSharedMemConfig(driver, function: Handle, config: u32) {
        driver.control.note(|| format!(" {config}"));
        driver.context()?.function(function).and(require(config <= 2, INVALID_VALUE))
    }

    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(driver, blocks: *mut u32, function: Handle, threads: i32, shared_bytes: usize) {
        let context = driver.context()?;
        require(threads > 0, INVALID_VALUE)?;
        *blocks = context.function(function)?.occupancy(context.gpu.properties(), threads as u32, shared_bytes);
        Ok(())
    }

    fn cuOccupancyMaxPotentialBlockSize(
        driver,
        blocks: *mut u32,
        threads: *mut u32,
        function: Handle,
        callback: usize,
        shared_bytes: usize,
        limit: i32,
    ) {
        let context = driver.context()?;
        require(callback == 0 && limit == 0, INVALID_VALUE)?;
        let (function, gpu) = (context.function(function)?, context.gpu.properties());
        (*blocks, *threads) = (0, 0);
        for warps in (1..=32).rev() {
            let size = function.max_threads(gpu).min(32 * warps);
            let resident = function.occupancy(gpu, size, shared_bytes) * gpu.multiprocessors;
            if resident * size > *blocks * *threads {
                (*blocks, *threads) = (resident, size);
            }
        }
        Ok(())
    }
}
