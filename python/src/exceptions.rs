//! Rust's errors as Python's exceptions.

use std::iter::successors;

use pyo3::create_exception;
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use warpsmith::Error;

create_exception!(
    warpsmith,
    KernelPanic,
    PyRuntimeError,
    "A kernel panicked. The message has the Rust file and line, and the thread."
);
create_exception!(
    warpsmith,
    CheckerError,
    PyRuntimeError,
    "The simulator's checker found a bug in a kernel, such as a race condition."
);

/// Any error of a closure.
pub type Failure = Box<dyn std::error::Error + Send + Sync>;

pub fn exception(failure: Failure) -> PyErr {
    let failure = match failure.downcast::<PyErr>() {
        Ok(raised) => return *raised,
        Err(other) => other,
    };
    let message = failure.to_string();
    let mut causes = successors(Some(&*failure as &dyn std::error::Error), |error| {
        error.source()
    });
    let mut cause = causes.find_map(|error| error.downcast_ref::<Error>());
    while let Some(Error::Spoiled(inner) | Error::Tuning { cause: inner, .. }) = cause {
        cause = Some(inner);
    }
    match cause {
        Some(Error::Panic(_)) => KernelPanic::new_err(message),
        Some(Error::Finding(_)) => CheckerError::new_err(message),
        Some(Error::OutOfMemory { .. } | Error::OutOfHostMemory { .. }) => {
            PyMemoryError::new_err(message)
        }
        Some(
            Error::Shape { .. }
            | Error::Limit { .. }
            | Error::Range { .. }
            | Error::CopyLength { .. }
            | Error::ZipLength { .. },
        ) => PyValueError::new_err(message),
        _ => PyRuntimeError::new_err(message),
    }
}
