//! Primary contexts.

use warpsmith_sim::Gpu;

use crate::state::{CURRENT, Context, Handle};
use crate::status::{INVALID_CONTEXT, require, violation};

calls! {
    fn cuDevicePrimaryCtxRetain(driver, context: *mut Handle, device: i32) {
        driver.capability(device)?;
        let handle = driver.new_handle();
        let primary = driver.contexts.entry(device).or_insert_with(|| Context {
            handle,
            references: 0,
            gpu: Gpu::new(),
            sticky: None,
            allocations: Default::default(),
            streams: Default::default(),
            modules: Default::default(),
            functions: Default::default(),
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
        let left = [context.allocations.len(), context.streams.len(), context.modules.len()];
        if context.sticky.is_none() && left != [0; 3] {
            violation(&format!("allocations, streams and modules leaked: {left:?}"));
        }
        driver.contexts.remove(&device);
        Ok(())
    }

    fn cuCtxSetCurrent(driver, handle: Handle) {
        let is_live = driver.contexts.values().any(|context| context.handle == handle);
        require(is_live || handle == 0, INVALID_CONTEXT).map(|()| CURRENT.set(handle))
    }
}
