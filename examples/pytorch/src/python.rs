//! The module `swiglu._kernels`. Its functions fill tensors that PyTorch has allocated.

use pyo3::prelude::*;
use warpsmith::Grid;
use warpsmith_python::{Array, Element, run};

use crate::Real;

#[pyfunction]
fn forward<'py>(
    gate: &Bound<'py, PyAny>,
    up: &Bound<'py, PyAny>,
    out: &Bound<'py, PyAny>,
) -> PyResult<()> {
    fn typed<T: Real + Element>([gate, up, out]: &[Array; 3]) -> PyResult<()> {
        let arrays = (gate.input::<T>()?, up.input::<T>()?, out.output::<T>()?);
        run(gate.py(), arrays, |device, (gate, up, out)| {
            crate::forward::launch(device, Grid::linear(out.len()), gate, up, out)
        })
    }
    let arrays = [
        Array::new("gate", gate)?,
        Array::new("up", up)?,
        Array::new("out", out)?,
    ];
    check_shapes(&arrays)?;
    if arrays[0].holds::<f64>() {
        typed::<f64>(&arrays)
    } else {
        typed::<f32>(&arrays)
    }
}

#[pyfunction]
fn backward<'py>(
    grad: &Bound<'py, PyAny>,
    gate: &Bound<'py, PyAny>,
    up: &Bound<'py, PyAny>,
    grad_gate: &Bound<'py, PyAny>,
    grad_up: &Bound<'py, PyAny>,
) -> PyResult<()> {
    fn typed<T: Real + Element>([grad, gate, up, grad_gate, grad_up]: &[Array; 5]) -> PyResult<()> {
        let inputs = (grad.input::<T>()?, gate.input::<T>()?, up.input::<T>()?);
        let outputs = (grad_gate.output::<T>()?, grad_up.output::<T>()?);
        run(
            grad.py(),
            (inputs, outputs),
            |device, ((grad, gate, up), (grad_gate, grad_up))| {
                let grid = Grid::linear(grad.len());
                crate::backward::launch(device, grid, grad, gate, up, grad_gate, grad_up)
            },
        )
    }
    let arrays = [
        Array::new("grad", grad)?,
        Array::new("gate", gate)?,
        Array::new("up", up)?,
        Array::new("grad_gate", grad_gate)?,
        Array::new("grad_up", grad_up)?,
    ];
    check_shapes(&arrays)?;
    if arrays[0].holds::<f64>() {
        typed::<f64>(&arrays)
    } else {
        typed::<f32>(&arrays)
    }
}

fn check_shapes(arrays: &[Array]) -> PyResult<()> {
    (arrays.iter()).try_for_each(|array| array.check_shape(arrays[0].shape()))
}

#[pymodule]
fn _kernels(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(forward, module)?)?;
    module.add_function(wrap_pyfunction!(backward, module)?)?;
    warpsmith_python::register(module)
}
