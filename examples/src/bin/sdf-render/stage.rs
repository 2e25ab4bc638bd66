//! A part of the work that is one launch, and so has no steps to count.

use std::time::Duration;

use warpsmith::{Device, Function};
use warpsmith_examples::{program, stopwatch};
use warpsmith_kernels::sdf_compute::Error;

/// Times `work`, which launches `kernel`, and shows on a terminal that it is going on.
pub fn run<T>(
    device: &Device,
    name: &'static str,
    kernel: fn(&Device) -> warpsmith::Result<Function>,
    work: impl FnOnce() -> Result<T, Error>,
) -> Result<(T, Duration), Error> {
    let _spinner = program::spinner(name);
    stopwatch::time(device, || Ok(kernel(device).map(drop)?), |_| work())
}
