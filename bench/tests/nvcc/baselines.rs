//! The ten baselines against their host loops.

use warpsmith_bench::baselines::BASELINES;
use warpsmith_bench::toolkit;
use warpsmith_sim::Gpu;

fn run_all(options: &[&str], tolerance: f64) {
    let gpu = Gpu::new();
    let module = gpu
        .load(&toolkit::ptx("baselines.cu", options).unwrap())
        .unwrap();
    assert_eq!(module.kernels().count(), BASELINES.len());
    for (name, make) in BASELINES {
        for launch in crate::variants(&make(&gpu, 100_003).launch) {
            let mut case = make(&gpu, 100_003);
            case.tolerance += tolerance;
            gpu.launch(
                &module.kernel(name).unwrap(),
                &launch,
                case.arguments.bytes(),
            )
            .unwrap_or_else(|error| panic!("{error}"));
            assert_eq!(case.verify(), Ok(()), "{name}");
        }
    }
}

#[test]
fn for_hopper() {
    run_all(&["-arch=sm_90"], 0.0);
}

#[test]
fn for_turing() {
    run_all(&["-arch=sm_75"], 0.0);
}

/// In a debug build nothing is inlined, and variables live in local memory. Nothing is fused either, so the
/// results are rounded differently from the host loops'.
#[test]
fn with_debug_information() {
    run_all(&["-arch=sm_90", "-G"], 1e-6);
}
