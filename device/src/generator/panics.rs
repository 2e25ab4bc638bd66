//! Where a panic enters the device library.

use core::panic::{Location, PanicInfo};

use crate::fault::report;

// A program that links `std` already has a panic handler, so there the compiler substitutes this function for it.
#[cfg_attr(target_os = "cuda", panic_handler)]
#[cfg_attr(
    not(target_os = "cuda"),
    unsafe(export_name = "warpsmith_for_17rust_begin_unwind")
)]
fn panic(info: &PanicInfo) -> ! {
    report::panic(info)
}

// The compiler puts the following in the place of their namesakes in `core`, which would bring
// `core::fmt` and a stack frame into every kernel that indexes a slice. The last parameter of each
// is the one that `#[track_caller]` adds.

#[unsafe(no_mangle)]
fn warpsmith_panic_bounds_check(index: usize, len: usize, location: &Location) -> ! {
    let message = "index out of bounds: the len is {} but the index is {}";
    report::fixed(Some(location), message, [len, index])
}

#[unsafe(no_mangle)]
fn warpsmith_slice_index_fail(start: usize, end: usize, len: usize, location: &Location) -> ! {
    let message = "the range from {} to {} is out of bounds for a slice of length {}";
    report::fixed(Some(location), message, [start, end, len])
}

#[unsafe(no_mangle)]
fn warpsmith_expect_failed(message: &str, location: &Location) -> ! {
    report::fixed(Some(location), message, [])
}
