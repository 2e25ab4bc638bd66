//! Our buffers come from the driver's stream-ordered pool.

use warpsmith::{Device, Grid, Result, Sampler};
use warpsmith_harness::{Control, Outcome, on_stand_in, on_stand_in_with};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::stepping::{fail, step};

use crate::{device, refused};

const ONE: Grid = Grid::linear(1);

#[test]
fn a_loop_neither_waits_nor_goes_to_the_operating_system() {
    on_stand_in(|control| {
        let device = device();
        let round = || add::launch(&device, ONE, 1, &mut device.zeros(1000)?);
        round()?;
        let calls = control.calls(|| (0..100).try_for_each(|_| round()));
        let launch = calls[2].as_str();
        assert!(launch.starts_with("cuLaunchKernel"));
        assert_eq!(
            calls,
            [
                "cuMemAllocFromPoolAsync",
                "cuMemsetD8Async",
                launch,
                "cuMemFreeAsync"
            ]
            .repeat(100)
        );
        let calls =
            control.calls(|| (0..3).try_for_each(|_| device.synchronize().and_then(|()| round())));
        assert!(
            !calls
                .iter()
                .any(|call| call.ends_with("grows") || call.ends_with("shrinks")),
            "{calls:?}"
        );
        Ok(())
    });
}

#[test]
fn a_buffer_exists_for_every_stream_that_uses_it() {
    on_stand_in(|control| {
        let device = device();
        let (first, second) = (device.stream()?, device.stream()?);
        let (mut a, mut b) = (first.upload(&[0])?, second.upload(&[0])?);

        // The allocation would overwrite a fill that ran before it.
        let mut shared = device.empty(1)?;
        first.fill(&mut shared, 7u32)?;
        first.synchronize()?;
        device.synchronize()?;
        first.copy(&shared, &mut a)?;
        second.copy(&shared, &mut b)?;
        let calls = control.calls(|| {
            drop(shared);
            Ok(())
        });
        let join = ["cuEventRecord", "cuStreamWaitEvent"];
        assert_eq!(calls[1..], [&join[..], &join, &["cuMemFreeAsync"]].concat());
        first.synchronize()?;
        device.trim_pool()?;
        assert_eq!([a.download()?, b.download()?], [[7]; 2]);

        // A release on the stream that made it would run before the launch that reads it.
        let input = device.upload(&[1])?;
        step::launch(&second, ONE, 0, &input, &mut b)?;
        let calls = control.calls(|| {
            drop(input);
            Ok(())
        });
        assert_eq!(calls, ["cuMemFreeAsync"]);
        device.synchronize()?;
        assert_eq!(b.download()?, [3]);
        Ok(())
    });
}

#[test]
fn dropping_a_spoiled_buffer_leaves_the_panic_on_its_own_stream() {
    on_stand_in(|_| {
        let device = device();
        let other = device.stream()?;
        fail::launch(&other, ONE, &mut device.upload(&[0])?)?;
        device.synchronize()?;
        refused(other.synchronize(), "as asked");
        Ok(())
    });
}

#[test]
fn running_out_of_memory_trims_the_pool_and_tries_again() {
    const MOST: usize = 600_000;
    on_stand_in_with(&[("STAND_IN_MEMORY", "1000000")], |control| {
        let (device, texels) = (device(), vec![0.0f32; MOST / 4]);
        let (other, free) = (device.stream()?, device.available_memory()?);
        let attempts: [&dyn Fn() -> Result<()>; 3] = [
            &|| device.empty::<u8>(MOST).map(drop),
            &|| device.empty_unpooled::<u8>(MOST).map(drop),
            &|| (device.texture(&texels, [500, 300], Sampler::point())).map(drop),
        ];
        for attempt in attempts {
            device.trim_pool()?;
            drop(other.zeros::<u8>(MOST)?);
            assert_eq!(device.available_memory()?, free);
            assert!(
                control
                    .calls(attempt)
                    .iter()
                    .any(|call| call == "cuMemPoolTrimTo shrinks")
            );
        }
        let held = device.zeros::<u8>(MOST)?;
        refused(device.empty::<u8>(MOST), "no room");
        control.take_log();
        drop((held, other, device));
        assert!(control.take_log().contains("cuMemPoolTrimTo shrinks"));
        Ok(())
    });
}

fn waits_and_frees(control: &Control) -> Outcome {
    let device = Device::cuda(0)?;
    let calls = control.calls(|| device.zeros::<u8>(1).map(drop));
    assert_eq!(
        calls,
        [
            "cuMemAlloc_v2",
            "cuMemsetD8Async",
            "cuStreamSynchronize",
            "cuMemFree_v2"
        ]
    );
    Ok(device.trim_pool()?)
}

#[test]
fn a_device_with_no_pools_waits_before_it_frees() {
    on_stand_in_with(&[("STAND_IN_POOLS", "0")], waits_and_frees);
}

#[test]
fn the_pool_can_be_turned_off() {
    on_stand_in_with(&[("WARPSMITH_POOL", "0")], waits_and_frees);
}

#[test]
fn by_default_there_is_no_pool_where_a_peer_could_want_the_memory() {
    on_stand_in_with(&[("WARPSMITH_POOL", "")], waits_and_frees);
}

#[test]
fn by_default_a_single_gpu_has_a_pool() {
    on_stand_in_with(
        &[("WARPSMITH_POOL", ""), ("STAND_IN_GPUS", "9.0")],
        |control| {
            let device = device();
            let calls = control.calls(|| device.empty::<u8>(1).map(drop));
            assert_eq!(calls, ["cuMemAllocFromPoolAsync grows", "cuMemFreeAsync"]);
            Ok(())
        },
    );
}

#[test]
fn an_unknown_value_of_the_pools_variable_is_refused() {
    on_stand_in_with(&[("WARPSMITH_POOL", "off")], |_| {
        let error = Device::cuda(0).unwrap_err().to_string();
        assert_eq!(error, "WARPSMITH_POOL is `off`, but it must be 1 or 0");
        Ok(())
    });
}
