//! What a future does while the GPU is busy.

use std::pin::Pin;
use std::sync::{Arc, mpsc};
use std::task::{Context, Wake, Waker};
use std::thread;
use std::time::Duration;

use pollster::block_on;
use warpsmith::{Device, Event, Grid};
use warpsmith_harness::{on_stand_in, on_stand_in_with};
use warpsmith_tests::elementwise::add;

use super::frameworks::framework;
use crate::{device, refused};

const ONE: Grid = Grid::linear(1);

struct Report(mpsc::Sender<u32>, u32);

impl Wake for Report {
    fn wake(self: Arc<Self>) {
        self.0.send(self.1).unwrap();
    }
}

#[test]
fn a_future_sleeps_and_wakes_its_latest_task_once() {
    on_stand_in(|control| {
        let (device, (sender, woken)) = (device(), mpsc::channel());
        let (event, mut values) = (Event::new(&device)?, device.zeros(1)?);
        add::launch(&device, ONE, 1, &mut values)?;
        device.record(&event)?;
        control.stall(true);
        control.take_log();
        // Neither starting a future nor dropping one waits.
        drop(values.download_async());
        let (mut download, passed) = (values.download_async(), (&event).into_future());
        for task in [1, 2] {
            let waker = Waker::from(Arc::new(Report(sender.clone(), task)));
            let polled = Pin::new(&mut download).poll(&mut Context::from_waker(&waker));
            assert!(polled.is_pending());
        }
        drop((values, sender));
        assert!(!control.take_log().contains("Synchronize"));

        control.stall(false);
        assert_eq!(woken.iter().collect::<Vec<_>>(), [2]);
        assert_eq!(block_on(download)?, [1]);
        block_on(passed)?;
        let log = control.take_log();
        let waits = log
            .lines()
            .filter(|call| call.starts_with("cuEventSy") || call.contains("Query"));
        assert_eq!(waits.collect::<Vec<_>>(), ["cuEventSynchronize asleep"; 3]);
        Ok(())
    });
}

#[test]
fn downloads_in_a_loop_share_their_pinned_memory() {
    on_stand_in(|control| {
        let values = device().upload(&[1u32; 100])?;
        let calls = control.calls(|| {
            (70..100).try_for_each(|n| block_on(values.slice(..n)?.download_async()).map(drop))
        });
        assert_eq!(
            calls
                .iter()
                .filter(|call| call.contains("Host"))
                .collect::<Vec<_>>(),
            ["cuMemHostAlloc"]
        );
        Ok(())
    });
}

#[test]
fn a_lost_device_wakes_the_task() {
    on_stand_in_with(&[("STAND_IN_FAIL", "cuEventSynchronize=700")], |_| {
        refused(block_on(device().synchronize_async()), "the device is lost");
        Ok(())
    });
}

#[test]
fn a_dropped_future_is_done_with_a_foreign_stream() {
    on_stand_in(|control| {
        let stream = framework();
        let (context, handle) = (stream.context().cu_ctx(), stream.cu_stream());
        let before = control.objects();
        // SAFETY: both outlive the device and its futures.
        let device = unsafe { Device::from_raw(context.cast(), handle.cast())? };
        let values = device.upload(&[1u32])?;
        control.stall(true);
        let futures = (device.synchronize_async(), values.download_async());
        thread::scope(|scope| {
            scope.spawn(|| {
                thread::sleep(Duration::from_millis(200));
                control.stall(false);
            });
            drop((futures, values, device));
            assert_eq!(control.objects(), before);
        });
        Ok(())
    });
}
