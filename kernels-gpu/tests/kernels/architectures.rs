//! Devices for the families that have one kernel for Ampere and another for Hopper.

use warpsmith::{Device, Error, Simulator};

/// The default device, and one that has only the kernel for sm_80 and looks for races.
pub fn devices() -> Result<[Device; 2], Error> {
    let ampere = Simulator::new().architecture("sm_86").check(true).seed(1);
    Ok([Device::best()?, ampere.open()?])
}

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
