//! Onesweep (Adinets and Merrill, 2022): a stable radix sort from the lowest byte up.
//!
//! One read counts the digits of all passes. Each pass then reads and writes every key once: a block sorts
//! its tile by the digit, and a look-back for each digit tells it where that part of the tile goes.

use warpsmith::Mail;
use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use super::digits::{Bits, DIGITS, Order};
use crate::primitives::chain::{PREFIX, TOTAL, take_tile};

/// Enough warps for one thread per digit, and as many more as still let the tile fit in static shared memory.
const WARPS: usize = 12;
pub const THREADS: usize = WARPS * LANES;
/// The keys of a thread. Larger tiles write longer pieces of each digit, but need more [`registers`].
const ROUNDS: usize = 20;
/// The keys of a thread if keys or values have 64 bits. This many fill the static shared memory.
const FEW_ROUNDS: usize = 15;

/// The bytes of a key or a value, whichever is larger.
const fn width<B, V, const PAIRS: bool>() -> usize {
    match PAIRS && size_of::<V>() > size_of::<B>() {
        true => size_of::<V>(),
        false => size_of::<B>(),
    }
}

/// The keys that one block sorts.
pub const fn tile<B, V, const PAIRS: bool>() -> usize {
    match width::<B, V, PAIRS>() {
        ..=4 => THREADS * ROUNDS,
        _ => THREADS * FEW_ROUNDS,
    }
}

/// The register limit: the most at which three blocks fit on a multiprocessor for 32-bit keys alone, or two blocks
/// otherwise.
const fn registers<B, const PAIRS: bool>() -> usize {
    if size_of::<B>() <= 4 && !PAIRS {
        56
    } else {
        80
    }
}

/// Which pass this is. Between the first and the last, the keys are stored with their bits flipped.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Pass<B> {
    /// The bits to flip in the keys that the pass reads. Only the first pass flips any.
    pub first: Order<B>,
    /// The bits to flip in the keys that the pass writes. Only the last pass flips any.
    pub last: Order<B>,
    /// The number of its digit.
    pub byte: u32,
}

/// What one pass reads and writes.
#[derive(Parameter)]
pub struct Sweep<'a, B: Plain, V: Plain> {
    pub keys: &'a [B],
    pub values: &'a [V],
    pub sorted_keys: Cells<'a, B>,
    pub sorted_values: Cells<'a, V>,
    /// From `count_digits`.
    pub counts: &'a [u32],
    /// A counter for each pass.
    pub tickets: Cells<'a, u64>,
    /// A slot for each digit of each tile. Each pass has its own tags, so they are zeroed only once.
    pub slots: Cells<'a, u64>,
}

/// Each block moves one tile to its place in the order of one byte. Without `PAIRS`, there are no values.
#[kernel(block = THREADS, registers = registers::<B, PAIRS>(), instances(
    <u32, u32, false>, <u32, u32, true>, <u32, u64, true>,
    <u64, u32, false>, <u64, u32, true>, <u64, u64, true>,
))]
#[inline(always)]
pub fn sweep<B: Bits, V: Bits, const PAIRS: bool>(pass: Pass<B>, buffers: Sweep<B, V>) {
    if const { tile::<B, V, PAIRS>() == THREADS * ROUNDS } {
        sweep_tile::<B, V, PAIRS, ROUNDS>(pass, buffers);
    } else {
        sweep_tile::<B, V, PAIRS, FEW_ROUNDS>(pass, buffers);
    }
}

