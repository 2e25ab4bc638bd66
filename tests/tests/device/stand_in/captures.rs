//! Our calls within a framework's own graph, which it captures in the strictest mode.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags as Flags, CUstreamCaptureMode as Mode};
use cudarc::driver::{CudaGraph, CudaSlice, CudaStream, DriverError, result};
use pollster::block_on;
use warpsmith::{Bridge, Device, Event, Grid, Result, Trigger};
use warpsmith_harness::on_stand_in;
use warpsmith_tests::constants::broadcast;
use warpsmith_tests::elementwise::add;
use warpsmith_tests::panics::formatted;
use warpsmith_tests::stepping::{advance, step};

use super::frameworks::{call, framework};
use crate::modules::portable;
use crate::refused;

const ONE: Grid = Grid::linear(1);

fn capture(
    stream: &Arc<CudaStream>,
    work: impl FnOnce() -> Result<()>,
) -> Result<CudaGraph, DriverError> {
    stream.begin_capture(Mode::CU_STREAM_CAPTURE_MODE_GLOBAL)?;
    work().unwrap();
    Ok((stream.end_capture(Flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH)?).unwrap())
}

fn first(stream: &Arc<CudaStream>, slice: &CudaSlice<u32>) -> u32 {
    let values = stream.clone_dtoh(slice).unwrap();
    stream.synchronize().unwrap();
    values[0]
}

#[test]
fn the_stand_in_refuses_what_a_capture_bans() {
    on_stand_in(|_| {
        let stream = framework();
        let (other, event) = (stream.context().new_stream()?, stream.record_event(None)?);
        let banned: [&dyn Fn() -> Result<(), DriverError>; 6] = [
            &|| stream.synchronize(),
            &|| other.synchronize(),
            &|| stream.context().synchronize(),
            &|| stream.wait(&event),
            &|| stream.record_event(None)?.synchronize(),
            // SAFETY: it fails.
            &|| unsafe { result::malloc_sync(4).map(drop) },
        ];
        for attempt in banned {
            let graph = capture(&stream, || {
                assert!(attempt().is_err());
                Ok(())
            });
            assert_eq!(graph.err().map(|error| error.0 as u32), Some(901));
        }
        Ok(())
    });
}

#[test]
fn the_very_first_call_can_be_captured() {
    on_stand_in(|_| {
        let (stream, mut device) = (framework(), None);
        let (mut a, mut b) = (stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
        let graph = capture(&stream, || {
            let device = device.insert(Device::cuda(0)?);
            call(device, &stream, &a, &mut b)?;
            call(device, &stream, &b, &mut a)
        })?;
        assert_eq!(first(&stream, &a), 0);
        (0..3).try_for_each(|_| graph.launch())?;
        assert_eq!(
            first(&stream, &a),
            (0..6).fold(0, |value, _| advance(value, 1))
        );
        Ok(())
    });
}

#[test]
fn each_replay_reports_its_panic_on_the_stream_that_ran_it() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let elsewhere = stream.context().new_stream()?;
        let mut values = stream.alloc_zeros::<u32>(1)?;
        let (bridge, replaying) = (
            Bridge::borrow(&device, &stream)?,
            Bridge::borrow(&device, &elsewhere)?,
        );
        let graph = capture(&stream, || {
            bridge.with(&values, |values| formatted::launch(&bridge, ONE, 0, values))
        })?;
        for _ in 0..2 {
            stream.memset_zeros(&mut values)?;
            graph.launch()?;
            bridge.synchronize()?;
            bridge.with(&mut values, |values| values.fill(9))?;
            graph.launch()?;
            refused(bridge.synchronize(), "9 is above");
            graph.launch()?;
            refused(block_on(bridge.synchronize_async()), "9 is above");
        }
        // SAFETY: both are live, and the stream is waited for.
        unsafe { result::graph::launch(graph.cu_graph_exec(), elsewhere.cu_stream())? };
        device.synchronize()?;
        refused(replaying.synchronize(), "9 is above");
        replaying.synchronize()?;
        Ok(())
    });
}

#[test]
fn a_graph_keeps_the_buffers_of_ours_that_it_uses() {
    on_stand_in(|control| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (bridge, mut out) = (Bridge::borrow(&device, &stream)?, stream.alloc_zeros(1)?);
        let (weights, unused) = (device.filled(1, 2)?, bridge.zeros::<u32>(1)?);
        let graph = capture(&stream, || {
            let mut scratch = bridge.zeros(1)?;
            step::launch(&bridge, ONE, 0, &weights, &mut scratch)?;
            drop((weights, unused));
            bridge.with(&mut out, |out| step::launch(&bridge, ONE, 0, &scratch, out))
        })?;
        let calls = control.calls(|| device.trim_pool());
        assert_eq!(calls.iter().filter(|call| call.contains("Free")).count(), 1);
        graph.launch()?;
        assert_eq!(first(&stream, &out), 18);
        Ok(())
    });
}

