//! Takes an array's memory by DLPack, and finds the stream on which that memory is ready.

use std::fmt;

use dlpark::ffi::{DLDevice, DLDeviceType, DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
use dlpark::python::consumer::exchange::ExchangeApi;
use dlpark::python::{ImportedDlpack, from_dlpack};
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::framework::{Class, Framework};
use crate::streams;

/// The values of `__dlpack__`'s `stream` for "order nothing" and for CUDA's legacy default stream.
const NO_STREAM: isize = -1;
const LEGACY_STREAM: isize = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Host,
    Gpu(usize),
}

/// An array's memory, which stays allocated until this is dropped.
pub struct Export {
    pub tensor: ImportedDlpack,
    pub location: Location,
    /// The `CUstream` in whose order the framework uses and frees the memory. If the framework does not tell, this is
    /// `None`, and the memory is ready on the legacy default stream.
    pub stream: Option<usize>,
}

impl Export {
    pub fn of(object: &Bound<'_, PyAny>, class: Class) -> PyResult<Self> {
        let object = class.framework.exportable(object)?;
        // A stream of CuPy's must be kept alive, for which the C functions do not give enough.
        if class.framework == Framework::CuPy {
            return Self::by_method(&object, class.framework);
        }
        let quick = class
            .has_exchange_api
            .then(|| Self::by_exchange_api(&object));
        let export = match quick.transpose()?.flatten() {
            Some(export) => export,
            None => Self::by_method(&object, class.framework)?,
        };
        if let (Location::Gpu(_), Some(stream)) = (export.location, export.stream) {
            streams::pin(stream);
        }
        Ok(export)
    }

    /// Gives `None` where only `__dlpack__` will do.
    fn by_exchange_api(object: &Bound<'_, PyAny>) -> PyResult<Option<Self>> {
        // Early drafts of that interface have the attribute in other forms.
        let Ok(Some(api)) = ExchangeApi::from_object(object.as_borrowed()) else {
            return Ok(None);
        };
        let (tensor, stream) = (api.import_managed_no_sync(object.as_borrowed())?).into_parts();
        let device = tensor.validate().map_err(invalid)?.device();
        // Managed memory need not name the GPU whose stream it is used on.
        if device.device_type == DLDeviceType::CUDAMANAGED {
            return Ok(None);
        }
        Ok(Some(Self {
            tensor: ImportedDlpack::Versioned(tensor),
            location: Location::of(device)?,
            stream: Some(stream.expose_provenance()),
        }))
    }

    fn by_method(object: &Bound<'_, PyAny>, framework: Framework) -> PyResult<Self> {
        let py = object.py();
        let device = object.call_method0(intern!(py, "__dlpack_device__"))?;
        let (kind, device_id) = device.extract()?;
        let device_type = DLDeviceType(kind);
        let declared = Location::of(DLDevice {
            device_type,
            device_id,
        })?;
        let location = match (device_type, framework) {
            // DLPack lets managed memory name GPU 0, whichever it is on.
            (DLDeviceType::CUDAMANAGED, Framework::CuPy) => {
                Location::Gpu(object.getattr("device")?.getattr("id")?.extract()?)
            }
            _ => declared,
        };
        let (options, mut stream) = (PyDict::new(py), None);
        if let Location::Gpu(gpu) = location {
            stream = framework.current_stream(py, gpu)?;
            let ready_on = stream.map_or(LEGACY_STREAM, |_| NO_STREAM);
            options.set_item(intern!(py, "stream"), ready_on)?;
        }
        let max_version = intern!(py, "max_version");
        options.set_item(max_version, (DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION))?;
        let export = || object.call_method(intern!(py, "__dlpack__"), (), Some(&options));
        let capsule = match export() {
            // The protocol's way to recognise a producer from before DLPack 1.0.
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                options.del_item(max_version).and_then(|()| export())?
            }
            capsule => capsule?,
        };
        let tensor = from_dlpack(capsule.as_borrowed(), None, None)?;
        if Location::of(tensor.validate().map_err(invalid)?.device())? != declared {
            return Err(invalid(
                "its `__dlpack__` and `__dlpack_device__` disagree on the device",
            ));
        }
        Ok(Self {
            tensor,
            location,
            stream,
        })
    }
}

pub fn invalid(problem: impl fmt::Display) -> PyErr {
    PyBufferError::new_err(problem.to_string())
}

impl Location {
    fn of(device: DLDevice) -> PyResult<Self> {
        match (device.device_type, usize::try_from(device.device_id)) {
            (DLDeviceType::CPU | DLDeviceType::CUDAHOST, _) => Ok(Self::Host),
            (DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED, Ok(gpu)) => Ok(Self::Gpu(gpu)),
            (DLDeviceType(kind), _) => Err(invalid(format_args!(
                "its device, ({kind}, {}) in DLPack's terms, is neither the CPU nor a CUDA GPU",
                device.device_id
            ))),
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the CPU"),
            Self::Gpu(gpu) => write!(f, "cuda:{gpu}"),
        }
    }
}
