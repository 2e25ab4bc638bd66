//! The kernels of `sequences.cu`.

use warpsmith_twins::sequences as twins;

use super::inputs::{arrays, below, bytes, row_starts, signed, words};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn merge_sort_runs(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, (n / 8).next_multiple_of(256));
    duel.run(
        linear(n),
        words(1, n),
        |grid, keys| twins::merge_sort_runs::launch(device, grid, keys),
        |keys| values![keys],
    )
}

pub fn radix_split(duel: &Duel, n: usize) -> Outcome {
    let (device, n, shift) = (duel.device, (n / 4).next_multiple_of(256), 8u32);
    let keys = device.upload(&words(1, n))?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, out| twins::radix_split::launch(device, grid, &keys, shift, out),
        |out| values![&keys, shift, out],
    )
}

pub fn merge_path(duel: &Duel, n: usize) -> Outcome {
    let (device, chunks) = (duel.device, uneven(n / 8));
    let (first, second) = (3 * chunks, 5 * chunks);
    let sorted = |seed, count, step| {
        let steps = below(seed, count, step).into_iter();
        Vec::from_iter(steps.scan(0, |key, step| {
            *key += step;
            Some(*key)
        }))
    };
    let (a, b) = (
        device.upload(&sorted(1, first, 11))?,
        device.upload(&sorted(2, second, 7))?,
    );
    duel.run(
        linear(chunks),
        vec![0u32; 8 * chunks],
        |grid, merged| twins::merge_path::launch(device, grid, &a, &b, merged),
        |merged| values![&a, first as i32, &b, second as i32, merged],
    )
}

/// Letters of DNA, of which about one in 64 is unknown.
fn bases(seed: u64, count: usize) -> Vec<u8> {
    let letter = |b: u8| {
        if b < 4 {
            b'N'
        } else {
            b"ACGT"[usize::from(b % 4)]
        }
    };
    bytes(seed, count).into_iter().map(letter).collect()
}

pub fn smith_waterman(duel: &Duel, n: usize) -> Outcome {
    let (device, n, length, span) = (duel.device, uneven(n / 256), 100_000, 48);
    let reads = device.upload(&arrays(bases(1, 32 * n)))?;
    let genome = device.upload(&bases(2, length))?;
    let places = device.upload(&below(3, n, length - span))?;
    duel.run(
        linear(n),
        vec![0i32; n],
        |grid, out| {
            twins::smith_waterman::launch(device, grid, &reads, &genome, &places, span, out)
        },
        |out| values![&reads, &genome, &places, span as i32, out, n as i32],
    )
}

pub fn unpack_column(duel: &Duel, n: usize) -> Outcome {
    // The C++ counts bits in an `int`.
    let (device, n, bits) = (duel.device, uneven(n.min(1 << 26)), 11);
    let packed = device.upload(&words(1, (n * bits).div_ceil(32)))?;
    let dictionary = device.upload(&signed(2, 1 << bits, |x| (1e12 * x) as i64))?;
    duel.run(
        linear(n),
        vec![0i64; n],
        |grid, out| twins::unpack_column::launch(device, grid, &packed, bits, &dictionary, out),
        |out| values![&packed, bits as i32, &dictionary, out, n as i32],
    )
}

/// The lines are random letters, with some commas and quotes.
pub fn count_fields(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 64));
    let starts = row_starts(n, 30..=100);
    let letters = bytes(2, starts[n] as usize).into_iter().map(|b| match b {
        0..32 => b',',
        32..48 => b'"',
        _ => b'a' + b % 26,
    });
    let (text, starts) = (
        device.upload(&Vec::from_iter(letters))?,
        device.upload(&starts)?,
    );
    duel.run(
        linear(n),
        vec![[0u16; 2]; n],
        |grid, counts| twins::count_fields::launch(device, grid, &text, &starts, counts),
        |counts| values![&text, &starts, counts, n as i32],
    )
}
