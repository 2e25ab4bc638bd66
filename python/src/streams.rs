//! Keeps CuPy's streams alive while a device has them borrowed, because CuPy destroys a stream when Python drops it.

use std::collections::BTreeSet;
use std::sync::Mutex;

use pyo3::prelude::*;
use pyo3::{ffi, intern};

use crate::devices::{self, first_error, lock};

/// The handles up to this one are the default streams, which are never destroyed.
const LAST_DEFAULT: usize = 2;

/// Releasing a stream waits for the GPU, so dropped streams are released only once there are this many.
const BATCH: usize = 64;

struct Kept {
    object: Py<PyAny>,
    gpu: usize,
    handle: usize,
}

static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

/// The streams on which a graph may have captured a call. Such a graph refers to the stream's record of panics, so the
/// stream is never released.
static PINNED: Mutex<BTreeSet<usize>> = Mutex::new(BTreeSet::new());

/// Notes a stream that another framework works on. CuPy may wrap it too, and that framework's captures cannot be seen.
pub fn pin(handle: usize) {
    lock(&PINNED).insert(handle);
}

/// Gives the handle of a CuPy stream, and holds on to the stream. A new stream is the occasion to release those that the
/// program has dropped, so that a program that keeps making streams does not pile them up.
pub fn keep_alive(stream: &Bound<'_, PyAny>, gpu: usize) -> PyResult<usize> {
    let py = stream.py();
    let handle = stream.getattr(intern!(py, "ptr"))?.extract()?;
    if handle <= LAST_DEFAULT {
        return Ok(handle);
    }
    let is_capturing = (stream.call_method0(intern!(py, "is_capturing"))?).is_truthy()?;
    if is_capturing {
        pin(handle);
    }
    if lock(&KEPT).iter().any(|each| each.object.is(stream)) {
        return Ok(handle);
    }
    let object = stream.clone().unbind();
    lock(&KEPT).push(Kept {
        object,
        gpu,
        handle,
    });
    // Destroying a stream could invalidate a capture.
    let dropped = if is_capturing {
        Vec::new()
    } else {
        take_dropped(py)
    };
    let release = |each: &Kept| devices::release_stream(py, Some(each.gpu), each.handle);
    // Each is released before it is destroyed, even after another has reported a panic.
    first_error(dropped.iter().map(release)).map(|()| handle)
}

/// Removes the streams that only this module refers to, if they make a batch.
fn take_dropped(_attached: Python<'_>) -> Vec<Kept> {
    let (mut kept, mut needed) = (lock(&KEPT), lock(&PINNED).clone());
    // SAFETY: the object is alive, and this thread is attached to the interpreter.
    let is_held = |each: &&Kept| unsafe { ffi::Py_REFCNT(each.object.as_ptr()) > 1 };
    // Several objects can wrap one handle.
    needed.extend(kept.iter().filter(is_held).map(|each| each.handle));
    let is_dropped = |each: &Kept| !needed.contains(&each.handle);
    match kept.iter().filter(|each| is_dropped(each)).count() {
        ..BATCH => Vec::new(),
        _ => kept.extract_if(.., |each| is_dropped(each)).collect(),
    }
}
