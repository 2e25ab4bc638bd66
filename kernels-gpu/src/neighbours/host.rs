//! Owns the buffers of the sorted points and the neighbour lists, and grows them as needed.

use core::{mem, ptr};

use warpsmith::{Buffer, Device, Grid, Plain, Result};

use super::kernels::{BinnedArguments, ListsArguments, assign_cells, list_neighbours, permute};
use super::{Lattice, Point, Real};
use crate::cell_sort::CellSort;
use crate::primitives;

/// `(): Compiled<T>` says that the search is compiled for `T`.
pub trait Compiled<T: Real>:
    assign_cells::Instance<T>
    + list_neighbours::Instance<T>
    + permute::Instance<Point<T>>
    + permute::Instance<u32>
{
}
impl Compiled<f32> for () {}
impl Compiled<f64> for () {}

/// A fixed number of points, sorted by cell, so that points that are close in space are close in memory.
#[derive(Debug)]
pub struct Bins<T: Real> {
    device: Device,
    lattice: Lattice<T>,
    sorter: CellSort,
    starts: Buffer<u32>,
    /// The points as they were at the last sort.
    pub anchors: Buffer<Point<T>>,
    spare_points: Buffer<Point<T>>,
    spare_labels: Buffer<u32>,
}

impl<T: Real> Bins<T>
where
    (): Compiled<T>,
{
    pub fn new(
        device: &Device,
        lattice: Lattice<T>,
        points: usize,
    ) -> Result<Self, primitives::Error> {
        Ok(Self {
            device: device.clone(),
            lattice,
            sorter: CellSort::new(device)?,
            starts: device.empty(lattice.cells() + 1)?,
            anchors: device.empty(points)?,
            spare_points: device.empty(points)?,
            spare_labels: device.empty(points)?,
        })
    }

    /// Sorts `points` by cell. Each buffer in `vectors` and `labels` has an element per point, and is
    /// permuted in the same way.
    pub fn sort(
        &mut self,
        points: &mut Buffer<Point<T>>,
        vectors: &mut [&mut Buffer<Point<T>>],
        labels: &mut [&mut Buffer<u32>],
    ) -> Result<(), primitives::Error> {
        let (device, keys) = (&self.device, &mut self.spare_labels);
        assign_cells::launch::<T>(device, Grid::linear(keys.len()), self.lattice, points, keys)?;
        let sorted = self.sorter.sort(keys, self.lattice.cells())?;
        device.copy(&sorted.starts, &mut self.starts)?;
        reorder(device, &sorted.order, points, &mut self.spare_points)?;
        for vectors in vectors {
            reorder(device, &sorted.order, vectors, &mut self.spare_points)?;
        }
        for labels in labels {
            reorder(device, &sorted.order, labels, &mut self.spare_labels)?;
        }
        Ok(device.copy(points, &mut self.anchors)?)
    }
}

fn reorder<V: Plain>(
    device: &Device,
    order: &Buffer<u32>,
    values: &mut Buffer<V>,
    spare: &mut Buffer<V>,
) -> Result<()>
where
    (): permute::Instance<V>,
{
    permute::launch::<V>(device, Grid::linear(order.len()), order, values, spare)?;
    mem::swap(values, spare);
    Ok(())
}

/// The buffers behind a [`Lists`](super::Lists) parameter.
#[derive(Debug)]
pub struct List {
    pub counts: Buffer<u32>,
    pub indices: Buffer<u32>,
    needed: Buffer<u32>,
}

impl List {
    pub fn new(device: &Device, points: usize) -> Result<Self> {
        Ok(Self {
            counts: device.zeros(points)?,
            indices: device.empty(0)?,
            needed: device.zeros(1)?,
        })
    }

    /// For each point of `bins`, lists the nearby points of `others`, using the positions at their last
    /// sorts. It waits to see whether the lists fit, and otherwise grows them and searches again, so no
    /// neighbour is lost.
    pub fn build<T: Real>(&mut self, bins: &Bins<T>, others: &Bins<T>) -> Result<()>
    where
        (): Compiled<T>,
    {
        let (device, points) = (&bins.device, bins.anchors.len());
        loop {
            let binned = BinnedArguments {
                points: &others.anchors,
                starts: &others.starts,
            };
            list_neighbours::launch::<T>(
                device,
                Grid::linear(points),
                others.lattice,
                &bins.anchors,
                binned,
                ptr::eq(bins, others),
                &mut self.counts,
                &mut self.indices,
                &mut self.needed,
            )?;
            let needed = self.needed.download()?[0] as usize;
            if needed == 0 {
                return Ok(());
            }
            self.needed.clear()?;
            // Free the old buffer first, to lower the peak. A quarter extra makes further growth rare.
            self.indices = device.empty(0)?;
            self.indices = device.empty(points.saturating_mul(needed + needed / 4))?;
        }
    }

    pub fn lists(&self) -> ListsArguments<'_> {
        ListsArguments {
            counts: &self.counts,
            indices: &self.indices,
        }
    }
}

/// Inverts a permutation. `ids` counted up from 0 before any sort, and the result is each id's present index.
pub fn unsorted(ids: &Buffer<u32>) -> Result<impl Iterator<Item = usize> + use<>> {
    let mut places = std::vec![0; ids.len()];
    for (place, id) in ids.download()?.into_iter().enumerate() {
        places[id as usize] = place;
    }
    Ok(places.into_iter())
}
