//! Kernels in which some threads return, or panic, while others go on.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use warpsmith::prelude::*;

use crate::collectives::{Affine, FIRST, compose};

/// As `collectives::combine`, for the threads that `stay`.
#[kernel]
pub fn combine_some(stay: &[u8], maps: &[Affine], out: Cells<[[Affine; 3]; 2]>) {
    let i = thread::index();
    if stay[i] == 0 {
        return;
    }
    let map = maps[i];
    let of_warp = [
        warp::reduce(map, compose),
        warp::inclusive_scan(map, compose),
        warp::exclusive_scan(FIRST, map, compose),
    ];
    let of_block = [
        block::reduce(map, compose),
        block::inclusive_scan(map, compose),
        block::exclusive_scan(FIRST, map, compose),
    ];
    out.set(i, [of_warp, of_block]);
}

/// The source lane of each kind of shuffle, for the threads that `stay`.
#[kernel]
pub fn shuffle_some(stay: &[u8], by: usize, out: Cells<[usize; 4]>) {
    if stay[thread::index()] == 0 {
        return;
    }
    let lane = warp::lane();
    let heard = [
        warp::shuffle(lane, by),
        warp::shuffle_up(lane, by),
        warp::shuffle_down(lane, by),
        warp::shuffle_xor(lane, by),
    ];
    out.set(thread::index(), heard);
}

#[kernel]
pub fn block_sums(x: &[u32], sums: Out<u32>) {
    for (i, sum) in sums.owned() {
        *sum = block::reduce(x[i], |a, b| a + b);
    }
}

/// Every thread adds to the first sum. Those that `stay` also run collectives, and add the results to the others.
#[kernel]
pub fn collect_some(stay: &[u8], all: Sum<f32>, met: Sum<[u32; 2]>, bins: Cells<warpsmith::Tally>) {
    all.add(0.5);
    if stay[thread::index()] == 0 {
        return;
    }
    met.add([
        block::sync_count(true) as u32,
        warp::ballot(true).count_ones(),
    ]);
    bins.by_block(shared![Tally; 40], |own| {
        own.add(thread::index_in_block() % 40, 1f32)
    });
}

/// Threads with no element skip the first collective and go on to the second.
#[kernel]
pub fn two_block_sums(first: Out<u32>, second: Out<u32>) {
    for (_, sum) in first.owned() {
        *sum = block::reduce(1, |a, b| a + b);
    }
    for (_, sum) in second.owned() {
        *sum = block::reduce(2, |a, b| a + b);
    }
}

/// A thread that skips an element reaches the same collective in its next iteration.
#[kernel]
pub fn sum_unless_zero(x: &[u32], sums: Out<u32>) {
    for (i, sum) in sums.owned() {
        if x[i] == 0 {
            continue;
        }
        *sum = block::reduce(x[i], |a, b| a + b);
    }
}

/// Its barriers need a run-time check, but it uses all the shared memory, so the check can have none.
#[kernel(block = 64)]
pub fn fill_shared_memory(out: Cells<u32>) {
    let (words, t) = (shared![u32; 12288], thread::index_in_block());
    let mut i = t;
    while i < out.len() {
        words.set(i, i as u32);
        block::sync();
        i += 64;
    }
    block::sync();
    out.set(t, words.get(63 - t));
}

/// Waits for a flag that the first thread sets, unless `which` makes it panic.
#[kernel]
pub fn wait_with_patience(flags: Cells<u32>, which: usize, patience: u64) {
    if thread::index() == 0 {
        flags.atomic(which).store(1);
    }
    for _ in 0..patience {
        if flags.atomic(0).load() != 0 {
            break;
        }
    }
}

#[kernel]
pub fn shuffle_then_sync(out: Out<u32>) {
    for (i, out) in out.owned() {
        *out = warp::shuffle(i as u32, 0);
    }
    block::sync();
}

#[kernel(cooperative, block = 32)]
pub fn desert_grid(blocks: usize) {
    if block::index() < blocks {
        grid::sync();
    }
}

/// The first `active` threads of the launch read their twin's slot in the first block, whose threads have by then
/// returned or, if `fail`, panicked.
#[kernel(block = 32, cluster = 2)]
pub fn read_first_block(active: usize, fail: bool, out: Cells<u32>) {
    let (slots, t) = (shared![u32; 32], thread::index_in_block());
    slots.set(t, 100 * cluster::rank() as u32 + t as u32);
    cluster::sync();
    if thread::index() >= active {
        return;
    }
    block::sync();
    assert!(!fail || cluster::rank() != 0, "the first block fails");
    if fail {
        // The first block is long gone when this ends.
        cluster::sync();
    }
    out.set(thread::index(), slots.in_block(0).get(t));
}

