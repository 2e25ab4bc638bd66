//! A flow that stays on the device, and the graph that steps it.

use warpsmith::{Buffer, Device, Graph, Grid};

use super::kernels::{WatchArguments, measure, start, step, tick};
use super::lattice::Q;
use super::{Cell, Fluid, Moments, Site};

/// The shape of a block. A warp lies along x, so that its accesses are coalesced.
const BLOCK: [usize; 3] = [32, 4, 1];
/// Stands for the first unstable step while there has been none.
const NEVER: u64 = u64::MAX;

/// Why a flow cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Somewhere the flow was faster than sound.
    #[error("the flow became unstable in step {step}")]
    Unstable {
        /// The first step in which it was, counted from 1.
        step: u64,
    },
    /// The device failed, or refused the work.
    #[error(transparent)]
    Device(#[from] warpsmith::Error),
}

/// A box of cells, which wraps around on every axis.
#[derive(Debug)]
pub struct Simulation {
    lattice: Lattice,
    graph: Graph,
    moments: Buffer<Moments>,
}

#[derive(Debug)]
struct Lattice {
    device: Device,
    shape: [usize; 3],
    fluid: Fluid,
    sites: Buffer<Site>,
    /// Each step reads one of these and writes the other. Between runs of steps, the first is the current one.
    populations: [Buffer<f32>; 2],
    clock: Buffer<u64>,
    unstable: Buffer<u64>,
}

impl Simulation {
    /// The steps that one call to the driver queues. It is even, so they end in the buffer that they start from.
    pub const REPLAY: u64 = 20;

    /// A box of this shape, with `cell([x, y, z])` in each place.
    pub fn new(
        device: &Device,
        shape: [usize; 3],
        fluid: Fluid,
        cell: impl Fn([usize; 3]) -> Cell,
    ) -> Result<Self, Error> {
        let count = shape.into_iter().fold(1, usize::saturating_mul);
        let populations = || device.zeros(count.saturating_mul(Q));
        let mut lattice = Lattice {
            device: device.clone(),
            shape,
            fluid,
            populations: [populations()?, populations()?],
            sites: device.empty(count)?,
            clock: device.zeros(1)?,
            unstable: device.filled(1, NEVER)?,
        };
        let [width, height, _] = shape;
        let places = (0..count).map(|i| [i % width, i / width % height, i / width / height]);
        let cells = device.upload(&places.map(cell).collect::<Vec<_>>())?;
        let grid = lattice.grid();
        // Both buffers are initialised, because a step does not write the cells that never change.
        for to in &mut lattice.populations {
            let sites = (&mut lattice.sites, shape);
            start::launch(device, grid, fluid, (&cells, shape), sites, (to, shape))?;
        }
        drop(cells);
        Ok(Self {
            graph: device.graph(|| lattice.run(Self::REPLAY))?,
            moments: device.empty(count)?,
            lattice,
        })
    }

    /// Queues this many steps. It neither waits nor allocates.
    pub fn advance(&mut self, steps: u64) -> Result<(), Error> {
        for _ in 0..steps / Self::REPLAY {
            self.graph.replay()?;
        }
        match steps % Self::REPLAY {
            0 => Ok(()),
            rest => Ok(self.lattice.run(rest)?),
        }
    }

    /// Waits for the steps, and fails if one was unstable.
    pub fn check(&self) -> Result<(), Error> {
        match self.lattice.unstable.download()?[0] {
            NEVER => Ok(()),
            step => Err(Error::Unstable { step }),
        }
    }

    /// The state of each cell, with x counting fastest; zeros for a wall. It fails as [`check`](Self::check) does.
    pub fn moments(&mut self) -> Result<Vec<Moments>, Error> {
        self.measure()?;
        Ok(self.moments.download()?)
    }

    /// As [`moments`](Self::moments), for the plane of cells at one z.
    pub fn section(&mut self, z: usize) -> Result<Vec<Moments>, Error> {
        self.measure()?;
        let area = self.lattice.shape[0] * self.lattice.shape[1];
        Ok(self.moments.slice(z * area..(z + 1) * area)?.download()?)
    }

    fn measure(&mut self) -> Result<(), Error> {
        self.check()?;
        let lattice = &self.lattice;
        let shape @ [x, y, z] = lattice.shape;
        Ok(measure::params()
            .fluid(lattice.fluid)
            .sites((&lattice.sites, shape))
            .from((&lattice.populations[0], [x, y, z, Q]))
            .moments((&mut self.moments, shape))
            .launch(&lattice.device, lattice.grid())?)
    }
}

impl Lattice {
    fn grid(&self) -> Grid {
        Grid::volume(self.shape).block(BLOCK)
    }

    fn run(&mut self, steps: u64) -> warpsmith::Result<()> {
        let (grid, shape @ [x, y, z]) = (self.grid(), self.shape);
        let [mut from, mut to] = self.populations.each_mut();
        for number in 1..=steps {
            step::params()
                .fluid(self.fluid)
                .sites((&self.sites, shape))
                .from((from, [x, y, z, Q]))
                .to((to, shape))
                .watch(WatchArguments {
                    clock: &self.clock,
                    step: number,
                    unstable: &mut self.unstable,
                })
                .launch(&self.device, grid)?;
            (from, to) = (to, from);
        }
        if steps % 2 == 1 {
            self.device.copy(from, to)?;
        }
        tick::launch(&self.device, Grid::linear(1), steps, &mut self.clock)
    }
}
