//! Kernels whose threads add to one result.

use core::sync::atomic::Ordering;

use warpsmith::prelude::*;
use warpsmith::{AtomicInteger, AtomicNumber, Summand, fence};

#[kernel(instances(f32, f64, i32, u64, [f64; 2], [i32; 3]))]
pub fn sum<T: Summand>(terms: &[T], total: Sum<T>) {
    for i in grid::stride(terms.len()) {
        total.add(terms[i]);
    }
}

/// Element-wise, with two sums on the side.
#[kernel]
pub fn divide(by: &f32, values: Out<f32>, squares: Sum<f32>, count: Sum<u32>) {
    for (_, value) in values.owned() {
        assert!(*value >= 0.0);
        *value /= by;
        squares.add(*value * *value);
        count.add(1);
    }
}

#[kernel]
pub fn multiples(of: u32, below: usize, found: Append<u32>) {
    for i in grid::stride(below) {
        assert!(of > 0);
        if (i as u32).is_multiple_of(of) {
            found.push(i as u32);
        }
    }
}

#[kernel]
pub fn sum_items(items: Items<u32>, total: Sum<u32>) {
    for i in grid::stride(items.len()) {
        total.add(items[i]);
    }
}

/// Bin 0 gets each term directly, and bin 1 through the block's own tally. Bins 2 and 3 get it cut to
/// an `f32`, as that and as an `f64`.
#[kernel]
pub fn tally(terms: &[f64], bins: Cells<Tally>) {
    bins.by_block(shared![Tally; 4], |own| {
        for i in grid::stride(terms.len()) {
            bins.add(0, terms[i]);
            own.add(1, terms[i]);
            own.add(2, terms[i] as f32);
            own.add(3, f64::from(terms[i] as f32));
        }
    });
}

/// The cells are a sum, a minimum, a maximum, and the last value; `replaced` gets what that replaced.
#[kernel(instances(u32, i32, u64, i64, f32, f64))]
pub fn arithmetic<T: AtomicNumber>(values: &[T], cells: Cells<T>, replaced: Out<T>) {
    for (i, replaced) in replaced.owned() {
        cells.atomic(0).add(values[i]);
        cells.atomic(1).scope(Scope::System).min(values[i]);
        cells.atomic(2).ordering(Ordering::SeqCst).max(values[i]);
        *replaced = cells.atomic(3).swap(values[i]);
    }
}

#[kernel(instances(u32, i64))]
pub fn bitwise<T: AtomicInteger>(values: &[T], cells: Cells<T>) {
    for i in grid::stride(values.len()) {
        cells.atomic(0).and(values[i]);
        cells.atomic(1).or(values[i]);
        cells.atomic(2).xor(values[i]);
    }
}

/// Each thread adds one to a plain cell under a lock: first its block's, then the device's.
#[kernel]
pub fn locked(lock_and_count: Cells<u32>) {
    fn add(cells: Cells<u32, impl warpsmith::Place>, amount: u32, scope: Scope) {
        let lock = cells.atomic(0).scope(scope);
        while lock
            .ordering(Ordering::Acquire)
            .compare_exchange(0, 1)
            .is_err()
        {}
        cells.set(1, cells.get(1) + amount);
        fence(Ordering::Release, scope);
        lock.store(0);
    }
    let (own, leads) = (shared![u32; 2], thread::index_in_block() == 0);
    if leads {
        own.cast::<u64>().set(0, 0);
    }
    block::sync();
    add(own, 1, Scope::Block);
    block::sync();
    if leads {
        add(lock_and_count, own.get(1), Scope::Device);
    }
}
