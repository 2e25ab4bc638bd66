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

/// A point in a stream, set by [`Device::record`](crate::Device::record). Until then it counts as passed.
/// A reference to it can be awaited.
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

    /// Waits until it fires, and returns the first panic in the work before it.
    pub fn wait(&self) -> Result<()> {
        loop {
            let marker = self.marker("wait for an event")?;
            let waited = marker.event.synchronize();
            // The driver waits for the latest record. If another thread has made one since the marker
            // was read, the wait says nothing of the marker's point.
            if self.marker("wait for an event")?.records == marker.records {
                return match marker.point {
                    Some(point) => self.context.collect(waited, point),
                    None => waited,
                };
            }
        }
    }

    /// Whether it has fired. A panic before it comes back only from a wait.
    pub fn is_done(&self) -> Result<bool> {
        self.marker("query an event")?.event.is_done()
    }

    /// Waits for both, and gives the time from `start` to this event, or zero if this one was first.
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

    /// Moves it to the end of what is on `queue`.
    pub(in crate::host) fn record_on(&self, queue: &Queue) -> Result<()> {
        // Whatever waited for it would be drawn into the capture, unknown to us.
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

    /// Makes the later work on `queue` wait for it.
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

    /// Where it is now. The driver may spin to wait for this event, so a stream of its own passes it on to one that blocks.
    pub(in crate::host) fn mark(&self) -> Result<Mark> {
        let backend = &self.context.backend;
        let (relay, event) = (backend.stream(0)?, backend.blocking_event()?);
        let work = &mut self.context.lock_to("wait for an event")?.work;
        let Marker {
            event: ours, point, ..
        } = work.marker(self.id)?.clone();
        // An event of a capture would draw the relay into it.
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

/// As [`Event::wait`], for the point at which the event is when this is called.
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
