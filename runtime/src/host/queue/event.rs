//! Points in a stream, to wait for and to time.

use core::fmt;
use core::future::IntoFuture;
use core::time::Duration;
use std::sync::Arc;

use super::Queue;
use super::pending::{Mark, Pending};
use super::waiter::Waiter;
use crate::host::context::Context;
use crate::host::error::{Error, Result};
use crate::host::order::work::{EventId, Marker};

/// A CUDA event (`cudaEvent_t`): a point in a stream, set by [`Device::record`](crate::Device::record).
///
/// The event fires when the work before that point has ended. An event that was never recorded counts as fired. You
/// can await a reference to an event.
///
/// ```
/// use warpsmith::{Device, Event};
///
/// let device = Device::best()?;
/// let (start, end) = (Event::with_timing(&device)?, Event::with_timing(&device)?);
/// device.record(&start)?;
/// let _buffer = device.zeros::<u8>(1 << 20)?;
/// device.record(&end)?;
/// println!("clearing a MiB took {:?}", end.since(&start)?);
/// # Ok::<(), warpsmith::Error>(())
/// ```
pub struct Event {
    context: Arc<Context>,
    pub(in crate::host) id: EventId,
    waiter: Waiter,
}

impl Event {
    pub(in crate::host) fn create(context: &Arc<Context>, timing: bool) -> Result<Self> {
        let (context, id) = (context.clone(), EventId::unique());
        let marker = Marker {
            event: context.backend.event(timing)?,
            timing,
            point: None,
            records: 0,
        };
        context.lock().work.events.insert(id, marker);
        let waiter = Waiter::default();
        Ok(Self {
            context,
            id,
            waiter,
        })
    }

    /// Waits until the event fires, like `cudaEventSynchronize`, and returns the first kernel panic in the work
    /// before it.
    #[doc(alias = "cudaEventSynchronize")]
    pub fn wait(&self) -> Result<()> {
        loop {
            let marker = self.marker("wait for an event")?;
            let waited = marker.event.synchronize();
            // The driver waits for the event's latest recording. If another thread has recorded it since the marker
            // was read, the wait says nothing about the marker's point, so try again.
            if self.marker("wait for an event")?.records == marker.records {
                return match marker.point {
                    Some(point) => self.context.collect(waited, point),
                    None => waited,
                };
            }
        }
    }

    /// Whether the event has fired, as from `cudaEventQuery`. This does not report a kernel's panic; only a wait
    /// does.
    #[doc(alias = "cudaEventQuery")]
    pub fn is_done(&self) -> Result<bool> {
        self.marker("query an event")?.event.is_done()
    }

    /// The time from `start` to this event, as from `cudaEventElapsedTime`, or zero if this event fired first. It
    /// waits for both events, which must come from [`with_timing`](Self::with_timing).
    #[doc(alias("cudaEventElapsedTime", "elapsed"))]
    pub fn since(&self, start: &Self) -> Result<Duration> {
        if !Arc::ptr_eq(&self.context, &start.context) {
            return Err(Error::OtherDevice("the event"));
        }
        let [from, to] = [start.marker("time events")?, self.marker("time events")?];
        if [&from, &to]
            .iter()
            .any(|marker| !marker.timing || marker.point.is_none())
        {
            return Err(Error::NoTime);
        }
        start.wait()?;
        self.wait()?;
        to.event.since(&*from.event)
    }

    /// Records the event after the work that is queued on `queue`.
    pub(in crate::host) fn record_on(&self, queue: &Queue) -> Result<()> {
        // A stream that waited for a captured event would join the capture without our knowledge.
        queue.stream.refuse_capture()?;
        let work = &mut queue.context.lock_to("record an event")?.work;
        let end = work.schedule.end_for_wait(queue.lane);
        let marker = work.marker(self.id)?;
        marker.records += 1;
        let recorded = marker
            .event
            .record(&*queue.stream)
            .map(|()| marker.point = Some(end));
        work.schedule.report(recorded)
    }

    /// Makes later work on `queue` wait for the event.
    pub(in crate::host) fn hold_back(&self, queue: &Queue) -> Result<()> {
        queue.stream.refuse_capture()?;
        let work = &mut queue.context.lock_to("wait for an event")?.work;
        let marker = work.marker(self.id)?;
        marker.event.hold_back(&*queue.stream)?;
        if let Some(point) = marker.point {
            work.schedule.add_source(queue.lane, point);
        }
        work.schedule.note(queue.lane, &[], true);
        Ok(())
    }

    /// A mark for the event's latest recording. The driver may spin while it waits for this event, so a temporary
    /// stream waits for it instead, and then records a blocking event.
    pub(in crate::host) fn mark(&self) -> Result<Mark> {
        let backend = &self.context.backend;
        let (relay, event) = (backend.stream(0)?, backend.blocking_event()?);
        let work = &mut self.context.lock_to("wait for an event")?.work;
        let Marker {
            event: ours, point, ..
        } = work.marker(self.id)?.clone();
        // Waiting for an event of a captured stream would pull the relay stream into the capture.
        if let Some(lane) = point.and_then(|point| work.schedule.lanes.get(point.lane)) {
            lane.stream.refuse_capture()?;
        }
        ours.hold_back(&*relay)?;
        event.record(&*relay)?;
        Ok(Mark {
            event,
            point,
            _relay: Some(relay),
            _queue: None,
            context: self.context.clone(),
        })
    }

    fn marker(&self, action: &'static str) -> Result<Marker> {
        self.context.lock_to(action)?.work.marker(self.id).cloned()
    }
}

/// The `async` form of [`Event::wait`]. The future waits for the recording that is the latest when the future is
/// made.
impl IntoFuture for &Event {
    type Output = Result<()>;
    type IntoFuture = Pending<()>;

    fn into_future(self) -> Pending<()> {
        Pending::after(self.mark(), &self.waiter, || || Ok(()))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.context.lock().work.events.remove(&self.id);
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Event {} on {}",
            self.id.0,
            self.context.properties().name
        )
    }
}
