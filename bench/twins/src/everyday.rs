//! Work on tables, graphs, bytes and images, as a user would write it from the guide.

use warpsmith::prelude::*;

/// Inserts keys other than 0 into a set with linear probing, whose size is a power of two. A key evicts a smaller one,
/// so the table does not depend on the order of the threads.
#[kernel]
pub fn ordered_insert(keys: &[u32], table: Cells<u32>) {
    let Some(&(mut key)) = keys.get(thread::index()) else {
        return;
    };
    let mask = table.len() - 1;
    let mut slot = (key.wrapping_mul(0x9e37_79b1) >> 4) as usize & mask;
    while key != 0 {
        let seen = table.atomic(slot).load();
        if seen == key {
            break;
        }
        if seen < key {
            if table.atomic(slot).compare_exchange(seen, key).is_err() {
                continue;
            }
            key = seen;
        }
        slot = (slot + 1) & mask;
    }
}

/// An edge of a graph.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Road {
    /// The node that it leads to.
    pub to: u32,
    /// Its weight.
    pub length: u32,
}

/// A round of Bellman-Ford, which marks the nodes that it brings closer. `u32::MAX` means that a node is unreached.
#[kernel]
pub fn shorten_paths(
    starts: &[u32],
    roads: &[Road],
    distances: &[u32],
    next: Cells<u32>,
    changed: Cells<u8>,
) {
    let node = thread::index();
    if node >= distances.len() || distances[node] == u32::MAX {
        return;
    }
    for road in &roads[starts[node] as usize..starts[node + 1] as usize] {
        let (to, distance) = (road.to as usize, distances[node] + road.length);
        if distance < distances[to] {
            next.atomic(to).min(distance);
            changed.set(to, 1);
        }
    }
}

/// A point of a cloud.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Point {
    /// Where it is.
    pub position: [f32; 3],
    /// Its packed colour.
    pub colour: u32,
}

/// Projects points with a 3 x 4 matrix. Each pixel keeps the depth of its nearest point above that point's colour.
#[kernel]
pub fn splat_points(points: &[Point], camera: [[f32; 4]; 3], frame: TensorCells<u64, 2>) {
    for i in grid::stride(points.len()) {
        let Point {
            position: [x, y, z],
            colour,
        } = points[i];
        let [u, v, depth] = camera.map(|row| row[0] * x + row[1] * y + row[2] * z + row[3]);
        if depth <= 0.0 {
            continue;
        }
        let (x, y) = ((u / depth).floor() as i32, (v / depth).floor() as i32);
        let pixel = [x as usize, y as usize];
        if x >= 0 && y >= 0 && frame.contains(pixel) {
            frame
                .atomic(pixel)
                .min(u64::from(depth.to_bits()) << 32 | u64::from(colour));
        }
    }
}

/// Converts a video frame, whose chroma has half the width and height, with the coefficients of BT.601.
#[kernel]
pub fn nv12_to_rgba(luma: Tensor<u8, 2>, chroma: Tensor<[u8; 2], 2>, rgba: Out<[u8; 4], Dense<2>>) {
    let to_byte = |fixed: i32| ((fixed + 128) >> 8).clamp(0, 255) as u8;
    for ([x, y], pixel) in rgba.owned() {
        let [u, v] = chroma[[x / 2, y / 2]].map(|n| i32::from(n) - 128);
        let c = 298 * (i32::from(luma[[x, y]]) - 16);
        let [r, g, b] = [c + 409 * v, c - 100 * u - 208 * v, c + 516 * u].map(to_byte);
        *pixel = [r, g, b, 255];
    }
}

fn digit(six: u8) -> u8 {
    match six {
        0..26 => b'A' + six,
        26..52 => b'a' + six - 26,
        52..62 => b'0' + six - 52,
        62 => b'+',
        _ => b'/',
    }
}

/// Base64 with padding, with a thread for each three bytes.
#[kernel]
pub fn base64_encode(bytes: &[u8], text: Out<u8, Chunks<4>>) {
    for (i, letters) in text.owned() {
        let group = &bytes[3 * i..bytes.len().min(3 * i + 3)];
        let word = (0..3).fold(0, |word, k| {
            word << 8 | group.get(k).map_or(0, |&byte| u32::from(byte))
        });
        for (k, letter) in letters.iter_mut().enumerate() {
            *letter = if k <= group.len() {
                digit((word >> (18 - 6 * k) & 63) as u8)
            } else {
                b'='
            };
        }
    }
}

