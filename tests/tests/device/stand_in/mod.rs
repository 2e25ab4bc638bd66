//! Runs this test binary again, with the stand-in driver in the place of `libcuda`.

mod awaiting;
mod calls;
mod captures;
mod cudarc;
mod failures;
mod frameworks;
mod hardware;
mod pools;

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::tempdir;
use warpsmith::{Device, Grid};
use warpsmith_harness::{rerun, stand_in};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::panics::gather;
use warpsmith_tests::stepping::mirror;

fn run_child(name: &str, driver: &Path, settings: &[(&str, &str)]) -> String {
    rerun(
        driver,
        settings,
        &[
            "--ignored",
            "--nocapture",
            "--exact",
            &format!("stand_in::{name}"),
        ],
    )
}

#[test]
fn all_other_tests_pass_through_the_driver() {
    let text = rerun(
        &stand_in(),
        &[("WARPSMITH_DEVICE", "cuda:0")],
        &["--skip", "stand_in::"],
    );
    assert!(
        text.contains("launches::saxpy_by_position_and_by_name ... ok"),
        "{text}"
    );
}

#[test]
#[ignore = "other tests run this in a process of its own, and check what it prints"]
fn child_uses_the_best_device() {
    for _ in 0..2 {
        let result = Device::best().and_then(|device| {
            let mut values = device.upload(&[1])?;
            add::launch(&device, Grid::linear(1), 2, &mut values)?;
            Ok(format!("{:?} on {device}", values.download()?))
        });
        println!("=> {}", result.unwrap_or_else(|error| error.to_string()));
    }
}

#[test]
fn the_best_device_is_the_simulator_only_without_a_gpu() {
    for (setting, expected, notes) in [
        (("STAND_IN_GPUS", "7.0,7.5,9.0"), "[3] on stand-in 1", 0),
        (("STAND_IN_GPUS", "none"), "[3] on warpsmith", 1),
        (("STAND_IN_FAIL", "cuInit=34"), "[3] on warpsmith", 1),
        (("WARPSMITH_DEVICE", "sim"), "[3] on warpsmith", 0),
        (
            ("WARPSMITH_DEVICE", "sim:sm_80"),
            "[3] on warpsmith simulator (sm_80)",
            0,
        ),
        (("WARPSMITH_SEED", "7"), "[3] on warpsmith", 0),
        (("WARPSMITH_CHECK", "0"), "[3] on stand-in 0", 0),
        (
            ("WARPSMITH_CHECK", "yes"),
            "WARPSMITH_CHECK is `yes`, but it must be 1 or 0",
            0,
        ),
        (
            ("STAND_IN_GPUS", "7.0"),
            "stand-in 0 (not a GPU) has compute capability 7.0",
            0,
        ),
        (
            ("STAND_IN_VERSION", "11080"),
            "the NVIDIA driver is for CUDA 11.8",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuInit=803"),
            "cuInit failed with CUDA_ERROR_SYSTEM_DRIVER_MISMATCH (803)",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuInit=9999"),
            "cuInit failed with an unknown error (9999)",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuMemPoolCreate=801"),
            "[3] on stand-in 0",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuMemPoolCreate=999"),
            "cuMemPoolCreate failed",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuLaunchKernel=714"),
            "the device is lost",
            0,
        ),
        (
            ("STAND_IN_FAIL", "cuModuleLoadDataEx=218"),
            "cannot load `warpsmith_tests::elementwise::add`",
            0,
        ),
        (
            ("WARPSMITH_DEVICE", "cuda:1"),
            "there is no GPU 1; this machine has 1",
            0,
        ),
        (
            ("WARPSMITH_DEVICE", "gpu"),
            "WARPSMITH_DEVICE is `gpu`, but it must be",
            0,
        ),
    ] {
        let text = run_child("child_uses_the_best_device", &stand_in(), &[setting]);
        assert!(
            text.contains(&format!("=> {expected}")),
            "{setting:?}: {text}"
        );
        assert_eq!(
            text.matches("so kernels run on the simulator").count(),
            notes,
            "{text}"
        );
    }
}

#[test]
fn a_gpu_that_was_asked_for_is_never_replaced() {
    let settings = [("STAND_IN_GPUS", "none"), ("WARPSMITH_DEVICE", "cuda:0")];
    let text = run_child("child_uses_the_best_device", &stand_in(), &settings);
    assert!(
        text.contains("=> there is no GPU: the NVIDIA driver finds no GPU"),
        "{text}"
    );
}

#[test]
fn a_machine_with_no_driver_has_no_gpu() {
    // A file that is not a library stops the loader's search, which hides any real driver.
    let folder = tempdir().unwrap();
    let junk = folder.path().join("libcuda.so");
    for name in [&junk, &folder.path().join("libcuda.so.1")] {
        fs::write(name, "").unwrap();
    }
    let settings = [
        ("LD_LIBRARY_PATH", folder.path().to_str().unwrap()),
        ("WARPSMITH_DEVICE", "cuda:0"),
    ];
    let text = run_child("child_uses_the_best_device", &junk, &settings);
    assert!(
        text.contains("=> there is no GPU: no NVIDIA driver was found"),
        "{text}"
    );
}

#[test]
fn a_driver_that_lacks_a_call_is_an_error() {
    let folder = tempdir().unwrap();
    let (source, library) = (
        folder.path().join("empty.rs"),
        folder.path().join("empty.so"),
    );
    fs::write(&source, "").unwrap();
    let mut rustc = Command::new("rustc");
    assert!(
        rustc
            .arg("--crate-type=cdylib")
            .arg(source)
            .arg("-o")
            .arg(&library)
            .status()
            .unwrap()
            .success()
    );
    let text = run_child("child_uses_the_best_device", &library, &[]);
    assert!(
        text.contains("=> the NVIDIA driver lacks cuGetErrorName"),
        "{text}"
    );
}

#[test]
#[ignore = "another test runs this in a process of its own, and checks what it prints"]
fn child_drops_a_panic() {
    let device = crate::device();
    let (table, indices) = (device.zeros(0).unwrap(), device.zeros(1).unwrap());
    gather::launch(
        &device,
        Grid::linear(1),
        &table,
        &indices,
        &mut device.zeros(1).unwrap(),
    )
    .unwrap();
}

#[test]
fn a_panic_that_nobody_collects_is_printed() {
    for device in ["sim", "cuda:0"] {
        let text = run_child(
            "child_drops_a_panic",
            &stand_in(),
            &[("WARPSMITH_DEVICE", device)],
        );
        let expected =
            "nothing collected this error: the kernel `warpsmith_tests::panics::gather` panicked";
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
#[ignore = "another test runs this in a process of its own, and checks what it prints"]
fn child_races() {
    let result = Device::best().and_then(|device| {
        mirror::launch(&device, Grid::linear(64), false, &mut device.zeros(64)?)?;
        device.synchronize()
    });
    println!("=> {result:?}");
}

#[test]
fn the_environment_puts_any_program_under_the_checker() {
    let (check, gpu) = (("WARPSMITH_CHECK", "1"), ("WARPSMITH_DEVICE", "cuda:0"));
    for (settings, expected) in [
        (&[("WARPSMITH_DEVICE", "sim")][..], "=> Ok(())"),
        (
            &[check],
            "=> Err(kernel `warpsmith_tests::stepping::mirror` at",
        ),
        (&[check, gpu], "=> Err(WARPSMITH_CHECK needs the simulator"),
    ] {
        let text = run_child("child_races", &stand_in(), settings);
        assert!(text.contains(expected), "{text}");
    }
}
