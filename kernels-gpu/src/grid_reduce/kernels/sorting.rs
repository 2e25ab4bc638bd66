//! Onesweep (Adinets and Merrill, 2022): a stable radix sort from the lowest byte up.
//!
//! One read counts the digits of all passes. Each pass then reads and writes every key once: a block sorts
//! its tile by the digit, and a look-back for each digit tells it where that part of the tile goes.

use core::ops::BitXor;

use warpsmith::Mail;
use warpsmith::prelude::*;
use warpsmith::warp::LANES;

use super::counting::{self, count_privately, for_each_row};
use crate::grid_reduce::chain::{PREFIX, TOTAL, take_tile};
use crate::grid_reduce::columns::Columns;

/// The values of a digit, which is one byte.
pub const DIGITS: usize = 256;
/// A thread for each digit, and as many more as leave room for the tile in static shared memory.
const WARPS: usize = 12;
pub const THREADS: usize = WARPS * LANES;
/// The keys of a thread, if they are of 32 bits and alone. Larger tiles write longer pieces of each digit,
/// but need more than [`REGISTERS`].
const ROUNDS: usize = 12;
/// The same, for keys of 64 bits or with values.
const FEW_ROUNDS: usize = 8;
/// The most with which two blocks fit on a multiprocessor.
const REGISTERS: usize = 80;

/// The keys that one block sorts.
pub const fn tile<B, const PAIRS: bool>() -> usize {
    THREADS
        * if size_of::<B>() <= 4 && !PAIRS {
            ROUNDS
        } else {
            FEW_ROUNDS
        }
}

/// The bits of a key or value. All types of one size share their kernels.
pub trait Bits: Plain + BitXor<Output = Self> {
    /// All ones.
    const ONES: Self;
    /// The highest bit.
    const SIGN: Self;
    /// No bit.
    const NONE: Self;

    /// Whether the highest bit is set.
    fn is_negative(self) -> bool;
    /// The byte at `index`, from the lowest.
    fn byte(self, index: u32) -> u32;
}

macro_rules! bits {
    ($($bits:ty),*) => {$(
        impl Bits for $bits {
            const ONES: Self = Self::MAX;
            const SIGN: Self = 1 << (Self::BITS - 1);
            const NONE: Self = 0;

            #[inline(always)]
            fn is_negative(self) -> bool {
                self >= Self::SIGN
            }

            #[inline(always)]
            fn byte(self, index: u32) -> u32 {
                u32::from((self >> (8 * index)) as u8)
            }
        }
    )*};
}
bits!(u32, u64);

/// The bits to flip so that keys compare as unsigned integers.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Order<B> {
    /// For a key whose highest bit is clear.
    pub positive: B,
    /// For a key whose highest bit is set. It has the same highest bit as `positive`.
    pub negative: B,
}

impl<B: Bits> Order<B> {
    #[inline(always)]
    fn digit(self, key: B, pass: u32) -> u32 {
        let flips = if key.is_negative() {
            self.negative
        } else {
            self.positive
        };
        (key ^ flips).byte(pass)
    }

    /// The key whose digits are all the highest.
    #[inline(always)]
    fn last(self) -> B {
        B::ONES
            ^ if self.positive.is_negative() {
                self.positive
            } else {
                self.negative
            }
    }
}

/// Adds to `counts`, which has the digits of one pass after another.
#[kernel(block = counting::THREADS, instances(u32, u64))]
pub fn count_digits<B: Bits>(order: Order<B>, keys: Columns<(B,)>, counts: Cells<u32>) {
    let private = shared![u32; size_of::<u64>() * DIGITS].slice(0..size_of::<B>() * DIGITS);
    count_privately(private, counts, |private| {
        for_each_row(
            keys,
            #[inline(always)]
            |(key,)| {
                for pass in 0..size_of::<B>() {
                    let bin = pass * DIGITS + order.digit(key, pass as u32) as usize;
                    private.atomic(bin).scope(Scope::Block).add(1);
                }
            },
        );
    });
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

/// Each block moves one tile to its place in the order of byte number `pass`. Without `PAIRS`, there
/// are no values.
#[kernel(block = THREADS, registers = REGISTERS, instances(
    <u32, u32, false>, <u32, u32, true>, <u32, u64, true>,
    <u64, u32, false>, <u64, u32, true>, <u64, u64, true>,
))]
#[inline(always)]
pub fn sweep<B: Bits, V: Bits, const PAIRS: bool>(
    order: Order<B>,
    pass: u32,
    buffers: Sweep<B, V>,
) {
    if const { tile::<B, PAIRS>() == THREADS * ROUNDS } {
        sweep_tile::<B, V, PAIRS, ROUNDS>(order, pass, buffers);
    } else {
        sweep_tile::<B, V, PAIRS, FEW_ROUNDS>(order, pass, buffers);
    }
}

