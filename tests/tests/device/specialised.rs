//! The choice of entry must not affect a launch's results, or whether it panics.

use std::panic::catch_unwind;

use warpsmith::{Buffer, Device, Error, Grid, Result};
use warpsmith_tests::specialised::*;

use crate::device;

type Launcher = fn(&Device, Grid, usize, &Buffer<u32>, &mut Buffer<u32>) -> Result<()>;
type Reader = fn(usize, usize, &[u32]) -> u32;

/// `None` for a panic.
pub fn outcome(out: &Buffer<u32>) -> Option<Vec<u32>> {
    match out.download() {
        Ok(values) => Some(values),
        Err(Error::Panic(_)) => None,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn a_launch_panics_exactly_when_the_host_does() {
    macro_rules! cases {
        ($($name:ident)*) => { [$((stringify!($name), $name::launch as Launcher, plainly::$name as Reader)),*] };
    }
    let cases = cases!(next odd from_the_end shifted_in_32_bits shifted_in_a_byte around clamped row_sum triangle neighbour guarded asserted);
    let device = device();
    const COUNT: usize = 4;
    for (name, launch, read) in cases {
        let mut outcomes = [0, 0];
        for (n, len) in [0, 1, 2, 3, 4, 6]
            .into_iter()
            .flat_map(|n| (0..=9).map(move |len| (n, len)))
        {
            let input: Vec<_> = (10..10 + len).collect();
            let expected = catch_unwind(|| (0..COUNT).map(|i| read(i, n, &input)).collect()).ok();
            outcomes[usize::from(expected.is_some())] += 1;
            let (input, mut out) = (device.upload(&input).unwrap(), device.zeros(COUNT).unwrap());
            launch(
                &device,
                Grid::linear(COUNT).block([32, 1, 1]),
                n,
                &input,
                &mut out,
            )
            .unwrap();
            assert_eq!(
                outcome(&out),
                expected,
                "{name}, with n = {n} and {len} inputs"
            );
        }
        assert!(
            !outcomes.contains(&0),
            "{name} tried only one side of its limit"
        );
    }
}

#[test]
fn a_stencil_panics_exactly_when_its_input_is_too_small() {
    let (device, shape) = (device(), [5, 4]);
    for [width, height] in [[5, 4], [4, 4], [5, 3], [6, 4], [5, 5], [4, 5], [0, 0]] {
        let input = device
            .upload(&Vec::from_iter(0..(width * height) as u32))
            .unwrap();
        let mut out = device.zeros(20).unwrap();
        diagonal_neighbours::launch(
            &device,
            Grid::plane(shape),
            (&input, [width, height]),
            (&mut out, shape),
        )
        .unwrap();
        let cell = |i: usize| match [i % 5, i / 5] {
            [x @ 1..4, y @ 1..3] => 2 * (y * width + x) as u32,
            _ => 0,
        };
        let expected = (width >= 5 && height >= 4).then(|| (0..20).map(cell).collect());
        assert_eq!(outcome(&out), expected, "{width} x {height}");
    }
}

#[test]
fn floats_have_the_same_bits_in_one_pass_and_in_many() {
    let device = device();
    let x = Vec::from_iter((1..=500).map(|i| (i as f32).sqrt() - 11.0));
    let x = device.upload(&x).unwrap();
    let [one, many] = [Grid::linear(500), Grid::blocks([1, 1, 1]).block([32, 1, 1])].map(|grid| {
        let mut out = device.zeros(500).unwrap();
        products::launch(&device, grid, 1.1, 9.7, &x, &mut out).unwrap();
        out.download().unwrap()
    });
    assert_eq!(one, many);
}

#[test]
fn a_product_with_another_use_is_not_fused() {
    let device = device();
    let mut values = device.upload(&[1.1, 2.3, 7.7]).unwrap();
    excess::launch(&device, Grid::linear(3), 1.3, &mut values).unwrap();
    assert_eq!(values.download().unwrap(), [0.0; 3]);
}