#[inline(always)]
fn sweep_tile<B: Bits, V: Bits, const PAIRS: bool, const N: usize>(
    pass: Pass<B>,
    buffers: Sweep<B, V>,
) {
    // This holds each warp's counts of the digits, then the keys, and then the values.
    let memory = shared![Vector<u32, 4>; THREADS * N * width::<B, V, PAIRS>() / 16];
    let (of_warps, shifts) = (memory.cast::<[u32; DIGITS]>(), shared![u32; DIGITS]);
    let (thread, of_warp) = (thread::index_in_block(), of_warps.row(warp::index()));
    unrolled!(for i in 0..DIGITS / 4 / LANES => {
        memory.set(warp::index() * DIGITS / 4 + i * LANES + warp::lane(), Vector::splat(0));
    });
    // The ranking reloads the pass's byte index from shared memory, which forces it to recompute the digits. If
    // `ptxas` could see that they are the digits that were counted, it would keep them all in registers.
    let byte = shared![u32; 1];
    if thread == 0 {
        byte.set(0, pass.byte);
    }
    let tile = take_tile(buffers.tickets, pass.byte as usize);
    let digit = |key: B| key.byte(pass.byte) as usize;

    // The last tile is filled with keys that stay at its end, and are never written.
    let mut keys: [B; N] = load(buffers.keys, tile, pass.first.last());
    if !pass.first.is_plain() {
        unrolled!(for round in 0..N => keys[round] = pass.first.flip(keys[round]));
    }
    unrolled!(for round in 0..N => {
        of_warp.atomic(digit(keys[round])).scope(Scope::Block).add(1);
    });
    block::sync();

    // Thread `d` is also responsible for the digit `d`. The counts are posted before the keys are ranked, so that
    // later tiles seldom wait for them. The first tile can post its prefix at once.
    let (mail, mut count) = (Mail::new(buffers.slots), 0);
    let tags = [TOTAL, PREFIX].map(|tag| PREFIX * pass.byte + tag);
    if thread < DIGITS {
        unrolled!(for warp in 0..WARPS => count += of_warps.row(warp).get(thread));
    }
    let in_tile = of_lower_threads(shared![u32; WARPS], count);
    let mut in_output = 0;
    if tile == 0 {
        let counts = &buffers.counts[pass.byte as usize * DIGITS..][..DIGITS];
        in_output = of_lower_threads(
            shared![u32; WARPS],
            counts.get(thread).copied().unwrap_or(0),
        );
    }
    if thread < DIGITS {
        let tag = if tile == 0 { tags[1] } else { tags[0] };
        shifts.set(thread, in_output.wrapping_sub(in_tile));
        let mut latest = in_tile.wrapping_sub(1);
        unrolled!(for warp in 0..WARPS => {
            let own = of_warps.row(warp).get(thread);
            of_warps.row(warp).set(thread, latest);
            latest = latest.wrapping_add(own);
        });
        mail.post(tile * DIGITS + thread, tag, in_output.wrapping_add(count));
    }
    block::sync();

    let (byte, mut ranks) = (byte.get(0), [0; N]);
    unrolled!(for round in 0..N => ranks[round] = take_rank(of_warp, keys[round].byte(byte) as usize));
    block::sync();
    stage(memory.cast(), ranks, keys);
    if thread < DIGITS && tile > 0 {
        let before = look_back(mail, tags, tile, thread);
        mail.post(tile * DIGITS + thread, tags[1], before.wrapping_add(count));
        shifts.set(thread, shifts.get(thread).wrapping_add(before));
    }
    block::sync();

    let (place, mut targets) = (|round| round * THREADS + thread, [0; N]);
    unrolled!(for round in 0..N => keys[round] = memory.cast().get(place(round)));
    let key_and_target = |round| {
        let key = keys[round];
        (
            key,
            shifts.get(digit(key)).wrapping_add(place(round) as u32),
        )
    };
    let left = buffers.keys.len() - tile * THREADS * N;
    if left >= THREADS * N && pass.last.is_plain() {
        unrolled!(for round in 0..N => {
            let (key, target) = key_and_target(round);
            targets[round] = target;
            store(buffers.sorted_keys, target, key);
        });
    } else {
        let own = left.saturating_sub(thread).min(THREADS * N) as u32;
        unrolled!(for round in 0..N => {
            let (key, target) = key_and_target(round);
            targets[round] = if ((round * THREADS) as u32) < own { target } else { NOWHERE };
            store(buffers.sorted_keys, targets[round], pass.last.flip(key));
        });
    }

    if PAIRS {
        let (values, staged) = (load(buffers.values, tile, V::NONE), memory.cast());
        block::sync();
        stage(staged, ranks, values);
        block::sync();
        unrolled!(for round in 0..N => {
            store(buffers.sorted_values, targets[round], staged.get(place(round)));
        });
    }
}

/// This thread's items of a tile. A warp has one stretch of it, and takes 32 neighbours in each round.
#[inline(always)]
fn load<T: Copy, const N: usize>(all: &[T], tile: usize, padding: T) -> [T; N] {
    let (rest, mut items) = (&all[tile * THREADS * N..], [padding; N]);
    let first = warp::index() * N * LANES + warp::lane();
    match rest.get(..THREADS * N) {
        Some(whole) => unrolled!(for round in 0..N => items[round] = whole[first..][round * LANES]),
        None => {
            let own = rest.get(first..).unwrap_or_default();
            unrolled!(for round in 0..N => if let Some(&item) = own.get(round * LANES) {
                items[round] = item;
            });
        }
    }
    items
}

/// The sum of `count` over the threads before this one, if this thread is responsible for a digit. The whole block
/// calls it.
#[inline(always)]
fn of_lower_threads(of_warps: Shared<u32>, count: u32) -> u32 {
    let in_warp = warp::inclusive_scan(count, u32::wrapping_add);
    if warp::lane() == LANES - 1 {
        of_warps.set(warp::index(), in_warp);
    }
    block::sync();
    let mut sum = in_warp - count;
    unrolled!(for other in 0..DIGITS / LANES - 1 => {
        sum += of_warps.get(other) * u32::from(other < warp::index());
    });
    sum
}

/// The place in the sorted tile of this lane's key. `latest` has the place of the warp's latest key of each digit.
#[inline(always)]
fn take_rank(latest: Shared<u32>, digit: usize) -> u32 {
    let (peers, above) = (
        warp::matching_bits::<8>(digit as u32),
        (u32::MAX - 1) << warp::lane(),
    );
    let rank = latest
        .get(digit)
        .wrapping_add((peers & !above).count_ones());
    warp::sync();
    if peers & above == 0 {
        latest.set(digit, rank);
    }
    warp::sync();
    rank
}

#[inline(always)]
fn stage<T: Plain, const N: usize>(to: Shared<T>, ranks: [u32; N], items: [T; N]) {
    // Do all the bounds checks before any store, so that they can share one branch.
    unrolled!(for round in 0..N => assert!((ranks[round] as usize) < to.len()));
    unrolled!(for round in 0..N => to.set(ranks[round] as usize, items[round]));
}

/// The target of the last tile's padding. No sort has that many keys.
const NOWHERE: u32 = u32::MAX;

/// One comparison is both the bounds check and the test for [`NOWHERE`].
#[inline(always)]
fn store<T: Plain>(to: Cells<T>, target: u32, item: T) {
    if (target as usize) < to.len() {
        to.set(target as usize, item);
    }
}

/// The decoupled look-back for one digit: how many keys with `digit` the earlier tiles hold. The first tile's
/// prefix also includes all keys with lower digits.
#[inline(always)]
fn look_back(mail: Mail<u32>, [total, prefix]: [u32; 2], tile: usize, digit: usize) -> u32 {
    let mut before = 0;
    for other in (0..tile).rev() {
        let slot = other * DIGITS + digit;
        let (tag, count) = grid::wait_for(|| mail.read(slot).filter(|&(tag, _)| tag >= total));
        before += count;
        if tag == prefix {
            break;
        }
    }
    before
}
