//! Simulated devices with other limits, and with the checker, a seeded schedule or the counters.

use core::any::Any;
use std::prelude::rust_2024::*;

use warpsmith_sim::{Counters, Launch, Properties};

use super::Device;
use crate::host::backend::sim::Simulated;
use crate::host::environment::{setting, switch};
use crate::host::error::{Error, Result};
use crate::host::queue::Queue;

/// A builder for a simulated device. Options that are not set here are read from `WARPSMITH_CHECK`,
/// `WARPSMITH_STOP_AT_NAN` and `WARPSMITH_SEED`.
///
/// ```
/// let device = warpsmith::Simulator::new().architecture("sm_86").memory(1 << 20).check(true).open()?;
/// assert_eq!(device.properties().compute_capability, (8, 6));
/// assert!(device.zeros::<u8>(2 << 20).is_err());
/// # Ok::<(), warpsmith::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "there is no device until `open` is called"]
pub struct Simulator {
    architecture: Option<String>,
    memory: Option<u64>,
    check: Option<bool>,
    allow_unwritten_reads: bool,
    allow_volatile_races: bool,
    stop_at_nan: Option<bool>,
    seed: Option<u64>,
    count: bool,
}

impl Simulator {
    /// Starts with the limits of compute capability 9.0, and 8 GiB of memory.
    pub fn new() -> Self {
        Self::default()
    }

    /// Uses the limits of an architecture, such as `sm_75`.
    pub fn architecture(mut self, name: &str) -> Self {
        self.architecture = Some(name.to_owned());
        self
    }

    /// Sets the size of global memory in bytes. Only the part that is allocated uses memory on the host.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Turns the checker on or off. See [`Device::checked`].
    pub fn check(mut self, on: bool) -> Self {
        self.check = Some(on);
        self
    }

    /// Makes the checker treat volatile accesses as atomic, as some CUDA C++ libraries assume. The checker then
    /// cannot find races on `Cells` or shared memory in a Rust kernel.
    pub fn allow_volatile_races(mut self) -> Self {
        self.allow_volatile_races = true;
        self
    }

    /// Stops the checker from reporting reads of uninitialised shared or global memory.
    pub fn allow_unwritten_reads(mut self) -> Self {
        self.allow_unwritten_reads = true;
        self
    }

    /// Stops a kernel at the first NaN or infinity that it computes, whether or not the checker is on.
    ///
    /// The next wait returns an [`Error::Finding`] with the line of the operation. A constant such as
    /// `f32::NEG_INFINITY`, or a value that was already in a buffer, does not stop the kernel.
    pub fn stop_at_nan(mut self, on: bool) -> Self {
        self.stop_at_nan = Some(on);
        self
    }

    /// Shuffles the schedule. See [`Device::seeded`].
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = Some(seed);
        self
    }

    /// Turns the counters on or off. See [`Device::counted`].
    pub fn count(mut self, on: bool) -> Self {
        self.count = on;
        self
    }

    /// Opens a new simulated device, with memory of its own.
    pub fn open(&self) -> Result<Device> {
        let mut limits = match &self.architecture {
            Some(name) => {
                Properties::of_architecture(name).ok_or_else(|| Error::UnknownArchitecture {
                    name: name.clone(),
                    known: Properties::architectures().collect(),
                })?
            }
            None => Properties::default(),
        };
        limits.memory = self.memory.unwrap_or(limits.memory);
        let options = Launch {
            check: self.check.map_or_else(|| is_on(CHECK), Ok)?,
            stop_at_nan: self.stop_at_nan.map_or_else(|| is_on(STOP_AT_NAN), Ok)?,
            allow_unwritten_reads: self.allow_unwritten_reads,
            allow_volatile_races: self.allow_volatile_races,
            seed: self
                .seed
                .map_or_else(seed_from_environment, |seed| Ok(Some(seed)))?,
            counters: self.count,
            ..Launch::new([1; 3], [1; 3])
        };
        Queue::open(Box::new(Simulated::new(limits, options))).map(Device)
    }
}

/// The simulator's checker, schedule and counters.
impl Device {
    /// Opens a simulated GPU with the checker, which works like `compute-sanitizer`. It finds race conditions,
    /// reads of uninitialised memory, and barriers that some threads miss.
    ///
    /// The next wait returns what it finds as [`Error::Finding`], in the same way as a panic, and the device stays
    /// usable.
    #[doc(alias("compute-sanitizer", "racecheck", "initcheck", "synccheck"))]
    pub fn checked() -> Result<Self> {
        Simulator::new().check(true).open()
    }

    /// A new simulated GPU that shuffles the order of blocks and warps. The same seed gives the same run.
    pub fn seeded(seed: u64) -> Result<Self> {
        Simulator::new().seed(seed).open()
    }

    /// A new simulated GPU that counts what its kernels do, for [`counters`](Self::counters).
    pub fn counted() -> Result<Self> {
        Simulator::new().count(true).open()
    }

    /// The counters of each kernel, summed over its launches since the last reset and sorted by the kernel's name.
    pub fn counters(&self) -> Result<Vec<Counters>> {
        let counters = self.simulated().and_then(Simulated::counters);
        Ok(counters
            .ok_or(Error::NotCounting)?
            .values()
            .cloned()
            .collect())
    }

    /// Discards the counts that have been collected so far.
    pub fn reset_counters(&self) -> Result<()> {
        let counters = self.simulated().and_then(Simulated::counters);
        counters
            .map(|mut sums| sums.clear())
            .ok_or(Error::NotCounting)
    }

    /// Whether this is a simulator that runs the checker.
    pub fn is_checked(&self) -> bool {
        self.simulated().is_some_and(Simulated::checks)
    }

    fn simulated(&self) -> Option<&Simulated> {
        (&*self.0.context.backend as &dyn Any).downcast_ref()
    }
}

const CHECK: &str = "WARPSMITH_CHECK";
const STOP_AT_NAN: &str = "WARPSMITH_STOP_AT_NAN";

fn is_on(variable: &'static str) -> Result<bool> {
    Ok(switch(variable)? == Some(true))
}

fn seed_from_environment() -> Result<Option<u64>> {
    setting("WARPSMITH_SEED", "a whole number", |value| {
        value.parse().ok()
    })
}

/// The name of an environment variable that is set and that requires the simulator, if there is one.
pub fn demanded_by() -> Result<Option<&'static str>> {
    let seed = seed_from_environment()?.map(|_| "WARPSMITH_SEED");
    let stop = is_on(STOP_AT_NAN)?.then_some(STOP_AT_NAN);
    Ok(is_on(CHECK)?.then_some(CHECK).or(stop).or(seed))
}