#[test]
fn replays_and_launches_each_have_their_own_constants() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let (bridge, mut out) = (Bridge::borrow(&device, &stream)?, stream.alloc_zeros(1)?);
        let (one, two) = (bridge.upload(&[1])?, bridge.upload(&[2])?);
        let launch = |value, out: &mut CudaSlice<u32>| {
            bridge.with(out, |out| broadcast::launch(&bridge, ONE, value, out))
        };
        launch(&one, &mut out)?;
        let graph = capture(&stream, || launch(&one, &mut out))?;
        for _ in 0..2 {
            launch(&two, &mut out)?;
            assert_eq!(first(&stream, &out), 2);
            graph.launch()?;
            assert_eq!(first(&stream, &out), 1);
        }
        Ok(())
    });
}

#[test]
fn what_would_break_the_capture_is_refused_and_other_streams_go_on() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let bridge = Bridge::borrow(&device, &stream)?;
        let mut values = bridge.zeros(1)?;
        let graph = capture(&stream, || {
            add::launch(&bridge, ONE, 1, &mut values)?;
            for result in [
                bridge.synchronize(),
                block_on(bridge.synchronize_async()),
                values.download().map(drop),
                block_on(values.download_async()).map(drop),
                bridge.upload(&[1]).map(drop),
                add::launch(&device, ONE, 1, &mut values),
                device.release_stream(stream.cu_stream().cast()),
            ] {
                refused(result, "while its owner captures it");
            }
            let mut apart = device.upload(&[4])?;
            add::launch(&device, ONE, 1, &mut apart)?;
            assert_eq!(apart.download()?, [5]);
            device.trim_pool()
        })?;
        graph.launch()?;
        assert_eq!(values.download()?, [1]);
        Ok(())
    });
}

#[test]
fn an_event_cannot_draw_our_stream_into_a_capture() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let bridge = Bridge::borrow(&device, &stream)?;
        let (event, mut values) = (Event::new(&device)?, bridge.zeros(1)?);
        device.record(&event)?;
        let graph = capture(&stream, || {
            for result in [
                bridge.record(&event),
                bridge.wait_for(&event),
                add::launch(
                    &bridge,
                    ONE.programmatic_event(&event, Trigger::Signal),
                    5,
                    &mut values,
                ),
            ] {
                refused(result, "while its owner captures it");
            }
            device.wait_for(&event)?;
            add::launch(&bridge, ONE, 1, &mut values)
        })?;
        graph.launch()?;
        assert_eq!(values.download()?, [1]);
        Ok(())
    });
}

#[test]
fn a_module_that_is_dropped_in_a_capture_stays_as_long_as_the_device() {
    on_stand_in(|control| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let bridge = Bridge::borrow(&device, &stream)?;
        let (module, mut values) = (portable(&device)?, bridge.zeros(1)?);
        let graph = capture(&stream, || {
            control.take_log();
            drop(module);
            assert!(!control.take_log().contains("cuModuleUnload"));
            add::launch(&bridge, ONE, 1, &mut values)
        })?;
        graph.launch()?;
        assert_eq!(values.download()?, [1]);
        Ok(())
    });
}

#[test]
fn a_capture_refuses_memory_that_was_borrowed_on_another_stream() {
    on_stand_in(|_| {
        let (stream, device) = (framework(), Device::cuda(0)?);
        let elsewhere = stream.context().new_stream()?;
        let (bridge, lender) = (
            Bridge::borrow(&device, &stream)?,
            Bridge::borrow(&device, &elsewhere)?,
        );
        let (mut theirs, mut values) = (elsewhere.alloc_zeros(1)?, bridge.zeros(1)?);
        let mut cross = || lender.with(&mut theirs, |theirs| add::launch(&bridge, ONE, 1, theirs));
        let graph = capture(&stream, || {
            refused(cross(), "while its owner captures it");
            add::launch(&bridge, ONE, 1, &mut values)
        })?;
        cross()?;
        graph.launch()?;
        assert_eq!(
            (first(&elsewhere, &theirs), values.download()?),
            (1, vec![1])
        );
        Ok(())
    });
}
