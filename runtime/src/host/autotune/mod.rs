//! Choosing the fastest of several configurations for the same work.
//!
//! 1. `rehearsal` calls the user's closure with each configuration, and records the work without running it.
//! 2. `store` hashes the recorded kernels, and looks on disk for the winner of an earlier run.
//! 3. If there is none, `trial` turns each recording into work that runs on scratch copies of its outputs.
//! 4. `race` times the trials against each other.

mod race;
mod rehearsal;
mod store;
mod trial;

use core::any::type_name;
use core::fmt::{self, Debug};
use core::panic::Location;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, Weak};

use super::backend::cuda;
use super::context::Context;
use super::device::Device;
use super::environment::setting;
use super::error::{Error, Result};
use super::lock::lock;
use super::order::recording::REHEARSING;
use super::profile;
use rehearsal::{Candidates, rehearse};
use store::Entry;

/// An autotuner: a list of configurations, such as block shapes or instances of a kernel, of which it runs the
/// fastest.
///
/// The first [`launch`](Self::launch) for each size class times every configuration on the device. The winner is
/// stored on disk, and is reused for as long as the kernels' code, the device and the driver stay the same. On the
/// simulator nothing is timed, and the first configuration that can be launched is used.
///
/// ```no_run
/// # mod saxpy {
/// #     use warpsmith::*;
/// #     pub fn launch(_: &Device, _: Grid, _: f32, _: &Buffer<f32>, _: &mut Buffer<f32>) -> Result<()> { Ok(()) }
/// # }
/// use warpsmith::{Autotune, Device, Grid};
///
/// static THREADS: Autotune<usize> = Autotune::new(&[256, 64, 128, 512]);
///
/// # fn main() -> warpsmith::Result<()> {
/// let (device, n) = (Device::best()?, 1 << 20);
/// let (x, mut y) = (device.filled(n, 1.0)?, device.zeros(n)?);
/// THREADS.launch(&device, [n], |&threads| {
///     saxpy::launch(&device, Grid::linear(n).block([threads, 1, 1]), 2.0, &x, &mut y)
/// })?;
/// # Ok(())
/// # }
/// ```
pub struct Autotune<C: 'static> {
    configs: &'static [C],
    /// The index of the winning configuration for each case. A case holds a context's address, so the `Weak` keeps
    /// a later context from being allocated at that address.
    winners: Mutex<BTreeMap<Case, (usize, Weak<Context>)>>,
}

/// The key under which a winner is cached in this process. If one call site or closure happens to have two
/// addresses, both cases find the same file on disk, so the only cost is a second look-up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    /// The size classes, one in each byte.
    classes: u128,
    context: usize,
    place: usize,
    /// The address of the closure's type name, which differs between the instances of a generic caller.
    closure: usize,
}

/// The value of `WARPSMITH_AUTOTUNE`.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    On,
    Print,
    Off,
}

impl<C: Debug> Autotune<C> {
    /// Creates an autotuner. Put the best general configuration first: it wins a tie, and is used whenever nothing
    /// can be timed. The configurations' `Debug` output is part of the key on disk.
    pub const fn new(configs: &'static [C]) -> Self {
        assert!(!configs.is_empty(), "autotuning needs a configuration");
        Self {
            configs,
            winners: Mutex::new(BTreeMap::new()),
        }
    }

