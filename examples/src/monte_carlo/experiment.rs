//! Batches of particles, whose results stay on the device.

use std::ops::RangeInclusive;

use warpsmith::{Buffer, Device, Grid, Tally};

use super::kernels::{close_batch, transport};
use super::particle::{LAYERS, REFLECTED, UNSCATTERED};
use super::{Estimate, Slab};

/// Why an experiment cannot be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A field of the [`Slab`] is out of its range.
    #[error("the {name} cannot be {value}; the range is {} to {}", range.start(), range.end())]
    Range {
        /// The field.
        name: &'static str,
        /// Its value.
        value: f64,
        /// The values that are allowed.
        range: RangeInclusive<f64>,
    },
    /// The device failed, or refused the work.
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
}

/// What became of the beam.
#[derive(Clone, Debug, PartialEq)]
pub struct Results {
    /// The share that left by the front.
    pub reflected: Estimate,
    /// The share that left by the back.
    pub transmitted: Estimate,
    /// The share that left by the back with no collision.
    pub unscattered: Estimate,
    /// The share that was absorbed.
    pub absorbed: Estimate,
    /// The share that was absorbed in each layer, from the front.
    pub layers: Vec<Estimate>,
}

/// A slab, and all that has been tallied for it.
#[derive(Debug)]
pub struct Experiment {
    device: Device,
    slab: Slab,
    seed: u64,
    particles: u64,
    tallies: Buffer<Tally>,
    ranges: Buffer<[usize; 2]>,
    /// An estimate for each field of [`Results`], in that order.
    estimates: Buffer<Estimate>,
}

impl Experiment {
    /// An experiment with no particles yet.
    pub fn new(device: &Device, slab: Slab, seed: u64) -> Result<Self, Error> {
        for (name, value, range) in [
            ("thickness", slab.thickness, 1e-3..=1e3),
            ("albedo", slab.albedo, 0.0..=1.0),
            ("anisotropy", slab.anisotropy, -0.99..=0.99),
            ("layers", slab.layers.into(), 1.0..=1024.0),
        ] {
            if !range.contains(&value) {
                return Err(Error::Range { name, value, range });
            }
        }
        let (end, only) = (LAYERS + slab.layers as usize, |tally| [tally, tally + 1]);
        let mut ranges = vec![
            only(REFLECTED),
            [UNSCATTERED, LAYERS],
            only(UNSCATTERED),
            [LAYERS, end],
        ];
        ranges.extend((LAYERS..end).map(only));
        Ok(Self {
            device: device.clone(),
            slab,
            seed,
            particles: 0,
            tallies: device.zeros(end)?,
            ranges: device.upload(&ranges)?,
            estimates: device.zeros(ranges.len())?,
        })
    }

    /// Queues a batch of `count` more particles. It neither waits nor allocates, and the results do not
    /// depend on the `grid`, which must have some threads.
    pub fn run_batch(&mut self, grid: Grid, count: usize) -> Result<(), Error> {
        if count == 0 {
            return Ok(());
        }
        let (device, tallies) = (&self.device, &mut self.tallies);
        let grid = grid.shared::<Tally>(tallies.len());
        tallies.clear()?;
        transport::launch(
            device,
            grid,
            self.slab.into(),
            self.seed,
            self.particles,
            count,
            tallies,
        )?;
        self.particles += count as u64;
        let each = Grid::linear(self.estimates.len());
        Ok(close_batch::launch(
            device,
            each,
            count,
            tallies,
            &self.ranges,
            &mut self.estimates,
        )?)
    }

    /// Waits for the batches.
    pub fn results(&self) -> Result<Results, Error> {
        let all = self.estimates.download()?;
        Ok(Results {
            reflected: all[0],
            transmitted: all[1],
            unscattered: all[2],
            absorbed: all[3],
            layers: all[4..].to_vec(),
        })
    }
}
