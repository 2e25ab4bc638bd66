//! The kernels that run between the matrix multiplies. Each changes a batch of rows in place.

use warpsmith::prelude::*;

use super::Activation;

/// [`Watch`] packs a row and a layer into one *mark*, as `row * MOST_LAYERS + layer`.
pub(super) const MOST_LAYERS: usize = 1 << 20;

/// Finds the first row in which a number is not finite. The results alone would not show it, since most
/// activations turn an infinity or a NaN back into a number.
#[derive(Clone, Copy, Parameter)]
pub struct Watch<'a> {
    /// The lowest mark, which packs a row and a layer, at which a value was not finite.
    pub(super) first: Cells<'a, u64>,
    /// The mark of this layer and of the batch's first row.
    pub(super) mark: u64,
}

impl Watch<'_> {
    #[inline(always)]
    fn check(self, row: usize, value: f32) -> f32 {
        if !value.is_finite() {
            (self.first.atomic(0)).min(self.mark + (row * MOST_LAYERS) as u64);
        }
        value
    }
}

/// Scales and shifts each column by its pair of `terms`, and then applies `activation`.
#[kernel]
pub fn activate(
    terms: &[[f32; 2]],
    activation: Activation,
    leak: f32,
    values: Out<f32>,
    watch: Watch,
) {
    for (i, value) in values.owned() {
        let (row, [scale, shift]) = (i / terms.len(), terms[i % terms.len()]);
        let x = watch.check(row, *value * scale + shift);
        *value = watch.check(row, activation.of(x, leak));
    }
}

/// Gives each row a mean of 0 and a variance of 1, and then scales and shifts each column by its `terms`.
#[kernel(block = 256)]
pub fn layer_norm(terms: &[[f32; 2]], epsilon: f32, values: Cells<f32>, watch: Watch) {
    for row in rows(values, terms.len()) {
        // A second pass corrects the rounding of the mean, which matters when the mean is far larger than the
        // spread.
        let rough = row.mean(|x| x);
        let rest = row.mean(|x| x - rough);
        let centred = |x: f32| x - rough - rest;
        let variance = watch.check(row.index, row.mean(|x| centred(x) * centred(x)));
        let per_deviation = (variance + epsilon).rsqrt();
        row.update(watch, |column, x| {
            let [scale, shift] = terms[column];
            centred(x) * per_deviation * scale + shift
        });
    }
}

/// Turns each row into probabilities, or their logarithms.
#[kernel(block = 256)]
pub fn softmax(width: usize, as_logarithms: bool, values: Cells<f32>, watch: Watch) {
    for row in rows(values, width) {
        // Subtracting the largest value keeps `exp` from overflowing.
        let largest = row.fold(f32::NEG_INFINITY, |x| x, f32::max);
        let sum = row.fold(0.0, |x| (x - largest).exp(), |a, b| a + b);
        row.update(watch, |_, x| match as_logarithms {
            true => x - largest - sum.ln(),
            false => (x - largest).exp() / sum,
        });
    }
}

/// A row that a warp works on together. Each lane touches only every 32nd column.
#[derive(Clone, Copy)]
struct Row<'a> {
    index: usize,
    cells: Cells<'a, f32>,
}

/// The rows that this warp works on, in a grid-stride loop over warps.
#[inline(always)]
fn rows(values: Cells<'_, f32>, width: usize) -> impl Iterator<Item = Row<'_>> {
    let indices = thread::index() / warp::LANES..values.len() / width;
    (indices.step_by(grid::threads() / warp::LANES)).map(move |index| Row {
        index,
        cells: values.slice(index * width..(index + 1) * width),
    })
}

impl Row<'_> {
    #[inline(always)]
    fn columns(self) -> impl Iterator<Item = usize> {
        (warp::lane()..self.cells.len()).step_by(warp::LANES)
    }

    #[inline(always)]
    fn fold(self, none: f32, term: impl Fn(f32) -> f32, combine: impl Fn(f32, f32) -> f32) -> f32 {
        let terms = self.columns().map(|column| term(self.cells.get(column)));
        warp::reduce(terms.fold(none, &combine), &combine)
    }

    #[inline(always)]
    fn mean(self, term: impl Fn(f32) -> f32) -> f32 {
        self.fold(0.0, term, |a, b| a + b) / self.cells.len() as f32
    }

    #[inline(always)]
    fn update(self, watch: Watch, change: impl Fn(usize, f32) -> f32) {
        for column in self.columns() {
            let value = change(column, self.cells.get(column));
            self.cells.set(column, watch.check(self.index, value));
        }
    }
}
