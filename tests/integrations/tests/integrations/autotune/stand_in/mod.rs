//! Autotuning on the stand-in driver, whose clock these tests set.

mod disk;
mod foreign;
mod scratch;

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::{env, thread};

use warpsmith::{Autotune, Device, Error, Grid};
use warpsmith_harness::{Control, Outcome, allocations, on_stand_in_with};
use warpsmith_integration_tests::{accumulate, add, add_once};

use super::{add_one, grid};
use crate::refused;

static THREADS: Autotune<usize> = Autotune::new(&[32, 2048, 64, 128, 256]);

/// The size of block that takes the least time.
static FASTEST: AtomicU32 = AtomicU32::new(128);
static LAUNCHES: AtomicU32 = AtomicU32::new(0);

extern "C" fn by_threads(_: *const c_char, threads: u32) -> u32 {
    LAUNCHES.fetch_add(1, Relaxed);
    100 + threads.abs_diff(FASTEST.load(Relaxed))
}

/// Runs `body` with the clock `by_threads`, and with an empty cache, which it is given.
fn tuning(body: impl FnOnce(&Control, &Path) -> Outcome) {
    on_stand_in_with(&[("STAND_IN_MEMORY", "8000000")], |control| {
        let cache = tempfile::tempdir()?;
        // SAFETY: this process runs only this test, which has started no thread.
        unsafe {
            env::set_var("WARPSMITH_CACHE_DIR", cache.path());
            env::remove_var("WARPSMITH_AUTOTUNE");
        }
        control.set_clock(by_threads);
        body(control, cache.path())
    });
}

/// The winner for `len` values on `device`, and whether it was timed.
fn tune(device: &Device, len: usize) -> (usize, bool) {
    let (mut values, before) = (device.zeros(len).unwrap(), LAUNCHES.load(Relaxed));
    let winner = add_one(&THREADS, &mut values).unwrap();
    assert_eq!(values.download().unwrap(), vec![1; len]);
    (winner, LAUNCHES.load(Relaxed) - before > 1)
}

#[test]
fn the_fastest_wins_for_each_class_of_size() {
    tuning(|_, _| {
        let device = Device::best()?;
        assert_eq!(tune(&device, 100), (128, true));
        FASTEST.store(256, Relaxed);
        assert_eq!(tune(&device, 128), (128, false));
        assert_eq!(tune(&device, 129), (256, true));
        assert_eq!(tune(&*device.stream()?, 65), (128, false));
        FASTEST.store(48, Relaxed);
        assert_eq!(tune(&device, 8), (32, true), "the first wins a tie");
        Ok(())
    });
}

#[test]
fn a_later_call_is_one_launch_and_allocates_nothing() {
    tuning(|control, _| {
        let mut values = Device::best()?.zeros(100)?;
        add_one(&THREADS, &mut values)?;
        let calls = control.calls(|| add_one(&THREADS, &mut values).map(drop));
        assert_eq!(calls, ["cuLaunchKernel [1, 1, 1] [128, 1, 1] 0"]);
        let before = allocations();
        add_one(&THREADS, &mut values)?;
        // An NVTX range allocates.
        assert_eq!(allocations() == before, !cfg!(feature = "profilers"));
        Ok(())
    });
}

#[test]
fn a_slow_start_and_stray_times_do_not_decide() {
    extern "C" fn noisy(_: *const c_char, threads: u32) -> u32 {
        static RUNS: [AtomicU32; 9] = [const { AtomicU32::new(0) }; 9];
        LAUNCHES.fetch_add(1, Relaxed);
        match (threads, RUNS[threads as usize / 32].fetch_add(1, Relaxed)) {
            (64, 0..=2 | 7) => 5000,
            (64, _) => 100,
            (128, 4) => 1,
            (128, _) => 110,
            _ => 1000,
        }
    }
    tuning(|control, _| {
        control.set_clock(noisy);
        assert_eq!(tune(&Device::best()?, 10), (64, true));
        // The two that are ten times slower run 4 times, the others 12 times, and the winner once more.
        assert_eq!(LAUNCHES.load(Relaxed), 2 * 4 + 2 * 12 + 1);
        Ok(())
    });
}

