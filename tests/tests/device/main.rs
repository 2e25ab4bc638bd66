//! End-to-end tests. They run on `Device::best()`, so `WARPSMITH_DEVICE=cuda:0` puts them on a GPU,
//! and fails them all if there is none.

mod arithmetic;
mod attributes;
mod awaiting;
mod bits;
mod borrowing;
mod buffers;
mod collecting;
mod collectives;
mod constants;
mod cooperation;
mod copies;
mod entries;
mod findings;
mod fp8;
mod fusion;
mod generics;
mod graphs;
mod grids;
mod groups;
mod idioms;
mod instructions;
mod launches;
mod leaving;
mod lookups;
mod loops;
mod messages;
mod miscompiles;
mod modules;
mod options;
mod ordering;
mod outputs;
mod panics;
mod parameters;
mod registers;
mod rounds;
mod simulator;
mod specialised;
mod stand_in;
mod streams;
mod tables;
mod tensor_maps;
mod tensors;
mod textures;

use warpsmith::Device;

fn device() -> Device {
    Device::best().unwrap()
}

/// Asserts that `result` is an error whose message holds `expected`.
#[track_caller]
fn refused<T>(result: warpsmith::Result<T>, expected: &str) {
    let message = result.err().expect("it was not refused").to_string();
    assert!(message.contains(expected), "{message}");
}
