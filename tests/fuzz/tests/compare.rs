//! Runs each random function on the device and on the host, over the same inputs.

use std::array::from_fn;

use fastrand::Rng;
use warpsmith::{Device, Grid};
use warpsmith_fuzz::seeds::CASES;
use warpsmith_fuzz::{Case, Digest, Memory};

/// The number of inputs, which fills two warps and part of a third.
const INPUTS: usize = 80;

/// A random integer: either small, to get past bounds checks and guards, or near a value at which something
/// wraps.
fn integer(rng: &mut Rng, bits: u32) -> i128 {
    let small = rng.i128(-3..10);
    match rng.u8(..10) {
        0..3 => small,
        3 => (1i128 << (bits - 1)).wrapping_add(small - 3),
        4 => (1i128 << rng.u32(..bits)).wrapping_add(small),
        5 => rng.i128(..) << rng.u32(..bits) | rng.i128(0..70),
        6 => rng.i128(..) >> (127 - rng.u32(..bits)),
        _ => rng.i128(..),
    }
}

fn float(rng: &mut Rng) -> f64 {
    let magnitude = match rng.u8(..8) {
        0 => [
            0.0,
            f64::INFINITY,
            f64::NAN,
            1e-40,
            1e-310,
            0.5f64.next_down(),
        ][rng.usize(..6)],
        1 | 2 => f64::from(rng.u8(..12)) / 2.0,
        3 => 2f64.powi(rng.i32(0..130)) - f64::from(rng.u8(..3)) / 2.0,
        4 => f64::from_bits(rng.u64(..)),
        _ => rng.f64() * 2f64.powi(rng.i32(-10..70)),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

/// Defines `random_memory` and `difference` over the same fields.
macro_rules! fields {
    ($($field:ident: $ty:ty = $value:expr;)*) => {
        fn random_memory(rng: &mut Rng) -> Memory {
            Memory { $($field: from_fn(|_| $value(rng, 8 * size_of::<$ty>() as u32) as $ty),)* }
        }

        fn difference(device: &Memory, host: &Memory) -> Option<String> {
            $(for (i, (got, expected)) in device.$field.iter().zip(&host.$field).enumerate() {
                if got.settled().to_ne_bytes() != expected.settled().to_ne_bytes() {
                    let field = stringify!($field);
                    return Some(format!("`{field}[{i}]` is {got:?}, and {expected:?} on the host"));
                }
            })*
            None
        }
    };
}

fields! {
    u8s: u8 = integer; i8s: i8 = integer;
    u16s: u16 = integer; i16s: i16 = integer;
    u32s: u32 = integer; i32s: i32 = integer;
    u64s: u64 = integer; i64s: i64 = integer;
    u128s: u128 = integer; i128s: i128 = integer;
    f32s: f32 = |rng, _| float(rng); f64s: f64 = |rng, _| float(rng);
    digests: u64 = integer;
}

/// The output starts as a copy of the next input.
fn compare(case: &Case, grid: Grid, memories: &[Memory]) -> Result<(), Box<dyn std::error::Error>> {
    // Use a new device, because an illegal address leaves a device unusable.
    let device = Device::best()?;
    let (inputs, starts) = (&memories[..INPUTS], &memories[1..]);
    let mut outputs = device.upload(starts)?;
    (case.device)(
        &device,
        grid,
        case.seed,
        &device.upload(inputs)?,
        &mut outputs,
    )?;
    for (i, got) in outputs.download()?.iter().enumerate() {
        let mut expected = starts[i];
        (case.host)(&inputs[i], &mut expected);
        if let Some(difference) = difference(got, &expected) {
            return Err(format!("{difference}, for the input {:?}", inputs[i]).into());
        }
    }
    Ok(())
}

#[test]
fn the_device_agrees_with_the_host() {
    assert!(!CASES.is_empty());
    let mut rng = Rng::with_seed(0);
    let memories: Vec<_> = (0..=INPUTS).map(|_| random_memory(&mut rng)).collect();
    let mut failed = Vec::new();
    for case in CASES {
        // Grids that between them select each of a kernel's entries.
        let grids = [
            Grid::linear(INPUTS),
            Grid::blocks([1, 1, 1]).block([48, 1, 1]),
        ];
        if let Err(error) = grids
            .into_iter()
            .try_for_each(|grid| compare(case, grid, &memories))
        {
            println!("seed {}: {error}\n{}", case.seed, case.source);
            failed.push(case.seed);
        }
    }
    assert!(failed.is_empty(), "these seeds differ: {failed:?}");
}
