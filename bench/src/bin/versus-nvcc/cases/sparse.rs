//! The kernels of `sparse.cu`.

use fastrand::Rng;
use warpsmith_twins::sparse::{self as twins, CsrArguments};

use super::inputs::{below, bytes, floats, ints, sparse_rows, words};
use super::{linear, uneven};
use crate::duel::{Duel, Outcome};

pub fn pagerank(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 16));
    let [starts, sources] = sparse_rows(n, 1..=40);
    let (starts, sources) = (device.upload(&starts)?, device.upload(&sources)?);
    let shares = device.upload(&floats(3, n))?;
    duel.run(
        linear(n),
        vec![0.0f32; n],
        |grid, ranks| {
            twins::pagerank::launch(device, grid, &starts, &sources, &shares, 0.15, 0.85, ranks)
        },
        |ranks| {
            values![
                &starts, &sources, &shares, 0.15f32, 0.85f32, ranks, n as i32
            ]
        },
    )
}

pub fn spmv_warps(duel: &Duel, n: usize) -> Outcome {
    let (device, rows) = (duel.device, uneven(n / 256));
    let [starts, columns] = sparse_rows(rows, 50..=500);
    let values = &device.upload(&floats(3, columns.len()))?;
    let (starts, columns) = (&device.upload(&starts)?, &device.upload(&columns)?);
    let x = device.upload(&floats(4, rows))?;
    let matrix = || CsrArguments {
        starts,
        columns,
        values,
    };
    duel.run(
        linear(32 * rows),
        vec![0.0f32; rows],
        |grid, y| twins::spmv_warps::launch(device, grid, matrix(), &x, y),
        |y| values![starts, columns, values, &x, y, rows as i32],
    )
}

pub fn lower_bound(duel: &Duel, n: usize) -> Outcome {
    let (device, mut keys, n) = (duel.device, words(1, uneven(n / 4)), n / 8);
    keys.sort_unstable();
    let (sorted, queries) = (device.upload(&keys)?, device.upload(&words(2, n))?);
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, places| twins::lower_bound::launch(device, grid, &sorted, &queries, places),
        |places| values![&sorted, keys.len() as i32, &queries, places, n as i32],
    )
}

pub fn scan_blocks(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 2));
    let counts = device.upload(&below(1, n, 100))?;
    duel.run(
        linear(n),
        vec![0u32; n],
        |grid, sums| twins::scan_blocks::launch(device, grid, &counts, sums),
        |sums| values![&counts, sums, n as i32],
    )
}

pub fn spmv_jagged(duel: &Duel, n: usize) -> Outcome {
    let (device, rows) = (duel.device, uneven((n / 16).min(1 << 23)));
    let lengths = Vec::from_iter((0..rows).map(|row| (60 - 52 * row / rows) as i32));
    let mut diagonals = vec![0];
    for k in 0..60 {
        diagonals.push(diagonals[k] + lengths.partition_point(|&length| length > k as i32) as i32);
    }
    let count = diagonals[60] as usize;
    let mut order = Vec::from_iter(0..rows as i32);
    Rng::with_seed(1).shuffle(&mut order);
    let columns = ints(below(2, count, rows));
    let (a, x) = (
        &device.upload(&floats(3, count))?,
        &device.upload(&floats(4, rows))?,
    );
    let (columns, diagonals) = (&device.upload(&columns)?, &device.upload(&diagonals)?);
    let (lengths, order) = (&device.upload(&lengths)?, &device.upload(&order)?);
    duel.run(
        linear(rows),
        vec![0.0f32; rows],
        |grid, y| {
            twins::spmv_jagged::launch(device, grid, a, columns, diagonals, lengths, order, x, y)
        },
        |y| values![a, columns, diagonals, lengths, order, x, y, rows as i32],
    )
}

pub fn hook_edges(duel: &Duel, n: usize) -> Outcome {
    // Most edges do an atomic operation on the one flag, and those take turns.
    let n = n.min(1 << 26);
    let (device, count, nodes) = (duel.device, uneven(n), n / 8);
    let edges = device.upload(below(1, 2 * count, nodes).as_chunks::<2>().0)?;
    let start = below(2, nodes, 5);
    let labels = device.upload(&start)?;
    duel.run(
        linear(n / 8),
        (start, vec![0u32]),
        |grid, (next, flag)| twins::hook_edges::launch(device, grid, &edges, &labels, next, flag),
        |(next, flag)| values![&edges, count as i32, &labels, next, flag],
    )
}

/// Each vertex has edges to about a third of the next sixty.
pub fn count_triangles(duel: &Duel, n: usize) -> Outcome {
    // Most edges add to the one total, and those additions take turns.
    let nodes = uneven((n / 128).min(1 << 20)) as u32;
    let (device, mut random) = (duel.device, Rng::with_seed(1));
    let (mut starts, mut sources, mut targets) = (vec![0], Vec::new(), Vec::new());
    for u in 0..nodes {
        targets.extend((u + 1..nodes).take(60).filter(|_| random.u8(..3) == 0));
        sources.resize(targets.len(), u);
        starts.push(targets.len() as u32);
    }
    let (edges, starts) = (targets.len(), device.upload(&starts)?);
    let (sources, targets) = (device.upload(&sources)?, device.upload(&targets)?);
    duel.run(
        linear(edges),
        vec![0u64],
        |grid, total| {
            twins::count_triangles::launch(device, grid, &starts, &sources, &targets, total)
        },
        |total| values![&starts, &sources, &targets, edges as i32, total],
    )
}

/// Half of the nodes have a colour already.
pub fn colour_round(duel: &Duel, n: usize) -> Outcome {
    let (device, n) = (duel.device, uneven(n / 4));
    let [starts, edges] = sparse_rows(n, 2..=14).map(ints);
    let (starts, edges) = (&device.upload(&starts)?, &device.upload(&edges)?);
    let ranks = &device.upload(&words(3, n))?;
    let old = Vec::from_iter(bytes(4, n).iter().map(|x| (x % 8).saturating_sub(3)));
    let old = &device.upload(&old)?;
    duel.run(
        linear(n),
        vec![0u8; n],
        |grid, next| twins::colour_round::launch(device, grid, starts, edges, ranks, old, 5, next),
        |next| values![starts, edges, ranks, old, 5u8, next, n as i32],
    )
}

/// The table is five eighths full, and has half of the queries.
pub fn hash_lookup(duel: &Duel, n: usize) -> Outcome {
    let (device, capacity, n) = (duel.device, n / 2, uneven(n / 2));
    let (mut keys, mut values, count) = (vec![0u64; capacity], vec![0; capacity], capacity / 8 * 5);
    let key_of = |i: u32| (u64::from(i) + 1) * 0x1_0000_0fb5;
    for i in 0..count as u32 {
        let mut slot = twins::mix(key_of(i)) as usize % capacity;
        while keys[slot] != 0 {
            slot = (slot + 1) % capacity;
        }
        (keys[slot], values[slot]) = (key_of(i), i as i32);
    }
    let (keys, values) = (device.upload(&keys)?, device.upload(&values)?);
    let queries = Vec::from_iter(below(1, n, 2 * count).into_iter().map(key_of));
    let queries = device.upload(&queries)?;
    duel.run(
        linear(n),
        vec![0i32; n],
        |grid, out| twins::hash_lookup::launch(device, grid, &keys, &values, &queries, out),
        |out| values![&keys, &values, capacity as i32, &queries, out, n as i32],
    )
}
