//! The uniform grid.
//!
//! Each box is stored once, in the cell of its lowest corner. A box that is wider than a cell moves up a
//! level, where cells are twice as wide, until it fits. All levels share one hash table, so empty space takes
//! no memory.

use glam::{IVec3, Vec3};
use warpsmith::prelude::*;

use crate::broadphase::Aabb;

/// The largest cell coordinate, chosen so that differences fit an `i32`. Boxes beyond it share the last cell.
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
    /// The cell of level 0 that holds `point`. Rounding may shift a cell's boundary, but the function stays
    /// monotonic, and that is all that the search relies on.
    #[inline(always)]
    fn cell(self, point: Vec3) -> IVec3 {
        let index = |x: f32| (x * self.per_length).clamp(-FARTHEST, FARTHEST).floor() as i32;
        IVec3::new(index(point.x), index(point.y), index(point.z))
    }

    /// The lowest level at which the box spans at most two cells along each axis.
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

/// A box in the hash table. It is sized and aligned to be read in two 16-byte loads.
#[derive(Clone, Copy, Debug, Plain)]
#[repr(C, align(16))]
pub struct Entry {
    bounds: Aabb,
    index: u32,
    level: u32,
}

/// Finds each box's slot in the hash table, and sets a bit in `levels` for each level that has a box.
#[kernel]
pub fn file_boxes(lattice: Lattice, boxes: &[Aabb], slots: Out<u32>, levels: Cells<u32>) {
    let mut seen = 0;
    for (i, slot) in slots.owned() {
        let level = lattice.level(boxes[i]);
        *slot = lattice.slot(lattice.cell(boxes[i].min) >> level, level) as u32;
        seen |= 1 << level;
    }
    // The bits are usually set already, so a load first saves nearly all the atomic writes.
    if seen & !levels.atomic(0).load() != 0 {
        levels.atomic(0).or(seen);
    }
}

/// Gathers the boxes in sorted order, so that those of each slot are contiguous.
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

/// Finds the overlapping pairs. Each box searches at most 27 cells of its own level, and of each coarser one.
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
                // Several cells can hash to one slot. Accept a box only from its own cell, or it is found
                // twice.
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
