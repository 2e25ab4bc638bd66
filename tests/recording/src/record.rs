//! Runs forms on a device, and keeps what it gave.

use crate::batch;
use crate::form::Form;
use crate::kernel::{Target, module};
use rayon::prelude::*;
use warpsmith::{Device, Error};

/// The seed of the operands. It is arbitrary, since each recording stores the seed that it used.
const SEED: u64 = 0x7761_7270;
/// Every driver that warpsmith supports reads this version of PTX.
const OLDEST_VERSION: (u32, u32) = (8, 0);

/// What a device gave for each form.
#[derive(Clone, Debug)]
pub struct Recording {
    /// The device's name.
    pub device: String,
    /// Its compute capability.
    pub capability: (u32, u32),
    /// What the modules were written for.
    pub target: Target,
    /// The seed of the operands.
    pub seed: u64,
    /// The forms that were asked for, in order.
    pub entries: Vec<Entry>,
}

/// One form of a recording.
#[derive(Clone, Debug)]
pub struct Entry {
    /// The form.
    pub form: Form,
    /// The outcome of running the form.
    pub outcome: Outcome,
}

/// The outcome of running a form.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The device ran it.
    Ran {
        /// The CRC-32 of its operands.
        checksum: u32,
        /// Its results, laid out as [`Form::output_bytes`] says.
        results: Vec<u8>,
    },
    /// The device's architecture does not have it.
    Lacking,
    /// The driver refused it or could not run it, for this reason.
    Failed(String),
}

impl Recording {
    /// Whether a real GPU made it, and neither the simulator nor the stand-in driver.
    pub fn is_of_hardware(&self) -> bool {
        !self.device.contains("simulator") && !self.device.contains("stand-in")
    }
}

/// The device's own architecture where the simulator has it, and the latest PTX that its driver reads.
fn target(device: &Device) -> Result<Target, Error> {
    let (major, minor) = device.properties().compute_capability;
    let mut target = Target {
        architecture: (10 * major + minor).min(Target::LATEST.architecture),
        ..Target::LATEST
    };
    loop {
        match device.load_ptx(&module(&[], target)) {
            Err(_) if target.version > OLDEST_VERSION => target.version.1 -= 1,
            outcome => return outcome.map(|_| target),
        }
    }
}

/// Runs the forms on the device. One that cannot run is noted, and the others go on.
///
/// It is an error only if the device cannot load even an empty kernel.
pub fn record(device: &Device, forms: &[Form]) -> Result<Recording, Error> {
    let target = target(device)?;
    // What the simulator does not know at all is left for the driver to judge.
    let lacks = |form: &Form| {
        target.architecture < Target::LATEST.architecture
            && form.objection(target).is_some()
            && form.objection(Target::LATEST).is_none()
    };
    let lacking: Vec<bool> = forms.par_iter().map(lacks).collect();
    let present = forms.iter().zip(&lacking).filter(|(_, lacking)| !**lacking);
    let present: Vec<Form> = present.map(|(form, _)| form.clone()).collect();
    // Finish each batch before the next: a fault destroys the context, and must not lose earlier results.
    let mut runs = batch::batches(&present)
        .flat_map(|forms| batch::run(&|| Ok(device.clone()), forms, target, SEED));
    let entry = |(form, lacking): (&Form, bool)| {
        let outcome = match (!lacking).then(|| runs.next().expect("each form has a run")) {
            None => Outcome::Lacking,
            Some(batch::Run { checksum, results }) => match results {
                Ok(results) => Outcome::Ran { checksum, results },
                Err(error) => Outcome::Failed(batch::one_line(&error)),
            },
        };
        let form = form.clone();
        Entry { form, outcome }
    };
    Ok(Recording {
        device: device.properties().name.clone(),
        capability: device.properties().compute_capability,
        target,
        seed: SEED,
        entries: forms.iter().zip(lacking).map(entry).collect(),
    })
}
