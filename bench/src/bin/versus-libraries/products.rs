//! Matrix multiply against cuBLAS.

use warpsmith_kernels::matmul::{Element, Shape, multiply};

use crate::Result;
use crate::cublas::{Cublas, Type};
use crate::race::{Track, check, verdict};

/// The least share of cuBLAS's speed, in percent.
const F32_TARGET: f64 = 90.0;
#[cfg(feature = "sm80")]
const HALF_TARGET: f64 = 60.0;

pub fn compare(track: &mut Track, side: usize) -> Result {
    let cublas = &Cublas::load(&track.device)?;
    println!("| {side} by {side} | ours, TFLOP/s | cuBLAS, TFLOP/s | share | target |");
    println!("|---|--:|--:|--:|---|");
    // SAFETY: each `Type` is that of its conversion's result.
    unsafe {
        row(track, cublas, side, ("f32", F32_TARGET), Type::F32, |x| x)?;
        #[cfg(feature = "sm80")]
        {
            row(
                track,
                cublas,
                side,
                ("f16", HALF_TARGET),
                Type::F16,
                half::f16::from_f32,
            )?;
            row(
                track,
                cublas,
                side,
                ("bf16", HALF_TARGET),
                Type::Bf16,
                half::bf16::from_f32,
            )?;
        }
    }
    if cfg!(not(feature = "sm80")) {
        println!(
            "\nBuilt without the feature `sm80`: this is the portable kernel, and there is none for halves."
        );
    }
    Ok(())
}

/// # Safety
///
/// `T` must be `element`.
unsafe fn row<T: Element>(
    track: &mut Track,
    cublas: &Cublas,
    side: usize,
    (title, target): (&str, f64),
    element: Type,
    convert: fn(f32) -> T,
) -> Result {
    let (device, mut generator) = (&track.device.clone(), fastrand::Rng::with_seed(1));
    let mut matrix = || {
        device.upload(&Vec::from_iter(
            (0..side * side).map(|_| convert(generator.f32() - 0.5)),
        ))
    };
    let (a, b) = (&matrix()?, &matrix()?);
    let (mut own, mut other) = (device.zeros(side * side)?, device.zeros(side * side)?);
    let (m, n, k) = (side, side, side);
    let seconds = track.race(
        &mut own,
        |_| Ok(()),
        |c| Ok(multiply(device, Shape { m, n, k }, a, b, c)?),
        // SAFETY: the caller's promise, and the buffers are square.
        || unsafe { cublas.multiply(element, side, [a, b], &mut other) },
    )?;
    // Each of the `side` additions may round a sum of about this size.
    let tolerance = side as f32 * f32::EPSILON * (side as f32).sqrt() / 12.0;
    check(title, [&own, &other], |a, b| {
        (a - b).abs() <= tolerance.max(1e-6)
    })?;
    let [ours, theirs] = seconds.map(|seconds| 2.0 * (side as f64).powi(3) / seconds / 1e12);
    let share = 100.0 * ours / theirs;
    println!(
        "| {title} | {ours:.1} | {theirs:.1} | {share:.0}% | {target}%, {} |",
        verdict(share >= target)
    );
    Ok(())
}
