//! Views of tensors, cells with a shape, and the fields of records.

use warpsmith::prelude::*;

/// The clamped and the periodic neighbour of each cell.
#[kernel]
pub fn neighbours(input: Tensor<u32, 2>, step: [isize; 2], out: Out<[u32; 2], Dense<2>>) {
    for (position, out) in out.owned() {
        *out = [
            input.clamped(position, step),
            input.periodic(position, step),
        ];
    }
}

/// The elements that are nearest to positions from memory, after a step.
#[kernel]
pub fn nearest(input: Tensor<u32, 1>, positions: &[usize], step: isize, out: Out<u32>) {
    for (i, out) in out.owned() {
        *out = input.clamped([positions[i]], [step]);
    }
}

/// Copies a view of a tensor of rank 5.
#[kernel]
pub fn view(
    input: Tensor<u32, 5>,
    axes: [usize; 5],
    selected: [usize; 2],
    steps: [usize; 4],
    out: Out<u32, Dense<4>>,
) {
    let view = input
        .permuted(axes)
        .select(selected[0], selected[1])
        .step_by(steps);
    assert!(view.get(view.shape().map(|extent| extent - 1)).is_some());
    for (position, out) in out.owned() {
        *out = view[position];
    }
}

/// Transposes a plane of `out`, with a border of one cell left out, through shared memory.
#[kernel(block = (W, H), instances(<4, 3>))]
pub fn transpose_inside<const W: usize, const H: usize>(plane: usize, out: TensorCells<u32, 3>) {
    let staged = shared![u32; (W + 1) * H].shaped([W + 1, H]);
    let [x, y, _] = thread::position().map(|index| index as usize);
    let plane = out.select(2, plane);
    staged.set([x, y], plane.window([1, 1], [W, H]).get([x, y]));
    block::sync();
    plane.window([1, 1], [H, W]).set([y, x], staged.get([x, y]));
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Plain)]
pub struct Record {
    pub tag: u8,
    pub weight: f64,
    pub counts: [u32; 3],
}

/// Different threads change different fields of each record at once.
#[kernel]
pub fn change_fields(which: usize, records: Cells<Record>) {
    for i in grid::stride(3 * records.len()) {
        let (tags, weights) = (records.field(|r| &r.tag), records.field(|r| &r.weight));
        match i % 3 {
            0 => tags.set(i / 3, tags.get(i / 3) + 1),
            1 => weights.set(i / 3, i as f64),
            _ => _ = records.field(|r| &r.counts[which]).atomic(0).add(1),
        }
    }
}

#[kernel]
pub fn one_field(records: Cells<Record>) {
    let weights = records.field(|r| &r.weight);
    weights.set(thread::index(), 2.0 * weights.get(thread::index()));
}

#[kernel]
pub fn foreign_field(records: Cells<Record>) {
    records.field(|_| &7u32).set(0, 1);
}

#[kernel]
pub fn reshape(shape: [usize; 2], cells: Cells<u32>) {
    cells.shaped(shape).set([1, 2], 1);
}

/// Its body is too long for LLVM to unroll of its own accord.
#[kernel]
pub fn scatter_weights(places: &[[u32; 2]], weights: &[[u32; 3]], out: TensorCells<u32, 3>) {
    for i in grid::stride(places.len()) {
        let ([left, top], weights) = (
            places[i],
            weights[i].map(|weight| weight.wrapping_mul(weight)),
        );
        for y in 0..3 {
            for x in 0..3 {
                for z in 0..4 {
                    let cell = out.atomic([left as usize + x, top as usize + y, z]);
                    cell.add(weights[x].wrapping_mul(weights[y]));
                }
            }
        }
    }
}

/// Only the first passes of its long loop index the array.
#[kernel]
pub fn keep_the_first(out: Out<[u32; 2]>) {
    for (_, out) in out.owned() {
        let (mut first, mut x) = ([0u32; 4], out[0]);
        for pass in 0..3000 {
            x = x.wrapping_mul(x) ^ pass as u32;
            if let Some(kept) = first.get_mut(pass) {
                *kept = x;
            }
        }
        *out = [x, first.into_iter().fold(0, u32::wrapping_add)];
    }
}
