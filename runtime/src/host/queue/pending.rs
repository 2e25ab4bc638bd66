//! Waiting as a `Future`.

use core::fmt;
use core::future::Future;
use core::mem::replace;
use core::pin::Pin;
use core::sync::atomic::Ordering::Relaxed;
use core::task::{self, Poll, Waker};
use std::prelude::rust_2024::*;
use std::sync::{Arc, Mutex, Weak};

use super::Queue;
use super::waiter::Waiter;
use crate::host::backend::{Event, Stream};
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::lock::lock;
use crate::host::order::schedule::Point;

/// A future for the result of queued work, which works with any executor.
///
/// It comes from [`Buffer::download_async`](crate::Buffer::download_async) or
/// [`Device::synchronize_async`](crate::Device::synchronize_async), or from awaiting an [`Event`](crate::Event) or
/// a [`Transfer`](crate::Transfer). It borrows nothing, and the work goes on whether or not it is polled. If a
/// kernel panics, the future returns the error. You can drop or forget it at any time, and the stream's next wait
/// then returns the panic.
///
/// # Cost
///
/// Each stream or event that is being awaited has one helper thread. The thread sleeps in the driver on a blocking
/// event, wakes the task, and exits after a second with nothing to wait for.
///
/// An awaited download goes through pinned memory. The device keeps up to 256 MiB of that for later downloads, so
/// only the first download of each size pays to allocate it.
///
/// # Another library's streams
///
/// Once a device has used another library's stream, dropping a future may wait for its work. The library can then
/// safely destroy the stream or its context. A forgotten future goes on using both, so their owner must then never
/// destroy them.
#[must_use = "it gives the result, and any kernel's panic, only when it is awaited"]
pub struct Pending<T> {
    progress: Arc<Mutex<Progress<T>>>,
    /// The waiter's thread takes the job out of here, and holds the lock while the job runs.
    job: Arc<Mutex<Option<Job>>>,
    context: Weak<Context>,
}

/// Waits for the work, stores the result, and returns the waker of the task to wake.
type Job = Box<dyn FnOnce() -> Option<Waker> + Send>;

enum Progress<T> {
    Waiting(Option<Waker>),
    /// The work has ended, and the closure gives the result. It runs only when the future is polled, because it
    /// takes any fault from the stream, and a dropped future must leave the fault there.
    Ended(Box<dyn FnOnce() -> Result<T> + Send>),
    Taken,
}

/// A point in the device's work that a thread can wait for without spinning.
pub struct Mark {
    pub event: Arc<dyn Event>,
    /// The work that has ended when the event fires, if that is known.
    pub point: Option<Point>,
    /// A stream that was made only to record the event.
    pub _relay: Option<Arc<dyn Stream>>,
    /// Keeps the stream, and with it any fault, alive until the result is collected.
    pub _queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
}

impl Queue {
    /// A mark at the end of the work that is queued so far.
    pub fn mark(self: &Arc<Self>) -> Result<Mark> {
        self.stream.refuse_capture()?;
        let event = self.context.backend.blocking_event()?;
        let schedule = &mut self.context.lock_to("wait for a stream")?.work.schedule;
        schedule.report(event.record(&*self.stream))?;
        Ok(Mark {
            event,
            point: Some(schedule.end_for_wait(self.lane)),
            _relay: None,
            _queue: Some(self.clone()),
            context: self.context.clone(),
        })
    }
}

impl Mark {
    /// Sleeps until the mark is reached, and checks the work before it for faults.
    fn wait(&self) -> Result<()> {
        let waited = self.event.synchronize();
        (self.point).map_or(waited.clone(), |point| self.context.conclude(waited, point))
    }

    fn collect(&self) -> Result<()> {
        (self.point).map_or(Ok(()), |point| {
            self.context.lock().work.schedule.collect(point)
        })
    }
}

impl<T: 'static> Pending<T> {
    pub(in crate::host) fn failed(error: Error) -> Self {
        Self {
            progress: Arc::new(Mutex::new(Progress::Ended(Box::new(|| Err(error))))),
            job: Arc::default(),
            context: Weak::new(),
        }
    }

    /// A future that completes after `mark`. The waiter's thread then calls `prepare`. If there was no fault,
    /// polling calls the closure that `prepare` returned, to get the result.
    pub(in crate::host) fn after<F: FnOnce() -> Result<T> + Send + 'static>(
        mark: Result<Mark>,
        waiter: &Waiter,
        prepare: impl FnOnce() -> F + Send + 'static,
    ) -> Self {
        let mark = match mark {
            Ok(mark) => mark,
            Err(error) => return Self::failed(error),
        };
        let progress = Arc::new(Mutex::new(Progress::Waiting(None)));
        let (context, shared) = (Arc::downgrade(&mark.context), progress.clone());
        let job: Job = Box::new(move || {
            let prepared = mark.wait().map(|()| prepare());
            let finish = move || prepared.and_then(|give| mark.collect().and_then(|()| give()));
            match replace(&mut *lock(&shared), Progress::Ended(Box::new(finish))) {
                Progress::Waiting(waker) => waker,
                _ => None,
            }
        });
        let job = Arc::new(Mutex::new(Some(job)));
        let queued = job.clone();
        waiter.run(Box::new(move || {
            let mut running = lock(&queued);
            let waker = running.take().and_then(|job| job());
            // Unlock first: waking a task may drop this future, whose destructor takes the same lock.
            drop(running);
            if let Some(waker) = waker {
                waker.wake();
            }
        }));
        Self {
            progress,
            job,
            context,
        }
    }
}

impl<T> Drop for Pending<T> {
    fn drop(&mut self) {
        // Drop the job and its result now. They hold queues, whose streams another library may destroy once this
        // returns.
        if (self.context.upgrade()).is_some_and(|it| it.has_foreign_streams.load(Relaxed)) {
            let job = lock(&self.job).take();
            let result = replace(&mut *lock(&self.progress), Progress::Taken);
            drop((job, result));
        }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, task: &mut task::Context) -> Poll<Result<T>> {
        let mut progress = lock(&self.progress);
        if let Progress::Waiting(waker) = &mut *progress {
            *waker = Some(task.waker().clone());
            return Poll::Pending;
        }
        let ended = replace(&mut *progress, Progress::Taken);
        drop(progress);
        match ended {
            Progress::Ended(finish) => Poll::Ready(finish()),
            _ => core::panic!("a `Pending` was polled after it had given its result"),
        }
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}