#[inline(always)]
fn sweep_tile<B: Bits, V: Bits, const PAIRS: bool, const N: usize>(
    order: Order<B>,
    pass: u32,
    buffers: Sweep<B, V>,
) {
    let (of_warps, shifts) = (shared![[u32; DIGITS]; WARPS], shared![u32; DIGITS]);
    let staging = shared![u64; THREADS * FEW_ROUNDS];
    let (thread, of_warp) = (thread::index_in_block(), of_warps.row(warp::index()));
    unrolled!(for i in 0..DIGITS / LANES => of_warp.set(i * LANES + warp::lane(), 0));
    let tile = take_tile(buffers.tickets, pass as usize);
    let start = tile * THREADS * N;
    let len = (buffers.keys.len() - start).min(THREADS * N);
    let place = |round| (warp::index() * N + round) * LANES + warp::lane();

    // The last tile is filled with keys that stay at its end, and are never written.
    let (mut keys, mut ranks) = ([order.last(); N], [0; N]);
    let own_keys = &buffers.keys[start..][..len];
    unrolled!(for round in 0..N => if let Some(&key) = own_keys.get(place(round)) {
        keys[round] = key;
    });
    unrolled!(for round in 0..N => ranks[round] = rank_in_warp(of_warp, order.digit(keys[round], pass)));
    block::sync();

    // From here to the look-back, a thread also stands for the digit of its number.
    let (mail, mut count) = (Mail::new(buffers.slots), 0);
    let tags = [TOTAL, PREFIX].map(|tag| PREFIX * pass + tag);
    if thread < DIGITS {
        unrolled!(for warp in 0..WARPS => count += of_warps.row(warp).get(thread));
        if tile > 0 {
            mail.post(tile * DIGITS + thread, tags[0], count);
        }
    }
    let in_tile = block::exclusive_scan(0, count, u32::wrapping_add);
    if thread < DIGITS {
        let mut next = in_tile;
        unrolled!(for warp in 0..WARPS => {
            let own = of_warps.row(warp).get(thread);
            of_warps.row(warp).set(thread, next);
            next += own;
        });
    }
    block::sync();
    let staged_keys = staging.cast::<B>();
    unrolled!(for round in 0..N => {
        ranks[round] += of_warp.get(order.digit(keys[round], pass) as usize);
        staged_keys.set(ranks[round] as usize, keys[round]);
    });

    let mut in_output = 0;
    if tile == 0 {
        let all = if thread < DIGITS {
            buffers.counts[pass as usize * DIGITS + thread]
        } else {
            0
        };
        in_output = block::exclusive_scan(0, all, u32::wrapping_add);
    }
    if thread < DIGITS {
        in_output += look_back(mail, tags, tile, thread);
        mail.post(
            tile * DIGITS + thread,
            tags[1],
            in_output.wrapping_add(count),
        );
        shifts.set(thread, in_output.wrapping_sub(in_tile));
    }
    block::sync();

    let mut targets = [0; N];
    unrolled!(for round in 0..N => {
        let rank = round * THREADS + thread;
        if rank < len {
            let key = staged_keys.get(rank);
            targets[round] = shifts.get(order.digit(key, pass) as usize).wrapping_add(rank as u32);
            buffers.sorted_keys.set(targets[round] as usize, key);
        }
    });

    if PAIRS {
        let (own_values, mut values) = (&buffers.values[start..][..len], [V::NONE; N]);
        unrolled!(for round in 0..N => if let Some(&value) = own_values.get(place(round)) {
        values[round] = value;
        });
        block::sync();
        move_values(
            staging,
            values,
            [ranks, targets],
            len,
            buffers.sorted_values,
        );
    }
}

/// Takes the values the way that their keys went: to their rank in the tile, and from there to the output.
#[inline(always)]
fn move_values<V: Bits, const N: usize>(
    staging: Shared<u64>,
    values: [V; N],
    [ranks, targets]: [[u32; N]; 2],
    len: usize,
    sorted: Cells<V>,
) {
    let staged = staging.cast::<V>();
    unrolled!(for round in 0..N => staged.set(ranks[round] as usize, values[round]));
    block::sync();
    unrolled!(for round in 0..N => {
        let rank = round * THREADS + thread::index_in_block();
        if rank < len {
            sorted.set(targets[round] as usize, staged.get(rank));
        }
    });
}

/// The number of this warp's earlier keys that have the same digit. It adds this round's to `counts`.
#[inline(always)]
fn rank_in_warp(counts: Shared<u32>, digit: u32) -> u32 {
    // A vote for each bit takes the same time for any keys; `warp::matching` is slow when many differ.
    let mut peers = u32::MAX;
    unrolled!(for bit in 0..8 => {
        let is_set = digit >> bit & 1 != 0;
        peers &= warp::ballot(is_set) ^ if is_set { 0 } else { u32::MAX };
    });
    let (below, mut before) = ((peers & warp::lanes_below()).count_ones(), 0);
    if below == 0 {
        before = counts
            .atomic(digit as usize)
            .scope(Scope::Block)
            .add(peers.count_ones());
    }
    warp::shuffle(before, peers.trailing_zeros() as usize) + below
}

/// What the tiles before this one hold of `digit`. The first tile's prefix includes all lower digits.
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