/// The CRC-32 of each packet, from a table that each block builds in shared memory.
#[kernel(block = 256)]
pub fn crc32_packets(bytes: &[u8], starts: &[u32], sums: Out<u32>) {
    let (table, t) = (shared![u32; 256], thread::index_in_block());
    let step = |entry: u32, _| {
        if entry & 1 == 1 {
            0xedb8_8320 ^ (entry >> 1)
        } else {
            entry >> 1
        }
    };
    table.set(t, (0..8).fold(t as u32, step));
    block::sync();
    for (i, sum) in sums.owned() {
        let packet = &bytes[starts[i] as usize..starts[i + 1] as usize];
        *sum = !packet.iter().fold(!0u32, |crc, &byte| {
            table.get(usize::from(crc as u8 ^ byte)) ^ (crc >> 8)
        });
    }
}

/// A bit for each of the 24 pixels around each pixel, which is set if that one is darker.
#[kernel(block = (32, 8))]
pub fn census_transform(image: Tensor<u16, 2>, codes: Out<u32, Tiles<32, 8>>) {
    let staged = shared![u16; 36 * 12].shaped([36, 12]);
    let [x, y, _] = thread::position().map(|n| n as usize);
    for (corner, tile) in codes.owned() {
        for i in Block::stride(0..36 * 12) {
            let cell = [i % 36, i / 36];
            staged.set(cell, image.clamped(corner, cell.map(|n| n as isize - 2)));
        }
        block::sync();
        if tile.contains([x, y]) {
            let centre = staged.get([x + 2, y + 2]);
            let code = (0..5)
                .flat_map(|dy| (0..5).map(move |dx| [dx, dy]))
                .filter(|&step| step != [2, 2])
                .fold(0, |code, [dx, dy]| {
                    code << 1 | u32::from(staged.get([x + dx, y + dy]) < centre)
                });
            tile.set([x, y], code);
        }
        block::sync();
    }
}

/// Which sales count. Every bound is inclusive.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Filter {
    /// The first and the last day.
    pub days: [i32; 2],
    /// The least and the most discount.
    pub discounts: [i32; 2],
    /// The largest quantity.
    pub most_quantity: i32,
}

/// Adds price times discount to `total[0]`, over the rows of a table of sales that pass the filter.
#[kernel(block = 256)]
pub fn filtered_revenue(
    days: &[u16],
    discounts: &[u8],
    quantities: &[u8],
    prices: &[i32],
    filter: Filter,
    total: Cells<i64>,
) {
    let within = |[low, high]: [i32; 2], value: i32| (low..=high).contains(&value);
    let own: i64 = grid::stride(days.len())
        .into_iter()
        .filter(|&i| within(filter.days, days[i].into()))
        .filter(|&i| within(filter.discounts, discounts[i].into()))
        .filter(|&i| i32::from(quantities[i]) <= filter.most_quantity)
        .map(|i| i64::from(prices[i]) * i64::from(discounts[i]))
        .sum();
    let sum = block::reduce(own, |a, b| a + b);
    if thread::index_in_block() == 0 {
        total.atomic(0).add(sum);
    }
}

/// A pass of jump flooding: each pixel takes the nearest of the seeds that are known `jump` pixels away. A pixel that
/// knows no seed has -1.
#[kernel]
pub fn jump_flood(seeds: &[[i16; 2]], jump: i32, next: Cells<[i16; 2]>, width: i32, height: i32) {
    let [x, y, _] = thread::position_in_grid().map(|n| n as i32);
    if x >= width || y >= height {
        return;
    }
    let (mut best, mut least) = ([-1, -1], i32::MAX);
    for dy in -1..=1 {
        for dx in -1..=1 {
            let (px, py) = (x + dx * jump, y + dy * jump);
            if px < 0 || px >= width || py < 0 || py >= height {
                continue;
            }
            let seed = seeds[(py * width + px) as usize];
            let [sx, sy] = seed.map(i32::from);
            if sx < 0 {
                continue;
            }
            let distance = (sx - x).pow(2) + (sy - y).pow(2);
            if distance < least {
                (least, best) = (distance, seed);
            }
        }
    }
    next.set((y * width + x) as usize, best);
}

/// Counts samples in bins of one byte, four to a word, which stop at 255.
#[kernel]
pub fn saturating_histogram(samples: &[u32], bins: Cells<u32>) {
    for i in grid::stride(samples.len()) {
        let (word, shift) = ((samples[i] / 4) as usize, 8 * (samples[i] % 4));
        let mut seen = bins.atomic(word).load();
        while (seen >> shift) & 255 != 255 {
            match bins
                .atomic(word)
                .compare_exchange(seen, seen + (1 << shift))
            {
                Ok(_) => break,
                Err(found) => seen = found,
            }
        }
    }
}