#[test]
fn instances_race_and_each_run_starts_from_the_users_data() {
    extern "C" fn by_entry(entry: *const c_char, _: u32) -> u32 {
        // SAFETY: the stand-in gives a C string.
        let entry = unsafe { CStr::from_ptr(entry) }.to_string_lossy();
        if entry.starts_with("add_once_900") {
            10
        } else {
            11
        }
    }
    static AMOUNTS: Autotune<u32> = Autotune::new(&[500, 900, 1]);
    tuning(|control, _| {
        control.set_clock(by_entry);
        let (device, grid) = (Device::best()?, Grid::linear(2));
        let mut values = device.upload(&[3, 4])?;
        AMOUNTS.launch(&device, [2], |amount| match amount {
            1 => add_once::launch::<1>(&device, grid, &mut values),
            500 => add_once::launch::<500>(&device, grid, &mut values),
            _ => add_once::launch::<900>(&device, grid, &mut values),
        })?;
        assert_eq!(values.download()?, [903, 904]);
        Ok(())
    });
}

#[test]
fn a_candidate_that_panics_is_reported_and_spoils_nothing() {
    tuning(|_, cache| {
        let device = Device::best()?;
        let (from, mut to) = (device.upload(&[1, 2])?, device.upload(&[10, 20])?);
        let result = THREADS.launch(&device, [2], |&threads| {
            accumulate::launch(&device, grid(2, threads), threads == 64, &from, &mut to)
        });
        let Err(Error::Tuning { config, cause }) = result else {
            panic!("{result:?}")
        };
        assert!(
            config == "64" && matches!(*cause, Error::Panic(_)),
            "{config}: {cause}"
        );
        refused::<()>(Err(*cause), "it was told to fail");
        assert_eq!(to.download()?, [10, 20]);
        assert!(!cache.join("tuning").exists());

        // An earlier kernel's panic must not be blamed on a candidate.
        accumulate::launch(&device, Grid::linear(2), true, &from, &mut to)?;
        let result = add_one(&THREADS, &mut device.zeros(2)?);
        assert!(matches!(result, Err(Error::Panic(_))), "{result:?}");
        Ok(())
    });
}

#[test]
fn nothing_is_timed_while_a_graph_is_recorded() {
    tuning(|control, cache| {
        let record = |device: &Device| {
            let (mut values, mut winner) = (device.zeros(10)?, 0);
            control.take_log();
            let mut graph =
                device.graph(|| add_one(&THREADS, &mut values).map(|it| winner = it))?;
            let log = control.take_log();
            assert!(
                !log.contains("cuLaunch") && !log.contains("Synchronize"),
                "{log}"
            );
            graph.replay()?;
            assert_eq!((graph.steps(), values.download()?), (1, vec![1; 10]));
            Ok::<_, Error>(winner)
        };
        let device = Device::best()?;
        assert_eq!(record(&device)?, 32);
        assert!(!cache.join("tuning").exists());
        assert_eq!(tune(&device, 10), (128, true));
        assert_eq!([record(&device)?, record(&Device::cuda(0)?)?], [128; 2]);
        Ok(())
    });
}

#[test]
fn a_failure_of_any_driver_call_leaves_the_right_result_or_an_error() {
    static TWO: Autotune<usize> = Autotune::new(&[32, 128]);
    const LAUNCH_OUT_OF_RESOURCES: u32 = 701;
    tuning(|control, _| {
        let device = Device::best()?;
        add::function(&device)?;
        let mut skipped = 0;
        for calls in 0.. {
            let mut values = device.zeros(4)?;
            control.take_log();
            control.fail_after(calls, LAUNCH_OUT_OF_RESOURCES);
            let result = TWO.launch(
                &device,
                [1 << (calls % 32), 1 << (calls / 32)],
                |&threads| add::launch(&device, grid(4, threads), 1, &mut values).map(|()| threads),
            );
            let log = control.take_log();
            assert_eq!(values.download()?, [u32::from(result.is_ok()); 4], "{log}");
            if let Ok(32) = result {
                assert!(log.contains("cuLaunchKernel FAILED"), "{log}");
                skipped += 1;
            }
            // The later rounds make the same calls.
            let before_failure = log.split("FAILED").next().unwrap_or_default();
            if before_failure.matches("cuEventElapsedTime").count() > 3 {
                break;
            }
        }
        assert_eq!(skipped, 1, "the winner's first launch was refused once");
        Ok(())
    });
}

#[test]
fn threads_that_come_at_once_share_one_race() {
    tuning(|_, _| {
        let device = Device::best()?;
        tune(&device, 10);
        let race = LAUNCHES.swap(0, Relaxed) - 1;
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| assert_eq!(tune(&device.stream().unwrap(), 100).0, 128));
            }
        });
        assert_eq!(LAUNCHES.load(Relaxed), race + 4);
        Ok(())
    });
}
