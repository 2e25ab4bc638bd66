//! Points in a stream, to wait for and to time.

use core::fmt;
use core::time::Duration;
use std::sync::Arc;

use super::queue::Engine;
use super::work::{EventId, Marker};
use crate::host::device::Device;
use crate::host::error::{Error, Result};

/// A point in a stream, set by [`Device::record`]. Until then it counts as passed.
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
    engine: Arc<Engine>,
    pub(in crate::host) id: EventId,
}

impl Event {
    /// An event to wait for.
    pub fn new(device: &Device) -> Result<Self> {
        Self::create(device, false)
    }

    /// An event that also keeps the time at which it fires, which makes it slower to record.
    pub fn with_timing(device: &Device) -> Result<Self> {
        Self::create(device, true)
    }

    fn create(device: &Device, timing: bool) -> Result<Self> {
        let (engine, id) = (device.0.engine.clone(), EventId::unique());
        let marker = Marker {
            event: engine.backend.event(timing)?,
            timing,
            point: None,
            records: 0,
        };
        engine.lock().work.events.insert(id, marker);
        Ok(Self { engine, id })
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
                    Some(point) => self.engine.collect(waited, point),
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
        if !Arc::ptr_eq(&self.engine, &start.engine) {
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

    fn marker(&self, action: &'static str) -> Result<Marker> {
        self.engine.lock_to(action)?.work.marker(self.id).cloned()
    }
}

impl Device {
    /// Moves `event` to the end of what is queued on this stream.
    pub fn record(&self, event: &Event) -> Result<()> {
        let work = &mut self.0.engine.lock_to("record an event")?.work;
        let end = work.schedule.end(self.0.lane);
        let marker = work.marker(event.id)?;
        marker.records += 1;
        let recorded = marker
            .event
            .record(&*self.0.stream)
            .map(|()| marker.point = Some(end));
        work.schedule.report(recorded)
    }

    /// Makes this stream's later work wait for `event`, where it is now. The host does not wait.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        let work = &mut self.0.engine.lock_to("wait for an event")?.work;
        let marker = work.marker(event.id)?;
        marker.event.hold_back(&*self.0.stream)?;
        if let Some(point) = marker.point {
            work.schedule.add_source(self.0.lane, point);
        }
        work.schedule.note(self.0.lane, &[], true);
        Ok(())
    }

    /// Waits for what `work` queues on this stream, and gives the time that the device took over it.
    pub fn time(&self, work: impl FnOnce() -> Result<()>) -> Result<Duration> {
        let (start, end) = (Event::with_timing(self)?, Event::with_timing(self)?);
        self.record(&start)?;
        work()?;
        self.record(&end)?;
        end.since(&start)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        self.engine.lock().work.events.remove(&self.id);
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "Event {} on {}",
            self.id.0,
            self.engine.backend.properties().name
        )
    }
}
