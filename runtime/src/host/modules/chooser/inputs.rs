//! Fills the slots of the quantities that come straight from a launch, such as lengths and block sizes.

use std::mem::replace;
use std::prelude::rust_2024::*;

use warpsmith_abi::condition::{Field, Quantity};

use super::steps::Slot;
use crate::host::backend::config::Shape;
use crate::host::order::history::Access;

// The first slots have the same meaning in every kernel. After them comes one for each quantity.
const BLOCK: usize = 0;
const GRID: usize = 3;
const SHARED_BYTES: usize = 6;
const FIRST_QUANTITY: usize = 7;

/// The number of slots that are kept for the inputs.
pub fn slot_count(quantities: &[Quantity]) -> usize {
    FIRST_QUANTITY + quantities.len()
}

/// The slot of a quantity that is not computed from others.
pub fn slot_of(index: u8, quantity: &Quantity) -> Slot {
    (match *quantity {
        Quantity::Block(axis @ ..3) => BLOCK + axis,
        Quantity::Grid(axis @ ..3) => GRID + axis,
        Quantity::SharedBytes => SHARED_BYTES,
        Quantity::Field(_) | Quantity::Bytes(_) => FIRST_QUANTITY + usize::from(index),
        Quantity::Block(_) | Quantity::Grid(_) | Quantity::Binary(..) => {
            unreachable!("{quantity:?} is not an input")
        }
    }) as Slot
}

/// Stores the quantities that come from the launch's configuration.
#[inline]
pub fn set_launch(slots: &mut [i64], shape: &Shape, shared_bytes: usize) {
    let slots = &mut slots[..FIRST_QUANTITY];
    for axis in 0..3 {
        slots[BLOCK + axis] = shape.block[axis].into();
        slots[GRID + axis] = shape.grid[axis].into();
    }
    slots[SHARED_BYTES] = saturate(shared_bytes as u64);
}

/// The shape that [`set_launch`] has stored.
#[inline]
pub fn shape(slots: &[i64]) -> Shape {
    let slots = &slots[..FIRST_QUANTITY];
    let extents = |first: usize| [0, 1, 2].map(|axis| slots[first + axis] as u32);
    Shape {
        grid: extents(GRID),
        block: extents(BLOCK),
    }
}

#[inline]
fn saturate(value: u64) -> i64 {
    value.try_into().unwrap_or(i64::MAX)
}

/// The quantities that come from a kernel's parameters.
#[derive(Default)]
pub struct Inputs {
    fields: Vec<(Slot, Place)>,
    /// Where each buffer's address is in the parameter bytes. The quantity is that buffer's size.
    buffers: Vec<(Slot, Place)>,
}

/// Where a number is in the parameter bytes.
#[derive(Clone, Copy)]
struct Place {
    start: u32,
    mask: u64,
}

impl Place {
    #[inline]
    fn read(self, bytes: &[u8]) -> u64 {
        let start = self.start as usize;
        let word = bytes.get(start..start + 8).and_then(<[u8]>::first_chunk);
        u64::from_le_bytes(*word.expect("the hidden parameters come after it")) & self.mask
    }
}

impl Inputs {
    /// `offset_of` gives the offset in the parameter bytes of the parameter with an index.
    pub fn new(quantities: &[Quantity], offset_of: impl Fn(usize) -> usize) -> Self {
        let mut all = Self::default();
        for (index, quantity) in (0..).zip(quantities) {
            let (list, start, bytes) = match *quantity {
                Quantity::Field(Field {
                    parameter,
                    offset,
                    bytes,
                }) => (&mut all.fields, offset_of(parameter) + offset, bytes),
                Quantity::Bytes(parameter) => {
                    (&mut all.buffers, offset_of(parameter), size_of::<u64>())
                }
                Quantity::Block(_)
                | Quantity::Grid(_)
                | Quantity::SharedBytes
                | Quantity::Binary(..) => continue,
            };
            let place = Place {
                start: start.try_into().expect("parameters take at most 32 KiB"),
                mask: u64::MAX >> (64 - 8 * bytes),
            };
            list.push((slot_of(index, quantity), place));
        }
        all
    }

    /// Stores the quantities, and returns whether any has changed.
    #[inline]
    pub fn read(&self, slots: &mut [i64], bytes: &[u8], accesses: &[Access]) -> bool {
        let mut has_changed = false;
        let mut set = |slot: Slot, value: u64| {
            let value = saturate(value);
            has_changed |= replace(&mut slots[slot as usize], value) != value;
        };
        for &(slot, place) in &self.fields {
            set(slot, place.read(bytes));
        }
        for &(slot, place) in &self.buffers {
            let (address, spans) = (place.read(bytes), accesses.iter().map(|access| access.span));
            let sizes = spans
                .filter(|span| span.start == address)
                .map(|span| span.end - span.start);
            set(slot, sizes.max().unwrap_or(0));
        }
        has_changed
    }
}
