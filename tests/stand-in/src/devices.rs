//! Initialisation and devices.

use std::env;
use std::ffi::c_char;

use warpsmith_sim::Gpu;

use crate::state::Driver;
use crate::status::{INVALID_DEVICE, INVALID_VALUE, NO_DEVICE, Status, require};

impl Driver {
    pub fn capability(&self, device: i32) -> Status<(i32, i32)> {
        self.gpus
            .get(device as usize)
            .copied()
            .ok_or(INVALID_DEVICE)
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
        driver.gpus = gpus.map(|(major, minor)| (number(major), number(minor))).collect();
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
        driver.capability(index).map(|_| *device = index)
    }

    fn cuDeviceGetName(driver, name: *mut c_char, room: i32, device: i32) {
        driver.capability(device)?;
        require(room > 0, INVALID_VALUE)?;
        store_text(&format!("stand-in {device} (not a GPU)"), name, room as usize);
        Ok(())
    }

    fn cuDeviceGetAttribute(driver, value: *mut i32, attribute: u32, device: i32) {
        let ((major, minor), gpu) = (driver.capability(device)?, Gpu::new());
        *value = match attribute as usize {
            axis @ 2..=4 => gpu.properties().max_block[axis - 2] as i32,
            axis @ 5..=7 => gpu.properties().max_grid[axis - 5] as i32,
            75 => major,
            76 => minor,
            _ => return Err(INVALID_VALUE),
        };
        Ok(())
    }
}
