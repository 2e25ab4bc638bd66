//! A shape on a device, and the queries that run on it.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid};

use super::error::Range::{NonNegative, Positive};
use super::{Camera, Error, Result, Shape, Volume};
use crate::sdf_compute::field::{DEPTH, Node, Stored};
use crate::sdf_compute::kernels::{render, sample_lattice, sample_points, trace};
use crate::sdf_compute::{FieldArguments, Hit, Lattice, Limits, Ray, Sample};

/// A [`Shape`] on a device, ready to be sampled, traced or drawn. Each method queues its work and returns
/// without waiting.
///
/// The distance to a primitive is exact. The distance to joined shapes may be too small but is never too
/// large, so a ray cannot step through a surface.
#[derive(Debug)]
pub struct Scene {
    device: Device,
    nodes: Buffer<Node>,
    grids: Buffer<Stored>,
    samples: Buffer<Sample>,
}

impl Scene {
    /// Uploads `shape` to `device`, with a copy of each sampled grid in it.
    ///
    /// Joins are evaluated on a stack of six entries. That is enough for any 63 shapes, and for any number
    /// that are joined one by one. A shape that needs more is [`Error::Depth`].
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

    /// Computes the distance and its gradient at each of `points`. `samples` must be as long as `points`.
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

    /// Computes the distance and its gradient at each point of a regular grid.
    pub fn volume(&self, lattice: Lattice) -> Result<Volume> {
        Volume::filled(&self.device, lattice, |shape, samples| {
            let grid = Grid::volume(shape);
            sample_lattice::launch(&self.device, grid, self.field(), lattice, (samples, shape))
        })
    }

    /// Finds the first surface along each ray, by sphere tracing. `hits` must be as long as `rays`.
    #[doc(alias("raymarch"))]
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

    /// Draws the scene with soft shadows, as RGB pixels in rows from the top.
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
