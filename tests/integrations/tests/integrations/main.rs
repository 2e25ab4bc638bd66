//! Tests on `Device::best()`, or on the stand-in driver in the modules named `stand_in`.

mod arrays;
mod autotune;
mod profiling;

/// Asserts that `result` is an error whose message holds `expected`.
#[track_caller]
fn refused<T>(result: warpsmith::Result<T>, expected: &str) {
    let message = result.err().expect("it was not refused").to_string();
    assert!(message.contains(expected), "{message}");
}
