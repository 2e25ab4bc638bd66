//! Occupancy: the share of a multiprocessor's warps that a kernel can keep resident.

use crate::Properties;

const WARP: u32 = 32;

/// The theoretical occupancy of a kernel, given the register count that `ptxas` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The resident warps, as a percentage of the most that a multiprocessor can hold.
    pub percent: u32,
    /// The resource that keeps `percent` below 100, if any does.
    pub limit: &'static str,
}

impl Occupancy {
    /// For blocks of `threads` threads with `registers` each. `shared_bytes` is static and dynamic together.
    pub fn of(gpu: &Properties, threads: u32, registers: u32, shared_bytes: usize) -> Self {
        let warps = threads.div_ceil(WARP);
        let by_registers = Properties::blocks_with_registers(threads, registers);
        let shared_unit = if gpu.compute_capability < (8, 0) {
            256
        } else {
            128
        };
        let by_shared = gpu.occupancy(threads, shared_bytes.next_multiple_of(shared_unit));
        let blocks = by_registers.min(by_shared);
        let percent = 100 * blocks * warps * WARP / gpu.threads_per_multiprocessor;
        let limit = match blocks {
            _ if percent == 100 => "",
            blocks if blocks == gpu.occupancy(threads, 0) => "block size",
            blocks if blocks == by_registers => "registers",
            _ => "shared memory",
        };
        Self { percent, limit }
    }
}
