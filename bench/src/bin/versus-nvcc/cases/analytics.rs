//! The kernels of `analytics.cu`.

use warpsmith::Grid;
use warpsmith_twins::analytics::{self as twins, Bond, Term};

use super::inputs::{arrays, below, doubles, floats, ints, row_starts, signed, words};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

/// Numbers below `limit`, each converted to the type of the element.
fn column<T>(seed: u64, count: usize, limit: usize, convert: impl Fn(u32) -> T) -> Vec<T> {
    below(seed, count, limit).into_iter().map(convert).collect()
}

pub fn net_amounts(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n));
    let prices = device.upload(&ints(below(1, n, 1_000_000)))?;
    let quantities = device.upload(&column(2, n, 5000, |x| x as u16))?;
    let discounts = device.upload(&column(3, n, 40, |x| x as u8))?;
    duel.run(
        linear(n),
        vec![0i64; n],
        |grid, out| twins::net_amounts::launch(device, grid, &prices, &quantities, &discounts, out),
        |out| values![&prices, &quantities, &discounts, out, n as i32],
    )
}

pub fn bond_durations(duel: &Duel, n: usize) -> Outcome {
    let (device, n, points) = (duel.device, uneven(n / 64), 16);
    let bonds = doubles(1, n).into_iter().zip(below(2, n, 90));
    let bonds = bonds.map(|(x, kind)| Bond {
        coupon: 0.08 * x,
        spread: 0.02 * x,
        payments: 1 + kind / 3,
        frequency: 1 << (kind % 3),
    });
    let bonds = device.upload(&Vec::from_iter(bonds))?;
    let curve = device.upload(&signed(3, points, |x| 0.03 + 0.002 * f64::from(x)))?;
    duel.run(
        linear(n),
        (vec![0.0f64; n], vec![0.0f64; n]),
        |grid, (prices, durations)| {
            twins::bond_durations::launch(device, grid, &bonds, &curve, prices, durations)
        },
        |(prices, durations)| values![&bonds, &curve, points as i32, prices, durations, n as i32],
    )
}

pub fn max_drawdown(duel: &Duel, n: usize) -> Outcome {
    let (device, assets, days) = (duel.device, uneven(n / 64), 63);
    let returns = device.upload(&signed(1, assets * days, |x| 0.01 * x))?;
    duel.run(
        linear(assets),
        vec![0.0f32; assets],
        |grid, out| twins::max_drawdown::launch(device, grid, &returns, assets, out),
        |out| values![&returns, assets as i32, days as i32, out],
    )
}

pub fn rolling_zscores(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let series = device.upload(&floats(1, n + 19))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, scores| twins::rolling_zscores::launch(device, grid, &series, scores),
        |scores| values![&series, scores, n as i32],
    )
}

pub fn edit_distances(duel: &Duel, n: usize) -> Outcome {
    let (device, n, length) = (duel.device, uneven(n / 64), 11);
    let letters = |seed, count| device.upload(&column(seed, count, 8, |x| b'a' + x as u8));
    let starts = row_starts(n, 3..=14);
    let (text, query) = (letters(2, starts[n] as usize)?, letters(3, length)?);
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, out| twins::edit_distances::launch(device, grid, &text, &starts, &query, out),
        |out| values![&text, &starts, &query, length as i32, out, n as i32],
    )
}

/// One field in four starts with a minus sign, and one byte in 101 is a letter.
pub fn parse_integers(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 8));
    let starts = row_starts(n, 1..=12);
    let mut text = column(2, starts[n] as usize, 101, |x| match x {
        100 => b'x',
        _ => b'0' + (x % 10) as u8,
    });
    for &start in starts[..n].iter().skip(3).step_by(4) {
        text[start as usize] = b'-';
    }
    let (text, starts) = (device.upload(&text)?, device.upload(&starts)?);
    duel.run(
        linear(n),
        (vec![-1i64; n], vec![2u8; n]),
        |grid, (numbers, valid)| {
            twins::parse_integers::launch(device, grid, &text, &starts, numbers, valid)
        },
        |(numbers, valid)| values![&text, &starts, numbers, valid, n as i32],
    )
}

/// The times are from 1960 to 2096.
pub fn time_buckets(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n, width) = (duel.device, n / 16, uneven(n / 4), 900i64);
    let times = words(1, n).into_iter().map(|x| i64::from(x) - 300_000_000);
    let times = device.upload(&Vec::from_iter(times))?;
    duel.run(
        linear(threads),
        (vec![0i64; n], vec![7u8; n]),
        |grid, (buckets, weekdays)| {
            twins::time_buckets::launch(device, grid, &times, width, buckets, weekdays)
        },
        |(buckets, weekdays)| values![&times, n as i32, width, buckets, weekdays],
    )
}

