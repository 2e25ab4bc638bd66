//! The device's instructions for 16-bit floats against the `half` crate on the host.

use std::env;
use std::fmt::Debug;

use half::{bf16, f16};
use warpsmith::{AtomicNumber, Device, Grid, Pair, Simulator, Vector};
use warpsmith_build::{Arch, Embedded};
use warpsmith_crate_tests::halves::*;

use crate::{device, ptx, seeded};

/// Whether two floats have the same bits, or are both NaN.
macro_rules! same {
    ($a:expr, $b:expr) => {
        $a.to_bits() == $b.to_bits() || $a.is_nan() && $b.is_nan()
    };
}

#[test]
fn every_value_widens_exactly() {
    let all: Vec<_> = (0..=u16::MAX).collect();
    compare!(widen, all, |a, b| (0..3).all(|i| same!(a[i], b[i])));
}

#[test]
fn narrowing_rounds_to_even() {
    // Clearing the low bits gives exact values and ties.
    let values = seeded(20_000, |rng| {
        f32::from_bits(rng.u32(..) & u32::MAX << rng.u32(..20))
    });
    compare!(narrow, values, |a, b| {
        same!(f16::from_bits(a[0]), f16::from_bits(b[0]))
            && same!(bf16::from_bits(a[1]), bf16::from_bits(b[1]))
    });
}

#[test]
fn operators_agree_with_the_host() {
    let pairs = seeded(20_000, |rng| [rng.u16(..), rng.u16(..)]);
    let halves: Vec<_> = pairs.iter().map(|pair| pair.map(f16::from_bits)).collect();
    compare!(f16_operators, halves, |a, b| (0..6)
        .all(|i| same!(a[i], b[i])));
    let brains: Vec<_> = pairs.iter().map(|pair| pair.map(bf16::from_bits)).collect();
    compare!(bf16_operators, brains, |a, b| (0..6)
        .all(|i| same!(a[i], b[i])));
}

#[test]
fn halves_go_by_value_and_in_vectors() {
    let device = device();
    let counting = |step: f32| Vector(std::array::from_fn(|i| f16::from_f32(i as f32 * step)));
    let mut values = device.upload(&[counting(1.0)]).unwrap();
    scale_halves::launch(&device, Grid::linear(1), f16::from_f32(1.5), &mut values).unwrap();
    assert_eq!(values.download().unwrap(), [counting(1.5)]);
}

#[test]
fn f16_uses_the_hardware() {
    assert!(ptx("narrow::each").contains("cvt.rn.f16.f32"));
    let operators = ptx("f16_operators::each");
    for conversion in ["cvt.rn.f16.f32", "cvt.f32.f16"] {
        assert!(operators.contains(conversion), "{operators}");
    }
    assert!(ptx("scale_halves").contains("mul.rn.f16x2"));
}

#[test]
fn bf16_uses_the_hardware_where_there_is_any() {
    let embedded = Embedded::open(env!("WARPSMITH_KERNELS").into()).unwrap();
    let converts = |gpu| {
        let modules = embedded.modules(gpu).unwrap();
        let narrow = modules
            .iter()
            .find(|module| module.contains("narrow__each("))
            .unwrap();
        narrow.contains("cvt.rn.bf16.f32")
    };
    assert_eq!(
        [Arch::Sm75, Arch::Sm80, Arch::Sm120].map(converts),
        [false, true, true]
    );
}

#[test]
fn narrowing_to_bf16_is_the_same_without_that_hardware() {
    let device = Device::named("sim:sm_75").unwrap();
    let values = seeded(20_000, |rng| {
        f32::from_bits(rng.u32(..) & u32::MAX << rng.u32(..20))
    });
    let mut results = device.zeros(values.len()).unwrap();
    narrow::each::launch(
        &device,
        Grid::linear(values.len()),
        &device.upload(&values).unwrap(),
        &mut results,
    )
    .unwrap();
    let expected = values.iter().map(|&x| bf16::from_f32(x).to_bits());
    assert!(
        results
            .download()
            .unwrap()
            .into_iter()
            .map(|[_, narrow]| narrow)
            .eq(expected)
    );
}

/// Pairs of bit patterns: each two of the special values of both types, neighbours, and random ones.
fn edge_pairs() -> Vec<[u16; 2]> {
    let positive = [
        0, 1, 0x7f, 0x80, 0x3ff, 0x400, 0x3c00, 0x3f80, 0x7bff, 0x7c00, 0x7c01, 0x7f7f, 0x7f80,
        0x7f81, 0x7fff,
    ];
    let edges = || positive.into_iter().flat_map(|bits| [bits, bits | 0x8000]);
    let mut pairs: Vec<_> = edges().flat_map(|a| edges().map(move |b| [a, b])).collect();
    pairs.extend(seeded(4000, |rng| {
        let first = rng.u16(..);
        [first, first ^ rng.u16(..) >> rng.u32(..16)]
    }));
    pairs
}

