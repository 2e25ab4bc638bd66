//! A kernel for each way of splitting an output. Each adds to it, which exposes a part visited twice or never.

use warpsmith::prelude::*;

/// A number that tells positions apart.
pub fn code<const D: usize>(position: [usize; D]) -> u32 {
    position
        .iter()
        .rev()
        .fold(1, |code, &x| code * 64 + x as u32)
}

#[kernel]
pub fn chunks(out: Out<u32, Chunks<3>>, firsts: Out<u32>) {
    for (i, (chunk, first)) in out.owned().zip(firsts.owned()) {
        *first += chunk[0];
        chunk.rotate_left(1);
        chunk[2] += i as u32;
    }
}

#[kernel]
pub fn even_rows(out: Out<u32, EvenRows>) {
    for (y, row) in out.owned() {
        for (x, element) in row.iter_mut().enumerate() {
            *element += code([x, y]);
        }
    }
}

#[kernel]
pub fn ragged_rows(out: Out<u32, RaggedRows>) {
    for (y, row) in out.owned() {
        for x in 0..row.len() {
            row.set(x, row.get(x) + code([x, y]));
        }
    }
}

#[kernel(instances(<1, 0>, <2, 0>, <3, 0>, <2, 1>, <3, 2>, <4, 1>, <5, 0>))]
pub fn interior<const D: usize, const HALO: usize>(out: Out<u32, Interior<D, HALO>>) {
    for (position, cell) in out.owned() {
        *cell += code(position);
    }
}

#[kernel]
pub fn planes(out: Out<u32, Planes<2, 3>>, sums: Out<u32, Dense<2>>) {
    for (position, (cells, sum)) in out.owned().zip(sums.owned()) {
        for (plane, cell) in (1..).zip(cells) {
            *cell += plane * code(position);
            *sum += *cell;
        }
    }
}

#[kernel]
pub fn strided(out: Out<u32, Strided<2>>) {
    for (position, cell) in out.owned() {
        *cell += code(position);
    }
}

/// The threads of a block take turns at the cells of its tile.
#[kernel]
pub fn tiles(beyond: usize, out: Out<u32, Tiles<4, 3>>) {
    for ([left, top], tile) in out.owned() {
        let [width, height] = tile.shape();
        for i in (thread::index_in_block()..width * height).step_by(block::threads()) {
            let [x, y] = [i % width, i / width];
            tile.set(
                [x + beyond, y],
                tile.get([x, y]) + code([left + x, top + y]),
            );
        }
        block::sync();
    }
}

/// Copies the transpose of the window of `input` that starts at `corner`.
#[kernel]
pub fn window(
    input: Tensor<u32, 2>,
    corner: [usize; 2],
    shape: [usize; 2],
    out: Out<u32, Dense<2>>,
) {
    let window = input.window(corner, shape).transposed();
    for (position, cell) in out.owned() {
        *cell = window[position];
    }
}

#[kernel]
pub fn every_other(input: &[u32], count: usize, out: Out<u32>) {
    let evens = Tensor::strided(input, [count], [2]);
    for (i, out) in out.owned() {
        *out = evens.get([i]).copied().unwrap_or(99);
    }
}

#[kernel]
pub fn scatter(places: &[u32], out: Cells<u32>) {
    for i in grid::stride(places.len()) {
        out.set(places[i] as usize, i as u32);
    }
}

#[kernel]
pub fn permuted(out: Out<u32, Permuted>) {
    for (i, out) in out.owned() {
        *out += i as u32 + 1;
    }
}

/// Adds to each cell its position's code, and the value of the cell `step` away, or 7 if there is no such cell.
#[kernel(instances(<1, 0>, <2, 1>, <3, 0>, <4, 1>))]
pub fn red_black<const D: usize, const HALO: usize>(
    step: [isize; D],
    out: Out<u32, RedBlack<D, HALO>>,
) {
    for (position, (cell, around)) in out.owned() {
        *cell += code(position) + around.get(step).unwrap_or(&7);
    }
}

#[kernel]
pub fn beyond_the_edge(out: Out<u32, RedBlack<2>>) {
    for (_, (cell, around)) in out.owned() {
        *cell = around[[2, -1]];
    }
}
