"""SwiGLU as a PyTorch custom op, whose kernels are written in Rust.

It works with reverse-mode autograd and `torch.compile`. CUDA tensors run on their GPU, and CPU tensors on
the simulator.
"""

import torch
from torch import Tensor
from torch.autograd.function import FunctionCtx

from . import _kernels
from ._kernels import CheckerError, KernelPanic, set_checker, synchronize

__all__ = ["CheckerError", "KernelPanic", "set_checker", "swiglu", "synchronize"]


def _fresh(like: Tensor) -> Tensor:
    """A contiguous tensor for a kernel to fill, whatever the strides of `like` are."""
    return like.new_empty(like.shape)


@torch.library.custom_op("swiglu::forward", mutates_args=())
def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """Returns `silu(gate) * up`, for `float32` or `float64` tensors of one shape."""
    out = _fresh(gate)
    _kernels.forward(gate.detach().contiguous(), up.detach().contiguous(), out)
    return out


# The backward pass is an op too, so that `torch.compile` can trace it.
@torch.library.custom_op("swiglu::backward", mutates_args=())
def _backward(grad: Tensor, gate: Tensor, up: Tensor) -> tuple[Tensor, Tensor]:
    grad_gate, grad_up = _fresh(gate), _fresh(up)
    grad, gate, up = (each.detach().contiguous() for each in (grad, gate, up))
    _kernels.backward(grad, gate, up, grad_gate, grad_up)
    return grad_gate, grad_up


def _save_inputs(ctx: FunctionCtx, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


swiglu.register_autograd(lambda ctx, grad: _backward(grad, *ctx.saved_tensors), setup_context=_save_inputs)

# What the outputs look like, for tracing with tensors that have no data.
swiglu.register_fake(lambda gate, up: _fresh(gate))
_backward.register_fake(lambda grad, gate, up: (_fresh(gate), _fresh(up)))
