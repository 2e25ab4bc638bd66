//! The uniform grid.
//!
//! A box is filed once, under the cell of its lowest corner. One that is wider than a cell goes up a level,
//! where cells are twice as wide, until it fits. All levels share one hash table, so empty space is free.

use glam::{IVec3, Vec3};
use warpsmith::prelude::*;

use crate::broadphase::Aabb;

/// Cells end here, so that their differences fit an `i32`. Boxes beyond share the last cell.
const FARTHEST: f32 = (1 << 29) as f32;

/// The cells, and the table that they are hashed into.
#[derive(Clone, Copy, Plain)]
#[repr(C)]
pub struct Lattice {
    /// One over the width of a cell of level 0.
    pub per_length: f32,
    pub slots: u32,
}

impl Lattice {
    /// The cell of level 0. However this rounds, it never falls as a coordinate rises, and the search
    /// relies on nothing else.
    #[inline(always)]
    fn cell(self, point: Vec3) -> IVec3 {
        let index = |x: f32| (x * self.per_length).clamp(-FARTHEST, FARTHEST).floor() as i32;
        IVec3::new(index(point.x), index(point.y), index(point.z))
    }

    /// The lowest level at which the box ends no later than in the cell after its first.
    #[inline(always)]
    fn level(self, bounds: Aabb) -> u32 {
        let span = (self.cell(bounds.max) - self.cell(bounds.min)).max_element();
        u32::BITS - (span.max(1) - 1).leading_zeros()
    }

    #[inline(always)]
    fn slot(self, cell: IVec3, level: u32) -> usize {
        let stir = |hash: u32, word: i32| {
            let product = (hash ^ word as u32).wrapping_mul(0x9E37_79B1);
            product ^ (product >> 15)
        };
        let hash = stir(stir(stir(level << 27, cell.z), cell.y), cell.x);
        ((u64::from(hash) * u64::from(self.slots)) >> 32) as usize
    }
}

/// A box in the table, in two 16-byte loads.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Entry {
    bounds: Aabb,
    index: u32,
    level: u32,
}

/// The slot of each box. `levels` gets a bit for each level that has a box.
#[kernel]
pub fn file_boxes(lattice: Lattice, boxes: &[Aabb], slots: Out<u32>, levels: Cells<u32>) {
    let mut seen = 0;
    for (i, slot) in slots.owned() {
        let level = lattice.level(boxes[i]);
        *slot = lattice.slot(lattice.cell(boxes[i].min) >> level, level) as u32;
        seen |= 1 << level;
    }
    // Nearly every thread would only repeat what another has said.
    if seen & !levels.atomic(0).load() != 0 {
        levels.atomic(0).or(seen);
    }
}

/// Puts the boxes of each slot side by side.
#[kernel]
pub fn gather_entries(lattice: Lattice, boxes: &[Aabb], order: &[u32], entries: Out<Entry>) {
    for (i, entry) in entries.owned() {
        let bounds = boxes[order[i] as usize];
        *entry = Entry {
            bounds,
            index: order[i],
            level: lattice.level(bounds),
        };
    }
}

/// Each box looks in at most 27 cells of its own level, and of each one above.
#[kernel]
pub fn search_cells(
    lattice: Lattice,
    entries: &[Entry],
    starts: &[u32],
    levels: &u32,
    pairs: Append<[u32; 2]>,
) {
    for i in grid::stride(entries.len()) {
        let this = entries[i];
        let search = |cell: IVec3, level: u32| {
            let slot = lattice.slot(cell, level);
            for &other in &entries[starts[slot] as usize..starts[slot + 1] as usize] {
                let is_ours = level > this.level || this.index < other.index;
                // Cells can share a slot, and a box must be found through its own alone.
                if (is_ours & (other.level == level) & this.bounds.overlaps(other.bounds))
                    && lattice.cell(other.bounds.min) >> level == cell
                {
                    pairs.push([this.index.min(other.index), this.index.max(other.index)]);
                }
            }
        };
        let (low, high) = (lattice.cell(this.bounds.min), lattice.cell(this.bounds.max));
        let mut unsearched = *levels >> this.level << this.level;
        while unsearched != 0 {
            let level = unsearched.trailing_zeros();
            unsearched &= unsearched - 1;
            let (first, end) = ((low >> level) - 1, (high >> level) + 1);
            for z in first.z..end.z {
                for y in first.y..end.y {
                    for x in first.x..end.x {
                        search(IVec3::new(x, y, z), level);
                    }
                }
            }
        }
    }
}
