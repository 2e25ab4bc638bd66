//! The kernels that run before and after the radix sort.

use warpsmith::prelude::*;

/// Sets each element to its index.
#[kernel]
pub fn number_items(order: Out<u32>) {
    for (i, item) in order.owned() {
        *item = i as u32;
    }
}

/// Finds where each cell starts among the sorted keys. A binary search for each cell keeps the work even,
/// however long the runs of empty cells are.
#[kernel]
pub fn find_starts(keys: &[u32], starts: Out<u32>) {
    for (cell, start) in starts.owned() {
        *start = keys.partition_point(|&key| (key as usize) < cell) as u32;
    }
}
