//! One call: checks its arrays against each other, chooses the device and the stream, and runs the closure.

use std::env;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpsmith::{Device, Error};

use crate::arguments::{Arguments, borrow_stream};
use crate::array::Memory;
use crate::devices;
use crate::exceptions::{Failure, exception};
use crate::export::Location;

/// CUDA's own switch for making each launch wait, so that an error comes from the call that caused it.
static IS_BLOCKING: LazyLock<bool> =
    LazyLock::new(|| env::var_os("CUDA_LAUNCH_BLOCKING").is_some_and(|value| value == "1"));

/// Calls `work` with the arrays as buffers, and with the device to launch on. The GIL is released meanwhile.
///
/// The arrays must be on one device, and an output must overlap no other array. Otherwise this raises `ValueError`.
///
/// - For CUDA arrays, the device queues work on their framework's current stream, and this returns without waiting. A
///   kernel's panic is then raised by the module's `synchronize`. It waits, and raises the panic itself, only if some
///   array's framework does not tell its stream, or if `CUDA_LAUNCH_BLOCKING` is 1.
/// - For arrays in host memory, the device is the simulator. This waits, and raises a kernel's panic or a finding of the
///   checker. The outputs are then unchanged.
pub fn run<A, R, E>(
    py: Python<'_>,
    arrays: A,
    work: impl FnOnce(&Device, A::Buffers<'_>) -> Result<R, E> + Send,
) -> PyResult<R>
where
    A: Arguments,
    R: Send,
    E: Into<Failure>,
{
    let mut list = Vec::with_capacity(8);
    arrays.list(&mut list);
    check_together(&list)?;
    let location = list
        .first()
        .map_or(Location::Host, |(first, _)| first.location);
    let stream = list.iter().find_map(|(each, _)| each.stream);
    // A framework that does not tell its stream cannot be made to wait for us, so the host has to.
    let must_wait =
        location == Location::Host || list.iter().any(|(each, _)| each.stream.is_none());

    let on = move |device: &Device, queue: &Device| -> Result<R, Failure> {
        // SAFETY: all arrays are at `location`, for which the device is chosen below.
        let mut lent = unsafe { arrays.lend(device)? };
        let result = catch_unwind(AssertUnwindSafe(|| work(queue, A::buffers(&mut lent))));
        // The wait comes first however the closure has ended, since it may have launched something by then.
        let waited = (must_wait || *IS_BLOCKING).then(|| queue.synchronize());
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        match waited {
            Some(Err(Error::Capturing)) if !must_wait => {}
            waited => waited.unwrap_or(Ok(()))?,
        }
        let result = result.map_err(Into::into)?;
        arrays.finish(lent)?;
        Ok(result)
    };
    let outcome = py.detach(|| match location {
        Location::Host => devices::with_simulator(|simulator| on(simulator, simulator))?,
        Location::Gpu(index) => Device::keeping_context(|| {
            let gpu = devices::gpu(index)?;
            // SAFETY: the stream is that of an array on this GPU.
            on(&gpu, &*unsafe { borrow_stream(&gpu, stream)? })
        })?,
    });
    outcome.map_err(exception)
}

/// Each array comes with whether it is written.
fn check_together(arrays: &[(&Memory, bool)]) -> PyResult<()> {
    for (index, &(later, writes_later)) in arrays.iter().enumerate() {
        for &(earlier, writes_earlier) in &arrays[..index] {
            let (a, b) = (&earlier.addresses, &later.addresses);
            if later.location != earlier.location {
                return Err(PyValueError::new_err(format!(
                    "`{}` is on {}, but `{}` is on {}",
                    later.name, later.location, earlier.name, earlier.location
                )));
            }
            if (writes_earlier || writes_later) && a.start.max(b.start) < a.end.min(b.end) {
                let (output, other) = match writes_later {
                    true => (later.name, earlier.name),
                    false => (earlier.name, later.name),
                };
                return Err(PyValueError::new_err(format!(
                    "`{output}` is an output, but overlaps `{other}`"
                )));
            }
        }
    }
    Ok(())
}
