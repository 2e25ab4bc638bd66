//! Runs our version of a kernel and nvcc's on one input, checks that they agree, and measures both.

mod outputs;

use std::error::Error;

use warpsmith::{Device, Function, Grid, Parameters, Value};
use warpsmith_bench::timing::Side;

use crate::measure::{Measured, measure};
use outputs::Outputs;

pub type Outcome = Result<Measured, Box<dyn Error>>;

pub struct Duel<'a> {
    pub device: &'a Device,
    pub theirs: Function,
}

impl Duel<'_> {
    /// Runs both versions. Each writes to its own copy of `start`, which is a `Vec` or a tuple of them.
    /// `arguments` builds the arguments of nvcc's version.
    pub fn run<O: Outputs>(
        &self,
        grid: Grid,
        start: O,
        ours: impl Fn(Grid, &mut O::Buffers) -> warpsmith::Result<()>,
        arguments: impl Fn(&mut O::Buffers) -> Vec<Value>,
    ) -> Outcome {
        let device = self.device;
        let (mut our_result, mut their_result) = (start.upload(device)?, start.upload(device)?);
        let parameters = Parameters::from_values(arguments(&mut their_result))?;
        // SAFETY: each case gives its kernel buffers of the lengths that it says.
        let theirs = || unsafe { self.theirs.launch(device, grid, &parameters) };
        ours(grid, &mut our_result)?;
        theirs()?;
        start.compare(&our_result, &their_result)?;
        measure(device, &self.theirs, |side| match side {
            Side::Ours => ours(grid, &mut our_result),
            Side::Theirs => theirs(),
        })
    }
}
