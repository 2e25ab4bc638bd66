//! For the tests of the kernels that only sm_90a has.

use warpsmith::{Device, Error, Simulator};

/// Runs `cases` on the GPU if that is a Hopper, and on a simulated one with 16 multiprocessors that looks for races.
/// There they must launch so many kernels, all for sm_90a. It gives their bank conflicts.
pub fn on_hopper<E: From<Error>>(
    kernels: usize,
    cases: impl Fn(&Device) -> Result<(), E>,
) -> Result<u64, E> {
    let best = Device::best()?;
    if !best.properties().is_simulator && best.properties().compute_capability == (9, 0) {
        cases(&best)?;
    }
    let simulator = Simulator::new().check(true).seed(2).count(true).open()?;
    cases(&simulator)?;
    let counters = simulator.counters()?;
    let names = Vec::from_iter(counters.iter().map(|it| &it.profiles[0].entry));
    assert!(
        names.len() == kernels && names.iter().all(|name| name.contains("_sm90_")),
        "{names:?}"
    );
    Ok(counters.iter().map(|it| it.total.bank_conflicts).sum())
}
