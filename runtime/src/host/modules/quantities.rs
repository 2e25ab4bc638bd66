//! Computes the quantities, such as lengths and block sizes, on which the conditions of a kernel's faster entries
//! depend.

use std::prelude::rust_2024::*;

use warpsmith_abi::condition::{Field, Operator, Polynomial, Quantity, Values};
use warpsmith_ptx::Parameter;

use crate::host::backend::config::Shape;
use crate::host::context::Draft;

/// A kernel's quantities, grouped by their source, each with its index in `values`. The values are kept between
/// launches, so that a change can be detected.
#[derive(Default)]
pub struct Quantities {
    pub values: Values,
    fields: Vec<(u8, Place)>,
    /// Where each buffer's address is in the parameter bytes. The quantity is that buffer's size.
    buffers: Vec<(u8, Place)>,
    /// The second number selects a launch value: 0 to 2 the block's extents, 3 to 5 the grid's, and 6 the shared
    /// bytes.
    extents: Vec<(u8, usize)>,
    derived: Vec<(u8, Operator, [Polynomial; 2])>,
}

/// Where a number is in the parameter bytes.
#[derive(Clone, Copy)]
struct Place {
    start: usize,
    mask: u64,
}

impl Place {
    #[inline]
    fn read(self, bytes: &[u8]) -> u64 {
        let word = bytes[self.start..].first_chunk();
        u64::from_le_bytes(*word.expect("the hidden parameters come after it")) & self.mask
    }
}

impl Quantities {
    pub fn new(quantities: &[Quantity], parameters: &[Parameter]) -> Self {
        let place = |field: Field| Place {
            start: parameters[field.parameter].offset + field.offset,
            mask: u64::MAX >> (64 - 8 * field.bytes),
        };
        let mut all = Self::default();
        for (i, quantity) in (0..).zip(quantities.iter().cloned()) {
            match quantity {
                Quantity::Field(field) => all.fields.push((i, place(field))),
                Quantity::Bytes(parameter) => {
                    let (offset, bytes) = (0, size_of::<u64>());
                    all.buffers.push((
                        i,
                        place(Field {
                            parameter,
                            offset,
                            bytes,
                        }),
                    ));
                }
                Quantity::Block(axis) => all.extents.push((i, axis)),
                Quantity::Grid(axis) => all.extents.push((i, 3 + axis)),
                Quantity::SharedBytes => all.extents.push((i, 6)),
                Quantity::Binary(operator, a, b) => all.derived.push((i, operator, [a, b])),
            }
        }
        all
    }

    /// Reads the quantities that come from the parameters, and returns whether any has changed.
    #[inline]
    pub fn read(
        &mut self,
        Draft {
            bytes, accesses, ..
        }: &Draft,
    ) -> bool {
        let mut has_changed = false;
        for &(i, place) in &self.fields {
            has_changed |= self.values.set(i, place.read(bytes));
        }
        for &(i, place) in &self.buffers {
            let (address, spans) = (place.read(bytes), accesses.iter().map(|access| access.span));
            let sizes = spans
                .filter(|span| span.start == address)
                .map(|span| span.end - span.start);
            has_changed |= self.values.set(i, sizes.max().unwrap_or(0));
        }
        has_changed
    }

    /// Computes the remaining quantities for a launch of this shape. Returns `None` if one overflows.
    #[inline]
    pub fn complete(
        &mut self,
        Shape { block, grid }: Shape,
        shared_bytes: usize,
    ) -> Option<&Values> {
        let [a, b, c, x, y, z] =
            [block[0], block[1], block[2], grid[0], grid[1], grid[2]].map(u64::from);
        let extents = [a, b, c, x, y, z, shared_bytes as u64];
        for &(i, place) in &self.extents {
            self.values.set(i, extents[place]);
        }
        for (i, operator, operands) in &self.derived {
            self.values.derive(*i, *operator, operands)?;
        }
        Some(&self.values)
    }
}
