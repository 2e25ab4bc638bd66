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

#[cfg(test)]
mod tests {
    use super::*;

    /// The figures are those of the calculator in CUDA 13.0's `cuda_occupancy.h`.
    #[test]
    fn agrees_with_nvidias_calculator() {
        for (arch, threads, registers, shared_bytes, percent, limit) in [
            ("sm_90", 256, 32, 0, 100, ""),
            ("sm_90", 256, 33, 0, 75, "registers"),
            ("sm_90", 96, 40, 0, 75, "registers"),
            ("sm_90", 1024, 65, 0, 0, "registers"),
            ("sm_90", 32, 16, 0, 50, "block size"),
            ("sm_90", 256, 32, 28_161, 87, "shared memory"),
            ("sm_86", 1024, 32, 0, 66, "block size"),
            ("sm_75", 256, 64, 16_384, 100, ""),
            ("sm_75", 256, 64, 16_385, 75, "shared memory"),
        ] {
            let gpu = Properties::of_architecture(arch).unwrap();
            let occupancy = Occupancy::of(&gpu, threads, registers, shared_bytes);
            assert_eq!(
                occupancy,
                Occupancy { percent, limit },
                "{arch}, {threads}, {registers}"
            );
        }
    }
}
