//! Graphs and sparse matrices, and the searches and the scan that build them.

use core::cmp::Ordering;

use warpsmith::prelude::*;

/// One round of PageRank, with one thread for each vertex. `sources` lists the edges into each, in CSR form.
#[kernel]
pub fn pagerank(
    starts: &[u32],
    sources: &[u32],
    shares: &[f32],
    base: f32,
    damping: f32,
    ranks: Out<f32>,
) {
    for (v, rank) in ranks.owned() {
        let mut sum = 0.0;
        for edge in starts[v]..starts[v + 1] {
            sum += shares[sources[edge as usize] as usize];
        }
        *rank = base + damping * sum;
    }
}

/// A matrix in compressed sparse rows.
#[derive(Parameter)]
pub struct Csr<'a> {
    /// Where each row starts, and where the last one ends.
    pub starts: &'a [u32],
    /// The column of each entry.
    pub columns: &'a [u32],
    /// The value of each entry.
    pub values: &'a [f32],
}

/// `y = A x`, with one warp for each row.
#[kernel(block = 256)]
pub fn spmv_warps(a: Csr, x: &[f32], y: Cells<f32>) {
    let row = thread::index() / 32;
    if row >= y.len() {
        return;
    }
    let (start, end) = (a.starts[row] as usize, a.starts[row + 1] as usize);
    let mut sum = 0.0;
    for j in (start + warp::lane()..end).step_by(32) {
        sum += a.values[j] * x[a.columns[j] as usize];
    }
    let sum = warp::reduce(sum, |a, b| a + b);
    if warp::lane() == 0 {
        y.set(row, sum);
    }
}

/// How many of the `sorted` keys are less than each query, by binary search.
#[kernel]
pub fn lower_bound(sorted: &[u32], queries: &[u32], places: Out<u32>) {
    for (i, place) in places.owned() {
        let query = queries[i];
        let (mut low, mut high) = (0, sorted.len());
        while low < high {
            let middle = (low + high) / 2;
            if sorted[middle] < query {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        *place = low as u32;
    }
}

/// The running sums within each run of 256 counts, by doubling steps in shared memory.
#[kernel(block = 256)]
pub fn scan_blocks(counts: &[u32], sums: Cells<u32>) {
    let (staged, t, i) = (shared![u32; 256], thread::index_in_block(), thread::index());
    let mut sum = if i < counts.len() { counts[i] } else { 0 };
    let mut distance = 1;
    while distance < 256 {
        staged.set(t, sum);
        block::sync();
        if t >= distance {
            sum += staged.get(t - distance);
        }
        block::sync();
        distance *= 2;
    }
    if i < counts.len() {
        sums.set(i, sum);
    }
}

/// `y = A x` for a matrix in jagged diagonals, whose rows are sorted by length.
#[kernel]
pub fn spmv_jagged(
    values: &[f32],
    columns: &[i32],
    diagonals: &[i32],
    lengths: &[i32],
    order: &[i32],
    x: &[f32],
    y: Cells<f32>,
) {
    let row = thread::index();
    if row < lengths.len() {
        let mut sum = 0.0;
        for k in 0..lengths[row] {
            let j = diagonals[k as usize] as usize + row;
            sum += values[j] * x[columns[j] as usize];
        }
        y.set(order[row] as usize, sum);
    }
}

/// One round of connected components: the ends of each edge take the smaller of their labels.
#[kernel]
pub fn hook_edges(edges: &[[u32; 2]], labels: &[u32], next: Cells<u32>, changed: Cells<u32>) {
    for e in grid::stride(edges.len()) {
        let [u, v] = edges[e].map(|end| end as usize);
        let (a, b) = (labels[u], labels[v]);
        if a == b {
            continue;
        }
        next.atomic(if a < b { v } else { u }).min(a.min(b));
        changed.atomic(0).or(1);
    }
}

fn common(a: &[u32], b: &[u32]) -> u32 {
    let (mut i, mut j, mut count) = (0, 0, 0);
    while i < a.len() && j < b.len() {
        match a[i].cmp(&b[j]) {
            Ordering::Less => i += 1,
            Ordering::Greater => j += 1,
            Ordering::Equal => (i, j, count) = (i + 1, j + 1, count + 1),
        }
    }
    count
}

/// Counts the triangles of a graph whose lists of neighbours are sorted, with one thread for each edge.
#[kernel]
pub fn count_triangles(starts: &[u32], sources: &[u32], targets: &[u32], total: Cells<u64>) {
    let neighbours =
        |v: u32| &targets[starts[v as usize] as usize..starts[v as usize + 1] as usize];
    let edge = thread::index();
    if edge < sources.len() {
        let count = common(neighbours(sources[edge]), neighbours(targets[edge]));
        if count > 0 {
            total.atomic(0).add(count.into());
        }
    }
}

/// One round of graph colouring: a node with no colour takes this one, unless such a neighbour outranks it.
#[kernel]
pub fn colour_round(
    starts: &[i32],
    edges: &[i32],
    ranks: &[u32],
    colours: &[u8],
    colour: u8,
    next: Out<u8>,
) {
    for (i, next) in next.owned() {
        if colours[i] != 0 {
            *next = colours[i];
            continue;
        }
        let is_outranked = edges[starts[i] as usize..starts[i + 1] as usize]
            .iter()
            .any(|&j| colours[j as usize] == 0 && ranks[j as usize] > ranks[i]);
        *next = if is_outranked { 0 } else { colour };
    }
}

/// Scrambles a key.
pub fn mix(mut key: u64) -> u64 {
    key = (key ^ (key >> 33)).wrapping_mul(0xff51_afd7_ed55_8ccd);
    key = (key ^ (key >> 33)).wrapping_mul(0xc4ce_b9fe_1a85_ec53);
    key ^ (key >> 33)
}

fn find_slot(keys: &[u64], key: u64) -> Option<usize> {
    let mask = keys.len() - 1;
    let mut slot = mix(key) as usize & mask;
    loop {
        match keys[slot] {
            0 => return None,
            found if found == key => return Some(slot),
            _ => slot = (slot + 1) & mask,
        }
    }
}

/// The value of each query in a table with linear probing, or -1. A key of zero marks an empty slot.
#[kernel]
pub fn hash_lookup(keys: &[u64], values: &[i32], queries: &[u64], out: Out<i32>) {
    for (i, out) in out.owned() {
        *out = find_slot(keys, queries[i]).map_or(-1, |slot| values[slot]);
    }
}
