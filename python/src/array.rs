//! One array argument, and the checks of its type, shape and layout.

use std::ops::Range;

use dlpark::DlpackFlags;
use dlpark::ffi::DLDataType;
use dlpark::python::ImportedDlpack;
use pyo3::exceptions::{PyBufferError, PyException, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::arguments::{Input, Output};
use crate::element::{Element, dtype_of, name_of};
use crate::export::{Export, Location, invalid};
use crate::framework::{Class, Framework};

/// An array that Python has passed: a NumPy or CuPy array, a PyTorch tensor, a JAX array, or anything else with
/// `__dlpack__`. It is contiguous, in row-major order.
///
/// Make one in each call, and give its [`input`](Self::input) or [`output`](Self::output) to [`run`](crate::run).
#[doc(alias("DLPack", "DLTensor"))]
pub struct Array<'py> {
    py: Python<'py>,
    dtype: DLDataType,
    shape: Vec<usize>,
    memory: Memory,
    export: ImportedDlpack,
}

/// Where an array's elements are. It can be used without the GIL, for as long as the array lives.
pub struct Memory {
    /// The name of the argument.
    pub name: &'static str,
    pub object: Py<PyAny>,
    pub framework: Framework,
    pub addresses: Range<u64>,
    pub len: usize,
    pub location: Location,
    /// As [`Export::stream`].
    pub stream: Option<usize>,
}

impl<'py> Array<'py> {
    /// Takes `object` by DLPack, with no copy. Exceptions call it `name`.
    ///
    /// It raises `TypeError` if the object is no array, `BufferError` if its framework cannot export it, and
    /// `ValueError` if it is not contiguous.
    pub fn new(name: &'static str, object: &Bound<'py, PyAny>) -> PyResult<Self> {
        let class = Class::of(object)?;
        let unusable = |cause| cannot_export(name, object, cause);
        let export = Export::of(object, class).map_err(unusable)?;
        let tensor = (export.tensor.validate()).map_err(|error| unusable(invalid(error)))?;
        let shape: Vec<_> = tensor.shape().iter().map(|&size| size as usize).collect();
        let (len, data) = (
            tensor.num_elements(),
            tensor.data_ptr().expose_provenance() as u64,
        );
        if let Some(strides) = tensor.strides()
            && len > 0
            && !is_row_major(&shape, strides)
        {
            return Err(PyValueError::new_err(format!(
                "`{name}` must be contiguous in row-major order, but has the shape {} and the strides {}, in elements",
                tuple(&shape),
                tuple(strides)
            )));
        }
        let null = (class
            .framework
            .null_address(object, tensor.dtype().element_size()))
        .map_err(unusable)?;
        let end_from = |start: u64| Some(start..start.checked_add(tensor.num_bytes() as u64)?);
        let addresses = (data.checked_add(tensor.byte_offset()).and_then(end_from))
            .filter(|addresses| len == 0 || data != 0 && addresses.start != null)
            .ok_or_else(|| unusable(invalid("it has no memory")))?;
        Ok(Self {
            py: object.py(),
            dtype: tensor.dtype(),
            shape,
            memory: Memory {
                name,
                object: object.clone().unbind(),
                framework: class.framework,
                addresses,
                len,
                location: export.location,
                stream: export.stream,
            },
            export: export.tensor,
        })
    }

