//! Decodes a `wgmma` matrix descriptor, which gives the layout of a factor (A or B) in shared memory.
//!
//! A factor is made of chunks of 16 bytes. Ordinarily a chunk is half a row along K. In a transposed factor it holds
//! one element of each of eight rows. Eight chunks, of neighbouring rows or neighbouring K, form a core matrix. A
//! swizzle lays several of those side by side, in lines of 32, 64 or 128 bytes, and permutes the chunks of each line.

use super::Factor;
use crate::AccessKind;
use crate::checker::{Proxy, Ticket};
use crate::machine::{Context, Outcome, Window};
use std::ops::Range;

const CHUNK_BYTES: usize = 16;
/// The bytes of one row along K, which is the same for every element type.
pub const ROW_BYTES: usize = 32;

struct Descriptor {
    start: usize,
    /// The manual's leading-dimension and stride-dimension byte offsets.
    leading: usize,
    stride: usize,
    /// Where the swizzle's pattern starts, in units of 128 bytes.
    base: usize,
    /// The chunks in a line, which is one if there is no swizzle.
    width: usize,
}

impl Descriptor {
    fn new(bits: u64) -> Self {
        let bytes = |shift: u32| (bits >> shift & 0x3fff) as usize * CHUNK_BYTES;
        Self {
            start: bytes(0),
            leading: bytes(16),
            stride: bytes(32),
            base: (bits >> 49 & 7) as usize,
            width: [1, 8, 4, 2][(bits >> 62) as usize],
        }
    }

    /// The offset in the block's memory of the chunk that is number `across` in line `line`.
    fn chunk(&self, line: usize, across: usize, transposed: bool) -> usize {
        let (between_eights, between_widths) = match transposed && self.width == 1 {
            true => (self.leading, self.stride),
            false => (self.stride, self.leading),
        };
        let (widths, within) = (across >> self.width.ilog2(), self.width - 1);
        let plain = self.start
            + line / 8 * between_eights
            + (line % 8 * self.width + (across & within)) * CHUNK_BYTES
            + widths * between_widths;
        plain ^ (((plain / 128).wrapping_sub(self.base) & within) * CHUNK_BYTES)
    }
}

/// Some rows of a factor, as the offset of each chunk in the block's memory. They go row by row or, if it is
/// transposed, along K for each eight rows.
pub struct Tile {
    chunks: Vec<u32>,
}

impl Tile {
    /// The elements, row by row.
    pub fn read(&self, shared: &[u8], factor: Factor) -> Vec<f64> {
        let (element, per_word) = (factor.element, factor.element.per_register());
        let k = 8 * ROW_BYTES / element.bits();
        let mut values = vec![0.0; self.chunks.len() * k / 2];
        for (index, &offset) in self.chunks.iter().enumerate() {
            let (first, step) = match factor.transposed {
                true => (index / k * 8 * k + index % k, k),
                false => (index * k / 2, 1),
            };
            let mut places = values[first..].iter_mut().step_by(step);
            for &word in shared[offset as usize..][..CHUNK_BYTES].as_chunks().0 {
                for (position, place) in (0..per_word).zip(&mut places) {
                    *place = element.value(u32::from_le_bytes(word).into(), position);
                }
            }
        }
        values
    }
}

impl Context<'_> {
    /// Begins the read of some rows of a factor, which must all be in one shared variable.
    pub(super) fn begin_tile(
        &mut self,
        ticket: Ticket,
        bits: u64,
        factor: Factor,
        rows: Range<usize>,
    ) -> Outcome<Tile> {
        let descriptor = &Descriptor::new(bits);
        let chunks: Vec<u32> = match factor.transposed {
            true => (rows.start / 8..rows.end / 8)
                .flat_map(|eight| (0..16).map(move |k| descriptor.chunk(k, eight, true) as u32))
                .collect(),
            false => rows
                .flat_map(|row| [0, 1].map(|half| descriptor.chunk(row, half, false) as u32))
                .collect(),
        };
        // A descriptor has no room for the bits of an address that name its variable.
        let variables = &self.run.entry.shared;
        let variable = variables
            .iter()
            .rposition(|it| it.offset <= descriptor.start);
        let window = Window::shared_address(variable.unwrap_or(0), 0);
        let spans = chunks
            .iter()
            .map(|&offset| (window + u64::from(offset), CHUNK_BYTES));
        let region = self.locate_spans(0, (Window::Shared, AccessKind::Read), spans.clone())?;
        if let Some(region) = region.filter(|_| self.run.launch.check) {
            let starts = spans.map(|(address, _)| (address - region.start) as usize);
            let ranges = starts.map(|start| start..start + CHUNK_BYTES);
            self.watch_through(
                Proxy::Asynchronous(ticket),
                0,
                AccessKind::Read,
                &region,
                ranges,
            )?;
        }
        Ok(Tile { chunks })
    }
}
