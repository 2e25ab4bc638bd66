//! Kernels from finance, text search and database queries.

use core::array::from_fn;

use warpsmith::prelude::*;

/// The amount of each order line in cents, after a discount in percent.
#[kernel]
pub fn net_amounts(prices: &[i32], quantities: &[u16], discounts: &[u8], amounts: Out<i64>) {
    for (i, amount) in amounts.owned() {
        let gross = i64::from(prices[i]) * i64::from(quantities[i]);
        *amount = gross * (100 - i64::from(discounts[i])) / 100;
    }
}

/// A bond with a face value of 1.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Bond {
    /// The interest in a year.
    pub coupon: f64,
    /// The yield over the curve.
    pub spread: f64,
    /// The number of payments left.
    pub payments: u32,
    /// The number of payments in a year.
    pub frequency: u32,
}

/// The rate at a time in years. The curve has a point for each year, and is flat after the last.
fn rate_at(curve: &[f64], time: f64) -> f64 {
    let year = time as usize;
    match curve.get(year..year + 2) {
        Some(&[early, late]) => early + (time - year as f64) * (late - early),
        _ => curve[curve.len() - 1],
    }
}

/// The price and the duration of each bond, from a curve of zero rates.
#[kernel]
pub fn bond_durations(bonds: &[Bond], curve: &[f64], prices: Out<f64>, durations: Out<f64>) {
    for (i, (price, duration)) in prices.owned().zip(durations.owned()) {
        let bond = bonds[i];
        let period = 1.0 / f64::from(bond.frequency);
        let (mut value, mut weighted) = (0.0, 0.0);
        for payment in 1..=bond.payments {
            let time = f64::from(payment) * period;
            let principal = if payment == bond.payments { 1.0 } else { 0.0 };
            let discount = (-(rate_at(curve, time) + bond.spread) * time).exp();
            let present = (bond.coupon * period + principal) * discount;
            value += present;
            weighted += time * present;
        }
        (*price, *duration) = (value, weighted / value);
    }
}

/// The largest fall of each asset from an earlier peak, as a share of that peak. `returns` has a row for each day.
#[kernel]
pub fn max_drawdown(returns: &[f32], assets: usize, drawdowns: Out<f32>) {
    for (asset, drawdown) in drawdowns.owned() {
        *drawdown = returns[asset..]
            .iter()
            .step_by(assets)
            .scan((1.0f32, 1.0f32), |(value, peak), gain| {
                *value *= 1.0 + gain;
                *peak = peak.max(*value);
                Some(1.0 - *value / *peak)
            })
            .fold(0.0, f32::max);
    }
}

const WINDOW: usize = 20;

/// How many standard deviations the last value of each window of 20 is from the window's mean.
#[kernel(block = 256)]
pub fn rolling_zscores(series: &[f32], scores: Cells<f32>) {
    let (staged, t) = (shared![f32; 256 + WINDOW - 1], thread::index_in_block());
    let start = 256 * block::index();
    for k in (t..256 + WINDOW - 1).step_by(256) {
        staged.set(k, series.get(start + k).copied().unwrap_or(0.0));
    }
    block::sync();
    if start + t < scores.len() {
        let window = || (t..t + WINDOW).map(|k| staged.get(k));
        let mean = window().sum::<f32>() / WINDOW as f32;
        let variance = window().map(|x| (x - mean) * (x - mean)).sum::<f32>() / WINDOW as f32;
        scores.set(
            start + t,
            (staged.get(t + WINDOW - 1) - mean) / variance.sqrt(),
        );
    }
}

/// The Levenshtein distance from each word to a query of at most 31 bytes.
#[kernel]
pub fn edit_distances(text: &[u8], starts: &[u32], query: &[u8], distances: Out<u32>) {
    for (i, distance) in distances.owned() {
        let word = &text[starts[i] as usize..starts[i + 1] as usize];
        let mut row: [u32; 32] = from_fn(|j| j as u32);
        for &letter in word {
            let mut diagonal = row[0];
            row[0] += 1;
            for (j, &wanted) in query.iter().enumerate() {
                let replaced = diagonal + u32::from(letter != wanted);
                diagonal = row[j + 1];
                row[j + 1] = replaced.min(diagonal + 1).min(row[j] + 1);
            }
        }
        *distance = row[query.len()];
    }
}

/// A decimal number with an optional minus sign. A number that is too long wraps around.
fn parse(field: &[u8]) -> Option<i64> {
    let (sign, digits) = match field {
        [b'-', rest @ ..] => (-1, rest),
        _ => (1, field),
    };
    if digits.is_empty() {
        return None;
    }
    let magnitude = digits.iter().try_fold(0i64, |value, &byte| {
        byte.is_ascii_digit()
            .then(|| value.wrapping_mul(10).wrapping_add(i64::from(byte - b'0')))
    })?;
    Some(magnitude.wrapping_mul(sign))
}

/// Casts a column of strings to integers. A string that is not a number gives 0 and is marked as not valid.
#[kernel]
pub fn parse_integers(text: &[u8], starts: &[u32], numbers: Out<i64>, valid: Out<u8>) {
    for (i, (number, valid)) in numbers.owned().zip(valid.owned()) {
        let parsed = parse(&text[starts[i] as usize..starts[i + 1] as usize]);
        *number = parsed.unwrap_or(0);
        *valid = u8::from(parsed.is_some());
    }
}

