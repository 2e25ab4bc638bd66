use warpsmith_bench::main_loop::Pass;
use warpsmith_bench::oracles::cutlass::{Group, Problem, reference};
use warpsmith_sim::{Finding, Launch};

use super::product::{Format, Product};
use super::{Job, finds};

/// The types and layouts must be those that the product with this name has in cutlass.cu.
fn job(
    group: Group,
    name: &'static str,
    shape: [usize; 3],
    (factor, transposed, result): (Format, [bool; 2], Format),
) -> Job {
    let product = Product::new(shape, factor, transposed, result);
    let problem = Problem {
        matrices: product.matrices.map(|matrix| matrix.address),
        shape: shape.map(|extent| extent as u32),
        multiprocessors: product.gpu.properties().multiprocessors,
    };
    let plan = (group.plan(name, problem)).unwrap_or_else(|error| panic!("{error}"));
    assert!(
        (2..=4).contains(&plan.stages),
        "{name} has {} stages",
        plan.stages
    );
    Job {
        name,
        product,
        ptx: group.ptx().unwrap().to_owned(),
        entry: plan.kernel(),
        launch: Launch {
            shared_bytes: plan.shared_bytes,
            shared_opt_in: true,
            cluster: Some(plan.cluster),
            ..Launch::new(plan.grid, plan.block)
        },
        parameters: plan.parameters.into(),
    }
}

fn cooperative(shape: [usize; 3]) -> Job {
    let types = (Format::Bf16, [false, true], Format::Bf16);
    job(Group::Reference, "cooperative_bf16", shape, types)
}

fn pingpong(shape: [usize; 3]) -> Job {
    let types = (Format::F16, [true, false], Format::F32);
    job(Group::Others, "pingpong_f16", shape, types)
}

#[test]
fn cooperative_bf16() {
    let uses = [
        "m64n256k16.f32.bf16.bf16",
        "multicast",
        "setmaxnreg",
        "stmatrix",
    ];
    cooperative([136, 520, 168]).is_exact_with(&uses);
}

#[test]
fn pingpong_f16_transposed() {
    pingpong([328, 136, 200]).is_exact_with(&["m64n128k16.f32.f16.f16", "multicast"]);
}

#[test]
fn tf32_from_registers() {
    let types = (Format::F32, [true, true], Format::F32);
    job(Group::Others, "registers_tf32", [72, 68, 164], types)
        .is_exact_with(&["m64n64k8.f32.tf32.tf32"]);
}

#[test]
fn e4m3_in_clusters_of_four() {
    let types = (Format::E4M3, [false, true], Format::F32);
    job(Group::Others, "plain_e4m3", [100, 40, 336], types)
        .is_exact_with(&["m64n32k32.f32.e4m3.e4m3", "multicast"]);
}

#[test]
fn a_missing_wait_or_fence_is_found() {
    let job = cooperative([136, 64, 328]);
    finds!(
        job.finding_without("wgmma.wait_group"),
        Finding::MissingWait { .. }
    );
    finds!(
        job.finding_without("wgmma.fence"),
        Finding::UnfencedProduct { .. }
    );
    // With more steps than stages, a producer that never waits would first overflow a barrier's count.
    finds!(
        cooperative([136, 64, 136]).finding_without_mbarrier_waits(),
        Finding::MissingWait { .. }
    );
    finds!(
        job.finding_without("cp.async.bulk.wait_group"),
        Finding::MissingWait { .. }
    );
    finds!(
        job.finding_without("fence.proxy.async"),
        Finding::MissingProxyFence { .. }
    );
}

/// The numbers were counted in `nvdisasm`'s listing, of CUTLASS 4.2 and `ptxas` 13.0.
#[test]
fn the_main_loops_of_the_reference() {
    let reference = reference().unwrap();
    let code = &reference.kernel.instructions;
    let passes = [Pass::of_consumer(code), Pass::of_producer(code)];
    assert_eq!(passes.map(|pass| pass.unwrap().per_step()), [46.0, 40.0]);
    assert_eq!(reference.stages, 4);
}