/// Tests every target, since each computes differently: in software, through `fma`, or by a dedicated
/// instruction.
macro_rules! agrees_on_each_target {
    ($test:ident: $type:ident, $operators:ident, $order:ident, $vectors:ident) => {
        #[test]
        fn $test() {
            let pairs: Vec<_> = edge_pairs().into_iter().map(|pair| pair.map($type::from_bits)).collect();
            let side = |eight: &[[$type; 2]; 8], i: usize| Vector(eight.map(|pair| pair[i]));
            let vectors: Vec<_> = (pairs.as_chunks().0.iter()).map(|eight| [side(eight, 0), side(eight, 1)]).collect();
            let older = ["sim:sm_75", "sim:sm_80"].map(|name| Device::named(name).unwrap());
            for device in older.into_iter().chain([device()]) {
                for (&pair, got) in pairs.iter().zip(run!(device; $operators, pairs)) {
                    assert!(got.iter().zip($operators(pair)).all(|(a, b)| same!(a, b)), "{pair:?}: {got:?}");
                }
                for (&pair, got) in pairs.iter().zip(run!(device; $order, pairs)) {
                    assert_eq!(got, $order(pair), "{pair:?}");
                }
                for (&pair, got) in vectors.iter().zip(run!(device; $vectors, vectors)) {
                    let mut elements = got.iter().flat_map(|v| v.0).zip($vectors(pair).into_iter().flat_map(|v| v.0));
                    assert!(elements.all(|(a, b)| same!(a, b)), "{pair:?}: {got:?}");
                }
            }
        }
    };
}

agrees_on_each_target!(f16_agrees_on_each_target: f16, f16_operators, f16_order, f16_vectors);
agrees_on_each_target!(bf16_agrees_on_each_target: bf16, bf16_operators, bf16_order, bf16_vectors);

#[test]
fn halves_are_compared_by_instructions_and_computed_in_pairs() {
    let embedded = Embedded::open(env!("WARPSMITH_KERNELS").into()).unwrap();
    for (gpu, kernel, instruction) in [
        (Arch::Sm80, "add_brains(", "fma.rn.bf16x2"),
        (Arch::Sm90, "add_brains(", "add.rn.bf16x2"),
        (Arch::Sm80, "pack_brains(", "cvt.rn.bf16x2.f32"),
        (Arch::Sm90, "__bf16_order__each(", "setp.lt.bf16"),
        (Arch::Sm75, "__f16_order__each(", "setp.lt.f16"),
    ] {
        let modules = embedded.modules(gpu).unwrap();
        let module = modules
            .iter()
            .find(|module| module.contains(kernel))
            .unwrap();
        assert!(module.contains(instruction), "{instruction}: {module}");
    }
}

#[test]
fn an_assertion_on_halves_gives_their_values() {
    let device = device();
    let values = device.upload(&[1.5, -0.25].map(f16::from_f32)).unwrap();
    expect_half::launch(&device, Grid::linear(1), &values).unwrap();
    let message = device.synchronize().unwrap_err().to_string();
    assert!(message.ends_with("left: 1.5\n right: -0.25"), "{message}");
    assert!(!ptx("expect_half").contains("formatted_outlined"));
}

#[test]
fn atomics_work_on_halves_and_their_pairs() -> warpsmith::Result<()> {
    /// `make` must be linear, and keep the order of the numbers.
    fn check<T: AtomicNumber + PartialEq + Debug>(
        make: impl Fn(f32) -> T,
    ) -> warpsmith::Result<()> {
        // Every partial sum is a whole number that 8 bits hold, so the order does not matter.
        let terms = Vec::from_iter((0..70).map(|i| make((i % 4) as f32)));
        let simulated = |name| Simulator::new().architecture(name).check(true).open();
        for device in [device(), simulated("sm_75")?, simulated("sm_90")?] {
            let (mut cells, mut swapped) = (device.zeros::<T>(4)?, device.zeros(70)?);
            accumulate::launch(
                &device,
                Grid::linear(70),
                &device.upload(&terms)?,
                &mut cells,
                &mut swapped,
            )?;
            let (cells, mut swapped) = (cells.download()?, swapped.download()?);
            assert_eq!(
                [cells[0], cells[1], cells[3]],
                [103.0, 3.0, 0.0].map(&make),
                "{device}"
            );
            swapped.push(cells[2]);
            let count = |x| swapped.iter().filter(|&&it| it == make(x)).count();
            assert_eq!(
                [0.0, 1.0, 2.0, 3.0].map(count),
                [19, 18, 17, 17],
                "{device}"
            );
        }
        Ok(())
    }
    check(f16::from_f32)?;
    check(bf16::from_f32)?;
    check(|x| Pair([x, 2.0 * x].map(f16::from_f32)))?;
    check(|x| Pair([x, 2.0 * x].map(bf16::from_f32)))
}
