//! The ranges that a profiler sees. NVTX loads the library that `NVTX_INJECTION64_PATH` names, as it does Nsight's.

use std::env;
use std::process::Command;

use warpsmith::{Device, Grid, Result, profile};
use warpsmith_integration_tests::add;

#[test]
#[ignore = "another test runs this in a process of its own, and checks what it prints"]
fn child_launches() -> Result<()> {
    let device = Device::best()?;
    let mut values = device.zeros(1)?;
    let _step = profile::range("größe\0 1");
    add::launch(&device, Grid::linear(1), 1, &mut values)?;
    assert!(add::launch(&device, Grid::linear(1).block([0; 3]), 1, &mut values).is_err());
    Ok(())
}

#[test]
fn launches_are_ranges_within_the_users() {
    let folder = tempfile::tempdir().unwrap();
    let tool = folder.path().join("tool.so");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/profilers/tool.rs");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", source, "-o"]);
    assert!(rustc.arg(&tool).status().unwrap().success());
    let mut child = Command::new(env::current_exe().unwrap());
    child
        .env("NVTX_INJECTION64_PATH", tool)
        .args(["--ignored", "child_launches"]);
    let output = child.output().unwrap();
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{text}");
    let seen = Vec::from_iter(text.lines().filter_map(|it| it.strip_prefix("nvtx ")));
    let launch = "push warpsmith_integration_tests::add";
    assert_eq!(seen, ["push größe 1", launch, "pop", launch, "pop", "pop"]);
}
