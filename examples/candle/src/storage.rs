//! candle's storage as warpsmith's buffers, for an op whose output has the shape of its first input.

use std::ops::Range;
use std::sync::LazyLock;

use candle_core::{CpuStorage, Error, Layout, Result, Shape};
use warpsmith::{Buffer, Device, Gpus};

/// A device holds the loaded kernels, so each is opened once.
static SIMULATOR: LazyLock<warpsmith::Result<Device>> = LazyLock::new(Device::simulator);
static GPUS: Gpus = Gpus::new();

/// Waits for the op's kernels on every GPU, and returns the panic of any of them. candle's own waits do not see one.
pub fn synchronize() -> Result<()> {
    GPUS.synchronize_borrowed().map_err(Error::wrap)
}

/// Where a tensor's elements lie in its storage, which it may share with others.
fn range_of(layout: &Layout) -> Result<Range<usize>> {
    match layout.contiguous_offsets() {
        Some((start, end)) => Ok(start..end),
        None => Err(Error::RequiresContiguous { op: "mish" }),
    }
}

/// Copies the inputs to the simulator, and the output back.
pub fn on_simulator<const N: usize>(
    inputs: [(&CpuStorage, &Layout); N],
    launch: impl FnOnce(&Device, [&Buffer<f32>; N], &mut Buffer<f32>) -> warpsmith::Result<()>,
) -> Result<(CpuStorage, Shape)> {
    let shape = inputs[0].1.shape();
    let inputs = inputs.map(|(storage, layout)| Ok(&storage.as_slice::<f32>()?[range_of(layout)?]));
    let inputs = inputs.into_iter().collect::<Result<Vec<_>>>()?;
    let run = || {
        // With a stream of its own, a call cannot be given the panic of another thread's.
        let stream = SIMULATOR.clone()?.stream()?;
        let inputs = (inputs.iter().map(|each| stream.upload(each)))
            .collect::<warpsmith::Result<Vec<_>>>()?;
        let mut output = stream.empty(shape.elem_count())?;
        launch(&stream, std::array::from_fn(|i| &inputs[i]), &mut output)?;
        output.download()
    };
    Ok((CpuStorage::F32(run().map_err(Error::wrap)?), shape.clone()))
}

#[cfg(feature = "cuda")]
pub use cuda::on_gpu;

#[cfg(feature = "cuda")]
mod cuda {
    use candle_core::CudaStorage;
    use candle_core::cuda_backend::cudarc::driver::{CudaSlice, CudaView};
    use warpsmith::Bridge;

    use super::*;

    /// Has candle allocate the output, and gives `launch` candle's own stream. Nothing is copied, and nothing waits.
    pub fn on_gpu<const N: usize>(
        inputs: [(&CudaStorage, &Layout); N],
        launch: impl FnOnce(&Bridge, [&CudaView<f32>; N], &mut CudaSlice<f32>) -> warpsmith::Result<()>,
    ) -> Result<(CudaStorage, Shape)> {
        let (device, shape) = (&inputs[0].0.device, inputs[0].1.shape());
        let inputs = inputs
            .map(|(storage, layout)| Ok(storage.as_cuda_slice::<f32>()?.slice(range_of(layout)?)));
        let inputs = inputs.into_iter().collect::<Result<Vec<_>>>()?;
        // SAFETY: any bits are a valid `f32`.
        let mut output = unsafe { device.alloc::<f32>(shape.elem_count())? };
        let stream = device.cuda_stream();
        let bridge = GPUS
            .get(stream.context().ordinal())
            .and_then(|gpu| Bridge::borrow(&gpu, &stream));
        (bridge
            .and_then(|bridge| launch(&bridge, std::array::from_fn(|i| &inputs[i]), &mut output)))
        .map_err(Error::wrap)?;
        Ok((
            CudaStorage::wrap_cuda_slice(output, device.clone()),
            shape.clone(),
        ))
    }
}
