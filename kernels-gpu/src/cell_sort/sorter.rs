//! Launches the sort, and keeps its memory.

use warpsmith::{Buffer, Device, Grid, View};

use super::kernels::{find_starts, number_items};
use crate::primitives::{Error, Workspace};
use crate::scratch::reserved;

/// Sorts items by cell, on one stream. Its buffers grow to fit the largest sort so far, and a sort that fits
/// in them neither waits nor allocates.
#[derive(Debug)]
pub struct CellSort {
    device: Device,
    workspace: Workspace,
    order: Buffer<u32>,
    starts: Buffer<u32>,
}

/// The items of cell `c` are `order[starts[c]..starts[c + 1]]`, from the lowest index up.
pub struct Sorted<'a> {
    /// The index of each item, by cell.
    pub order: View<'a, u32>,
    /// Where each cell starts in `order`, followed by where the last cell ends.
    pub starts: View<'a, u32>,
}

impl CellSort {
    pub fn new(device: &Device) -> Result<Self, Error> {
        Ok(Self {
            device: device.clone(),
            workspace: Workspace::new(device)?,
            order: device.empty(0)?,
            starts: device.empty(0)?,
        })
    }

    /// Sorts `keys`, the cell of each item, in place. No key may exceed `cells`. An item whose key equals
    /// `cells` belongs to no cell, and comes last.
    pub fn sort(&mut self, keys: &mut Buffer<u32>, cells: usize) -> Result<Sorted<'_>, Error> {
        let (device, items) = (&self.device, keys.len());
        {
            let order = &mut reserved(device, &mut self.order, items)?;
            number_items::launch(device, Grid::linear(items), order)?;
            let greatest = cells.try_into().unwrap_or(u32::MAX);
            self.workspace.sort_pairs_up_to(greatest, keys, order)?;
            let starts = &mut reserved(device, &mut self.starts, cells + 1)?;
            find_starts::launch(device, Grid::linear(cells + 1), keys, starts)?;
        }
        Ok(Sorted {
            order: self.order.slice(..items)?,
            starts: self.starts.slice(..cells + 1)?,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn items_keep_their_order_within_cells_whatever_was_sorted_before() -> Result<(), Error> {
        let device = Device::best()?;
        let mut sorter = CellSort::new(&device)?;
        for (keys, order, starts) in [
            (&[][..], &[][..], &[0, 0][..]),
            (&[3, 1, 5, 3, 1], &[1, 4, 0, 3, 2], &[0, 0, 2, 2, 4, 4]),
            (&[1, 0], &[1, 0], &[0, 1, 2]),
        ] {
            let sorted = sorter.sort(&mut device.upload(keys)?, starts.len() - 1)?;
            assert_eq!(sorted.order.download()?, order);
            assert_eq!(sorted.starts.download()?, starts);
        }
        Ok(())
    }
}
