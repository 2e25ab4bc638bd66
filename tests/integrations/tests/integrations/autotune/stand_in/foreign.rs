//! Tuning on a framework's stream and memory.

use std::ffi::c_void;

use libloading::Library;
use warpsmith::{Device, Error};
use warpsmith_integration_tests::add;

use super::{THREADS, grid, tune, tuning};
use crate::refused;

type Handle = *mut c_void;

#[test]
fn nothing_is_timed_during_its_capture() {
    tuning(|_, cache| {
        let owner = Device::best()?;
        let mut memory = owner.upload(&[1u32; 10])?;
        let (raw, loan) = (
            owner.raw_handles().unwrap().stream,
            owner.lend_mut(&mut memory)?,
        );
        let device = Device::cuda(0)?;
        // SAFETY: the types are those of `cuda.h`, and the owner outlives all that uses its stream and memory.
        unsafe {
            let driver = Library::new("libcuda.so")?;
            let begin =
                driver.get::<extern "C" fn(Handle, u32) -> u32>("cuStreamBeginCapture_v2")?;
            let end =
                driver.get::<extern "C" fn(Handle, &mut Handle) -> u32>("cuStreamEndCapture")?;
            let destroy = driver.get::<extern "C" fn(Handle) -> u32>("cuGraphDestroy")?;
            let (stream, mut graph) = (device.borrow_stream(raw)?, std::ptr::null_mut());
            let mut values = stream.borrow_raw_mut::<u32>(loan.address(), 10)?;
            assert_eq!(begin(raw, 0), 0);
            let winner = THREADS.launch(&stream, [10], |&threads| {
                add::launch(&stream, grid(10, threads), 1, &mut values).map(|()| threads)
            })?;
            assert_eq!((winner, end(raw, &mut graph), destroy(graph)), (32, 0, 0));
            assert!(!cache.join("tuning").exists());
            assert_eq!(tune(&stream, 10), (128, true));
        }
        Ok(())
    });
}

#[test]
fn memory_must_be_borrowed_outside_the_closure() {
    tuning(|_, _| {
        let (owner, device) = (Device::best()?, Device::cuda(0)?);
        let mut memory = owner.upload(&[1u32; 10])?;
        let loan = owner.lend_mut(&mut memory)?;
        // SAFETY: the memory is on loan, and is borrowed once at a time.
        let borrow = || unsafe { device.borrow_raw_mut::<u32>(loan.address(), 10) };
        let within = THREADS.launch(&device, [], |&threads| {
            add::launch(&device, grid(10, threads), 1, &mut *borrow()?)
        });
        refused(within, "borrow it outside the closure");
        let mut values = borrow()?;
        let winner = THREADS.launch(&device, [], |&threads| {
            add::launch(&device, grid(10, threads), 1, &mut values)?;
            Ok::<_, Error>(threads)
        })?;
        assert_eq!((winner, values.download()?), (128, vec![2; 10]));
        Ok(())
    });
}
