//! Runs forms on a device, many in each module, and isolates any that fail so that the others still run.

use crate::form::Form;
use crate::kernel::{Target, module};
use crate::operands::{checksum, operands};
use warpsmith::{Device, Error, Grid, Parameters};

/// The forms in one module. A lower number makes more modules, and a higher one makes `ptxas` slower on each.
const FORMS_PER_MODULE: usize = 48;
/// The byte that fills a result which its form never wrote.
const UNWRITTEN: u8 = 0xa5;

/// The outcome of running one form.
pub struct Run {
    /// The checksum of the form's operands.
    pub checksum: u32,
    pub results: Result<Vec<u8>, Error>,
}

/// Splits forms into those that can share a kernel, which need the same number of threads.
pub fn batches(forms: &[Form]) -> impl Iterator<Item = &[Form]> {
    let alike = forms.chunk_by(|a, b| a.cases() == b.cases());
    alike.flat_map(|forms| forms.chunks(FORMS_PER_MODULE))
}

fn launch(
    device: &Device,
    forms: &[Form],
    inputs: &[Vec<u8>],
    target: Target,
) -> Result<Vec<u8>, Error> {
    let kernel = device.load_ptx(&module(forms, target))?.function("forms")?;
    let inputs = device.upload(&inputs.concat())?;
    let mut outputs = device.filled(forms.iter().map(Form::output_bytes).sum(), UNWRITTEN)?;
    let parameters = Parameters::from_values([(&inputs).into(), (&mut outputs).into()])?;
    let grid = Grid::linear(forms[0].cases()).block([32, 1, 1]);
    // SAFETY: there is a thread for each case, and the buffers have the sizes that the forms give.
    unsafe { kernel.launch(device, grid, &parameters)? };
    drop(parameters);
    outputs.download()
}

/// Runs one batch. If the batch fails, it is bisected until the failing forms are isolated. Each attempt runs
/// on the device that `open` returns.
pub fn run(
    open: &impl Fn() -> Result<Device, Error>,
    forms: &[Form],
    target: Target,
    seed: u64,
) -> Vec<Run> {
    let inputs: Vec<_> = forms.iter().map(|form| operands(form, seed)).collect();
    let outcome = open().and_then(|device| launch(&device, forms, &inputs, target));
    if outcome.is_err() && forms.len() > 1 {
        let (first, second) = forms.split_at(forms.len() / 2);
        return [first, second]
            .into_iter()
            .flat_map(|half| run(open, half, target, seed))
            .collect();
    }
    let mut start = 0;
    let own = |(form, inputs): (&Form, &Vec<u8>)| {
        let range = start..start + form.output_bytes();
        start = range.end;
        Run {
            checksum: checksum(inputs),
            results: (outcome.as_ref().map(|all| all[range].to_vec())).map_err(Error::clone),
        }
    };
    forms.iter().zip(&inputs).map(own).collect()
}

/// Puts an error on one line, since a driver's log has many and a recording has one line for each form.
pub fn one_line(error: &Error) -> String {
    let text = error.to_string();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
