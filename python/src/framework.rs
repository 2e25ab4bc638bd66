//! What DLPack leaves unsaid about an array's framework: its current stream, and whether the memory may be used directly.

use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{ffi, intern};

use crate::devices;

#[derive(Clone, Copy, PartialEq)]
pub enum Framework {
    Torch,
    CuPy,
    Jax,
    Other,
}

/// What is the same for all arrays of one class.
#[derive(Clone, Copy)]
pub struct Class {
    pub framework: Framework,
    /// Whether it has the C functions of DLPack 1.3, which are quicker than `__dlpack__` and give the current stream.
    pub has_exchange_api: bool,
}

impl Class {
    pub fn of(object: &Bound<'_, PyAny>) -> PyResult<Self> {
        static KNOWN: Mutex<Vec<(Py<PyType>, Class)>> = Mutex::new(Vec::new());
        let known = || KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        let class = object.get_type();
        if let Some((_, found)) = known().iter().find(|(each, _)| each.is(&class)) {
            return Ok(*found);
        }
        let found = Self {
            framework: Framework::of(&class)?,
            has_exchange_api: class.hasattr("__dlpack_c_exchange_api__")?,
        };
        known().push((class.unbind(), found));
        Ok(found)
    }
}

impl Framework {
    /// A subclass belongs to the framework of its base.
    fn of(class: &Bound<'_, PyType>) -> PyResult<Self> {
        for base in class.mro() {
            match base.cast::<PyType>()?.module()?.to_cow()?.split('.').next() {
                Some("torch") => return Ok(Self::Torch),
                Some("cupy") => return Ok(Self::CuPy),
                Some("jax" | "jaxlib") => return Ok(Self::Jax),
                _ => {}
            }
        }
        Ok(Self::Other)
    }

    /// The `CUstream` on which the framework now queues its work for this GPU, if it can be asked.
    pub fn current_stream(self, py: Python<'_>, gpu: usize) -> PyResult<Option<usize>> {
        static TORCH: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        static CUPY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        match self {
            Self::Torch => {
                let current = TORCH.import(py, "torch.cuda", "current_stream")?;
                let stream = current.call1((gpu,))?;
                stream.getattr(intern!(py, "cuda_stream"))?.extract()
            }
            Self::CuPy => {
                let current = CUPY.import(py, "cupy.cuda", "get_current_stream")?;
                keep_alive(&current.call1((gpu,))?, gpu).map(Some)
            }
            Self::Jax | Self::Other => Ok(None),
        }
    }

    /// The object to export in the place of `object`.
    ///
    /// PyTorch's C functions export any tensor, even one whose memory does not hold its values, or whose use autograd
    /// would have to record.
    pub fn exportable<'py>(self, object: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        static IS_GRAD_ENABLED: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = object.py();
        if self != Self::Torch {
            return Ok(object.clone());
        }
        let asks = |method| object.call_method0(method)?.is_truthy();
        if asks(intern!(py, "is_neg"))? || asks(intern!(py, "is_conj"))? {
            return Err(PyBufferError::new_err(
                "it is a lazy negation or conjugate; pass `tensor.resolve_conj().resolve_neg()`",
            ));
        }
        if !object.getattr(intern!(py, "requires_grad"))?.is_truthy()? {
            return Ok(object.clone());
        }
        let is_grad_enabled = IS_GRAD_ENABLED.import(py, "torch", "is_grad_enabled")?;
        if is_grad_enabled.call0()?.is_truthy()? {
            return Err(PyBufferError::new_err(
                "it requires a gradient, and autograd cannot see this call; pass `tensor.detach()`, or call from a custom op",
            ));
        }
        object.call_method0(intern!(py, "detach"))
    }

    /// Tells autograd that the tensor changes, so that a backward pass that needs the old values fails.
    pub fn announce_write(self, object: &Bound<'_, PyAny>) -> PyResult<()> {
        static INCREMENT: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        if self == Self::Torch {
            let increment =
                INCREMENT.import(object.py(), "torch.autograd.graph", "increment_version")?;
            increment.call1((object,))?;
        }
        Ok(())
    }
}

/// A stream of CuPy's that a device has borrowed. CuPy destroys a stream when Python drops it.
struct Kept {
    object: Py<PyAny>,
    gpu: usize,
    handle: usize,
    /// A graph that was captured on the stream refers to the stream's record of panics, so the stream is kept for good.
    was_captured: bool,
}

static KEPT: Mutex<Vec<Kept>> = Mutex::new(Vec::new());

/// Gives the handle of a CuPy stream, and holds on to the stream. A new stream is the occasion to release those that the
/// program has dropped, so that a program that keeps making streams does not pile them up.
fn keep_alive(stream: &Bound<'_, PyAny>, gpu: usize) -> PyResult<usize> {
    /// The handles up to this one are the default streams, which are never destroyed.
    const LAST_DEFAULT: usize = 2;
    let py = stream.py();
    let kept = || KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    let handle = stream.getattr(intern!(py, "ptr"))?.extract()?;
    if handle <= LAST_DEFAULT {
        return Ok(handle);
    }
    let was_captured = (stream.call_method0(intern!(py, "is_capturing"))?).is_truthy()?;
    if let Some(known) = kept().iter_mut().find(|each| each.object.is(stream)) {
        known.was_captured |= was_captured;
        return Ok(handle);
    }
    kept().push(Kept {
        object: stream.clone().unbind(),
        gpu,
        handle,
        was_captured,
    });
    // Destroying a stream could invalidate a capture.
    while !was_captured && let Some((dropped, is_last)) = take_dropped(py) {
        if is_last {
            devices::release_stream(py, Some(dropped.gpu), dropped.handle)?;
        }
    }
    Ok(handle)
}

/// Removes a stream that only this module refers to. Also says whether no other object wraps the same handle.
fn take_dropped(_attached: Python<'_>) -> Option<(Kept, bool)> {
    let mut kept = KEPT.lock().unwrap_or_else(PoisonError::into_inner);
    // SAFETY: the object is alive, and this thread is attached to the interpreter.
    let is_dropped = |each: &Kept| unsafe { ffi::Py_REFCNT(each.object.as_ptr()) == 1 };
    let index = (kept.iter()).position(|each| !each.was_captured && is_dropped(each))?;
    let dropped = kept.swap_remove(index);
    let is_last = kept.iter().all(|each| each.handle != dropped.handle);
    Some((dropped, is_last))
}
