//! Stream capture, as a framework does it around our calls. The runtime never starts one.
//!
//! A capture here has one stream. One that would draw in another aborts, since the runtime must not do that.

use std::cell::Cell;
use std::thread::{self, ThreadId};

use crate::state::{Driver, Handle};
use crate::status::{
    ILLEGAL_STATE, INVALID_VALUE, STREAM_CAPTURE_INVALIDATED, STREAM_CAPTURE_UNSUPPORTED,
    STREAM_CAPTURE_WRONG_THREAD, Status, require,
};
use crate::streams::LEGACY;
use crate::work::{Stream, Work};

const GLOBAL: u32 = 0;
const RELAXED: u32 = 2;

/// `cuda.h` bans "potentially unsafe" calls during a capture, and does not list them. Here they are all that
/// allocate, free, load or wait.
const POTENTIALLY_UNSAFE: [&str; 12] = [
    "cuMemAlloc",
    "cuMemFree",
    "cuMemHostAlloc",
    "cuMemPoolCreate",
    "cuMemPoolTrimTo",
    "cuArray",
    "cuModuleLoad",
    "cuModuleUnload",
    "cuModuleGetFunction",
    "cuStreamSynchronize",
    "cuEventSynchronize",
    "cuEventQuery",
];
/// These wait for every stream, so no mode allows them.
const CONFLICTING: [&str; 2] = ["cuCtxSynchronize", "cuCtxSetLimit"];

thread_local! {
    static MODE: Cell<u32> = const { Cell::new(GLOBAL) };
}

pub struct Capture {
    /// Tells its events from others.
    pub id: Handle,
    mode: u32,
    thread: ThreadId,
    steps: Vec<Work>,
    is_invalid: bool,
}

impl Capture {
    pub fn add(&mut self, work: Work) -> Status {
        require(!self.is_invalid, STREAM_CAPTURE_INVALIDATED).map(|()| self.steps.push(work))
    }

    fn bans_unsafe_calls_here(&self) -> bool {
        match self.thread == thread::current().id() {
            true => self.mode != RELAXED && MODE.get() != RELAXED,
            false => self.mode == GLOBAL && MODE.get() == GLOBAL,
        }
    }
}

impl Stream {
    /// Fails with `code` if the stream is being captured, and invalidates the capture.
    pub fn forbid_in_capture(&mut self, code: u32) -> Status {
        self.capture.as_mut().map_or(Ok(()), |capture| {
            capture.is_invalid = true;
            Err(code)
        })
    }
}

impl Driver {
    /// Refuses a call that some capture bans.
    pub fn check_captures(&mut self, call: &str) -> Status {
        let is_banned = |capture: &Capture| {
            let is_unsafe = POTENTIALLY_UNSAFE
                .iter()
                .any(|start| call.starts_with(start));
            CONFLICTING.contains(&call) || is_unsafe && capture.bans_unsafe_calls_here()
        };
        if self.captures == 0 {
            return Ok(());
        }
        let streams = (self.contexts.values_mut()).flat_map(|context| context.streams.values_mut());
        (streams.filter(|stream| stream.capture.as_ref().is_some_and(is_banned)))
            .try_for_each(|stream| stream.forbid_in_capture(STREAM_CAPTURE_UNSUPPORTED))
    }
}

calls! {
    fn cuThreadExchangeStreamCaptureMode(_, mode: *mut u32) {
        require(*mode <= RELAXED, INVALID_VALUE).map(|()| *mode = MODE.replace(*mode))
    }

    fn cuStreamIsCapturing(driver, stream: Handle, status: *mut u32) {
        let capture = &driver.context()?.stream(stream)?.capture;
        *status = capture.as_ref().map_or(0, |capture| 1 + u32::from(capture.is_invalid));
        Ok(())
    }

    fn cuStreamBeginCapture_v2(driver, stream: Handle, mode: u32) {
        require(stream != LEGACY, STREAM_CAPTURE_UNSUPPORTED)?;
        require(mode <= RELAXED, INVALID_VALUE)?;
        let (id, thread) = (driver.new_handle(), thread::current().id());
        let capture = &mut driver.context()?.stream(stream)?.capture;
        require(capture.is_none(), ILLEGAL_STATE)?;
        *capture = Some(Capture { id, mode, thread, steps: Vec::new(), is_invalid: false });
        driver.captures += 1;
        Ok(())
    }

    fn cuStreamEndCapture(driver, stream: Handle, graph: *mut Handle) {
        *graph = 0;
        let capture = driver.context()?.stream(stream)?.capture.take().ok_or(ILLEGAL_STATE)?;
        driver.captures -= 1;
        require(capture.mode == RELAXED || capture.thread == thread::current().id(), STREAM_CAPTURE_WRONG_THREAD)?;
        require(!capture.is_invalid, STREAM_CAPTURE_INVALIDATED)?;
        driver.chain(capture.steps).map(|handle| *graph = handle)
    }
}
