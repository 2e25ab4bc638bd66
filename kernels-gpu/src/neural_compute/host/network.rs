//! A network on a device.

use core::num::NonZero;
use std::vec::Vec;

use warpsmith::{Buffer, Device, Grid, warp};

use super::step::{Step, Work, plan};
use super::{Error, Layer, Result};
use crate::matmul::{Shape, multiply};
use crate::neural_compute::kernels::{MOST_LAYERS, WatchArguments, activate, layer_norm, softmax};

/// The elements of a batch at its widest layer. They take 64 MiB, and give the matrix multiply enough tiles
/// to fill any GPU.
const BATCH_NUMBERS: usize = 1 << 24;

/// A chain of [`Layer`]s whose weights stay on a device.
///
/// Any number of rows can go through it, in batches. A row's result has the same bits in any batch.
#[derive(Debug)]
pub struct Network {
    device: Device,
    inputs: usize,
    steps: Vec<Step>,
    batch: usize,
    /// The batch is in the first buffer. A matrix multiply swaps the two, and writes its result to the new
    /// first.
    scratch: [Buffer<f32>; 2],
    first_not_finite: Buffer<u64>,
}

impl Network {
    /// Checks `layers` and uploads them to `device`. `inputs` is the width of an input row.
    pub fn new(device: &Device, inputs: usize, layers: &[Layer]) -> Result<Self> {
        if inputs == 0 || layers.len() > MOST_LAYERS {
            let (layers, limit) = (layers.len(), MOST_LAYERS);
            return Err(Error::Size {
                inputs,
                layers,
                limit,
            });
        }
        let mut network = Self {
            device: device.clone(),
            inputs,
            steps: plan(device, inputs, layers)?,
            batch: 1,
            scratch: [device.empty(0)?, device.empty(0)?],
            first_not_finite: device.empty(1)?,
        };
        network.batch = (BATCH_NUMBERS / network.widest()).max(1);
        Ok(network)
    }

    /// The width of an input row.
    pub fn inputs(&self) -> usize {
        self.inputs
    }

    /// The width of an output row.
    pub fn outputs(&self) -> usize {
        self.steps.last().map_or(self.inputs, |step| step.width)
    }

    /// Sets the batch size: the number of rows that go through the layers at a time. By default it is as many
    /// as fit in 128 MiB of scratch memory.
    pub fn set_batch(&mut self, rows: NonZero<usize>) {
        self.batch = rows.get();
    }

    /// Runs the network on rows in host memory, and returns their outputs. Both are in row-major order.
    pub fn infer(&mut self, inputs: &[f32]) -> Result<Vec<f32>> {
        let mut outputs = (self.device).empty(inputs.len() / self.inputs * self.outputs())?;
        self.forward(&self.device.upload(inputs)?, &mut outputs)?;
        Ok(outputs.download()?)
    }

    /// Runs the network on rows that are already on the device, in row-major order.
    ///
    /// It waits for the device. If any layer met an infinity or a NaN, it returns [`Error::NotFinite`] with
    /// the first such row and its layer.
    pub fn forward(&mut self, inputs: &Buffer<f32>, outputs: &mut Buffer<f32>) -> Result {
        let (rows, [from, to]) = (inputs.len() / self.inputs, [self.inputs, self.outputs()]);
        for (what, len, width) in [
            ("inputs", inputs.len(), from),
            ("outputs", outputs.len(), to),
        ] {
            if len != rows * width {
                return Err(Error::Rows {
                    what,
                    len,
                    rows,
                    width,
                });
            }
        }
        let room = rows.min(self.batch) * self.widest();
        if self.scratch[0].len() < room {
            self.scratch = [self.device.empty(room)?, self.device.empty(room)?];
        }
        (self.scratch.iter_mut()).try_for_each(Buffer::clear_if_spoiled)?;
        self.first_not_finite.fill(u64::MAX)?;
        for start in (0..rows).step_by(self.batch) {
            let count = self.batch.min(rows - start);
            let batch = inputs.slice(start * from..(start + count) * from)?;
            self.scratch[0]
                .slice_mut(..count * from)?
                .copy_from(&batch)?;
            self.run(start, count)?;
            let mut results = outputs.slice_mut(start * to..(start + count) * to)?;
            self.device
                .copy(&*self.scratch[0].slice(..count * to)?, &mut results)?;
        }
        match self.first_not_finite.download()?[0] {
            u64::MAX => Ok(()),
            mark => Err(Error::NotFinite {
                row: mark as usize / MOST_LAYERS,
                layer: mark as usize % MOST_LAYERS,
            }),
        }
    }

    /// Runs the layers on the batch in `scratch`. The batch has `rows` rows, and begins at row `start` of the
    /// input.
    fn run(&mut self, start: usize, rows: usize) -> Result {
        let (device, warp_each) = (&self.device, Grid::linear(rows * warp::LANES));
        for &Step {
            layer,
            width,
            ref work,
        } in &self.steps
        {
            if let Work::Multiply(_) = work {
                self.scratch.swap(0, 1);
            }
            let [values, earlier] = &mut self.scratch;
            let values = &mut *values.slice_mut(..rows * width)?;
            let watch = WatchArguments {
                first: &mut self.first_not_finite,
                mark: (start * MOST_LAYERS + layer) as u64,
            };
            match *work {
                Work::Multiply(ref weight) => {
                    let (m, n, k) = (rows, width, weight.len() / width);
                    multiply(
                        device,
                        Shape { m, n, k },
                        &*earlier.slice(..m * k)?,
                        weight,
                        values,
                    )?
                }
                Work::Activate(ref terms, activation, leak) => {
                    let grid = Grid::linear(values.len());
                    activate::launch(device, grid, terms, activation, leak, values, watch)?
                }
                Work::Normalise(ref terms, epsilon) => {
                    layer_norm::launch(device, warp_each, terms, epsilon, values, watch)?
                }
                Work::Softmax { as_logarithms } => {
                    softmax::launch(device, warp_each, width, as_logarithms, values, watch)?
                }
            }
        }
        Ok(())
    }

    fn widest(&self) -> usize {
        let widths = self.steps.iter().map(|step| step.width);
        widths.fold(self.inputs, usize::max)
    }
}
