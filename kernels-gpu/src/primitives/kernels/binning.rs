//! Histograms.

use warpsmith::prelude::*;

use super::counting::{THREADS, count_privately, for_each_row};
use crate::primitives::columns::Columns;
use crate::primitives::{Binning, Direct, Even, Row};

/// Adds to `counts`. If the launch gives shared memory for them, each block counts there first.
#[kernel(block = THREADS, instances(Direct<u8>, Direct<u32>, Even<f32>, Even<f64>))]
pub fn histogram<B: Binning>(binning: B, inputs: Columns<B::Input>, counts: Cells<u32>) {
    let (bins, private) = (counts.len() as u32, dynamic_shared::<u32>());
    if private.len() < counts.len() {
        // The atomics are the bottleneck here, so vector loads would gain nothing.
        for i in grid::stride(inputs.len()) {
            if let Some(bin) = Row::get(inputs, i, 1, 0).and_then(|row| binning.bin(bins, row)) {
                counts.atomic(bin as usize).add(1);
            }
        }
        return;
    }
    count_privately(private.slice(0..counts.len()), counts, |private| {
        for_each_row(
            inputs,
            #[inline(always)]
            |row| {
                if let Some(bin) = binning.bin(bins, row) {
                    private.atomic(bin as usize).scope(Scope::Block).add(1);
                }
            },
        );
    });
}
