//! Queued work, which runs only when it is waited for.

use std::collections::VecDeque;
use std::sync::Arc;

use warpsmith_sim::Gpu;

use crate::captures::Capture;
use crate::state::{Context, Handle};
use crate::status::{INVALID_HANDLE, STREAM_CAPTURE_UNSUPPORTED, Status};
use crate::streams::LEGACY;

/// Something that a stream does. An error from it is sticky.
#[derive(Clone)]
pub struct Work {
    /// The call that queued it. A graph is updated in place only by one with the same kinds.
    pub kind: &'static str,
    /// The module, the array or the pinned memory that must outlive it.
    pub needs: Option<usize>,
    /// It first waits for this much of another stream.
    pub after: Option<Position>,
    pub run: Arc<dyn Fn(&Gpu) -> Status + Send + Sync>,
}

/// The first `count` pieces of work of a stream.
#[derive(Clone, Copy)]
pub struct Position {
    pub stream: Handle,
    pub count: usize,
}

#[derive(Default)]
pub struct Stream {
    pub priority: i32,
    /// Whether it and the legacy stream wait for each other.
    pub is_blocking: bool,
    pub capture: Option<Capture>,
    pub queued: VecDeque<Work>,
    pub done: usize,
}

impl Work {
    pub fn waiting(after: Option<Position>) -> Self {
        Self {
            after,
            ..Self::new("wait", |_| Ok(()))
        }
    }

    pub fn new(kind: &'static str, run: impl Fn(&Gpu) -> Status + Send + Sync + 'static) -> Self {
        Self {
            kind,
            needs: None,
            after: None,
            run: Arc::new(run),
        }
    }
}

impl Context {
    pub fn stream(&mut self, stream: Handle) -> Status<&mut Stream> {
        self.streams.get_mut(&stream).ok_or(INVALID_HANDLE)
    }

    pub fn enqueue(&mut self, stream: Handle, work: Work) -> Status {
        if let Some(capture) = &mut self.stream(stream)?.capture {
            return capture.add(work);
        }
        for other in self.implicitly_before(stream) {
            let after = Some(self.end(other)?);
            self.stream(stream)?.queued.push_back(Work::waiting(after));
        }
        self.stream(stream)?.queued.push_back(work);
        Ok(())
    }

    /// The streams whose work comes before new work on `stream` with no event.
    fn implicitly_before(&self, stream: Handle) -> Vec<Handle> {
        let is_linked = |(&other, state): (&Handle, &Stream)| {
            let links = match stream {
                LEGACY => state.is_blocking,
                _ => other == LEGACY && self.streams[&stream].is_blocking,
            };
            links.then_some(other)
        };
        self.streams.iter().filter_map(is_linked).collect()
    }

    /// The end of a stream, to wait for. One that is being captured has none.
    pub fn end(&mut self, handle: Handle) -> Status<Position> {
        let stream = self.stream(handle)?;
        stream.forbid_in_capture(STREAM_CAPTURE_UNSUPPORTED)?;
        Ok(Position {
            stream: handle,
            count: stream.done + stream.queued.len(),
        })
    }

    /// A stream that is gone had no work left.
    pub fn has_passed(&self, position: Position) -> bool {
        self.streams
            .get(&position.stream)
            .is_none_or(|stream| stream.done >= position.count)
    }

    /// Runs the work up to `position`, what that waits for, and nothing else.
    pub fn run_to(&mut self, position: Position) -> Status {
        let mut goals = vec![position];
        while let Some(&goal) = goals.last() {
            if self.has_passed(goal) {
                goals.pop();
                continue;
            }
            let work = self.stream(goal.stream)?.queued[0].clone();
            if let Some(earlier) = work.after.filter(|&earlier| !self.has_passed(earlier)) {
                goals.push(earlier);
                continue;
            }
            (work.run)(&self.gpu).inspect_err(|&code| self.sticky = Some(code))?;
            let stream = self.stream(goal.stream)?;
            stream.queued.pop_front();
            stream.done += 1;
            if work.kind == "free" {
                self.finish_frees();
            }
        }
        Ok(())
    }

    pub fn is_needed(&self, resource: usize) -> bool {
        let queued = self.streams.values().flat_map(|stream| &stream.queued);
        queued
            .chain(self.executables.values().flatten())
            .any(|work| work.needs == Some(resource))
    }
}
