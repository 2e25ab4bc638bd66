//! What DLPack leaves unsaid about an array's framework: its current stream, and whether the memory may be used directly.

use std::sync::Mutex;

use pyo3::exceptions::PyBufferError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;

use crate::devices::lock;
use crate::streams;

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
        let class = object.get_type();
        if let Some((_, found)) = lock(&KNOWN).iter().find(|(each, _)| each.is(&class)) {
            return Ok(*found);
        }
        let found = Self {
            framework: Framework::of(&class)?,
            has_exchange_api: class.hasattr("__dlpack_c_exchange_api__")?,
        };
        lock(&KNOWN).push((class.unbind(), found));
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
                streams::keep_alive(&current.call1((gpu,))?, gpu).map(Some)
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

    /// The address that the framework gives an array which has no memory. PyTorch adds a view's offset even to null.
    pub fn null_address(self, object: &Bound<'_, PyAny>, element_size: usize) -> PyResult<u64> {
        if self != Self::Torch {
            return Ok(0);
        }
        let offset = object.call_method0(intern!(object.py(), "storage_offset"))?;
        Ok(offset.extract::<u64>()?.wrapping_mul(element_size as u64))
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
