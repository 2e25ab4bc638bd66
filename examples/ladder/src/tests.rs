//! Runs each example's `main`, which checks its own result.
//!
//! Each program with kernels costs a GPU build when it is linked, so the examples are tested as modules of one program.
//! These are unit tests because Cargo would build every binary of the package for an integration test.

#![cfg(test)]

use std::env;
use std::process::Command;

macro_rules! examples {
    ($($name:ident = $file:literal,)*) => {
        const FILES: &[&str] = &[$($file),*];
        $(
            #[path = $file]
            mod $name;

            #[test]
            fn $name() -> Result<(), impl std::fmt::Debug> {
                $name::main()
            }
        )*
    };
}

examples! {
    first_kernel = "01-first-kernel.rs",
    closures = "02-closures.rs",
    picture = "03-picture.rs",
    generic = "04-generic.rs",
    panic = "05-panic.rs",
    shared_memory = "06-shared-memory.rs",
    race = "07-race.rs",
    warp_sum = "08-warp-sum.rs",
    histogram = "09-histogram.rs",
    sort_and_scan = "10-sort-and-scan.rs",
    streams = "11-streams.rs",
    graph = "12-graph.rs",
}

#[test]
fn all_pass_under_the_checker() {
    let output = Command::new(env::current_exe().unwrap())
        .args(["--skip", "all_"])
        .env("WARPSMITH_CHECK", "1")
        .env_remove("WARPSMITH_DEVICE")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    let expected = format!("ok. {} passed", FILES.len());
    assert!(printed.contains(&expected), "{printed}");
}
