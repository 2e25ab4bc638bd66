//! What happens when a kernel panics.
//!
//! Bounds checks, `assert!` and `unwrap` work in a kernel as they do on the host. A launch only queues the kernel, so
//! the panic comes back from the next wait, as an error that names the line and the thread.
//!
//! The device stays usable. But the kernel did not finish, so the buffers that it could write are poisoned, like a
//! `Mutex` after a panic. warpsmith calls them spoiled, and refuses to read them until they are overwritten.

use warpsmith::prelude::*;
use warpsmith::{Device, Error, Grid};

/// Looks up each index in `table`.
#[kernel]
fn gather(table: &[f32], indices: &[u32], found: Out<f32>) {
    for (i, found) in found.owned() {
        *found = table[indices[i] as usize];
    }
}

/// Launches the kernel with a bad index, recovers, and launches it again.
pub fn main() -> warpsmith::Result<()> {
    let (device, grid) = (Device::best()?, Grid::linear(3));
    let table = device.upload(&[0.5, 1.5, 2.5])?;
    let mut indices = device.upload(&[2, 7, 0])?;
    let mut found = device.zeros(3)?;

    gather::launch(&device, grid, &table, &indices, &mut found)?;
    let Err(error) = device.synchronize() else {
        panic!("the index 7 should have been out of bounds");
    };
    println!("{error}");
    assert!(matches!(error, Error::Panic(panic) if panic.thread == [1, 0, 0]));
    assert!(matches!(found.download(), Err(Error::Spoiled(_))));

    // An upload, a fill, a copy or `clear` overwrites the whole buffer, and so makes it good again.
    found.clear()?;
    indices.upload(&[2, 1, 0])?;
    gather::launch(&device, grid, &table, &indices, &mut found)?;
    assert_eq!(found.download()?, [2.5, 1.5, 0.5]);
    println!("the second launch succeeded");
    Ok(())
}
