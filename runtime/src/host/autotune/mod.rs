//! Choosing the fastest of several ways to do the same work.
//!
//! A `rehearsal` records what the user's closure queues for one configuration, and runs nothing. From that, `store`
//! knows the code and finds an earlier winner on disk. If there is none, each rehearsal becomes a `trial`, which runs on
//! copies of the memory that it writes, and `race` times the trials against each other.

mod race;
mod rehearsal;
mod store;
mod trial;

use core::any::type_name;
use core::fmt::{self, Debug};
use core::panic::Location;
use std::collections::BTreeMap;
use std::env;
use std::io::{self, Write};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, Weak};

use super::backend::cuda;
use super::context::Context;
use super::device::Device;
use super::error::{Error, Result};
use super::lock::lock;
use super::order::recording::REHEARSING;
use super::profile;
use rehearsal::{Candidates, rehearse};
use store::Entry;

/// Configurations of a launch, such as block shapes or instances of a kernel, of which it uses the fastest.
///
/// The first [`launch`](Self::launch) for each class of size times them all on the device. The winner is remembered on
/// disk, for as long as the kernels' code, the device and the driver stay the same. The simulator times nothing, and
/// takes the first configuration that it does not refuse.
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
#[doc(alias = "autotune", alias = "tune")]
pub struct Autotune<C: 'static> {
    configs: &'static [C],
    /// The index of each winner. Holding its context keeps another from getting that address.
    winners: Mutex<BTreeMap<Case, (usize, Weak<Context>)>>,
}

/// What has one winner in this process. The addresses only save work: two for the same thing find the same file.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Case {
    /// A byte for the class of each size.
    classes: u128,
    context: usize,
    place: usize,
    /// That of the closure's type name, which tells apart the instances of a generic caller.
    closure: usize,
}

/// What `WARPSMITH_AUTOTUNE` says.
#[derive(Clone, Copy, PartialEq)]
enum Setting {
    On,
    Print,
    Off,
}

impl<C: Debug> Autotune<C> {
    /// Put the one that is best in general first: it wins a tie, and runs wherever nothing is timed. What `Debug` prints
    /// of them is part of the key on disk.
    pub const fn new(configs: &'static [C]) -> Self {
        assert!(!configs.is_empty(), "autotuning needs a configuration");
        Self {
            configs,
            winners: Mutex::new(BTreeMap::new()),
        }
    }

    /// All of them, for a test that tries each.
    pub fn configs(&self) -> &'static [C] {
        self.configs
    }

    /// Calls `work` with the best configuration for these `sizes`, each of which is rounded up to a power of two.
    ///
    /// What `work` queues takes effect once. But the first call for a class of size also calls `work` with each
    /// configuration, and records what it queues, as [`Device::graph`] does. So `work` can launch, fill, copy and make
    /// buffers, on any stream of `device`. It cannot upload, download or wait, and should change nothing on the host.
    ///
    /// A configuration that the device refuses is skipped. One that panics, or fails in any other way, gives
    /// [`Error::Tuning`].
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
        // The candidates hold any buffers that `work` makes.
        drop(accepted);
        if let Some(winner) = entry.read() {
            return remember(winner);
        }
        if is_captured(device)? {
            return Ok(first);
        }

        // Two races at once would slow each other, and the second may be for the same case.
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

    /// What to run in the place of a winner that is refused at another size of its class. There is none if the winner
    /// queued anything before it was refused, since that would then be done twice.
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

/// 0 for 0, and otherwise one more than the exponent of the next power of two.
fn class(size: usize) -> u8 {
    size.checked_sub(1)
        .map_or(0, |less| 1 + (usize::BITS - less.leading_zeros()) as u8)
}

/// Whether this thread's work on `device` is being recorded, by us or by another library, so that nothing may wait for it.
fn is_captured(device: &Device) -> Result<bool> {
    let is_recording = device.0.context.lock().work.recordings.current().is_some();
    Ok(is_recording || REHEARSING.get() || device.0.stream.is_capturing()?)
}

/// Whether the error says only that this device cannot run this configuration, at this size.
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
        let variable = "WARPSMITH_AUTOTUNE";
        match &*env::var_os(variable).unwrap_or_default().to_string_lossy() {
            "" | "1" => Ok(Self::On),
            "0" => Ok(Self::Off),
            "print" => Ok(Self::Print),
            value => Err(Error::Setting {
                variable,
                value: value.to_owned(),
                expected: "1, 0 or `print`",
            }),
        }
    }
}

impl<C: Debug> Debug for Autotune<C> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Autotune").field(&self.configs).finish()
    }
}
