//! A field on a grid.

use warpsmith::{Buffer, Device, Grid};

use super::error::Range::{Finite, Positive};
use super::{Error, Mesh, Result};
use crate::sdf_compute::kernels::{drop_signs, sample_mesh};
use crate::sdf_compute::surface::{Cluster, SurfaceArguments, Triangle};
use crate::sdf_compute::{Lattice, Sample};

/// The most points along one axis. Within this limit, one launch covers any grid, and the total cannot
/// overflow.
const MOST_POINTS: u32 = 1 << 16;

/// The samples of a field on a grid, on a device. [`Shape::sampled`](super::Shape::sampled) puts one in a
/// scene.
#[derive(Debug)]
pub struct Volume {
    lattice: Lattice,
    samples: Buffer<Sample>,
}

/// A [`Mesh`] on a device, which can be sampled on any number of grids with no further copy.
#[derive(Debug)]
pub struct DeviceMesh {
    triangles: Buffer<Triangle>,
    clusters: Buffer<Cluster>,
}

impl DeviceMesh {
    /// Puts `mesh` on `device`.
    pub fn new(device: &Device, mesh: &Mesh) -> Result<Self> {
        Ok(Self {
            triangles: device.upload(&mesh.triangles)?,
            clusters: device.upload(&mesh.clusters)?,
        })
    }

    /// Samples the signed distance to the mesh on `lattice`, like [`Volume::of_mesh`].
    pub fn volume(&self, lattice: Lattice) -> Result<Volume> {
        let device = self.triangles.device();
        Volume::filled(device, lattice, |shape, samples| {
            let surface = SurfaceArguments {
                triangles: &self.triangles,
                clusters: &self.clusters,
            };
            sample_mesh::launch(device, Grid::volume(shape), surface, lattice, samples)
        })
    }
}

impl Volume {
    /// The signed distance to `mesh`, and its gradient, at each point of `lattice`.
    pub fn of_mesh(device: &Device, mesh: &Mesh, lattice: Lattice) -> Result<Self> {
        DeviceMesh::new(device, mesh)?.volume(lattice)
    }

    /// A copy with the sign of each distance removed, for tracing a mesh that has holes.
    ///
    /// Across a hole the signed distance jumps, which makes rays overshoot. The unsigned distance is
    /// continuous, and can be traced once it is [grown](super::Shape::grown) by more than half the grid's
    /// spacing.
    pub fn unsigned(&self) -> Result<Self> {
        let device = self.samples.device();
        Self::filled(device, self.lattice, |_, samples| {
            drop_signs::launch(device, Grid::linear(samples.len()), &self.samples, samples)
        })
    }

    /// The grid on which the samples lie.
    pub fn lattice(&self) -> Lattice {
        self.lattice
    }

    /// The samples, in the order of [`Lattice::index`].
    pub fn samples(&self) -> &Buffer<Sample> {
        &self.samples
    }

    pub(super) fn filled(
        device: &Device,
        lattice: Lattice,
        fill: impl FnOnce([usize; 3], &mut Buffer<Sample>) -> warpsmith::Result<()>,
    ) -> Result<Self> {
        let (shape, limit) = (lattice.shape, MOST_POINTS);
        if !shape.iter().all(|points| (2..=limit).contains(points)) {
            return Err(Error::Lattice { shape, limit });
        }
        let shape = shape.map(|points| points as usize);
        Positive.check("the grid's spacing", &[lattice.spacing])?;
        Finite.check("a coordinate of the grid", &lattice.point(shape))?;
        let mut samples = device.empty(shape.iter().product())?;
        fill(shape, &mut samples)?;
        Ok(Self { lattice, samples })
    }
}
