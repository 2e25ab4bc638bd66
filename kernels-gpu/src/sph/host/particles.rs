//! The fluid or the walls, as the device holds them.

use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid};

use super::units::Units;
use super::{Error, Particle};
use crate::neighbours::{Bins, List, Point};
use crate::sph::kernels::NearArguments;

/// Particles in the kernels' units, in the order of their last sort.
#[derive(Debug)]
pub struct Particles {
    pub points: Buffer<Point<f32>>,
    pub velocities: Buffer<Point<f32>>,
    pub bins: Bins<f32>,
}

impl Particles {
    /// `radius` is the search radius of the neighbour lists that will refer to these particles.
    pub fn new<const D: usize>(
        device: &Device,
        units: &Units<D>,
        radius: f32,
        particles: &[Particle<D>],
    ) -> Result<Self, Error> {
        let upload = |convert: fn(&Units<D>, &Particle<D>) -> Point<f32>| {
            let converted = particles.iter().map(|particle| convert(units, particle));
            device.upload(&converted.collect::<Vec<_>>())
        };

        Ok(Self {
            points: upload(Units::point)?,
            velocities: upload(Units::velocity)?,
            bins: Bins::new(device, units.lattice(radius), particles.len())?,
        })
    }

    pub fn through<'a>(&'a self, list: &'a List) -> NearArguments<'a> {
        NearArguments {
            lists: list.lists(),
            points: &self.points,
            velocities: &self.velocities,
        }
    }

    pub fn grid(&self) -> Grid {
        Grid::linear(self.points.len())
    }
}
