//! Work that is recorded once and queued many times.

use core::fmt;
use std::prelude::rust_2024::*;
use std::sync::Arc;

use super::Queue;
use crate::host::backend;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::order::history::Access;
use crate::host::order::recording::{Step, operations, summarise};

/// A CUDA graph (`cudaGraphExec_t`): launches, fills and copies that are recorded once with
/// [`Device::graph`](crate::Device::graph), and replayed with one driver call.
///
/// The steps run one after another. The graph keeps its buffers and kernels alive, and between replays you can use
/// the buffers as usual. A panic in a replay poisons every buffer that the graph writes.
///
/// The driver's graph is built node by node, without stream capture, so other threads cannot invalidate a
/// recording. A [programmatic](crate::Grid::programmatic) launch in a graph overlaps its predecessor only with a
/// driver for CUDA 12.3 or later.
///
/// ```
/// let device = warpsmith::Device::best()?;
/// let (mut a, mut b) = (device.upload(&[1, 2])?, device.zeros::<u32>(2)?);
/// let mut graph = device.graph(|| device.copy(&a, &mut b))?;
/// a.upload(&[3, 4])?;
/// graph.replay()?;
/// assert_eq!(b.download()?, [3, 4]);
///
/// graph.update(|| device.fill(&mut b, 9))?;
/// graph.replay()?;
/// assert_eq!(b.download()?, [9, 9]);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Graph {
    executable: Box<dyn backend::Graph>,
    steps: Vec<Step>,
    /// The memory that a replay reads and writes.
    accesses: Vec<Access>,
    queue: Arc<Queue>,
}

/// A guard that ends this thread's recording, even if the closure panics.
struct Session<'a>(&'a Context);

impl Session<'_> {
    fn end(&self) -> Vec<Step> {
        self.0.lock().work.recordings.end()
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

impl Graph {
    /// Records what `work` queues, to be replayed on `queue`.
    pub(in crate::host) fn record(
        queue: &Arc<Queue>,
        work: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let steps = record_steps(queue, work)?;
        Ok(Self {
            executable: queue.stream.graph(operations(&steps))?,
            accesses: summarise(&steps),
            steps,
            queue: queue.clone(),
        })
    }

    /// Queues all the steps in order, like `cudaGraphLaunch`. A kernel's panic is returned by the next wait or
    /// download.
    #[doc(alias = "cudaGraphLaunch")]
    pub fn replay(&mut self) -> Result<()> {
        let queue = &self.queue;
        let state = queue.context.lock_to("replay a graph")?;
        let schedule = &mut queue
            .context
            .when_returned(state, &self.accesses)
            .work
            .schedule;
        // SAFETY: the steps hold their allocations, each of which waits for this use before it is freed.
        schedule.submit(queue.lane, &self.accesses, |stream| unsafe {
            self.executable.replay(stream)
        })?;
        let lane = &mut schedule.lanes[queue.lane];
        if lane.replays.end <= lane.settled + 1 {
            lane.replays.start = lane.last;
        }
        (lane.replays.end, lane.last_launch) = (lane.last + 1, lane.last);
        Ok(())
    }

    /// The number of launches, fills and copies.
    pub fn steps(&self) -> usize {
        self.steps.len()
    }

    /// Records all the steps again, like `cudaGraphExecUpdate`, and repeats every check. Replays that are already
    /// queued keep the old steps. After an error, the graph is unchanged.
    ///
    /// If only arguments have changed, the driver updates its graph in place.
    #[doc(alias = "cudaGraphExecUpdate")]
    pub fn update(&mut self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let steps = record_steps(&self.queue, work)?;
        self.install(steps)
    }

    /// Like [`update`](Self::update), but replaces only step number `index` with what `work` records.
    #[doc(alias = "cudaGraphExecKernelNodeSetParams")]
    pub fn update_step(&mut self, index: usize, work: impl FnOnce() -> Result<()>) -> Result<()> {
        let count = self.steps.len();
        if index >= count {
            return Err(Error::NoSuchStep { index, count });
        }
        let mut steps = self.steps.clone();
        steps.splice(index..=index, record_steps(&self.queue, work)?);
        self.install(steps)
    }

    fn install(&mut self, steps: Vec<Step>) -> Result<()> {
        self.executable.update(operations(&steps))?;
        self.accesses = summarise(&steps);
        self.steps = steps;
        Ok(())
    }
}

fn record_steps(queue: &Queue, work: impl FnOnce() -> Result<()>) -> Result<Vec<Step>> {
    queue
        .context
        .lock_to("record another graph")?
        .work
        .recordings
        .start(queue.fault_record, false);
    let session = Session(&queue.context);
    work().map(|()| session.end())
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Graph of {} steps on {}",
            self.steps(),
            self.queue.context.properties().name
        )
    }
}
