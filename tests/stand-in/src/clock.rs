//! The time that events read. It is the host's, until a test says how long each launch takes.

use std::ffi::{CString, c_char};
use std::sync::Mutex;
use std::time::{Duration, Instant};

/// The microseconds of a launch, from the name of its entry and the threads of its block.
type Cost = extern "C" fn(*const c_char, u32) -> u32;

static SET: Mutex<Option<(Cost, Instant)>> = Mutex::new(None);

pub fn now() -> Instant {
    SET.lock().unwrap().map_or_else(Instant::now, |set| set.1)
}

/// Moves a test's clock past a launch.
pub fn pass(entry: &str, threads: u32) {
    if let Some((cost, now)) = &mut *SET.lock().unwrap() {
        let entry = CString::new(entry).unwrap_or_default();
        *now += Duration::from_micros(cost(entry.as_ptr(), threads).into());
    }
}

/// From now on only launches take time.
#[unsafe(no_mangle)]
extern "C" fn stand_in_set_clock(cost: Cost) {
    *SET.lock().unwrap() = Some((cost, Instant::now()));
}