/// `x[i]` fails past the end, and the others then iterate on slots that nobody fills.
#[kernel(block = 64)]
pub fn converge(x: &[f32], steps: Out<u32>) {
    for (i, steps) in steps.lockstep() {
        let (mut value, mut count) = (x[i], 0u32);
        while block::reduce(value, |a, b| a + b).abs() > 1e-3 {
            (value, count) = (value * 0.5, count.wrapping_add(1));
        }
        steps.into_iter().for_each(|steps| *steps = count);
    }
}

/// A bad key makes a thread panic while it holds the lock.
#[kernel]
pub fn count_under_lock(lock: Cells<u32>, keys: &[u32], table: Cells<u32>) {
    for i in grid::stride(keys.len()) {
        while lock.atomic(0).ordering(Acquire).swap(1) != 0 {}
        table.set(keys[i] as usize, table.get(keys[i] as usize) + 1);
        lock.atomic(0).ordering(Release).store(0);
    }
}

#[inline(never)]
fn wait_for(flag: &AtomicU32) {
    while flag.load(Relaxed) == 0 {
        core::hint::spin_loop();
    }
}

/// The last thread would set the flag that the others wait for.
#[kernel]
pub fn wait_in_a_call(flags: &[AtomicU32], which: usize) {
    match thread::index() + 1 == grid::threads() {
        true => flags[which].store(1, Relaxed),
        false => wait_for(&flags[0]),
    }
}

/// Kernels in which the first thread sets a flag, unless `which` makes it panic, and the second waits for it in a loop
/// that resembles one that always ends. `most` is `u32::MAX`.
macro_rules! waits {
    (|$is_set:ident, $cell:ident, $most:ident| $($name:ident $body:block)*) => {$(
        #[kernel]
        #[allow(unused_variables)]
        pub fn $name(flags: Cells<u32>, which: usize, $most: u32) {
            let ($is_set, $cell) = (|| flags.atomic(0).load() != 0, flags.atomic(1));
            match thread::index() {
                0 => flags.atomic(which).store(1),
                _ => $body,
            }
        }
    )*};
}

waits! { |is_set, cell, most|
    wait_in_wrapping_search {
        let (mut low, mut high) = (0u32, most);
        while low < high {
            let middle = low.wrapping_add(high) / 2;
            if is_set() { high = middle } else { low = middle + 1 }
        }
    }
    wait_in_stalling_search {
        let (mut low, mut high) = (0, most);
        while low < high {
            let middle = low + (high - low) / 2;
            if is_set() { high = middle } else { low = middle }
        }
    }
    wait_in_spoilt_retry {
        cell.update(|old| {
            if !is_set() {
                cell.add(1);
            }
            old
        });
    }
    wait_around_retry {
        while !is_set() {
            cell.update(|old| old.wrapping_mul(3));
        }
    }
    wait_by_steps_of_zero {
        let mut waited = 0;
        while waited < 1000 && !is_set() {
            cell.add(1);
            waited += !most;
        }
    }
    wait_by_steps_past_the_end {
        let mut waited = 0u32;
        while waited != 1 << 20 && !is_set() {
            cell.add(waited);
            waited = waited.wrapping_add(3);
        }
    }
    wait_in_two_states {
        let mut is_second = most % 2 == 1;
        loop {
            if !is_second && cell.compare_exchange(7, 8).is_ok() || is_second && is_set() {
                break;
            }
            is_second = cell.add(2) % 4 == 0;
        }
    }
    wait_to_panic {
        loop {
            assert!(!is_set(), "it is set");
        }
    }
}

/// Finds each key's place among the `sorted` cells with both usual middles, and keeps the highest place.
#[kernel]
pub fn search_and_retry(sorted: Cells<u32>, highest: Cells<u32>, places: Out<[usize; 2]>) {
    for (key, places) in places.owned() {
        let search = |middle_of: fn(usize, usize) -> usize| {
            let (mut low, mut high) = (0, sorted.len());
            while low < high {
                let middle = middle_of(low, high);
                match (sorted.get(middle) as usize) < key {
                    true => low = middle + 1,
                    false => high = middle,
                }
            }
            low
        };
        *places = [search(|a, b| (a + b) / 2), search(|a, b| a + (b - a) / 2)];
        let cell = highest.atomic(0).ordering(Release);
        cell.update(|old| old.max(places[0] as u32));
    }
}

static RUNS: AtomicU32 = AtomicU32::new(10);

/// Counts its runs, and then panics if `out` is empty.
#[kernel(block = 1)]
pub fn count_runs(out: Cells<u32>) {
    out.set(0, RUNS.fetch_add(1, Relaxed));
}