/// The start of the bucket that holds each timestamp, and its day of the week from Monday. Times are seconds from 1970,
/// and may be negative.
#[kernel]
pub fn time_buckets(times: &[i64], width: i64, buckets: Cells<i64>, weekdays: Cells<u8>) {
    for i in grid::stride(times.len()) {
        let time = times[i];
        buckets.set(i, time - time.rem_euclid(width));
        weekdays.set(i, (time.div_euclid(86_400) + 3).rem_euclid(7) as u8);
    }
}

/// Updates the count, sum and maximum of each of 64 groups. Each block first gathers its own in shared memory.
#[kernel(block = 256)]
pub fn group_totals(
    keys: &[u8],
    amounts: &[u32],
    counts: Cells<u32>,
    sums: Cells<u64>,
    maxima: Cells<u32>,
) {
    let (own_counts, own_sums, own_maxima) = (shared![u32; 64], shared![u32; 64], shared![u32; 64]);
    let t = thread::index_in_block();
    if t < 64 {
        own_counts.set(t, 0);
        own_sums.set(t, 0);
        own_maxima.set(t, 0);
    }
    block::sync();
    for i in grid::stride(keys.len()) {
        let (group, amount) = (usize::from(keys[i]), amounts[i]);
        own_counts.atomic(group).add(1);
        own_sums.atomic(group).add(amount);
        own_maxima.atomic(group).max(amount);
    }
    block::sync();
    if t < 64 && own_counts.get(t) > 0 {
        counts.atomic(t).add(own_counts.get(t));
        sums.atomic(t).add(u64::from(own_sums.get(t)));
        maxima.atomic(t).max(own_maxima.get(t));
    }
}

/// Lists in order the columns of each row whose values are from `low` to `high`, and counts them. One warp takes each row.
#[kernel]
pub fn select_between(
    table: &[i32],
    width: usize,
    low: i32,
    high: i32,
    columns: Cells<u16>,
    counts: Cells<u32>,
) {
    let (row, lane) = (thread::index() / 32, warp::lane());
    if row >= counts.len() {
        return;
    }
    let mut count = 0u32;
    for base in (0..width).step_by(32) {
        let column = base + lane;
        let is_kept = column < width && (low..=high).contains(&table[row * width + column]);
        let votes = warp::ballot(is_kept);
        if is_kept {
            let place = count + (votes & warp::lanes_below()).count_ones();
            columns.set(row * width + place as usize, column as u16);
        }
        count += votes.count_ones();
    }
    if lane == 0 {
        counts.set(row, count);
    }
}

/// A term of a query.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Term {
    /// Its number in the vocabulary.
    pub id: u32,
    /// Its inverse document frequency.
    pub rarity: f32,
}

/// The BM25 score of each document. A document has its distinct terms in order, with a count for each, and a length
/// relative to the mean.
#[kernel]
pub fn bm25_scores(
    starts: &[u32],
    terms: &[u32],
    counts: &[u8],
    lengths: &[f32],
    query: &[Term],
    scores: Out<f32>,
) {
    for (document, score) in scores.owned() {
        let entries = starts[document] as usize..starts[document + 1] as usize;
        let (terms, counts) = (&terms[entries.clone()], &counts[entries]);
        let damping = 1.2 * (0.25 + 0.75 * lengths[document]);
        *score = query
            .iter()
            .filter_map(|term| {
                let count = f32::from(counts[terms.binary_search(&term.id).ok()?]);
                Some(term.rarity * 2.2 * count / (count + damping))
            })
            .sum();
    }
}

fn scramble(key: u64) -> u64 {
    let hash = (key ^ (key >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash ^ (hash >> 29)).wrapping_mul(0xd6e8_feb8_6659_fd93)
}

/// Adds each key to a HyperLogLog sketch of `2^precision` registers.
#[kernel]
pub fn hyperloglog(keys: &[u64], precision: u32, sketch: Cells<u32>) {
    for i in grid::stride(keys.len()) {
        let hash = scramble(keys[i]);
        let register = (hash >> (64 - precision)) as usize;
        let rank = (hash << precision).leading_zeros().min(64 - precision) + 1;
        sketch.atomic(register).max(rank);
    }
}

/// The Jensen-Shannon divergence, in bits, of each row of `a` from each row of `b`. One block takes each pair.
#[kernel(block = 256)]
pub fn jensen_shannon(a: Tensor<f32, 2>, b: Tensor<f32, 2>, out: TensorCells<f32, 2>) {
    let [x, y, _] = block::position().map(|n| n as usize);
    let term = |p: f32, mean: f32| if p > 0.0 { p * (p / mean).log2() } else { 0.0 };
    let own: f32 = Block::stride(0..a.shape()[0])
        .map(|k| {
            let (p, q) = (a[[k, y]], b[[k, x]]);
            let mean = 0.5 * (p + q);
            term(p, mean) + term(q, mean)
        })
        .sum();
    let total = block::reduce(own, |p, q| p + q);
    if thread::index_in_block() == 0 {
        out.set([x, y], 0.5 * total);
    }
}
