//! Events.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use crate::clock;
use crate::state::{Context, Handle};
use crate::status::{CAPTURED_EVENT, INVALID_HANDLE, INVALID_VALUE, NOT_READY, Status, require};
use crate::work::{Position, Stream, Work};

const BLOCKING_SYNC: u32 = 1;
const DISABLE_TIMING: u32 = 2;

pub struct Event {
    pub timing: bool,
    pub position: Option<Position>,
    /// The capture in which it was last recorded.
    pub capture: Option<Handle>,
    /// Whether a thread waits for it asleep. The log says so.
    blocks: bool,
    fired: Arc<OnceLock<Instant>>,
    /// Whether it has been queried since it was recorded.
    queried: bool,
}

impl Context {
    pub fn event(&mut self, event: Handle) -> Status<&mut Event> {
        self.events.get_mut(&event).ok_or(INVALID_HANDLE)
    }

    /// Records an event at the end of a stream.
    pub fn record(&mut self, event: Handle, stream: Handle) -> Status {
        let capture = self
            .stream(stream)?
            .capture
            .as_ref()
            .map(|capture| capture.id);
        let (state, fired) = (self.event(event)?, Arc::new(OnceLock::new()));
        (state.fired, state.queried, state.capture) = (fired.clone(), false, capture);
        if capture.is_some() {
            return Ok(());
        }
        let fire = move |_: &_| {
            fired.get_or_init(clock::now);
            Ok(())
        };
        self.enqueue(stream, Work::new("record", fire))?;
        self.event(event)?.position = Some(self.end(stream)?);
        Ok(())
    }

    /// The host can neither wait for an event of a capture nor query it, and trying invalidates the capture.
    fn uncaptured(&mut self, event: Handle) -> Status<&mut Event> {
        let Some(id) = self.event(event)?.capture else {
            return self.event(event);
        };
        let is_its = |stream: &&mut Stream| {
            stream
                .capture
                .as_ref()
                .is_some_and(|capture| capture.id == id)
        };
        let stream = self.streams.values_mut().find(is_its);
        stream.map_or(Ok(()), |stream| stream.forbid_in_capture(CAPTURED_EVENT))?;
        Err(CAPTURED_EVENT)
    }
}

calls! {
    fn cuEventCreate(driver, event: *mut Handle, flags: u32) {
        require(flags <= 3, INVALID_VALUE)?;
        let (handle, timing) = (driver.new_handle(), flags & DISABLE_TIMING == 0);
        let new = Event { timing, position: None, capture: None, blocks: flags & BLOCKING_SYNC != 0, fired: Arc::default(), queried: false };
        driver.context()?.events.insert(handle, new);
        *event = handle;
        Ok(())
    }

    fn cuEventRecord(driver, event: Handle, stream: Handle) {
        driver.context()?.record(event, stream)
    }

    fn cuEventSynchronize(driver, event: Handle) {
        let context = driver.context()?;
        let (position, blocks) = context.uncaptured(event).map(|event| (event.position, event.blocks))?;
        position.map_or(Ok(()), |position| context.run_to(position))?;
        if blocks {
            driver.control.note(|| " asleep".to_owned());
        }
        driver.shrink_pools()
    }

    // The first query finds the work still queued, and the second runs it, so that polling ends.
    fn cuEventQuery(driver, event: Handle) {
        let context = driver.context()?;
        let event = context.uncaptured(event)?;
        match (event.position, std::mem::replace(&mut event.queried, true)) {
            (Some(position), true) => context.run_to(position),
            (Some(position), false) => require(context.has_passed(position), NOT_READY),
            (None, _) => Ok(()),
        }
    }

    fn cuEventElapsedTime(driver, milliseconds: *mut f32, start: Handle, end: Handle) {
        let context = driver.context()?;
        let mut time = |event| {
            let event = context.event(event)?;
            require(event.timing && event.position.is_some(), INVALID_HANDLE)?;
            event.fired.get().copied().ok_or(NOT_READY)
        };
        let (start, end) = (time(start)?, time(end)?);
        *milliseconds = 1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32());
        Ok(())
    }

    fn cuEventDestroy_v2(driver, event: Handle) {
        driver.context()?.events.remove(&event).map(drop).ok_or(INVALID_HANDLE)
    }
}
