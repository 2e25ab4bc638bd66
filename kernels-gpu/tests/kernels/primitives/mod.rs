#[cfg(feature = "primitives")]
mod by_key;
#[cfg(feature = "primitives")]
mod compaction;
#[cfg(feature = "primitives")]
mod histogram;
#[cfg(feature = "primitives")]
mod reduction;
#[cfg(feature = "primitives")]
mod refusals;
#[cfg(feature = "primitives")]
mod scan;
mod sort;

use std::iter::repeat_with;

use warpsmith::Device;
use warpsmith_kernels::primitives::{Error, Workspace};

type Outcome<T = ()> = Result<T, Error>;

fn best() -> Outcome<(Device, Workspace)> {
    let device = Device::best()?;
    let workspace = Workspace::new(&device)?;
    Ok((device, workspace))
}

/// Runs `test` under the checker, and with shuffled schedules.
fn under_scrutiny(test: impl Fn(&Device, &mut Workspace) -> Outcome) -> Outcome {
    for device in [Device::checked()?, Device::seeded(1)?, Device::seeded(2)?] {
        test(&device, &mut Workspace::new(&device)?)?;
    }
    Ok(())
}

/// Lengths around nothing, a warp, and each of `edges`.
fn around(edges: &[usize]) -> impl Iterator<Item = usize> {
    let edges = [1, 32].iter().chain(edges);
    edges.flat_map(|&edge| [edge - 1, edge, edge + 1])
}

/// The same `len` draws on every run.
fn random<T>(len: usize, mut draw: impl FnMut(&mut fastrand::Rng) -> T) -> Vec<T> {
    let mut generator = fastrand::Rng::with_seed(len as u64);
    repeat_with(|| draw(&mut generator)).take(len).collect()
}

/// As `assert_eq!`, but it shows only the first difference.
#[track_caller]
fn assert_same<T: PartialEq + std::fmt::Debug>(actual: &[T], expected: &[T]) {
    assert_eq!(actual.len(), expected.len());
    for (i, pair) in actual.iter().zip(expected).enumerate() {
        assert_eq!(pair.0, pair.1, "at {i} of {}", actual.len());
    }
}
