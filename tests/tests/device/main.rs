//! End-to-end tests. They run on `Device::best()`, so `WARPSMITH_DEVICE=cuda:0` puts them on a GPU,
//! and fails them all if there is none.

mod arithmetic;
mod buffers;
mod cooperation;
mod fusion;
mod launches;
mod miscompiles;
mod panics;
mod parameters;
mod stand_in;

use warpsmith::Device;

fn device() -> Device {
    Device::best().unwrap()
}
