//! Runs this test binary again, with the stand-in driver in the place of `libcuda`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::tempdir;
use warpsmith::{Device, Grid};
use warpsmith_tests::elementwise::add;
use warpsmith_tests::panics::gather;

/// Cargo builds it beside the test binaries.
fn stand_in() -> PathBuf {
    env::current_exe()
        .unwrap()
        .with_file_name("libstand_in_driver.so")
}

/// Runs the tests that `arguments` choose, and returns all that they print.
fn rerun(driver: &Path, settings: &[(&str, &str)], arguments: &[&str]) -> String {
    let folder = tempdir().unwrap();
    fs::copy(driver, folder.path().join("libcuda.so")).unwrap();
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .env("LD_LIBRARY_PATH", folder.path())
        .env_remove("WARPSMITH_DEVICE")
        .env_remove("WARPSMITH_CHECK")
        .env_remove("WARPSMITH_SEED");
    let output = command
        .envs(settings.iter().copied())
        .args(arguments)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && !text.contains(" 0 passed"),
        "{text}"
    );
    text
}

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
