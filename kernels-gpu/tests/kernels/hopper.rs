//! For the tests of the kernels that only sm_90a has.

use warpsmith::{Device, Simulator};

/// The entries that have run on a device that counts.
pub fn entries(device: &Device) -> warpsmith::Result<Vec<String>> {
    let profiles = device.counters()?.into_iter().flat_map(|it| it.profiles);
    Ok(profiles.map(|profile| profile.entry).collect())
}

/// A Hopper with 16 multiprocessors, which looks for races.
pub fn hopper() -> warpsmith::Result<Device> {
    Simulator::new().check(true).seed(2).count(true).open()
}
