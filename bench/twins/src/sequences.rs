//! Sorting, merging, aligning and decoding sequences of keys, letters and bits.

use warpsmith::prelude::*;

/// Sorts each run of 256 keys with a block. In each round, a key finds its place by a binary search of the other half.
#[kernel(block = 256)]
pub fn merge_sort_runs(keys: Cells<u32>) {
    let (staged, t) = (shared![u32; 256], thread::index_in_block());
    staged.set(t, keys.get(thread::index()));
    block::sync();
    let mut size = 1;
    while size < 256 {
        let (key, is_right) = (staged.get(t), t & size != 0);
        let other = (t & !(size - 1)) ^ size;
        let (mut low, mut high) = (0, size);
        while low < high {
            let middle = (low + high) / 2;
            let probe = staged.get(other + middle);
            if probe < key || (is_right && probe == key) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        block::sync();
        staged.set((t & !size) + low, key);
        block::sync();
        size *= 2;
    }
    keys.set(thread::index(), staged.get(t));
}

/// Sorts each run of 256 keys by the four bits from `shift`, with a stable split for each bit.
#[kernel(block = 256)]
pub fn radix_split(keys: &[u32], shift: u32, out: Cells<u32>) {
    let (staged, counts) = (shared![u32; 256], shared![u32; 8]);
    let (t, mut key) = (thread::index_in_block(), keys[thread::index()]);
    for bit in shift..shift + 4 {
        let is_one = (key >> bit) & 1 == 1;
        let ones = warp::ballot(is_one);
        if warp::lane() == 0 {
            counts.set(warp::index(), ones.count_ones());
        }
        block::sync();
        let (mut before, mut total) = ((ones & warp::lanes_below()).count_ones(), 0);
        for other in 0..8 {
            total += counts.get(other);
            if other < warp::index() {
                before += counts.get(other);
            }
        }
        let place = if is_one {
            256 - total + before
        } else {
            t as u32 - before
        };
        staged.set(place as usize, key);
        block::sync();
        key = staged.get(t);
    }
    out.set(thread::index(), key);
}

/// Merges two sorted lists. Each thread finds its start on the merge path, and then takes eight keys.
#[kernel]
pub fn merge_path(a: &[u32], b: &[u32], merged: Out<u32, Chunks<8>>) {
    for (chunk, merged) in merged.owned() {
        let diagonal = 8 * chunk;
        let (mut low, mut high) = (diagonal.saturating_sub(b.len()), diagonal.min(a.len()));
        while low < high {
            let middle = (low + high) / 2;
            if a[middle] <= b[diagonal - 1 - middle] {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let (mut i, mut j) = (low, diagonal - low);
        for out in merged {
            if j == b.len() || (i < a.len() && a[i] <= b[j]) {
                *out = a[i];
                i += 1;
            } else {
                *out = b[j];
                j += 1;
            }
        }
    }
}

/// The best local alignment score of each read against `span` bases of the genome, with one thread for each.
#[kernel]
pub fn smith_waterman(
    reads: &[[u8; 32]],
    genome: &[u8],
    places: &[u32],
    span: usize,
    scores: Out<i32>,
) {
    for (i, score) in scores.owned() {
        let (read, place) = (reads[i], places[i] as usize);
        let (mut row, mut best) = ([0; 32], 0);
        for &base in &genome[place..place + span] {
            let (mut diagonal, mut left) = (0, 0);
            for (cell, &own) in row.iter_mut().zip(&read) {
                let paired: i32 = diagonal + if own == base { 2 } else { -1 };
                diagonal = *cell;
                left = paired.max(diagonal - 2).max(left - 2).max(0);
                *cell = left;
                best = best.max(left);
            }
        }
        *score = best;
    }
}

/// Decodes a column of indices into a dictionary, which are packed with `bits` bits each, fewer than 32.
#[kernel]
pub fn unpack_column(packed: &[u32], bits: usize, dictionary: &[i64], column: Out<i64>) {
    for (i, value) in column.owned() {
        let (word, shift) = (i * bits / 32, i * bits % 32);
        let mut code = packed[word] >> shift;
        if shift + bits > 32 {
            code |= packed[word + 1] << (32 - shift);
        }
        *value = dictionary[(code & ((1 << bits) - 1)) as usize];
    }
}

/// Where a reader of CSV is in a line.
#[derive(Clone, Copy)]
enum Reading {
    Start,
    Bare,
    Quoted,
    Closed,
}

/// Counts the fields of each line of CSV, and the bytes of their contents once quotes are removed.
#[kernel]
pub fn count_fields(text: &[u8], starts: &[u32], counts: Out<[u16; 2]>) {
    for (i, counts) in counts.owned() {
        let (mut state, mut fields, mut bytes) = (Reading::Start, 1, 0);
        for &letter in &text[starts[i] as usize..starts[i + 1] as usize] {
            state = match (state, letter) {
                (Reading::Start, b'"') => Reading::Quoted,
                (Reading::Quoted, b'"') => Reading::Closed,
                (Reading::Quoted, _) | (Reading::Closed, b'"') => {
                    bytes += 1;
                    Reading::Quoted
                }
                (_, b',') => {
                    fields += 1;
                    Reading::Start
                }
                _ => {
                    bytes += 1;
                    Reading::Bare
                }
            };
        }
        *counts = [fields, bytes];
    }
}
