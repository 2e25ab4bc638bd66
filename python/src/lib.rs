//! Calls warpsmith kernels from Python, on any array that supports DLPack.
//!
//! An [`Array`] is one argument of a PyO3 function. [`run`] lends such arrays to a closure as warpsmith's buffers.
//! CUDA arrays are used in place, on their framework's stream, and arrays in host memory go to the simulator.
//! [`register`] adds the exceptions and the few functions that every module needs.
//! `cargo warpsmith new NAME --python` makes a whole package.
//!
//! ```no_run
//! use pyo3::prelude::*;
//! use warpsmith_python::{Array, run};
//!
//! #[pyfunction]
//! fn copy(x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<()> {
//!     let (x, y) = (Array::new("x", x)?, Array::new("y", y)?);
//!     y.check_shape(x.shape())?;
//!     run(x.py(), (x.input::<f32>()?, y.output::<f32>()?), |device, (x, y)| device.copy(x, y))
//! }
//! ```
//!
//! Reading order: `framework` says who made an array and which stream it works on, and `export` takes the array's
//! memory by DLPack. `array` checks that, and `element` names its types. `arguments` turns arrays into buffers, `call`
//! runs the closure, and `devices` and `streams` keep what lasts between calls. `exceptions` and `module` are what Python sees.

mod arguments;
mod array;
mod call;
mod devices;
mod element;
mod exceptions;
mod export;
mod framework;
mod module;
mod streams;

pub use arguments::{Arguments, Input, Output};
pub use array::Array;
pub use call::run;
pub use element::Element;
pub use exceptions::{CheckerError, KernelPanic};
pub use module::register;
