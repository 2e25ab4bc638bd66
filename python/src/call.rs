//! One call: checks its arrays against each other, chooses the device and the stream, and runs the closure.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::LazyLock;
use std::{env, thread};

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use warpsmith::{Device, Error};

use crate::arguments::{Arguments, borrow_stream};
use crate::array::Memory;
use crate::devices::{self, GPUS, first_error};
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
///   kernel's panic is then raised by the module's `synchronize`. It waits, and raises any panic so far, only if some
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
    for (output, _) in list.iter().filter(|(_, is_written)| *is_written) {
        output.framework.announce_write(output.object.bind(py))?;
    }
    let outcome = match list.first().map(|(first, _)| first.location) {
        None | Some(Location::Host) => {
            let simulator = devices::simulator(py)?;
            py.detach(|| simulator.with_stream(|stream| on_simulator(stream, &arrays, work))?)
        }
        Some(Location::Gpu(index)) => py.detach(|| {
            let streams = list.iter().map(|(each, _)| each.stream);
            Device::keeping_context(|| on_gpu(&GPUS.get(index)?, streams, &arrays, work))?
        }),
    };
    outcome.map_err(exception)
}

fn on_simulator<A: Arguments, R, E: Into<Failure>>(
    simulator: &Device,
    arrays: &A,
    work: impl FnOnce(&Device, A::Buffers<'_>) -> Result<R, E>,
) -> Result<R, Failure> {
    // SAFETY: the arrays are all on the host.
    let mut lent = unsafe { arrays.lend(simulator)? };
    let ended = catch_unwind(AssertUnwindSafe(|| work(simulator, A::buffers(&mut lent))));
    let result = after(simulator.synchronize(), ended)?;
    arrays.finish(lent)?;
    Ok(result)
}

/// `streams` has the stream of each array, where its framework tells that.
fn on_gpu<A: Arguments, R, E: Into<Failure>>(
    gpu: &Device,
    streams: impl Iterator<Item = Option<usize>> + Clone,
    arrays: &A,
    work: impl FnOnce(&Device, A::Buffers<'_>) -> Result<R, E>,
) -> Result<R, Failure> {
    // SAFETY: the arrays, and so their streams, are all on this GPU.
    let borrow = |stream| unsafe { borrow_stream(gpu, stream) };
    let queue = borrow(streams.clone().flatten().next())?;
    // SAFETY: likewise.
    let mut lent = unsafe { arrays.lend(gpu)? };
    let ended = catch_unwind(AssertUnwindSafe(|| work(&queue, A::buffers(&mut lent))));
    // From here on, all work on an array comes before the end of that array's stream, wherever the work runs.
    drop(lent);
    // A framework that does not tell its stream cannot be made to wait for us, so the host has to wait.
    let must_wait = streams.clone().any(|stream| stream.is_none());
    if !must_wait && !*IS_BLOCKING {
        return after(Ok(()), ended);
    }
    let wait = |stream| match borrow(stream)?.synchronize() {
        Err(Error::Capturing) if !must_wait => Ok(()),
        waited => waited,
    };
    after(
        first_error(BTreeSet::from_iter(streams).into_iter().map(wait)),
        ended,
    )
}

/// The outcome of a closure, given that of the wait for its kernels. That wait is made however the closure has ended,
/// since it may have launched something by then.
fn after<R, E: Into<Failure>>(
    waited: Result<(), Error>,
    ended: thread::Result<Result<R, E>>,
) -> Result<R, Failure> {
    let result = ended.unwrap_or_else(|panic| resume_unwind(panic));
    waited?;
    result.map_err(Into::into)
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
