//! A call from a framework, played here by cudarc: the call borrows the stream and the memory, launches, and
//! returns.

use std::sync::Arc;

use cudarc::driver::result::ctx::get_current;
use cudarc::driver::{CudaContext, CudaSlice, CudaStream, DevicePtr};
use warpsmith::{Bridge, Device, Gpus, Grid, Result};
use warpsmith_harness::{allocations, on_stand_in, on_stand_in_with};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::{advance, fail, step};

use crate::refused;

const ONE: Grid = Grid::linear(1);
const LAUNCH: &str = "cuLaunchKernel [1, 1, 1] [256, 1, 1] 0";

/// A stream that is kept in order as PyTorch and candle keep theirs, with no events.
pub fn framework() -> Arc<CudaStream> {
    let context = CudaContext::new(0).unwrap();
    // SAFETY: each test orders its own streams.
    unsafe { context.disable_event_tracking() };
    context.new_stream().unwrap()
}

/// Launches `step` from one tensor to another, given only raw handles.
pub fn call(
    device: &Device,
    stream: &CudaStream,
    from: &CudaSlice<u32>,
    to: &mut CudaSlice<u32>,
) -> Result<()> {
    // SAFETY: the stream outlives the device, and the slices are used only on it.
    unsafe {
        let ours = device.borrow_stream(stream.cu_stream().cast())?;
        let from = ours.borrow_raw(from.device_ptr(stream).0, from.len())?;
        let mut to = ours.borrow_raw_mut(to.device_ptr(stream).0, to.len())?;
        step::launch(&ours, ONE, 1, &from, &mut to)
    }
}

#[test]
fn a_call_is_one_launch_and_allocates_nothing() {
    on_stand_in(|control| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (mut a, mut b) = (stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
        call(&device, &stream, &a, &mut b)?;
        control.take_log();
        let before = allocations();
        for _ in 0..5 {
            call(&device, &stream, &b, &mut a)?;
            let bridge = Bridge::borrow(&device, &stream)?;
            bridge.with((&a, &mut b), |(a, b)| step::launch(&bridge, ONE, 1, a, b))?;
        }
        assert_eq!(allocations(), before);
        assert_eq!(
            control.take_log(),
            format!("\ncuCtxSetCurrent\n{LAUNCH}").repeat(10)
        );
        let values = stream.clone_dtoh(&b)?;
        stream.synchronize()?;
        assert_eq!(values, [(0..11).fold(0, |value, _| advance(value, 1))]);
        Ok(())
    });
}

#[test]
fn the_first_call_does_not_wait_for_the_framework() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (a, mut b) = (stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
        let before = stream.record_event(None)?;
        call(&device, &stream, &a, &mut b)?;
        assert!(!before.is_complete());
        Ok(())
    });
}

#[test]
fn a_call_can_be_on_either_default_stream() {
    on_stand_in_with(&[("STAND_IN_DEFAULT_STREAM", "1")], |_| {
        let (context, device) = (framework().context().clone(), Device::cuda(0)?);
        for stream in [context.default_stream(), context.per_thread_stream()] {
            let (a, mut b) = (stream.clone_htod(&[7])?, stream.alloc_zeros(1)?);
            call(&device, &stream, &a, &mut b)?;
            let values = stream.clone_dtoh(&b)?;
            stream.synchronize()?;
            assert_eq!(values, [advance(7, 1)]);
        }
        assert_eq!(device.borrowed_streams().len(), 1);
        Ok(())
    });
}

#[test]
fn a_panic_outlives_its_call() {
    on_stand_in(|control| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (mut values, handle) = (stream.alloc_zeros(1)?, stream.cu_stream().cast());
        let mut failing = || {
            let bridge = Bridge::borrow(&device, &stream)?;
            bridge.with(&mut values, |values| fail::launch(&bridge, ONE, values))
        };
        failing()?;
        stream.synchronize()?;
        let borrowed = device.borrowed_streams().remove(0);
        refused(borrowed.synchronize(), "as asked");
        borrowed.synchronize()?;
        failing()?;
        refused(device.release_stream(handle), "as asked");
        assert!(device.borrowed_streams().is_empty());
        assert!(control.calls(|| device.release_stream(handle)).is_empty());
        Ok(())
    });
}

#[test]
fn one_wait_collects_the_panics_of_every_stream_of_every_gpu() {
    on_stand_in(|_| {
        let contexts = [CudaContext::new(0)?, CudaContext::new(1)?];
        let streams = [0, 0, 1].map(|gpu| contexts[gpu].new_stream().unwrap());
        let mut slices = streams.each_ref().map(|it| it.alloc_zeros(1).unwrap());
        let gpus = Gpus::new();
        gpus.synchronize_borrowed()?;
        for (stream, slice) in streams.iter().zip(&mut slices) {
            let bridge = Bridge::borrow(&gpus.get(stream.context().ordinal())?, stream)?;
            bridge.with(slice, |values| fail::launch(&bridge, ONE, values))?;
        }
        assert_eq!(gpus.get(0)?.borrowed_streams().len(), 2);
        contexts[0].bind_to_thread()?;
        refused(gpus.synchronize_borrowed(), "as asked");
        assert_eq!(get_current()?, Some(contexts[0].cu_ctx()));
        gpus.synchronize_borrowed()?;
        Ok(())
    });
}

#[test]
fn a_slice_of_another_stream_is_freed_after_our_work() {
    on_stand_in(|control| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (bridge, elsewhere) = (
            Bridge::new(&device, &stream)?,
            stream.context().new_stream()?,
        );
        let (other, mut out) = (device.stream()?, device.upload(&[0])?);
        let mut slice = elsewhere.alloc_zeros::<u32>(3)?;
        step::function(&device).and(add::function(&device))?;
        let calls = control.calls(|| {
            bridge.with(&mut slice.slice_mut(1..), |part| {
                add::launch(&bridge, ONE, 2, part)
            })?;
            bridge.with(&slice.slice(2..), |part| {
                refused(
                    bridge.share(part).map(drop),
                    "cannot give cudarc borrowed memory",
                );
                step::launch(&other, ONE, 0, part, &mut out)
            })
        });
        assert!(
            !calls.iter().any(|call| call.contains("Synchronize")),
            "{calls:?}"
        );
        drop(slice);
        elsewhere.synchronize()?;
        assert_eq!(out.download()?, [6]);

        let foreign = CudaContext::new(1)?.new_stream()?.alloc_zeros::<u32>(1)?;
        refused(bridge.with(&foreign, |_| Ok(())), "another device");
        Ok(())
    });
}
