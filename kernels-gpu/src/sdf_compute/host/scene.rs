//! A shape on a device, and what can be asked of it.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid};

use super::error::Range::{NonNegative, Positive};
use super::{Camera, Error, Result, Shape, Volume};
use crate::sdf_compute::field::{DEPTH, Node, Stored};
use crate::sdf_compute::kernels::{render, sample_lattice, sample_points, trace};
use crate::sdf_compute::{FieldArguments, Hit, Lattice, Limits, Ray, Sample};

/// A [`Shape`] on a device. Each method queues its work and returns.
///
/// The distance of a simple shape is exact. That of a join is never too large, so tracing is safe.
#[derive(Debug)]
pub struct Scene {
    device: Device,
    nodes: Buffer<Node>,
    grids: Buffer<Stored>,
    samples: Buffer<Sample>,
}

impl Scene {
    /// Puts `shape` on `device`, with a copy of each grid in it.
    pub fn new(device: &Device, shape: &Shape) -> Result<Self> {
        shape.verdict.clone()?;
        if shape.depth > DEPTH {
            let (depth, limit) = (shape.depth, DEPTH);
            return Err(Error::Depth { depth, limit });
        }
        let lengths = shape.volumes.iter().map(|volume| volume.samples().len());
        let (mut samples, mut grids, mut start) = (device.empty(lengths.sum())?, Vec::new(), 0);
        for volume in &shape.volumes {
            let (lattice, end) = (volume.lattice(), start + volume.samples().len());
            samples.slice_mut(start..end)?.copy_from(volume.samples())?;
            grids.push(Stored { lattice, start });
            start = end;
        }
        Ok(Self {
            device: device.clone(),
            nodes: device.upload(&shape.nodes)?,
            grids: device.upload(&grids)?,
            samples,
        })
    }

    /// The argument for a [`Field`](crate::sdf_compute::Field) in a kernel of your own.
    pub fn field(&self) -> FieldArguments<'_> {
        FieldArguments {
            nodes: &self.nodes,
            grids: &self.grids,
            samples: &self.samples,
        }
    }

    /// The distance and its gradient at each point.
    pub fn sample(&self, points: &Buffer<[f32; 3]>, samples: &mut Buffer<Sample>) -> Result {
        let grid = one_each(points.len(), samples.len())?;
        Ok(sample_points::launch(
            &self.device,
            grid,
            self.field(),
            points,
            samples,
        )?)
    }

    /// The same, at each point of a grid.
    pub fn volume(&self, lattice: Lattice) -> Result<Volume> {
        Volume::filled(&self.device, lattice, |shape, samples| {
            let grid = Grid::volume(shape);
            sample_lattice::launch(&self.device, grid, self.field(), lattice, (samples, shape))
        })
    }

    /// The first surface along each ray.
    pub fn trace(&self, rays: &Buffer<Ray>, limits: Limits, hits: &mut Buffer<Hit>) -> Result {
        Positive.check("the reach", &[limits.reach])?;
        Positive.check("the tolerance", &[limits.tolerance])?;
        NonNegative.check("the spread", &[limits.spread])?;
        let grid = one_each(rays.len(), hits.len())?;
        Ok(trace::launch(
            &self.device,
            grid,
            self.field(),
            rays,
            limits,
            hits,
        )?)
    }

    /// A picture in red, green and blue, by rows from the top.
    pub fn render(&self, camera: &Camera, pixels: &mut Buffer<[u8; 3]>) -> Result {
        let (grid, view) = (Grid::plane(camera.size), camera.view()?);
        Ok(render::launch(
            &self.device,
            grid,
            self.field(),
            view,
            (pixels, camera.size),
        )?)
    }
}

fn one_each(inputs: usize, outputs: usize) -> Result<Grid> {
    match inputs == outputs {
        true => Ok(Grid::linear(inputs)),
        false => Err(Error::Length { inputs, outputs }),
    }
}
