//! Times two versions of one job on the same stream.

use warpsmith::{Buffer, Device};

use crate::Result;

const WARM_UPS: usize = 3;
pub const RUNS: usize = 15;
/// Several times the L2 cache of any GPU.
const MOST_FLUSH_BYTES: usize = 256 << 20;

pub struct Track {
    pub device: Device,
    flush: Buffer<u8>,
}

impl Track {
    /// The flush shrinks with a small run, which is only a check.
    pub fn new(device: &Device, elements: usize) -> Result<Self> {
        let flush = device.empty(elements.min(MOST_FLUSH_BYTES))?;
        let device = device.clone();
        Ok(Self { device, flush })
    }

    /// The median seconds of `ours` and of `theirs`. Before each run of ours, `prepare` runs off the clock.
    pub fn race<State>(
        &mut self,
        state: &mut State,
        prepare: impl Fn(&mut State) -> Result,
        mut ours: impl FnMut(&mut State) -> Result,
        mut theirs: impl FnMut() -> Result,
    ) -> Result<[f64; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for _ in 0..WARM_UPS + RUNS {
            prepare(state)?;
            times[0].push(self.time(|| ours(state))?);
            times[1].push(self.time(&mut theirs)?);
        }
        Ok(times.map(|mut times| {
            let timed = &mut times[WARM_UPS..];
            timed.sort_by(f64::total_cmp);
            timed[RUNS / 2]
        }))
    }

    /// The flush empties the cache, and keeps the GPU busy while the host queues the work.
    fn time(&mut self, work: impl FnOnce() -> Result) -> Result<f64> {
        self.flush.clear()?;
        let mut outcome = Ok(());
        let time = self.device.time(|| {
            outcome = work();
            Ok(())
        })?;
        outcome.map(|()| time.as_secs_f64())
    }
}

/// An error unless each of our results `agrees` with theirs.
pub fn check<T: warpsmith::Plain + std::fmt::Debug>(
    job: &str,
    [ours, theirs]: [&Buffer<T>; 2],
    agrees: impl Fn(T, T) -> bool,
) -> Result {
    let pairs = ours.download()?.into_iter().zip(theirs.download()?);
    match pairs.enumerate().find(|&(_, (a, b))| !agrees(a, b)) {
        Some((i, (a, b))) => {
            Err(format!("{job}: element {i} is {a:?}, but NVIDIA's is {b:?}").into())
        }
        None => Ok(()),
    }
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}