    /// The token of the interpreter, which [`run`](crate::run) takes.
    pub fn py(&self) -> Python<'py> {
        self.py
    }

    /// The shape as Python shows it, with the slowest axis first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The shape as a launcher takes it for a [`Tensor`](warpsmith::Tensor), with the fastest axis first. So `a[y, x]` in
    /// Python is `a[[x, y]]` in the kernel. It raises `ValueError` unless there are `D` dimensions.
    pub fn tensor_shape<const D: usize>(&self) -> PyResult<[usize; D]> {
        let mut shape = <[usize; D]>::try_from(self.shape()).map_err(|_| {
            let (name, shape) = (self.memory.name, tuple(&self.shape));
            PyValueError::new_err(format!(
                "`{name}` must be {D}-dimensional, but has the shape {shape}"
            ))
        })?;
        shape.reverse();
        Ok(shape)
    }

    /// Raises `ValueError` unless the array has this shape, in Python's order.
    pub fn check_shape(&self, shape: &[usize]) -> PyResult<()> {
        if self.shape == shape {
            return Ok(());
        }
        Err(PyValueError::new_err(format!(
            "`{}` must have the shape {}, but has {}",
            self.memory.name,
            tuple(shape),
            tuple(&self.shape)
        )))
    }

    /// Whether the elements are of type `T`. A function that takes several types chooses a kernel's instance by this.
    pub fn holds<T: Element>(&self) -> bool {
        self.dtype == dtype_of::<T>()
    }

    /// The array as something that kernels read. It raises `TypeError` unless the elements are of type `T`.
    pub fn input<T: Element>(&self) -> PyResult<Input<'_, T>> {
        self.memory_of::<T>().map(Input::new)
    }

    /// The array as something that kernels read and write. It also raises `ValueError` if the array is read-only.
    pub fn output<T: Element>(&self) -> PyResult<Output<'_, T>> {
        let (memory, flags) = (self.memory_of::<T>()?, self.export.flags());
        // JAX's arrays are immutable, and its older versions have no flag to say so.
        let problem =
            if flags.contains(DlpackFlags::READ_ONLY) || memory.framework == Framework::Jax {
                "is read-only"
            } else if flags.contains(DlpackFlags::IS_COPIED) {
                "can be exported only as a copy"
            } else {
                return Ok(Output::new(memory));
            };
        let name = memory.name;
        Err(PyValueError::new_err(format!(
            "`{name}` is an output, but {problem}"
        )))
    }

    fn memory_of<T: Element>(&self) -> PyResult<&Memory> {
        let (name, align) = (self.memory.name, align_of::<T>());
        if !self.holds::<T>() {
            let (wanted, given) = (name_of(dtype_of::<T>()), name_of(self.dtype));
            return Err(PyTypeError::new_err(format!(
                "`{name}` must hold {wanted}, but holds {given}"
            )));
        }
        if self.memory.len > 0 && !self.memory.addresses.start.is_multiple_of(align as u64) {
            return Err(PyValueError::new_err(format!(
                "`{name}` must be aligned to {align} bytes, but starts at {:#x}",
                self.memory.addresses.start
            )));
        }
        Ok(&self.memory)
    }
}

/// An axis of size 1 is never stepped along, so frameworks give it any stride.
fn is_row_major(shape: &[usize], strides: &[i64]) -> bool {
    let mut dense = 1;
    shape.iter().zip(strides).rev().all(|(&size, &stride)| {
        let fits = size == 1 || usize::try_from(stride) == Ok(dense);
        dense *= size;
        fits
    })
}

/// The numbers as Python prints a tuple.
fn tuple(numbers: &[impl ToString]) -> String {
    let numbers: Vec<_> = numbers.iter().map(ToString::to_string).collect();
    let comma = if numbers.len() == 1 { "," } else { "" };
    format!("({}{comma})", numbers.join(", "))
}

/// Adds the argument's name to the reason why it could not be exported.
fn cannot_export(name: &str, object: &Bound<'_, PyAny>, cause: PyErr) -> PyErr {
    let py = object.py();
    // An interrupt, or the panic of an earlier kernel, is not about this argument.
    if !cause.is_instance_of::<PyException>(py) || cause.is_instance_of::<crate::KernelPanic>(py) {
        return cause;
    }
    if let (Ok(false), Ok(class)) = (object.hasattr("__dlpack__"), object.get_type().name()) {
        return PyTypeError::new_err(format!(
            "`{name}` must be an array that supports DLPack, not `{class}`"
        ));
    }
    let error = PyBufferError::new_err(format!("cannot use `{name}`: {}", cause.value(py)));
    error.set_cause(py, Some(cause));
    error
}