    /// All the configurations, so that a test can try each of them.
    pub fn configs(&self) -> &'static [C] {
        self.configs
    }

    /// Calls `work` with the fastest configuration for these `sizes`. Each size is rounded up to a power of two,
    /// and the rounded sizes form a size class, which has its own winner.
    ///
    /// The work that `work` queues takes effect once. However, the first call for a size class also calls `work`
    /// with every configuration and records what it queues, as [`Device::graph`] does. So `work` can launch, fill,
    /// copy and allocate, on any stream of `device`. It cannot upload, download or wait, and should not change
    /// anything on the host.
    ///
    /// A configuration that the device cannot launch is skipped. A configuration that panics, or fails in any other
    /// way, gives [`Error::Tuning`].
    #[track_caller]
    pub fn launch<R, F, const N: usize>(
        &'static self,
        device: &Device,
        sizes: [usize; N],
        mut work: F,
    ) -> Result<R>
    where
        F: FnMut(&C) -> Result<R>,
    {
        const { assert!(N <= 16, "autotuning takes at most 16 sizes") };
        let closure = type_name::<F>();
        let case = Case {
            classes: (sizes.iter()).fold(0, |all, &size| all << 8 | u128::from(class(size))),
            context: Arc::as_ptr(&device.0.context).addr(),
            place: core::ptr::from_ref(Location::caller()).addr(),
            closure: closure.as_ptr().addr(),
        };
        let winner = match self.winner(case) {
            Some(winner) => winner,
            None => self.choose(device, case, closure, &sizes, &mut |config| {
                work(config).map(drop)
            })?,
        };
        match work(&self.configs[winner]) {
            Err(error) if is_refusal(&error) => {
                let other = self.substitute(device, winner, &mut |config| work(config).map(drop));
                work(&self.configs[other.ok_or(error)?])
            }
            result => result,
        }
    }

    fn winner(&self, case: Case) -> Option<usize> {
        lock(&self.winners).get(&case).map(|&(index, _)| index)
    }

    #[cold]
    fn choose(
        &self,
        device: &Device,
        case: Case,
        closure: &str,
        sizes: &[usize],
        work: &mut dyn FnMut(&C) -> Result<()>,
    ) -> Result<usize> {
        let (setting, context) = (Setting::read()?, &device.0.context);
        let remember = |index| {
            let winners = &mut *lock(&self.winners);
            winners.retain(|_, (_, context)| context.strong_count() > 0);
            let new = (index, Arc::downgrade(context));
            Ok(winners.entry(case).or_insert(new).0)
        };
        let names: Vec<_> = self.configs.iter().map(|it| format!("{it:?}")).collect();
        let mut work = |index: usize| work(&self.configs[index]);
        let accepted = Candidates::rehearse(&device.0, &names, &mut work)?;
        let first = accepted.first();
        if device.properties().is_simulator || setting == Setting::Off {
            return remember(first);
        }
        let entry = Entry::new(device, closure, case.classes, &accepted)?;
        // Free any buffers that `work` allocated, which the recorded steps keep alive.
        drop(accepted);
        if let Some(winner) = entry.read() {
            return remember(winner);
        }
        if is_captured(device)? {
            return Ok(first);
        }

        // Tune one case at a time. Two at once would disturb each other's timings, and might be the same case.
        static RACE: Mutex<()> = Mutex::new(());
        let _alone = lock(&RACE);
        if let Some(winner) = self.winner(case) {
            return Ok(winner);
        }
        let _range = profile::range("autotune");
        let Some(outcome) = race::run(device, &names, &mut work)? else {
            return remember(first);
        };
        entry.write(outcome.winner);
        if setting == Setting::Print {
            let table = outcome.table(&names);
            _ = write!(
                io::stderr(),
                "warpsmith: tuned {closure} for {sizes:?}\n{table}"
            );
        }
        remember(outcome.winner)
    }

    /// Finds another configuration when the winner is refused at a different size in its class. Returns `None` if
    /// the winner queued any work before it was refused, because the substitute would repeat that work.
    #[cold]
    fn substitute(
        &self,
        device: &Device,
        winner: usize,
        work: &mut dyn FnMut(&C) -> Result<()>,
    ) -> Option<usize> {
        let mut attempt = |index: usize| rehearse(&device.0, || work(&self.configs[index]));
        let (steps, result) = attempt(winner);
        let did_nothing = steps.is_empty() && result.is_err();
        (0..self.configs.len()).find(|&index| did_nothing && attempt(index).1.is_ok())
    }
}

/// The size class: 0 for a size of 0, and otherwise `1 + ceil(log2(size))`.
fn class(size: usize) -> u8 {
    size.checked_sub(1)
        .map_or(0, |less| 1 + (usize::BITS - less.leading_zeros()) as u8)
}

/// Whether this thread's work on `device` is being recorded or captured, in which case tuning cannot wait for it.
fn is_captured(device: &Device) -> Result<bool> {
    let is_recording = device.0.context.lock().work.recordings.current().is_some();
    Ok(is_recording || REHEARSING.get() || device.0.stream.is_capturing()?)
}

/// Whether the error only means that this device cannot run this configuration at this size, so that tuning can
/// skip it.
fn is_refusal(error: &Error) -> bool {
    match error {
        Error::Driver { call, code, .. } => call.starts_with("cuLaunch") && cuda::is_refusal(*code),
        Error::Limit { .. }
        | Error::SharedMemory { .. }
        | Error::NotResident { .. }
        | Error::Indivisible { .. }
        | Error::Unsupported { .. }
        | Error::Load { .. }
        | Error::Stack { .. }
        | Error::Shape { .. }
        | Error::NoTensorMaps { .. } => true,
        _ => false,
    }
}

impl Setting {
    fn read() -> Result<Self> {
        let parse = |value: &str| match value {
            "1" => Some(Self::On),
            "0" => Some(Self::Off),
            "print" => Some(Self::Print),
            _ => None,
        };
        Ok(setting("WARPSMITH_AUTOTUNE", "1, 0 or `print`", parse)?.unwrap_or(Self::On))
    }
}

impl<C: Debug> Debug for Autotune<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Autotune").field(&self.configs).finish()
    }
}
