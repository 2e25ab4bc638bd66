//! Modules, functions and launches.

use std::ffi::{CStr, c_char};
use std::slice;

use warpsmith_sim::{Launch, LaunchError};

use crate::devices::store_text;
use crate::state::Handle;
use crate::status::{
    INVALID_HANDLE, INVALID_PTX, INVALID_VALUE, LAUNCH_FAILED, LAUNCH_OUT_OF_RESOURCES, NOT_FOUND,
    require, violation,
};

const ERROR_LOG: u32 = 5;
const ERROR_LOG_SIZE: u32 = 6;

calls! {
    fn cuModuleLoadDataEx(
        driver,
        module: *mut Handle,
        image: *const c_char,
        count: u32,
        options: *const u32,
        values: *const usize,
    ) {
        let handle = driver.new_handle();
        let (context, ptx) = (driver.context()?, CStr::from_ptr(image).to_string_lossy());
        require(ptx.is_ascii(), INVALID_PTX)?;
        let option = |wanted| (0..count as usize).find(|&i| *options.add(i) == wanted).map(|i| *values.add(i));
        let loaded = context.gpu.load(&ptx).map_err(|error| {
            if let (Some(log), Some(room @ 1..)) = (option(ERROR_LOG), option(ERROR_LOG_SIZE)) {
                store_text(&error.to_string(), log as *mut c_char, room);
            }
            INVALID_PTX
        })?;
        context.modules.insert(handle, loaded);
        *module = handle;
        Ok(())
    }

    fn cuModuleUnload(driver, module: Handle) {
        let context = driver.context()?;
        context.functions.retain(|_, (owner, _)| *owner != module);
        context.modules.remove(&module).map(drop).ok_or(INVALID_HANDLE)
    }

    fn cuModuleGetFunction(driver, function: *mut Handle, module: Handle, name: *const c_char) {
        let handle = driver.new_handle();
        let (context, name) = (driver.context()?, CStr::from_ptr(name).to_string_lossy());
        let kernel = context.modules.get(&module).ok_or(INVALID_HANDLE)?.kernel(&name);
        context.functions.insert(handle, (module, kernel.ok_or(NOT_FOUND)?));
        *function = handle;
        Ok(())
    }

    fn cuFuncGetAttribute(driver, value: *mut i32, attribute: u32, function: Handle) {
        const MAX_THREADS_PER_BLOCK: u32 = 0;
        let context = driver.context()?;
        let signature = context.functions.get(&function).ok_or(INVALID_HANDLE)?.1.signature();
        require(attribute == MAX_THREADS_PER_BLOCK, INVALID_VALUE)?;
        let own = signature.required_block.map(|block| block.iter().product()).or(signature.max_threads);
        *value = own.unwrap_or(context.gpu.properties().max_threads_per_block) as i32;
        Ok(())
    }

    fn cuLaunchKernel(
        driver,
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared_bytes: u32,
        stream: Handle,
        parameters: *const *const u8,
        extra: *const [usize; 5],
    ) {
        let context = driver.context()?;
        let kernel = context.functions.get(&function).ok_or(INVALID_HANDLE)?.1.clone();
        require(parameters.is_null(), INVALID_VALUE)?;
        let Some(&[1, start, 2, size, 0]) = extra.as_ref() else {
            return Err(INVALID_VALUE);
        };
        let bytes = slice::from_raw_parts(start as *const u8, *(size as *const usize)).to_vec();
        require(bytes.len() == kernel.signature().parameter_bytes(), LAUNCH_OUT_OF_RESOURCES)?;
        let mut launch = Launch::new([grid_x, grid_y, grid_z], [block_x, block_y, block_z]);
        launch.shared_bytes = shared_bytes as _;
        context.enqueue(stream, move |gpu| match gpu.launch(&kernel, &launch, &bytes) {
            Ok(_) => Ok(()),
            Err(LaunchError::Fault(fault)) => {
                eprintln!("stand-in driver: {fault}");
                Err(LAUNCH_FAILED)
            }
            Err(refusal) => violation(&format!("a launch was sent unchecked: {refusal}")),
        })
    }
}
