use warpsmith_sim::{Occupancy, Properties};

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
