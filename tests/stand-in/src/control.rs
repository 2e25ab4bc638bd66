//! Exports that no driver has. With them a test watches the calls, and makes one of them fail.

use std::ffi::{CString, c_char};
use std::mem::take;
use std::sync::{Condvar, Mutex};

use crate::state::{Context, driver};
use crate::status::Status;

#[derive(Default)]
pub struct Control {
    /// The calls that are left to succeed, and the code of the one after them.
    failure: Option<(usize, u32)>,
    /// A line for each call, with what is worth knowing of its arguments.
    log: Option<String>,
}

impl Control {
    pub fn enter(&mut self, name: &str) -> Status {
        self.note(|| format!("\n{name}"));
        match self.failure.take() {
            Some((0, code)) => {
                self.note(|| " FAILED".to_owned());
                return Err(code);
            }
            Some((left, code)) => self.failure = Some((left - 1, code)),
            None => {}
        }
        Ok(())
    }

    /// Adds to the line of the present call.
    pub fn note(&mut self, text: impl FnOnce() -> String) {
        if let Some(log) = &mut self.log {
            *log += &text();
        }
    }
}

/// Whether a wait for an event lasts, as if the GPU were busy; and the signal that this has changed.
static GATE: (Mutex<bool>, Condvar) = (Mutex::new(false), Condvar::new());

pub fn pass_gate() {
    let is_shut = GATE.0.lock().expect("nothing panics under it");
    drop(GATE.1.wait_while(is_shut, |is_shut| *is_shut));
}

/// While this is on, `cuEventSynchronize` sleeps.
#[unsafe(no_mangle)]
extern "C" fn stand_in_stall(on: bool) {
    *GATE.0.lock().expect("nothing panics under it") = on;
    GATE.1.notify_all();
}

/// Lets `calls` succeed, and then fails one with `code`, which has no other effect.
#[unsafe(no_mangle)]
extern "C" fn stand_in_fail_after(calls: usize, code: u32) {
    driver().control.failure = Some((calls, code));
}

/// Gives the log, which is never freed, and starts a new one. A failure that has not come is called off.
#[unsafe(no_mangle)]
extern "C" fn stand_in_take_log() -> *const c_char {
    let control = &mut driver().control;
    control.failure = None;
    CString::new(take(control.log.get_or_insert_default()))
        .unwrap_or_default()
        .into_raw()
}

/// The contexts that are retained. Releasing one with anything left in it aborts.
#[unsafe(no_mangle)]
extern "C" fn stand_in_contexts() -> usize {
    driver().contexts.len()
}

/// The allocations, textures, streams, events, modules and graphs in all contexts.
#[unsafe(no_mangle)]
extern "C" fn stand_in_objects() -> usize {
    let driver = driver();
    let objects = driver.contexts.values().flat_map(Context::objects);
    objects.map(|(_, count)| count).sum()
}
