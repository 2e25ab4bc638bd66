//! A kernel, and the Python function that launches it.

// This crate is compiled for the GPU too, without `std` and without the module `python`.
#![cfg_attr(target_os = "cuda", no_std)]

use warpsmith::prelude::*;

/// Adds `a` times `x` to `y`.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}

#[cfg(not(target_os = "cuda"))]
#[pyo3::pymodule(name = "MODULE")]
mod python {
    use pyo3::prelude::*;
    use warpsmith::Grid;
    use warpsmith_python::{Array, run};

    /// Adds `a` times `x` to `y`, in place. They are `float32` arrays of one shape, on a GPU or on the CPU.
    #[pyfunction]
    fn saxpy(py: Python<'_>, a: f32, x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> PyResult<()> {
        let (x, y) = (Array::new("x", x)?, Array::new("y", y)?);
        y.check_shape(x.shape())?;
        let arrays = (x.input::<f32>()?, y.output::<f32>()?);
        run(py, arrays, |device, (x, y)| {
            crate::saxpy::launch(device, Grid::linear(y.len()), a, x, y)
        })
    }

    /// Adds `synchronize`, `set_checker` and the exceptions.
    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        warpsmith_python::register(module)
    }
}
