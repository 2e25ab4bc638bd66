//! Memory. A copy touches the host's side only when its stream is waited for, and a free does not
//! wait for anything.

use std::slice;

use crate::state::Handle;
use crate::status::{ILLEGAL_ADDRESS, INVALID_VALUE, OUT_OF_MEMORY, require};

calls! {
    fn cuMemAlloc_v2(driver, address: *mut u64, bytes: usize) {
        let context = driver.context()?;
        require(bytes > 0, INVALID_VALUE)?;
        *address = context.gpu.allocate(bytes).map_err(|_| OUT_OF_MEMORY)?;
        context.allocations.insert(*address, bytes);
        Ok(())
    }

    fn cuMemFree_v2(driver, address: u64) {
        let context = driver.context()?;
        context.allocations.remove(&address).ok_or(INVALID_VALUE)?;
        context.gpu.free(address).map_err(|_| INVALID_VALUE)
    }

    fn cuMemsetD8Async(driver, address: u64, byte: u8, bytes: usize, stream: Handle) {
        let context = driver.context()?;
        context.check_range(address, bytes)?;
        context.enqueue(stream, move |gpu| gpu.fill(address, byte, bytes).map_err(|_| ILLEGAL_ADDRESS))
    }

    fn cuMemcpyHtoDAsync_v2(driver, to: u64, from: *const u8, bytes: usize, stream: Handle) {
        let (context, from) = (driver.context()?, from as usize);
        context.check_range(to, bytes)?;
        context.enqueue(stream, move |gpu| {
            gpu.write(to, slice::from_raw_parts(from as *const u8, bytes)).map_err(|_| ILLEGAL_ADDRESS)
        })
    }

    fn cuMemcpyDtoHAsync_v2(driver, to: *mut u8, from: u64, bytes: usize, stream: Handle) {
        let (context, to) = (driver.context()?, to as usize);
        context.check_range(from, bytes)?;
        context.enqueue(stream, move |gpu| {
            gpu.read(from, slice::from_raw_parts_mut(to as *mut u8, bytes)).map_err(|_| ILLEGAL_ADDRESS)
        })
    }
}
