//! The functions and exceptions that every module with kernels offers to Python.

use std::process;

use pyo3::prelude::*;
use warpsmith::Simulator;

use crate::{CheckerError, KernelPanic, devices};

/// Adds `synchronize`, `release_stream`, `set_checker`, `KernelPanic` and `CheckerError` to a module. Call it from the
/// module's initialiser.
///
/// It also has Python call `synchronize` at exit, so that a panic that nobody has collected is printed.
pub fn register(module: &Bound<'_, PyModule>) -> PyResult<()> {
    let py = module.py();
    for class in [py.get_type::<KernelPanic>(), py.get_type::<CheckerError>()] {
        // Pickling finds a class by this, as when an exception leaves a worker process.
        class.setattr("__module__", module.name()?)?;
        module.add(class.name()?, class)?;
    }
    let at_exit = (wrap_pyfunction!(at_exit, py)?, process::id());
    py.import("atexit")?.call_method1("register", at_exit)?;
    module.add_function(wrap_pyfunction!(synchronize, module)?)?;
    module.add_function(wrap_pyfunction!(release_stream, module)?)?;
    module.add_function(wrap_pyfunction!(set_checker, module)?)
}

/// A forked child inherits this hook, but cannot use its parent's GPUs.
#[pyfunction]
fn at_exit(py: Python<'_>, registered_by: u32) -> PyResult<()> {
    match process::id() == registered_by {
        true => devices::synchronize(py),
        false => Ok(()),
    }
}

/// Waits for this module's kernels on every GPU, and raises `KernelPanic` if one has panicked.
#[pyfunction]
fn synchronize(py: Python<'_>) -> PyResult<()> {
    devices::synchronize(py)
}

/// Waits for the CUDA stream with this handle, and forgets it. Call this before you destroy a stream that you made
/// outside PyTorch or CuPy. A graph that has captured a call on the stream must not run afterwards.
#[pyfunction]
fn release_stream(py: Python<'_>, handle: usize) -> PyResult<()> {
    devices::release_stream(py, None, handle)
}

/// Turns the simulator's checker on or off, for calls on CPU arrays. It raises `CheckerError` for a race condition, a
/// read of unwritten memory or a broken barrier.
#[pyfunction]
fn set_checker(py: Python<'_>, on: bool) -> PyResult<()> {
    devices::replace_simulator(py, Simulator::new().check(on)).map(drop)
}
