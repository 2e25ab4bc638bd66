//! The host's side of the uniform grid.

use warpsmith::{Buffer, Device, Grid};

use super::surveyor::Surveyor;
use super::{Error, Pairs};
use crate::broadphase::Aabb;
use crate::broadphase::kernels::cells::{Entry, Lattice, file_boxes, gather_entries, search_cells};
use crate::cell_sort::CellSort;

/// The size of the hash table, per box. At this load, most slots hold the boxes of only one cell.
const SLOTS_PER_BOX: usize = 2;

/// A hashed uniform grid, which finds overlapping boxes by sorting them into cubic cells.
///
/// Boxes may be anywhere and of any size: a large box goes to a coarser level of the grid. The search is fast
/// as long as few boxes have their lowest corner in the same cell. Where small or thin boxes crowd together,
/// use a [`Bvh`](super::Bvh). Keep the grid between frames, so that it reuses its memory.
#[derive(Debug)]
pub struct UniformGrid {
    device: Device,
    per_length: f32,
    surveyor: Surveyor,
    sorter: CellSort,
    levels: Buffer<u32>,
    slots: Buffer<u32>,
    entries: Buffer<Entry>,
}

impl UniformGrid {
    /// Creates a grid whose cells are `cell` wide. The width affects only the speed; choose about the width
    /// of the small boxes.
    pub fn new(device: &Device, cell: f32) -> Result<Self, Error> {
        if !(cell > 0.0 && cell.recip().is_normal()) {
            return Err(Error::Cell(cell));
        }
        Ok(Self {
            device: device.clone(),
            per_length: cell.recip(),
            surveyor: Surveyor::new(device)?,
            sorter: CellSort::new(device)?,
            levels: device.zeros(1)?,
            slots: device.empty(0)?,
            entries: device.empty(0)?,
        })
    }

    /// Replaces `pairs` with every `[a, b]` such that `a < b` and boxes `a` and `b` overlap.
    ///
    /// It waits for the count of pairs, so it cannot be recorded in a graph.
    pub fn pairs(&mut self, boxes: &Buffer<Aabb>, pairs: &mut Pairs) -> Result<(), Error> {
        self.surveyor.survey(boxes)?;
        let (device, len) = (&self.device, boxes.len());
        if self.entries.len() != len {
            (self.slots, self.entries) = (device.empty(len)?, device.empty(len)?);
        }
        self.slots.clear_if_spoiled()?;
        self.entries.clear_if_spoiled()?;
        let lattice = Lattice {
            per_length: self.per_length,
            slots: (SLOTS_PER_BOX * len) as u32,
        };
        let each = Grid::linear(len);
        self.levels.clear()?;
        file_boxes::launch(
            device,
            each,
            lattice,
            boxes,
            &mut self.slots,
            &mut self.levels,
        )?;
        let sorted = self.sorter.sort(&mut self.slots, lattice.slots as usize)?;
        gather_entries::launch(
            device,
            each,
            lattice,
            boxes,
            &sorted.order,
            &mut self.entries,
        )?;
        let (entries, starts, levels) = (&self.entries, &*sorted.starts, &self.levels);
        pairs.collect(|bag| {
            search_cells::launch(device, each, lattice, entries, starts, levels, bag)
        })
    }
}
