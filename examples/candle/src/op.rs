//! The two kernels as ops of candle's.

#[cfg(feature = "cuda")]
use candle_core::CudaStorage;
use candle_core::{CpuStorage, CustomOp1, CustomOp2, Layout, Result, Shape, Tensor};
use warpsmith::{Buffer, Device, Grid};

use crate::storage;

/// Applies Mish to a tensor of `f32`. A CUDA tensor runs on its GPU, and a CPU tensor on the simulator.
pub fn mish(x: &Tensor) -> Result<Tensor> {
    x.contiguous()?.apply_op1(Forward)
}

/// The gradient of `x`, given `grad`, the gradient of `mish(x)`. candle's `backward` calls this.
pub fn mish_backward(x: &Tensor, grad: &Tensor) -> Result<Tensor> {
    x.contiguous()?.apply_op2(&grad.contiguous()?, Backward)
}

struct Forward;

struct Backward;

fn forward(device: &Device, [x]: [&Buffer<f32>; 1], y: &mut Buffer<f32>) -> warpsmith::Result<()> {
    crate::forward::launch(device, Grid::linear(y.len()), x, y)
}

fn backward(
    device: &Device,
    [x, grad]: [&Buffer<f32>; 2],
    out: &mut Buffer<f32>,
) -> warpsmith::Result<()> {
    crate::backward::launch(device, Grid::linear(out.len()), x, grad, out)
}

impl CustomOp1 for Forward {
    fn name(&self) -> &'static str {
        "mish"
    }

    fn cpu_fwd(&self, x: &CpuStorage, layout: &Layout) -> Result<(CpuStorage, Shape)> {
        storage::on_simulator([(x, layout)], forward)
    }

    #[cfg(feature = "cuda")]
    fn cuda_fwd(&self, x: &CudaStorage, layout: &Layout) -> Result<(CudaStorage, Shape)> {
        storage::on_gpu([(x, layout)], |bridge, [x], y| {
            bridge.with((x, y), |(x, y)| forward(bridge, [x], y))
        })
    }

    fn bwd(&self, x: &Tensor, _: &Tensor, grad: &Tensor) -> Result<Option<Tensor>> {
        mish_backward(x, grad).map(Some)
    }
}

impl CustomOp2 for Backward {
    fn name(&self) -> &'static str {
        "mish-backward"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        of_x: &Layout,
        grad: &CpuStorage,
        of_grad: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        storage::on_simulator([(x, of_x), (grad, of_grad)], backward)
    }

    #[cfg(feature = "cuda")]
    fn cuda_fwd(
        &self,
        x: &CudaStorage,
        of_x: &Layout,
        grad: &CudaStorage,
        of_grad: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        storage::on_gpu([(x, of_x), (grad, of_grad)], |bridge, [x, grad], out| {
            bridge.with((x, grad, out), |(x, grad, out)| {
                backward(bridge, [x, grad], out)
            })
        })
    }
}
