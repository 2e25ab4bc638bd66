//! The device's instructions for 16-bit floats against the `half` crate on the host.

use std::env;

use half::{bf16, f16};
use warpsmith::{Device, Grid, Vector};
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
    // libNVVM computes in `f32`.
    if env::var("WARPSMITH_BACKEND").as_deref() != Ok("nvvm") {
        assert!(ptx("scale_halves").contains("mul.rn.f16x2"));
    }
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
    // Under nvvm, rustc has inlined the function that the instruction stands in for.
    let is_stock = env::var("WARPSMITH_BACKEND").as_deref() != Ok("nvvm");
    assert_eq!(
        [Arch::Sm75, Arch::Sm80, Arch::Sm120].map(converts),
        [false, is_stock, is_stock]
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
