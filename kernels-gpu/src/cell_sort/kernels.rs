//! What comes before the radix sort, and after it.

use warpsmith::prelude::*;

/// Sets each element to its index.
#[kernel]
pub fn number_items(order: Out<u32>) {
    for (i, item) in order.owned() {
        *item = i as u32;
    }
}

/// Counts the sorted keys below each cell. A search for each cell does not slow down where many are empty.
#[kernel]
pub fn find_starts(keys: &[u32], starts: Out<u32>) {
    for (cell, start) in starts.owned() {
        *start = keys.partition_point(|&key| (key as usize) < cell) as u32;
    }
}
