//! A kernel that this library ships, which works on every host.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate std;

use warpsmith::prelude::*;

/// Reads `table` at each of the `indices`.
#[kernel]
pub fn gather(table: &[u32], indices: &[u32], values: Out<u32>) {
    for (i, value) in values.owned() {
        *value = table[indices[i] as usize];
    }
}
