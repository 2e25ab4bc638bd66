//! Streams. The default ones are left out, since the runtime must not use them.

use std::mem::take;

use crate::state::Handle;
use crate::status::{INVALID_HANDLE, INVALID_VALUE, require, violation};

calls! {
    fn cuStreamCreate(driver, stream: *mut Handle, flags: u32) {
        require(flags <= 1, INVALID_VALUE)?;
        let handle = driver.new_handle();
        driver.context()?.streams.insert(handle, Vec::new());
        *stream = handle;
        Ok(())
    }

    fn cuStreamSynchronize(driver, stream: Handle) {
        let context = driver.context()?;
        let queued = take(context.streams.get_mut(&stream).ok_or(INVALID_HANDLE)?);
        context.sticky = queued.into_iter().try_for_each(|work| work(&context.gpu)).err();
        context.sticky.map_or(Ok(()), Err)
    }

    fn cuStreamDestroy_v2(driver, stream: Handle) {
        if !driver.context()?.streams.remove(&stream).ok_or(INVALID_HANDLE)?.is_empty() {
            violation("a stream was destroyed with work that nobody waited for");
        }
        Ok(())
    }
}
