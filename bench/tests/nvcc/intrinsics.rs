//! Each expression of `cuda/intrinsics.cu`, on the simulator and on the host.

use fastrand::Rng;
use warpsmith_bench::arguments::Arguments;
use warpsmith_bench::baselines::linear;
use warpsmith_bench::toolkit;
use warpsmith_sim::Gpu;

const INPUTS: u32 = 1 << 15;

/// A float whose exponent is mostly extreme or near 0, and whose fraction often makes a tie.
fn float(random: &mut Rng, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let top = (1u64 << exponent_bits) - 1;
    let exponent = match random.u8(..8) {
        0 => random.u64(0..3),
        1 => top - random.u64(0..3),
        2 => random.u64(0..=top),
        3 => (top / 2 + random.u64(0..70))
            .saturating_sub(random.u64(0..30))
            .min(top),
        _ => top / 2 + random.u64(0..8) - 4,
    };
    let fraction = match random.u8(..6) {
        0 => 0,
        1 => !0 << random.u32(..fraction_bits),
        2 => 1 << random.u32(..fraction_bits),
        3 => random.u64(..) << random.u32(..fraction_bits),
        _ => random.u64(..),
    };
    (random.u64(0..2) << exponent_bits | exponent) << fraction_bits
        | fraction & ((1 << fraction_bits) - 1)
}

/// Three edge-case inputs of one random type, which need not be the expression's type.
fn inputs(random: &mut Rng) -> [u64; 3] {
    let kind = random.u8(..7);
    let mut values = [(); 3].map(|()| match kind {
        0 | 1 => float(random, 8, 23),
        2 | 3 => float(random, 11, 52),
        4 => float(random, 5, 10) << 16 | float(random, 5, 10),
        5 => float(random, 8, 7) << 16 | float(random, 8, 7),
        _ => (random.i64(..) >> random.u32(..64) << random.u32(..64).saturating_sub(32)) as u64,
    });
    if random.u8(..8) == 0 {
        // Equal or nearly equal operands, which test cancellation.
        values[1] = values[0] ^ random.u64(0..2);
    }
    values
}

#[test]
fn agree_with_the_host() {
    let options = [
        "-gencode=arch=compute_90,code=compute_90",
        "-Xcompiler=-frounding-math,-ffp-contract=off",
    ];
    let (gpu, build) = (
        Gpu::new(),
        toolkit::build("intrinsics.cu", &options).unwrap(),
    );
    let module = gpu.load(build.ptx.as_ref().unwrap()).unwrap();
    let mut random = Rng::with_seed(1);
    let inputs: Vec<[u64; 3]> = (0..INPUTS).map(|_| inputs(&mut random)).collect();
    let mut failures = Vec::new();
    for kernel in module.kernels() {
        let name = &kernel.signature().name;
        let arguments = Arguments::new(&gpu)
            .buffer(&inputs)
            .buffer(&vec![0u64; inputs.len()]);
        gpu.launch(&kernel, &linear(INPUTS), arguments.bytes())
            .unwrap_or_else(|error| panic!("{error}"));
        // SAFETY: `CASE` gives each kernel a function of this name and signature.
        let on_host = unsafe {
            build.host.get::<extern "C" fn(&[u64; 3], &mut u64) -> u64>(
                format!("{name}_on_host").as_bytes(),
            )
        }
        .unwrap();
        failures.extend(inputs.iter().zip(arguments.result::<u64>()).find_map(
            |(input, actual)| {
                let mut expected = 0;
                let ulps = on_host(input, &mut expected);
                (actual.abs_diff(expected) > ulps)
                    .then(|| format!("{name} of {input:x?} is {actual:x}, not {expected:x}"))
            },
        ));
    }
    assert!(module.kernels().count() > 200);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
