//! Builds and calls `cuda/primitives.cu`.

use std::ffi::{CStr, c_char, c_void};

use libloading::Library;
use warpsmith::{Buffer, Device};
use warpsmith_bench::toolkit;

use crate::Result;

type Algorithm = unsafe extern "C" fn(u64, &mut usize, u64, u64, u64, u64, i32, *mut c_void) -> i32;
type ErrorName = unsafe extern "C" fn(i32) -> *const c_char;

pub struct Cub {
    library: &'static Library,
    device: Device,
    /// Placeholders for the second input and output of the algorithms that do not use them.
    pub unused: Buffer<u32>,
}

impl Cub {
    pub fn build(device: &Device) -> Result<Self> {
        let (major, minor) = device.properties().compute_capability;
        let library = toolkit::library("primitives.cu", &[&format!("-arch=sm_{major}{minor}")])?;
        let (unused, device) = (device.empty(0)?, device.clone());
        Ok(Self {
            library,
            device,
            unused,
        })
    }

    /// Returns a closure that queues CUB's algorithm `name` over `count` items, with its own scratch memory.
    ///
    /// # Safety
    ///
    /// The buffers must have the types and lengths that the algorithm needs for `count`.
    pub unsafe fn bind<'a, A, B, Out>(
        &'a self,
        name: &'a str,
        count: usize,
        (a, b): (&'a Buffer<A>, &'a Buffer<B>),
        (out, extra): (&'a mut Buffer<Out>, &'a mut Buffer<u32>),
    ) -> Result<impl FnMut() -> Result + 'a> {
        let (device, count) = (&self.device, i32::try_from(count)?);
        let stream = device.raw_handles().ok_or("CUB needs a GPU")?.stream;
        // SAFETY: every algorithm of that file has this signature.
        let algorithm = unsafe { *self.library.get::<Algorithm>(name.as_bytes())? };
        // SAFETY: that file defines it so.
        let error_name = unsafe { *self.library.get::<ErrorName>("error_name")? };
        let mut call = move |scratch: u64, bytes: &mut usize| -> Result {
            let loans = [
                device.lend(a)?,
                device.lend(b)?,
                device.lend_mut(out)?,
                device.lend_mut(extra)?,
            ];
            let [a, b, out, extra] = loans.each_ref().map(|loan| loan.address());
            // SAFETY: the caller's promise, and the scratch memory is null or of the size that CUB asked for.
            match unsafe { algorithm(scratch, bytes, a, b, out, extra, count, stream) } {
                0 => Ok(()),
                code => {
                    // SAFETY: it gives a static C string for any code.
                    let error = unsafe { CStr::from_ptr(error_name(code)) }.to_string_lossy();
                    Err(format!("CUB's {name} failed with {error} ({code})").into())
                }
            }
        };
        let mut bytes = 0;
        call(0, &mut bytes)?;
        let mut scratch = device.empty::<u8>(bytes)?;
        Ok(move || call(device.lend_mut(&mut scratch)?.address(), &mut bytes))
    }
}
