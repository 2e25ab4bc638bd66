//! Counts two versions of a kernel on the simulator, or times them on a GPU.

use std::error::Error;

use warpsmith::sim::Counters;
use warpsmith::{Device, Function};
use warpsmith_bench::timing::{Race, Side, Stopwatch};

/// Ours, then nvcc's.
pub enum Measured {
    Times(Race),
    Counts(Box<[Counters; 2]>),
}

/// Each side has run once since the counters were reset, and those are the runs that are counted.
/// `launch` runs a side again.
pub fn measure(
    device: &Device,
    theirs: &Function,
    mut launch: impl FnMut(Side) -> warpsmith::Result<()>,
) -> Result<Measured, Box<dyn Error>> {
    if device.properties().is_simulator {
        // Any other kernel that our launcher ran is counted on our side too.
        let mut sides: [Counters; 2] = Default::default();
        for counters in device.counters()? {
            sides[usize::from(counters.kernel == theirs.name())].add(&counters);
        }
        device.reset_counters()?;
        return match sides.iter().all(|side| side.launches != 0) {
            true => Ok(Measured::Counts(sides.into())),
            false => Err("the two versions were counted as one".into()),
        };
    }
    let race = Stopwatch::new(device)?.race(&mut (), |_, _| Ok(()), |_, side| Ok(launch(side)?))?;
    Ok(Measured::Times(race))
}
