//! Kernels that qualify for each of the faster entries, and patterns that those entries must not break.

use warpsmith::prelude::*;

/// Its result does not depend on which thread has which element, so the compiler may reassign them.
#[kernel]
pub fn tripled(x: &[u8], out: Out<u8>) {
    for (i, out) in out.owned() {
        *out = x[i].wrapping_mul(3) ^ i as u8;
    }
}

/// Its result depends on which thread has which element, so the compiler must not reassign them.
#[kernel]
pub fn owners(out: Out<u32>) {
    for (_, out) in out.owned() {
        *out = thread::index() as u32;
    }
}

/// The two loads look like neighbours to LLVM 22, which takes the size of one element for that of the other.
#[kernel]
pub fn once_and_twice(x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        *out = x[i] + 1000 * x[2 * i];
    }
}

/// A load of 16 bytes would read past the end of `x`.
#[kernel]
pub fn three_of_four(x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        *out = x[4 * i] + x[4 * i + 1] * x[4 * i + 2];
    }
}

/// The classic reduction, in a block whose size only the launch knows.
#[kernel]
pub fn tree_sums(x: &[u32], sums: Cells<u32>) {
    let (slots, t) = (shared![u32; 64], thread::index_in_block());
    slots.set(t, x[thread::index()]);
    let mut half = block::threads() / 2;
    while half > 0 {
        block::sync();
        if t < half {
            slots.set(t, slots.get(t) + slots.get(t + half));
        }
        half /= 2;
    }
    if t == 0 {
        sums.set(block::index(), slots.get(0));
    }
}

pub fn stepped_sum(start: usize, end: usize, step: usize) -> usize {
    let steps = (start..end).step_by(step);
    steps.fold(1, |sum, i| sum.wrapping_mul(31).wrapping_add(i))
}

#[kernel]
pub fn stepped_sums(ranges: &[[usize; 3]], out: Out<usize>) {
    for (i, out) in out.owned() {
        let [start, end, step] = ranges[i];
        *out = stepped_sum(start, end, step);
    }
}

pub fn casts(x: f64) -> [i64; 12] {
    macro_rules! each {
        ($($to:ty)*) => { [$(x as $to as i64, x as f32 as $to as i64),*] };
    }
    each!(u8 i16 u32 i32 u64 i64)
}

#[kernel]
pub fn cast_all(x: &[f64], out: Out<[i64; 12]>) {
    for (i, out) in out.owned() {
        *out = casts(x[i]);
    }
}

/// Indices that need more than 32 bits, with no memory behind them.
pub fn far_index(i: usize, width: usize) -> [usize; 3] {
    let at = (i + 3) * width + i;
    [at, at / (width + 1), (0..5).map(|k| (at + k) % 1000).sum()]
}

#[kernel]
pub fn far_indices(width: usize, out: Out<[usize; 3]>) {
    for (i, out) in out.owned() {
        *out = far_index(i, width);
    }
}

/// Walks `a..=b` both ways, whether or not it ends at the end of its type.
pub fn inclusive_sum(a: i8, b: i8, x: &[u32]) -> u32 {
    let mut sum = 1u32;
    for k in a..=b {
        sum = sum.wrapping_mul(31) ^ x[(i32::from(k) + 128) as usize];
    }
    for k in (a as u8..=b as u8).rev() {
        sum = sum.wrapping_mul(31) ^ x[usize::from(k)];
    }
    sum
}

#[kernel]
pub fn inclusive_sums(a: i8, x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        *out = inclusive_sum(a, i as i8, x);
    }
}

#[kernel]
pub fn window_sums(radius: i32, x: &[u32], out: Out<u32>) {
    for (i, out) in out.owned() {
        for k in -radius..=radius {
            *out += x[(i as i32 + radius + k) as usize];
        }
    }
}

/// Makes a row of Pascal's triangle in two arrays that change places. A block has a thread for each number.
#[kernel]
pub fn pascal(row: usize, out: Cells<u32>) {
    let (mut from, mut to) = dynamic_shared::<u32>().split_off::<u32>(row + 1);
    let t = thread::index_in_block();
    from.set(t, (t == 0).into());
    for _ in 0..row {
        block::sync();
        to.set(t, from.get(t) + if t > 0 { from.get(t - 1) } else { 0 });
        (from, to) = (to, from);
    }
    out.set(t, from.get(t));
}

/// The count of the shift is 0 only if `packed` is small.
#[kernel]
pub fn shifted_by_high_word(packed: u64, x: &[u64], out: Out<u64>) {
    for (i, out) in out.owned() {
        *out = x[i << (packed >> 32)] ^ packed;
    }
}

#[inline(never)]
fn index_and_threads() -> u32 {
    (thread::index() + 100_000 * grid::threads()) as u32
}

/// Depends on which thread has which element, but only through a function that it calls.
#[kernel]
pub fn owners_by_call(out: Out<u32>) {
    for (_, out) in out.owned() {
        *out = index_and_threads();
    }
}

/// The two minima are the same number only if `a` is at least `b`.
#[kernel]
pub fn two_minima(a: u32, b: u32, c: u32, x: &[u32], below: Cells<u32>, out: Out<u32>) {
    for (i, out) in out.owned() {
        if (i as u32) < a.wrapping_sub(b).min(c) {
            below.atomic(0).add(1);
        }
        for _ in (i64::from(a) - i64::from(b)).min(c.into())..20 {
            *out = out.wrapping_mul(3).wrapping_add(x[0]) ^ 5;
        }
    }
}

/// The loop's exit depends on a cell that other threads write, but only indirectly, through a branch.
#[kernel]
pub fn count_signals(n: u32, cells: Cells<u32>) {
    let mut seen = 0;
    while seen < n {
        if cells.get(0) != 0 {
            cells.set(1, seen);
            seen += 1;
        }
    }
}

/// The distance between the two loads is also part of `far`, which is computed and narrowed only after them.
#[kernel]
pub fn a_plane_apart(x: &[u32], width: usize, height: usize, out: Cells<u64>) {
    let i = thread::index();
    if i < out.len() {
        let pair = x[i] + 2 * x[i + width * height];
        let far = width * height + 5;
        out.set(i, u64::from(pair + far as u32 / (pair | 1)) ^ far as u64);
    }
}

/// The sum of `x` and the sum of its squares.
#[kernel(block = 32)]
pub fn moments(x: &[f32], totals: Cells<f32>) {
    let mut own = [0.0; 2];
    for i in grid::stride(x.len()) {
        own = [own[0] + x[i], own[1] + x[i] * x[i]];
    }
    let all = warp::reduce(own, |a, b| [a[0] + b[0], a[1] + b[1]]);
    if warp::lane() == 0 {
        totals.atomic(0).add(all[0]);
        totals.atomic(1).add(all[1]);
    }
}

/// Each thread reads one vector from shared memory twice, to get an index.
#[kernel(block = 32)]
pub fn staged_links(x: &[u32], out: Cells<u32>) {
    let (staged, t) = (shared![Vector<u32, 4>; 32], thread::index_in_block());
    staged.set(t, [1, 2, 3, t as u32].into());
    block::sync();
    let link = staged.get(t ^ 1)[3] + staged.get(t ^ 1)[..3].iter().sum::<u32>();
    out.set(t, x[link as usize]);
}
