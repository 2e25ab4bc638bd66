//! Runs a recording's forms on the simulator, and compares the results.

use crate::element::Element;
use crate::form::{Column, Form, elements};
use crate::operands::operands;
use crate::record::{Outcome, Recording};
use crate::{batch, bounds};
use rayon::prelude::*;
use std::fmt;
use warpsmith::Device;

/// Why a recording cannot be replayed.
#[derive(Debug, thiserror::Error)]
pub enum ReplayError {
    /// The recording was made with different operands from those that this version generates.
    #[error(
        "the operands of `{0}` have changed since it was recorded; undo that, or record it again"
    )]
    Operands(String),
}

/// A form on which the simulator and the device disagree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// The form's text.
    pub form: String,
    /// How many of its cases differ. All do, if the simulator cannot run it.
    pub cases: usize,
    /// Whether both sides gave a NaN wherever they differ.
    pub only_nans: bool,
    /// The first case that differs, with its operands and both results. A case with two NaNs is chosen only
    /// as a last resort.
    pub example: String,
}

/// What a replay found. It prints as a short report.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// The number of forms that agree in every case.
    pub agreeing: usize,
    /// The forms that the device ran and on which the simulator disagrees.
    pub differences: Vec<Difference>,
    /// The number of forms that the device's architecture lacks.
    pub lacking: usize,
    /// The forms that the device could not run, each with the reason.
    pub failed: Vec<(String, String)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Agree,
    OtherNan,
    Differ,
}

type Values<'a> = [(Column, &'a [u8])];

fn judge(form: &Form, operands: &Values, recorded: &Values, simulated: &Values) -> Verdict {
    let mut worst = Verdict::Agree;
    for (&(column, recorded), &(_, simulated)) in recorded.iter().zip(simulated) {
        let pairs = elements(column, recorded).zip(elements(column, simulated));
        for (part, (theirs, ours)) in pairs.enumerate().filter(|(_, (a, b))| a != b) {
            worst = worst.max(match column.element {
                Element::Float(format) if bounds::is_approximate(form) => {
                    let own = |&(column, bytes): &(_, _)| elements(column, bytes).nth(part);
                    let operands: Vec<_> = operands.iter().filter_map(own).collect();
                    let allowed = |result| bounds::allows(form, format, &operands, result);
                    if allowed(theirs) && allowed(ours) {
                        Verdict::Agree
                    } else {
                        Verdict::Differ
                    }
                }
                // The 8-bit formats have no NaN payloads.
                Element::Float(format)
                    if format.bits() > 8 && format.is_nan(theirs) && format.is_nan(ours) =>
                {
                    Verdict::OtherNan
                }
                _ => Verdict::Differ,
            });
        }
    }
    worst
}

fn hexadecimal(values: &Values) -> String {
    let one = |(_, bytes): &(_, &[u8])| {
        let digits = bytes.iter().rev().map(|byte| format!("{byte:02x}"));
        format!("0x{}", digits.collect::<String>())
    };
    values.iter().map(one).collect::<Vec<_>>().join(", ")
}

fn compare(form: &Form, seed: u64, recorded: &[u8], simulated: &[u8]) -> Option<Difference> {
    if recorded == simulated {
        return None;
    }
    let inputs = operands(form, seed);
    let values = |case| {
        let [theirs, ours] = [recorded, simulated].map(|all| form.case(&form.outputs, all, case));
        (form.case(&form.inputs, &inputs, case), theirs, ours)
    };
    let verdict =
        |(operands, theirs, ours): (Vec<_>, Vec<_>, Vec<_>)| judge(form, &operands, &theirs, &ours);
    let verdicts: Vec<_> = (0..form.cases()).map(values).map(verdict).collect();
    let worst = *verdicts
        .iter()
        .max()
        .filter(|&&worst| worst != Verdict::Agree)?;
    let case = verdicts.iter().position(|&verdict| verdict == worst)?;
    let (operands, theirs, ours) = values(case);
    let [operands, theirs, ours] = [operands, theirs, ours].map(|values| hexadecimal(&values));
    Some(Difference {
        form: form.text().into(),
        cases: verdicts.iter().filter(|&&v| v != Verdict::Agree).count(),
        only_nans: worst == Verdict::OtherNan,
        example: format!(
            "case {case}: of {operands} the device gave {theirs}, and the simulator {ours}"
        ),
    })
}

/// Compares the simulator with a recording: bit for bit, but for the approximate instructions, which
/// must be within the manual's bounds.
pub fn replay(recording: &Recording) -> Result<Summary, ReplayError> {
    let mut summary = Summary::default();
    let (mut forms, mut recorded) = (Vec::new(), Vec::new());
    for entry in &recording.entries {
        match &entry.outcome {
            Outcome::Ran { checksum, results } => {
                forms.push(entry.form.clone());
                recorded.push((*checksum, results));
            }
            Outcome::Lacking => summary.lacking += 1,
            Outcome::Failed(why) => summary.failed.push((entry.form.text().into(), why.clone())),
        }
    }
    let (target, seed) = (recording.target, recording.seed);
    let batches: Vec<_> = batch::batches(&forms).collect();
    // Each attempt has a new simulator, since a fault leaves one unusable.
    let run = |forms| batch::run(&Device::simulator, forms, target, seed);
    let runs: Vec<_> = batches.into_par_iter().flat_map_iter(run).collect();
    for ((form, (checksum, recorded)), run) in forms.iter().zip(recorded).zip(runs) {
        if checksum != run.checksum {
            return Err(ReplayError::Operands(form.text().into()));
        }
        summary.differences.extend(match run.results {
            Ok(simulated) => compare(form, seed, recorded, &simulated),
            Err(error) => Some(Difference {
                form: form.text().into(),
                cases: form.cases(),
                only_nans: false,
                example: format!("the simulator cannot run it: {}", batch::one_line(&error)),
            }),
        });
    }
    summary.agreeing = forms.len() - summary.differences.len();
    Ok(summary)
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (form, reason) in &self.failed {
            writeln!(f, "skipped `{form}`: {reason}")?;
        }
        let (nans, others): (Vec<_>, Vec<_>) = self.differences.iter().partition(|d| d.only_nans);
        for difference in nans.iter().chain(&others) {
            let Difference {
                form,
                cases,
                example,
                ..
            } = difference;
            let how = if difference.only_nans {
                ", only in the bits of NaNs"
            } else {
                ""
            };
            writeln!(
                f,
                "`{form}` differs in {cases} of its cases{how}; {example}"
            )?;
        }
        write!(
            f,
            "forms: {} agree, {} differ ({} only in the bits of NaNs), {} are not in the architecture, {} could not be run",
            self.agreeing,
            self.differences.len(),
            nans.len(),
            self.lacking,
            self.failed.len()
        )
    }
}
