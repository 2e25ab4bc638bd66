//! Primary contexts.

use std::sync::Arc;

use warpsmith_sim::Gpu;

use crate::state::{CURRENT, Context, Handle};
use crate::status::{INVALID_CONTEXT, INVALID_VALUE, require};
use crate::streams::{PRIORITIES, default_streams};

const STACK_SIZE: i32 = 0;

calls! {
    fn cuDevicePrimaryCtxRetain(driver, context: *mut Handle, device: i32) {
        let properties = driver.gpu(device)?.clone();
        let handle = driver.new_handle();
        let primary = driver.contexts.entry(device).or_insert_with(|| Context {
            handle,
            device,
            gpu: Arc::new(Gpu::with_properties(properties)),
            pools: driver.pools.remove(&device).unwrap_or_default(),
            streams: default_streams(),
            ..Context::default()
        });
        primary.references += 1;
        *context = primary.handle;
        Ok(())
    }

    fn cuDevicePrimaryCtxRelease_v2(driver, device: i32) {
        let context = driver.contexts.get_mut(&device).ok_or(INVALID_CONTEXT)?;
        context.references -= 1;
        if context.references > 0 {
            return Ok(());
        }
        context.check_empty();
        driver.pools.extend(driver.contexts.remove(&device).map(|context| (device, context.pools)));
        Ok(())
    }

    fn cuCtxGetLimit(driver, value: *mut usize, limit: i32) {
        require(limit == STACK_SIZE, INVALID_VALUE)?;
        *value = driver.context()?.stack_bytes.unwrap_or(1024);
        Ok(())
    }

    fn cuCtxSetLimit(driver, limit: i32, value: usize) {
        let context = driver.context()?;
        require(limit == STACK_SIZE && value <= context.gpu.properties().local_per_thread, INVALID_VALUE)?;
        context.stack_bytes = Some(value);
        Ok(())
    }

    fn cuCtxSetCurrent(driver, handle: Handle) {
        let is_live = driver.contexts.values().any(|context| context.handle == handle);
        require(is_live || handle == 0, INVALID_CONTEXT).map(|()| CURRENT.set(handle))
    }

    fn cuCtxGetCurrent(_, handle: *mut Handle) {
        *handle = CURRENT.get();
        Ok(())
    }

    fn cuCtxGetDevice(driver, device: *mut i32) {
        driver.context().map(|context| *device = context.device)
    }

    fn cuCtxGetStreamPriorityRange(driver, least: *mut i32, greatest: *mut i32) {
        driver.context().map(|_| (*greatest, *least) = PRIORITIES.into_inner())
    }

    fn cuCtxSynchronize(driver) {
        let context = driver.context()?;
        let streams: Vec<_> = context.streams.keys().copied().collect();
        streams.into_iter().try_for_each(|stream| context.end(stream).and_then(|end| context.run_to(end)))?;
        driver.shrink_pools()
    }
}
