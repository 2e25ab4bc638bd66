//! Votes, reductions and scans over a warp and a block.

use warpsmith::prelude::*;

/// The map `x -> a * x + b`. Composing them is associative but not commutative, so order shows.
pub type Affine = [u32; 2];

pub fn compose([a, b]: Affine, [c, d]: Affine) -> Affine {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

pub const FIRST: Affine = [3, 5];

/// For the warp and then the block: the reduction, the inclusive scan and the exclusive scan.
#[kernel]
pub fn combine(maps: &[Affine], out: Out<[[Affine; 3]; 2]>) {
    for (i, out) in out.lockstep() {
        let map = maps[i];
        let results = [
            [
                warp::reduce(map, compose),
                warp::inclusive_scan(map, compose),
                warp::exclusive_scan(FIRST, map, compose),
            ],
            [
                block::reduce(map, compose),
                block::inclusive_scan(map, compose),
                block::exclusive_scan(FIRST, map, compose),
            ],
        ];
        out.into_iter().for_each(|out| *out = results);
    }
}

/// The same test on both sides of the votes, which tempts a compiler to copy them.
#[kernel(block = 96)]
pub fn votes(keys: &[u64], out: Cells<[u32; 9]>) {
    let (i, inside) = (thread::index(), thread::index() < keys.len());
    let key = if inside { keys[i] } else { u64::MAX };
    let odd = key % 2 == 1;
    let results = [
        warp::ballot(odd),
        warp::any(odd).into(),
        warp::all(odd).into(),
        warp::matching(key),
        warp::matching_bits::<1>(key as u32),
        warp::matching_bits::<4>(key as u32),
        block::sync_count(odd) as u32,
        block::sync_any(odd).into(),
        block::sync_all(odd).into(),
    ];
    if inside {
        out.set(i, results);
    }
}

#[kernel(block = 32)]
pub fn reverse_in_warp(values: Out<u32>) {
    let slots = shared![u32; 32];
    for (_, value) in values.owned() {
        slots.set(warp::lane(), *value);
        warp::sync();
        *value = slots.get(31 - warp::lane());
        warp::sync();
    }
}

/// Two fixed arrays, and the launch's memory as 3 bytes and then groups of four floats.
#[kernel(block = 32)]
pub fn dynamic_regions(groups: usize, out: Out<[f64; 2]>) {
    let (t, doubles) = (thread::index_in_block(), shared![f64; 4]);
    let (bytes, quads) = dynamic_shared::<u8>().split_off::<crate::elementwise::Quad>(3);
    if t < 3 {
        bytes.set(t, t as u8 + 1);
    }
    if t < 4 {
        doubles.set(t, t as f64 + 0.5);
    }
    for i in (t..groups).step_by(32) {
        quads.set(i, crate::elementwise::Quad([i as f32; 4]));
    }
    block::sync();
    for (_, out) in out.owned() {
        let total = (0..3).map(|i| f64::from(bytes.get(i))).sum::<f64>()
            + (0..4).map(|i| doubles.get(i)).sum::<f64>()
            + (0..4 * groups)
                .map(|i| f64::from(quads.cast::<f32>().get(i)))
                .sum::<f64>();
        *out = [total, quads.len() as f64];
    }
}
