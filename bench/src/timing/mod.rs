//! Times two versions of one job so that neither is favoured, and so that only the GPU's work counts.
//!
//! Three things would bend a ratio. The GPU's clock drifts as it warms, so the two sides take turns. A run
//! would find its input in the L2 cache, so the cache is overwritten before each. And an idle GPU passes the
//! start event at once and then waits for the host to launch, which adds the same microseconds to both sides
//! and pulls the ratio towards 1. So the GPU is kept busy until the host has queued the whole run.

use std::error::Error;
use std::fmt;

use warpsmith::{Buffer, Device, Event};

/// What a timed job returns.
pub type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// The samples of each side that a [`Stopwatch`] keeps.
pub const RUNS: usize = 21;
/// The samples of each side that are thrown away first.
const WARM_UPS: usize = 3;
/// The size of a cache flush: five times the L2 cache of an H100, and twice that of a B200.
const FLUSH_BYTES: usize = 256 << 20;
/// Some 5 ms on an H100. A job that the host cannot queue in that time waits for the device.
const MOST_FLUSHES: usize = 64;

/// One of the two versions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Warpsmith's side.
    Ours,
    /// The version that ours is compared with.
    Theirs,
}

/// The samples of one side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The median time.
    pub seconds: f64,
    /// The distance between their quartiles, as a share of the median.
    pub spread: f64,
}

/// Takes `runs` samples of each side after some to warm up, and sums up ours and then theirs.
///
/// The side that goes first changes in each round, so that each follows the other as often as itself.
pub fn alternate(runs: usize, mut sample: impl FnMut(Side) -> Result<f64>) -> Result<[Summary; 2]> {
    let (mut order, mut samples) = ([Side::Ours, Side::Theirs], [Vec::new(), Vec::new()]);
    for _ in 0..WARM_UPS + runs {
        for side in order {
            samples[side as usize].push(sample(side)?);
        }
        order.reverse();
    }
    Ok(samples.map(|mut samples| {
        let kept = &mut samples[WARM_UPS..];
        kept.sort_by(f64::total_cmp);
        let [low, seconds, high] = [1, 2, 3].map(|quarters| kept[quarters * runs / 4]);
        let spread = (high - low) / seconds;
        Summary { seconds, spread }
    }))
}

/// The times of both sides on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Race {
    /// Warpsmith's side.
    pub ours: Summary,
    /// The times of the other side.
    pub theirs: Summary,
    /// Whether the GPU caught up with the host in some run, whose time then includes a wait for it.
    pub has_host_time: bool,
}

impl Race {
    /// Our time over theirs.
    pub fn ratio(&self) -> f64 {
        self.ours.seconds / self.theirs.seconds
    }

    /// A table's cell that says how far to trust the ratio.
    pub fn noise(&self) -> impl fmt::Display {
        let [ours, theirs] = [self.ours, self.theirs].map(|side| 100.0 * side.spread);
        let warning = match self.has_host_time {
            true => ", with waits for the host",
            false => "",
        };
        format!("{ours:.1}% / {theirs:.1}%{warning}")
    }
}

/// Times work on one stream by events, from a cold cache.
pub struct Stopwatch {
    flush: Buffer<u8>,
    start: Event,
    end: Event,
}

impl Stopwatch {
    /// A stopwatch for the stream of `device`.
    pub fn new(device: &Device) -> Result<Self> {
        // The stand-in driver has no cache, and would spend a trial of the benchmarks on a terabyte of
        // flushes.
        let is_stand_in = device.properties().name.ends_with("(not a GPU)");
        Self::flushing(device, if is_stand_in { 64 } else { FLUSH_BYTES })
    }

    fn flushing(device: &Device, bytes: usize) -> Result<Self> {
        Ok(Self {
            flush: device.empty(bytes)?,
            start: Event::with_timing(device)?,
            end: Event::with_timing(device)?,
        })
    }

    /// Times what `work` queues for each side. Before each run, `prepare` runs off the clock.
    pub fn race<State>(
        &mut self,
        state: &mut State,
        mut prepare: impl FnMut(&mut State, Side) -> Result,
        mut work: impl FnMut(&mut State, Side) -> Result,
    ) -> Result<Race> {
        // The first run compiles kernels and allocates, which takes the host longer than any flushes could
        // hide.
        for side in [Side::Ours, Side::Theirs] {
            prepare(state, side)?;
            work(state, side)?;
        }
        let (mut flushes, mut has_host_time) = (1, false);
        let [ours, theirs] = alternate(RUNS, |side| {
            loop {
                prepare(state, side)?;
                let (seconds, was_late) = self.sample(flushes, || work(state, side))?;
                if !was_late || flushes == MOST_FLUSHES {
                    has_host_time |= was_late;
                    return Ok(seconds);
                }
                flushes *= 2;
            }
        })?;
        Ok(Race {
            ours,
            theirs,
            has_host_time,
        })
    }

    /// The seconds of one run behind so many `flushes` of the cache, and whether the GPU came to its start before the
    /// host had queued its end.
    pub fn sample(&mut self, flushes: usize, work: impl FnOnce() -> Result) -> Result<(f64, bool)> {
        // The flushes empty the cache, and also keep the GPU busy while the host queues the run.
        for _ in 0..flushes {
            self.flush.clear()?;
        }
        let device = self.flush.device();
        device.record(&self.start)?;
        work()?;
        device.record(&self.end)?;
        let was_late = self.start.is_done()?;
        Ok((self.end.since(&self.start)?.as_secs_f64(), was_late))
    }
}

#[cfg(test)]
mod tests;
