//! Streams. The default ones are left out unless a test asks for them, since the runtime must not use them.

use std::collections::HashMap;
use std::env;
use std::ops::RangeInclusive;

use crate::state::{Driver, Handle};
use crate::status::{
    INVALID_HANDLE, INVALID_VALUE, STREAM_CAPTURE_ISOLATION, Status, require, violation,
};
use crate::work::{Position, Stream, Work};

pub const PRIORITIES: RangeInclusive<i32> = -5..=0;

pub const LEGACY: Handle = 0;

/// A driver has one for each host thread. Here all threads share one.
pub const PER_THREAD: Handle = 2;

pub fn default_streams() -> HashMap<Handle, Stream> {
    let per_thread = Stream {
        is_blocking: true,
        ..Stream::default()
    };
    match env::var_os("STAND_IN_DEFAULT_STREAM") {
        Some(_) => HashMap::from([(LEGACY, Stream::default()), (PER_THREAD, per_thread)]),
        None => HashMap::new(),
    }
}

fn create(driver: &mut Driver, flags: u32, priority: i32) -> Status<Handle> {
    require(flags <= 1, INVALID_VALUE)?;
    driver
        .control
        .note(|| format!(" flags={flags} priority={priority}"));
    let (handle, priority) = (
        driver.new_handle(),
        priority.clamp(*PRIORITIES.start(), *PRIORITIES.end()),
    );
    driver.context()?.streams.insert(
        handle,
        Stream {
            priority,
            is_blocking: flags == 0,
            ..Stream::default()
        },
    );
    Ok(handle)
}

calls! {
    fn cuStreamCreate(driver, stream: *mut Handle, flags: u32) {
        create(driver, flags, 0).map(|handle| *stream = handle)
    }

    fn cuStreamCreateWithPriority(driver, stream: *mut Handle, flags: u32, priority: i32) {
        create(driver, flags, priority).map(|handle| *stream = handle)
    }

    fn cuStreamGetPriority(driver, stream: Handle, priority: *mut i32) {
        driver.context()?.stream(stream).map(|stream| *priority = stream.priority)
    }

    fn cuStreamSynchronize(driver, stream: Handle) {
        let context = driver.context()?;
        context.end(stream).and_then(|end| context.run_to(end))?;
        driver.shrink_pools()
    }

    fn cuStreamWaitEvent(driver, stream: Handle, event: Handle, flags: u32) {
        require(flags == 0, INVALID_VALUE)?;
        let context = driver.context()?;
        let (after, captured) = context.event(event).map(|event| (event.position, event.capture))?;
        let waiting = context.stream(stream)?;
        match (captured, waiting.capture.as_ref().map(|capture| capture.id)) {
            (None, None) => context.enqueue(stream, Work::waiting(after)),
            (None, Some(_)) if after.is_none() => Ok(()),
            (None, Some(_)) => waiting.forbid_in_capture(STREAM_CAPTURE_ISOLATION),
            (theirs, ours) if theirs == ours => Ok(()),
            _ => violation("a stream waited for an event of another stream's capture"),
        }
    }

    fn cuStreamDestroy_v2(driver, stream: Handle) {
        let context = driver.context()?;
        // A release in stream order asks for no wait, and neither does the work before it.
        let (end, queued) = (context.end(stream)?, &context.stream(stream)?.queued);
        let rest = queued.iter().rev().take_while(|work| work.kind != "free").count();
        context.run_to(Position { count: end.count - rest, ..end })?;
        let stream = context.streams.remove(&stream).ok_or(INVALID_HANDLE)?;
        if stream.queued.iter().any(|work| !matches!(work.kind, "wait" | "record")) {
            violation("a stream was destroyed with work that nobody waited for");
        }
        Ok(())
    }
}