/// The amounts are small, so a block's sums fit in 32 bits.
pub fn group_totals(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n) = (duel.device, n / 16, uneven(n));
    let keys = device.upload(&column(1, n, 64, |x| x as u8))?;
    let amounts = device.upload(&below(2, n, 100_000))?;
    duel.run(
        linear(threads),
        (vec![0u32; 64], vec![0u64; 64], vec![0u32; 64]),
        |grid, (counts, sums, maxima)| {
            twins::group_totals::launch(device, grid, &keys, &amounts, counts, sums, maxima)
        },
        |(counts, sums, maxima)| values![&keys, &amounts, n as i32, counts, sums, maxima],
    )
}

pub fn select_between(duel: &Duel, n: usize) -> Outcome {
    let (device, rows, width) = (duel.device, uneven(n / 512), 500);
    let (low, high) = (200i32, 499i32);
    let table = device.upload(&ints(below(1, rows * width, 1000)))?;
    duel.run(
        linear(32 * rows),
        (vec![0u16; rows * width], vec![0u32; rows]),
        |grid, (columns, counts)| {
            twins::select_between::launch(device, grid, &table, width, low, high, columns, counts)
        },
        |(columns, counts)| {
            values![
                &table,
                width as i32,
                rows as i32,
                low,
                high,
                columns,
                counts
            ]
        },
    )
}

/// The term at place `k` of a document is from `4 k` to `4 k + 3`, so the terms are distinct and in order.
pub fn bm25_scores(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 32));
    let starts = row_starts(n, 10..=60);
    let entries = starts[n] as usize;
    let places = starts.windows(2).flat_map(|ends| 0..ends[1] - ends[0]);
    let terms = places.zip(below(2, entries, 4)).map(|(k, x)| 4 * k + x);
    let terms = device.upload(&Vec::from_iter(terms))?;
    let counts = device.upload(&column(3, entries, 9, |x| 1 + x as u8))?;
    let lengths = device.upload(&signed(4, n, |x| 1.0 + 0.2 * x))?;
    let query = [3, 17, 38, 64, 101, 180].map(|id: u32| Term {
        id,
        rarity: 1.0 + 0.02 * id as f32,
    });
    let (length, query) = (query.len(), device.upload(&query)?);
    let starts = device.upload(&starts)?;
    duel.run(
        linear(n),
        vec![-1.0f32; n],
        |grid, out| {
            twins::bm25_scores::launch(
                device, grid, &starts, &terms, &counts, &lengths, &query, out,
            )
        },
        |out| {
            values![
                &starts,
                &terms,
                &counts,
                &lengths,
                &query,
                length as i32,
                out,
                n as i32
            ]
        },
    )
}

pub fn hyperloglog(duel: &Duel, n: usize) -> Outcome {
    let (device, threads, n, precision) = (duel.device, n / 8, uneven(n), 12u32);
    let keys = arrays::<_, 2>(words(1, 2 * n)).into_iter();
    let keys = keys.map(|[high, low]| (u64::from(high) << 32) | u64::from(low));
    let keys = device.upload(&Vec::from_iter(keys))?;
    duel.run(
        linear(threads),
        vec![0u32; 1 << precision],
        |grid, sketch| twins::hyperloglog::launch(device, grid, &keys, precision, sketch),
        |sketch| values![&keys, n as i32, precision as i32, sketch],
    )
}

/// One bin in eight is empty, and each row sums to about 1.
pub fn jensen_shannon(duel: &Duel, n: usize) -> Outcome {
    let (device, bins, side) = (duel.device, 1000, n.isqrt() / 32);
    let (w, h) = (side + 1, side + 2);
    let rows = |seed, count: usize| {
        device.upload(&signed(seed, bins * count, |x| (x + 3.0).max(0.0) / 3062.5))
    };
    let (a, b) = (rows(1, h)?, rows(2, w)?);
    duel.run(
        Grid::blocks([w, h, 1]).block([256, 1, 1]),
        vec![0.0f32; w * h],
        |grid, out| {
            twins::jensen_shannon::launch(
                device,
                grid,
                (&a, [bins, h]),
                (&b, [bins, w]),
                (out, [w, h]),
            )
        },
        |out| values![&a, &b, bins as i32, out],
    )
}
