//! The memory that a run takes.

use anyhow::Result;
use warpsmith::Device;
use warpsmith_examples::memory::Need;
use warpsmith_kernels::neural_compute::Layer;

use crate::model::Model;
use crate::npy;
use crate::options::Options;

/// The bytes of a result as text, doubled because the file's `Vec` grows by doubling.
const TEXT_PER_RESULT: usize = 2 * 16;
/// The most numbers in each of a network's two scratch buffers. While they grow, it has the old ones too.
const SCRATCH: usize = 1 << 24;

/// Fails unless there is room to run `model` on so many rows. `text` is the bytes that their other columns
/// have yet to take.
pub fn check(
    device: &Device,
    options: &Options,
    model: &Model,
    rows: usize,
    text: usize,
) -> Result<()> {
    let (inputs, widths) = (model.inputs, model.layers.iter().filter_map(Layer::widths));
    let (outputs, widest) = widths.fold((inputs, inputs), |(_, widest), [_, outputs]| {
        (outputs, outputs.max(widest))
    });
    let places = match inputs {
        2 => (options.map as usize).pow(2),
        _ => 0,
    };
    let numbers = (rows + places) * (inputs + outputs) + model.products();
    let scratch = 3 * (rows.max(places) * widest).min(SCRATCH.max(widest));
    let written = match npy::is_named(&options.output) {
        true => rows * outputs * 2 * size_of::<f32>(),
        false => rows * (outputs + 1) * TEXT_PER_RESULT,
    };
    let need = Need {
        host: numbers * size_of::<f32>() + written + text,
        device: (numbers + scratch) * size_of::<f32>(),
    };
    let remedy = match places > rows {
        true => "use a smaller --map",
        false => "use fewer rows",
    };
    need.check(
        device,
        &format!("a run of {rows} rows with {outputs} outputs each"),
        remedy,
    )
}
