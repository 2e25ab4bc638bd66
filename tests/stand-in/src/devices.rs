//! Initialisation and devices.

use std::env;
use std::ffi::c_char;

use warpsmith_sim::Properties;

use crate::pools;
use crate::state::Driver;
use crate::status::{INVALID_DEVICE, INVALID_VALUE, NO_DEVICE, Status, require};

impl Driver {
    pub fn gpu(&self, device: i32) -> Status<&Properties> {
        self.gpus.get(device as usize).ok_or(INVALID_DEVICE)
    }
}

fn limits(major: u32, minor: u32) -> Properties {
    let known = Properties::of_architecture(&format!("sm_{major}{minor}"));
    let known = known.unwrap_or_default();
    let memory = env::var("STAND_IN_MEMORY").map(|text| text.parse().expect("a size is a number"));
    Properties {
        compute_capability: (major, minor),
        memory: memory.unwrap_or(known.memory),
        ..known
    }
}

/// Stores as much of `text` as fits, and a NUL.
pub unsafe fn store_text(text: &str, to: *mut c_char, room: usize) {
    let len = text.len().min(room - 1);
    // SAFETY: the caller gives `room` bytes.
    unsafe {
        to.copy_from(text.as_ptr().cast(), len);
        *to.add(len) = 0;
    }
}

calls! {
    fn cuInit(driver, flags: u32) {
        require(flags == 0, INVALID_VALUE)?;
        let gpus = env::var("STAND_IN_GPUS").unwrap_or_else(|_| "9.0".to_owned());
        let number = |text: &str| text.parse().expect("STAND_IN_GPUS lists capabilities");
        let gpus = gpus.split(',').filter_map(|gpu| gpu.split_once('.'));
        driver.gpus = gpus.map(|(major, minor)| limits(number(major), number(minor))).collect();
        driver.initialised = !driver.gpus.is_empty();
        require(driver.initialised, NO_DEVICE)
    }

    fn cuDriverGetVersion(_, version: *mut i32) {
        let set = env::var("STAND_IN_VERSION").map(|text| text.parse().expect("a version is a number"));
        *version = set.unwrap_or(13_000);
        Ok(())
    }

    fn cuDeviceGetCount(driver, count: *mut i32) {
        *count = driver.gpus.len() as i32;
        Ok(())
    }

    fn cuDeviceGet(driver, device: *mut i32, index: i32) {
        driver.gpu(index).map(|_| *device = index)
    }

    fn cuDeviceGetName(driver, name: *mut c_char, room: i32, device: i32) {
        driver.gpu(device)?;
        require(room > 0, INVALID_VALUE)?;
        store_text(&format!("stand-in {device} (not a GPU)"), name, room as usize);
        Ok(())
    }

    fn cuDeviceTotalMem_v2(driver, bytes: *mut u64, device: i32) {
        driver.gpu(device).map(|gpu| *bytes = gpu.memory)
    }

    fn cuDeviceGetAttribute(driver, value: *mut u32, attribute: u32, device: i32) {
        let gpu = driver.gpu(device)?;
        *value = match attribute as usize {
            1 => gpu.max_threads_per_block,
            axis @ 2..=4 => gpu.max_block[axis - 2],
            axis @ 5..=7 => gpu.max_grid[axis - 5],
            8 => gpu.shared_per_block as u32,
            16 => gpu.multiprocessors,
            39 => gpu.threads_per_multiprocessor,
            75 => gpu.compute_capability.0,
            76 => gpu.compute_capability.1,
            81 => gpu.shared_per_multiprocessor as u32,
            // Cooperative launch.
            95 => 1,
            97 => gpu.shared_per_block_opt_in as u32,
            106 => gpu.blocks_per_multiprocessor,
            // Memory pools.
            115 => pools::are_supported().into(),
            // Clusters.
            120 => (gpu.compute_capability >= (9, 0)).into(),
            _ => return Err(INVALID_VALUE),
        };
        Ok(())
    }
}
