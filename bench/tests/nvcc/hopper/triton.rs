use std::sync::LazyLock;

use warpsmith::tensor_map::Description;
use warpsmith_bench::oracles::triton::{Case, Compiled, Copies, compile};
use warpsmith_sim::{Finding, Launch};

use super::product::{Format, Product};
use super::{Job, finds};

const USUAL: Case = Case {
    name: "",
    copies: Copies::HostMaps,
    factor: "fp16",
    tile: [64, 64, 32],
    transposed: [false, true],
    warps: 4,
    stages: 3,
    blocks: 1,
    in_registers: false,
    specialised: false,
};

/// Makes a test of each case, which names what its PTX must hold.
macro_rules! cases {
    ($($name:ident { $($field:ident: $value:expr),* } uses $uses:expr;)*) => {
        const CASES: &[Case] = &[$(Case { name: stringify!($name), $($field: $value,)* ..USUAL }),*];
        $(#[test]
        fn $name() {
            job(stringify!($name)).is_exact_with(&$uses);
        })*
    };
}

cases! {
    pointers_f16 { copies: Copies::Pointers, tile: [128, 128, 64], transposed: [false, false] }
        uses ["m64n128k16.f32.f16.f16", "cp.async.cg"];
    pointers_bf16_transposed { copies: Copies::Pointers, factor: "bf16", tile: [64, 32, 16], transposed: [true, true] }
        uses ["m64n32k16.f32.bf16.bf16"];
    pointers_registers { copies: Copies::Pointers, transposed: [true, false], in_registers: true }
        uses ["m64n64k16.f32.f16.f16", "ldmatrix"];
    wide_bf16 { factor: "bf16", tile: [128, 256, 64], warps: 8 }
        uses ["m64n256k16.f32.bf16.bf16", "cp.async.bulk.tensor.2d.global"];
    tf32 { factor: "fp32" }
        uses ["m64n64k8.f32.tf32.tf32"];
    e4m3 { factor: "fp8e4nv", tile: [64, 128, 128], stages: 2 }
        uses ["m64n128k32.f32.e4m3.e4m3"];
    e5m2_transposed { factor: "fp8e5", tile: [64, 16, 32], transposed: [true, false] }
        uses ["m64n16k32.f32.e5m2.e5m2"];
    registers_bf16 { factor: "bf16", tile: [64, 64, 64], transposed: [false, false], in_registers: true }
        uses ["m64n64k16.f32.bf16.bf16", "ldmatrix"];
    device_maps { copies: Copies::DeviceMaps, tile: [128, 64, 32], transposed: [true, false] }
        uses ["tensormap.replace", "tensormap.cp_fenceproxy"];
    cluster { tile: [128, 128, 64], transposed: [false, false], blocks: 2 }
        uses [".reqnctapercluster 2"];
    specialised { copies: Copies::DeviceMaps, tile: [128, 128, 64], specialised: true }
        uses ["setmaxnreg.inc", "setmaxnreg.dec"];
}

static COMPILED: LazyLock<Vec<Compiled>> =
    LazyLock::new(|| compile(CASES).unwrap_or_else(|error| panic!("{error}")));

/// Triton tells its other warps what to do by having every thread of the first four store the same constant to the
/// same place. That is harmless on a GPU, but it is a data race by PTX's rules, and the checker says so.
fn with_relaxed_orders(ptx: &str) -> String {
    let store = "st.shared.v2.b32 \t[global_smem+";
    assert_eq!(ptx.matches(store).count(), 2);
    ptx.replace(store, "st.relaxed.cta.shared.v2.b32 [global_smem+")
}

fn job(name: &'static str) -> Job {
    let index = CASES.iter().position(|case| case.name == name).unwrap();
    let (case, compiled) = (&CASES[index], &COMPILED[index]);
    let factor = match case.factor {
        "fp32" => Format::F32,
        "fp16" => Format::F16,
        "bf16" => Format::Bf16,
        "fp8e4nv" => Format::E4M3,
        _ => Format::E5M2,
    };
    // The last tile hangs over each edge, and the pipeline's stages are used more than once.
    let [m, n, k] = case.tile;
    let shape = [m + 16, n + 16, k * case.stages as usize + 16];
    let product = Product::new(shape, factor, case.transposed, Format::F32);
    let grid = [2 * case.blocks, 2, 1];

    let mut values: Vec<Vec<u8>> = Vec::new();
    let number = |value: usize| (value as u64).to_le_bytes().to_vec();
    for (i, matrix) in product.matrices.iter().enumerate() {
        let Some(boxed) = compiled.boxes.get(i) else {
            values.push(matrix.address.to_le_bytes().into());
            continue;
        };
        let map = Description {
            element: boxed.element,
            rank: 2,
            address: matrix.address,
            extents: [matrix.columns as u64, matrix.rows as u64, 1, 1, 1],
            strides: [(matrix.columns * boxed.element.size()) as u64, 0, 0, 0],
            box_extents: [boxed.extents[0], boxed.extents[1], 1, 1, 1],
            swizzle: boxed.swizzle,
            ..Description::default()
        };
        // A map is followed by its shape and its strides.
        values.push(map.encode().unwrap().into());
        values.extend([matrix.rows, matrix.columns, matrix.columns, 1].map(number));
    }
    values.extend(shape.map(number));
    let scratch_bytes = compiled.scratch_bytes * grid.iter().product::<u32>() as usize;
    let scratch = product.gpu.allocate(scratch_bytes.max(1)).unwrap();
    // The last is for a profiler.
    values.extend([scratch as usize, 0].map(number));

    let signature = warpsmith_ptx::signatures(&compiled.ptx).unwrap().remove(0);
    assert_eq!(signature.parameters.len(), values.len());
    let mut parameters = Vec::new();
    for (parameter, value) in signature.parameters.iter().zip(values) {
        parameters.resize(parameter.offset, 0);
        parameters.extend(&value[..parameter.size]);
    }
    Job {
        name,
        product,
        ptx: match case.specialised {
            true => with_relaxed_orders(&compiled.ptx),
            false => compiled.ptx.clone(),
        },
        entry: signature.name,
        launch: Launch {
            shared_bytes: compiled.shared_bytes,
            shared_opt_in: true,
            cluster: signature.required_cluster,
            ..Launch::new(grid, [compiled.threads, 1, 1])
        },
        parameters,
    }
}

#[test]
fn a_missing_wait_is_found() {
    let (pointers, maps) = (job("pointers_bf16_transposed"), job("tf32"));
    finds!(
        pointers.finding_without("cp.async.wait_group"),
        Finding::UnwrittenRead { .. }
    );
    finds!(
        maps.finding_without("wgmma.wait_group"),
        Finding::MissingWait { .. }
    );
    finds!(
        maps.finding_without_mbarrier_waits(),
        Finding::MissingWait { .. }
    );
    finds!(
        maps.finding_without("cp.async.bulk.wait_group"),
        Finding::PendingAtExit { .. }
    );
}

#[test]
fn a_missing_fence_is_found() {
    let (pointers, maps) = (job("pointers_bf16_transposed"), job("device_maps"));
    finds!(
        pointers.finding_without("fence.proxy.async"),
        Finding::MissingProxyFence { .. }
    );
    finds!(
        pointers.finding_without("wgmma.fence"),
        Finding::UnfencedProduct { .. }
    );
    finds!(
        maps.finding_without("fence.proxy.async"),
        Finding::MissingProxyFence { .. }
    );
    finds!(
        maps.finding_without("fence.proxy.tensormap"),
        Finding::MissingTensorMapFence { .. }
    );
}
