//! Groups of lanes, and the outputs that groups own.

use warpsmith::prelude::*;

use crate::collectives::{Affine, FIRST, compose};
use crate::outputs::code;

/// The reduction, the two scans, the four shuffles and the two votes of the threads that stay.
#[kernel(instances(2, 8, 32))]
pub fn exchange<const N: usize>(stay: &[u8], maps: &[Affine], by: usize, out: Cells<[Affine; 8]>) {
    let i = thread::index();
    if stay[i] == 0 {
        return;
    }
    let map = maps[i];
    let results = [
        Lanes::<N>::reduce(map, compose),
        Lanes::<N>::inclusive_scan(map, compose),
        Lanes::<N>::exclusive_scan(FIRST, map, compose),
        Lanes::<N>::shuffle(map, by),
        Lanes::<N>::shuffle_up(map, by),
        Lanes::<N>::shuffle_down(map, by),
        Lanes::<N>::shuffle_xor(map, by),
        [
            Lanes::<N>::ballot(i.is_multiple_of(3)),
            Lanes::<N>::matching(i % 3),
        ],
    ];
    out.set(i, results);
}

/// Each group of eight passes a value round as many times as its row says, and then the block adds all up.
#[kernel(block = 64)]
pub fn loop_apart(rounds: &[u32], out: Cells<[u32; 2]>) {
    let (ring, i) = (shared![u32; 64], thread::index_in_block());
    let mut value = i as u32;
    for _ in 0..rounds[Lanes::<8>::index_in_grid()] {
        ring.set(i, Lanes::<8>::shuffle(value, i + 1));
        Lanes::<8>::sync();
        value = ring.get(i ^ 1);
        Lanes::<8>::sync();
    }
    let value = value + Lanes::<8>::reduce(value / 64, |a, b| a + b);
    out.set(i, [value, block::reduce(value, |a, b| a + b)]);
}

/// A thread whose `way` is 1 skips the collective of its group of four, and one with 2 that of its group of sixteen.
#[kernel]
pub fn skip_a_group(ways: &[u8], out: Cells<u32>) {
    let (way, mut sum) = (ways[thread::index()], 1);
    if way != 1 {
        sum = Lanes::<4>::reduce(sum, |a, b| a + b);
    }
    if way != 2 {
        sum = Lanes::<16>::reduce(sum, |a, b| a + b);
    }
    out.set(thread::index(), block::reduce(sum, |a, b| a + b));
}

/// Each chosen thread runs collectives over the lanes that are active together with it.
#[kernel]
pub fn active(chosen: &[u8], maps: &[Affine], from: usize, out: Out<[Affine; 6]>) {
    for (i, out) in out.owned() {
        if chosen[i] == 1 {
            let (group, map) = (Active::now(), maps[i]);
            *out = [
                [group.lanes(), (100 * group.threads() + group.rank()) as u32],
                group.reduce(map, compose),
                group.inclusive_scan(map, compose),
                group.exclusive_scan(FIRST, map, compose),
                group.shuffle(map, from),
                [group.ballot(i.is_multiple_of(3)), group.matching(i % 3)],
            ];
        }
    }
}

/// Takes tickets with one atomic for each group, and loops for as long as any lane of it has work.
#[kernel]
pub fn tickets(work: &[u32], counter: Cells<u32>, out: Out<[u32; 2]>) {
    for (i, out) in out.owned() {
        if work[i] > 0 {
            let (group, mut first, mut rounds) = (Active::now(), 0, 0);
            if group.rank() == 0 {
                first = counter.atomic(0).add(group.threads() as u32);
            }
            while group.any(rounds < work[i]) {
                rounds += 1;
            }
            if group.shuffle(i as u64, 0) > 7 {
                group.sync();
            }
            *out = [group.shuffle(first, 0) + group.rank() as u32 + 1, rounds];
        }
    }
}

/// Adds each cell's code, and then the row's sum of those, which also goes to `sums`.
#[kernel(instances(Lanes<4>, Warp, Block))]
pub fn rows<G: Group>(out: Out<u32, Per<G, EvenRows>>, sums: Out<u32, Per<G>>) {
    for (y, (mut row, total)) in out.owned().zip(sums.owned()) {
        let (mut sum, mut indices) = (0, G::stride(0..row.len()));
        for (x, cell) in row.iter_mut() {
            assert!(indices.next() == Some(x));
            *cell += code([x, y]);
            sum += *cell;
        }
        assert!(indices.next().is_none());
        let sum = G::reduce(sum, |a, b| a + b);
        for (_, cell) in row {
            *cell += sum;
        }
        if let Some(total) = total {
            *total += sum;
        }
    }
}

/// It has no collective operation, so the compiler may try to give it a wide (vectorised) entry.
#[kernel]
pub fn plain_rows(out: Out<u32, Per<Warp, EvenRows>>) {
    for (y, row) in out.owned() {
        for (x, cell) in row {
            *cell += code([x, y]);
        }
    }
}

#[kernel(instances(Lanes<8>, Block))]
pub fn tiles<G: Group>(out: Out<u32, Per<G, Tiles<4, 3>>>) {
    for ([left, top], tile) in out.owned() {
        for ([x, y], cell) in tile {
            *cell += code([left + x, top + y]);
        }
    }
}
