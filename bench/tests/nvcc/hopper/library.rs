//! Compares the library's GEMM for sm_90a with CUTLASS's, which has the same tile, cluster and types.

use half::bf16;
use warpsmith::Device;
use warpsmith_bench::main_loop::Pass;
use warpsmith_bench::oracles::cutlass::reference;
use warpsmith_bench::toolkit::machine_code;
use warpsmith_build::machine_code::Instruction;
use warpsmith_kernels::matmul::{Error, Gemm, Shape};

/// The instructions of a consumer's warp for each step, and those of a whole block, which has 8 such warps and a producer.
fn per_step(code: &[Instruction]) -> [f64; 2] {
    let [consumer, producer] =
        [Pass::of_consumer(code), Pass::of_producer(code)].map(|pass| pass.unwrap().per_step());
    [consumer, 8.0 * consumer + producer]
}

#[test]
fn the_main_loop_is_as_lean_as_that_of_cutlass() -> Result<(), Error> {
    let (device, side) = (Device::counted()?, 256);
    let (factor, mut c) = (
        device.zeros::<bf16>(side * side)?,
        device.empty::<bf16>(side * side)?,
    );
    Gemm::new(Shape {
        m: side,
        n: side,
        k: side,
    })
    .run(&device, &factor, &factor, &mut c)?;
    let [counters] = &device.counters()?[..] else {
        panic!("a product is one kernel");
    };
    assert!(counters.total.shared_requests > 0);
    assert_eq!(counters.total.bank_conflicts, 0);

    let (ptx, reference) = (&counters.profiles[0].ptx, reference().unwrap());
    let (entries, theirs) = (
        machine_code(ptx).unwrap(),
        per_step(&reference.kernel.instructions),
    );
    // Each stage has two barriers.
    let stages = ptx.matches("mbarrier.init").count() / entries.len() / 2;
    assert_eq!(stages as u32, reference.stages);
    for (name, entry) in entries {
        // Of the four transposes, this has the longest loop.
        let ours = per_step(&entry.instructions);
        println!("{name}: {ours:?}; CUTLASS: {theirs:?}");
        assert!(
            (0..2).all(|i| ours[i] <= 1.1 * theirs[i]),
            "{name}: {ours:?} against {theirs:?}"
        );
    }
    Ok(())
}
