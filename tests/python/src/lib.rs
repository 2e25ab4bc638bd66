//! The module `probes`, through which the tests in `tests/` reach each part of `warpsmith-python`.

#![cfg_attr(target_os = "cuda", no_std)]

use warpsmith::prelude::*;

/// Adds `a` times `x` to `y`. It panics if `x` is the shorter.
#[kernel]
pub fn saxpy(a: f32, x: &[f32], y: Out<f32>) {
    for (i, y) in y.owned() {
        *y += a * x[i];
    }
}

/// Writes the transpose of `from`.
#[kernel]
pub fn transpose(from: Tensor<i32, 2>, to: Out<i32, Dense<2>>) {
    for ([x, y], to) in to.owned() {
        *to = from[[y, x]];
    }
}

/// Has every thread write the first element.
#[kernel]
pub fn race(cells: Cells<f32>) {
    cells.set(0, thread::index() as f32);
}

#[cfg(not(target_os = "cuda"))]
#[pyo3::pymodule(name = "probes")]
mod python {
    use pyo3::prelude::*;
    use warpsmith::{F8E4M3, F8E5M2, Grid};
    use warpsmith_python::{Array, Element, run};

    type Object<'py> = Bound<'py, PyAny>;

    /// It leaves the lengths to the kernel.
    #[pyfunction]
    fn saxpy(a: f32, x: &Object<'_>, y: &Object<'_>) -> PyResult<()> {
        let (x, y) = (Array::new("x", x)?, Array::new("y", y)?);
        run(x.py(), (x.input()?, y.output()?), |device, (x, y)| {
            crate::saxpy::launch(device, Grid::linear(y.len()), a, x, y)
        })
    }

    #[pyfunction]
    fn transpose(source: &Object<'_>, target: &Object<'_>) -> PyResult<()> {
        let (from, to) = (Array::new("source", source)?, Array::new("target", target)?);
        let [width, height] = from.tensor_shape()?;
        to.check_shape(&[width, height])?;
        run(
            from.py(),
            (from.input()?, to.output()?),
            |device, (from, to)| {
                let (shape, turned) = ([width, height], [height, width]);
                crate::transpose::launch(
                    device,
                    Grid::covering(turned),
                    (from, shape),
                    (to, turned),
                )
            },
        )
    }

    #[pyfunction]
    fn race(y: &Object<'_>) -> PyResult<()> {
        let y = Array::new("y", y)?;
        run(y.py(), y.output()?, |device, y| {
            crate::race::launch(device, Grid::linear(64), y)
        })
    }

    /// Copies `x` to `y`, whatever their type, and returns the Rust name of that type.
    #[pyfunction]
    fn copy(x: &Object<'_>, y: &Object<'_>) -> PyResult<&'static str> {
        fn typed<T: Element>(x: &Array, y: &Array) -> PyResult<&'static str> {
            run(x.py(), (x.input::<T>()?, y.output()?), |device, (x, y)| {
                device.copy(x, y)
            })?;
            Ok(std::any::type_name::<T>())
        }
        let (x, y) = (Array::new("x", x)?, Array::new("y", y)?);
        macro_rules! try_each {
            ($($element:ty),*) => { $(if x.holds::<$element>() { return typed::<$element>(&x, &y); })* };
        }
        try_each!(
            i8,
            i16,
            i32,
            i64,
            u8,
            u16,
            u32,
            u64,
            f64,
            half::f16,
            half::bf16,
            F8E4M3,
            F8E5M2
        );
        typed::<f32>(&x, &y)
    }

    /// Sets all of `y`, on the stream that `y` is borrowed on. `x` only chooses the call's own stream.
    #[pyfunction]
    fn fill(x: &Object<'_>, y: &Object<'_>, value: f32) -> PyResult<()> {
        let (x, y) = (Array::new("x", x)?, Array::new("y", y)?);
        run(x.py(), (x.input::<f32>()?, y.output()?), |_, (_, y)| {
            y.fill(value)
        })
    }

    /// Downloads an array that may be absent.
    #[pyfunction]
    fn values(py: Python<'_>, x: Option<&Object<'_>>) -> PyResult<Option<Vec<f32>>> {
        let x = x.map(|x| Array::new("x", x)).transpose()?;
        let input = x.as_ref().map(Array::input::<f32>).transpose()?;
        run(py, input, |_, x| x.map(|x| x.download()).transpose())
    }

    /// Launches a kernel that panics, and then fails on the host: by an error, or by a panic.
    #[pyfunction]
    fn fail_twice(y: &Object<'_>, panics: bool) -> PyResult<()> {
        let y = Array::new("y", y)?;
        run(y.py(), y.output()?, |device, y| {
            crate::saxpy::launch(device, Grid::linear(y.len()), 1.0, &device.zeros(0)?, y)?;
            assert!(!panics, "as asked");
            y.upload(&[])
        })
    }

    /// Reads a file to its end from within the call. With a pipe, that lasts until another Python thread has written.
    #[pyfunction]
    fn read_within(y: &Object<'_>, path: &str) -> PyResult<String> {
        let y = Array::new("y", y)?;
        run(y.py(), y.input::<f32>()?, |_, _| {
            std::fs::read_to_string(path)
        })
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        warpsmith_python::register(module)
    }
}
