//! Kernels whose threads synchronise: at barriers, in shuffles and through atomics.

use core::sync::atomic::{AtomicU32, Ordering, fence};

use warpsmith::prelude::*;

use crate::elementwise::Quad;

/// The same test on both sides of a barrier, which tempts a compiler to copy it into the branches.
#[kernel(block = 128)]
pub fn rotate(input: &[u32], output: &[AtomicU32]) {
    let slots = shared![u32; 128];
    let (i, t) = (thread::index(), thread::index_in_block());
    let inside = i < input.len();
    slots.set(t, if inside { input[i] } else { 0 });
    block::sync();
    if inside {
        output[i].store(slots.get((t + 1) % 128), Ordering::Relaxed);
    }
}

fn exchange(slots: Shared<u32>, value: u32) -> u32 {
    let t = thread::index_in_block();
    slots.set(t, value);
    block::sync();
    let next = slots.get((t + 1) % 128);
    block::sync();
    next
}

/// Like `rotate`, but with the barriers inside a function that a loop calls.
#[kernel(block = 128)]
pub fn rotate_in_loop(input: &[u32], output: Out<u32>) {
    let slots = shared![u32; 128];
    for (i, output) in output.lockstep() {
        let next = exchange(slots, if output.is_some() { input[i] } else { 0 });
        if let Some(output) = output {
            *output = next;
        }
    }
}

#[kernel(block = 32)]
pub fn shuffles(far: usize, out: Out<[u64; 5]>) {
    for (_, out) in out.owned() {
        let value = (warp::lane() as u64) << 32 | warp::lane() as u64;
        *out = [
            warp::shuffle(value, 9),
            warp::shuffle_up(value, 2),
            warp::shuffle_down(value, 2),
            warp::shuffle_xor(value, 3),
            warp::shuffle_down(value, far),
        ];
    }
}

#[kernel(block = 32)]
pub fn sum_of_some_lanes(totals: &[AtomicU32]) {
    let inside = warp::lane() < totals.len();
    let mut sum = if inside { warp::lane() as u32 } else { 0 };
    for mask in [16, 8, 4, 2, 1] {
        sum += warp::shuffle_xor(sum, mask);
    }
    if inside {
        totals[warp::lane()].store(sum, Ordering::Relaxed);
    }
}

/// The last thread to count sums what all have stored. `state` is the counter, then the sum.
fn sum_if_last(slots: &[AtomicU32], state: &[AtomicU32], count: impl Fn(&AtomicU32) -> u32) {
    slots[thread::index()].store(thread::index() as u32 + 1, Ordering::Relaxed);
    if count(&state[0]) as usize == slots.len() - 1 {
        let sum = slots.iter().map(|slot| slot.load(Ordering::Relaxed)).sum();
        state[1].store(sum, Ordering::Relaxed);
    }
}

#[kernel]
pub fn count_with_ordering(slots: &[AtomicU32], state: &[AtomicU32]) {
    sum_if_last(slots, state, |counter| {
        counter.fetch_add(1, Ordering::AcqRel)
    });
}

#[kernel]
pub fn count_with_fences(slots: &[AtomicU32], state: &[AtomicU32]) {
    sum_if_last(slots, state, |counter| {
        fence(Ordering::Release);
        let before = counter.fetch_add(1, Ordering::Relaxed);
        fence(Ordering::Acquire);
        before
    });
}

#[kernel]
pub fn count_with_exchange(slots: &[AtomicU32], state: &[AtomicU32]) {
    sum_if_last(slots, state, |counter| {
        let mut seen = 0;
        while let Err(now) =
            counter.compare_exchange(seen, seen + 1, Ordering::SeqCst, Ordering::SeqCst)
        {
            seen = now;
        }
        seen
    });
}

/// Three arrays of different alignment, which must not overlap.
#[kernel(block = (8, 4))]
pub fn three_regions(total: Out<f64>) {
    let (bytes, doubles, quads) = (shared![u8; 3], shared![f64; 4], shared![Quad; 32]);
    let t = thread::index_in_block();
    if t < 3 {
        bytes.set(t, t as u8 + 1);
    }
    if t < 4 {
        doubles.set(t, t as f64 + 0.5);
    }
    quads.set(t, Quad([t as f32; 4]));
    block::sync();
    for (_, total) in total.owned() {
        *total = (0..3).map(|i| f64::from(bytes.get(i))).sum::<f64>()
            + (0..4).map(|i| doubles.get(i)).sum::<f64>()
            + (0..32)
                .flat_map(|i| quads.get(i).0)
                .map(f64::from)
                .sum::<f64>();
    }
}

#[inline(never)]
fn exercise(cell: &AtomicU32) -> u32 {
    cell.store(cell.load(Ordering::Acquire) + 1, Ordering::Release);
    let _ = cell.compare_exchange(7, 20, Ordering::SeqCst, Ordering::Relaxed);
    let _ = cell.compare_exchange(7, 99, Ordering::SeqCst, Ordering::Relaxed);
    cell.fetch_max(30, Ordering::Relaxed)
        + cell.swap(3, Ordering::AcqRel)
        + cell.fetch_xor(1, Ordering::Relaxed)
}

type Flag = core::sync::atomic::AtomicU8;

/// The same operations on an atomic in a local variable, and on one in a buffer.
#[kernel]
pub fn local_atomics(which: usize, global: &[AtomicU32], out: Out<[u32; 4]>) {
    for (_, out) in out.owned() {
        let local = [const { AtomicU32::new(0) }; 8];
        let _ = local[which % 8].compare_exchange(0, 6, Ordering::Relaxed, Ordering::Relaxed);
        let flags = [const { Flag::new(1) }; 4];
        flags[which % 4].fetch_add(4, Ordering::Relaxed);
        let flag = flags[1].load(Ordering::Relaxed).into();
        *out = [
            exercise(&local[which % 8]),
            exercise(&global[0]),
            local[5].load(Ordering::Relaxed),
            flag,
        ];
    }
}
