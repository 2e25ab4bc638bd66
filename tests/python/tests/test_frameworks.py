"""Real PyTorch and JAX, on the CPU."""

import jax.numpy as jnp
import numpy as np
import probes
import pytest
import torch

TYPES = {
    **{f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": f"u{bits}" for bits in (8, 16, 32, 64)},
    **{f"float{bits}": f"f{bits}" for bits in (16, 32, 64)},
    "bfloat16": "bf16",
    "float8_e4m3fn": "F8E4M3",
    "float8_e5m2": "F8E5M2",
}


class WithoutExchangeApi(torch.Tensor):
    """As in PyTorch before it had DLPack's C functions."""

    __dlpack_c_exchange_api__ = None


@pytest.mark.parametrize("name", TYPES)
def test_each_type_is_recognised(name):
    x, y = (each.to(getattr(torch, name)) for each in (torch.arange(5), torch.zeros(5)))
    assert probes.copy(x, y).split("::")[-1] == TYPES[name]
    assert y.float().tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(TypeError, match=f"`y` must hold {name}, but holds complex128"):
        probes.copy(x, np.zeros(5, complex))


@pytest.mark.parametrize("kind", [torch.Tensor, WithoutExchangeApi])
def test_frameworks_mix(kind):
    y = torch.ones(5).as_subclass(kind)
    probes.saxpy(2, jnp.arange(3.0), y[1:4])
    assert y.tolist() == [1, 1, 3, 5, 1]


def test_jax_arrays_are_immutable():
    with pytest.raises(ValueError, match="`y` is an output, but is read-only"):
        probes.saxpy(1, jnp.ones(2), jnp.zeros(2))


@pytest.mark.parametrize("kind", [torch.Tensor, WithoutExchangeApi])
def test_autograd_is_not_bypassed(kind):
    weights = torch.ones(2).as_subclass(kind).requires_grad_()
    with pytest.raises(BufferError, match="cannot use `y`: it requires a gradient"):
        probes.saxpy(1, torch.ones(2), weights)
    loss = (weights * weights).sum()
    with torch.no_grad(), pytest.raises(ValueError, match="overlaps"):
        probes.saxpy(1, weights, weights)
    loss.backward(retain_graph=True)
    with torch.no_grad():
        probes.saxpy(1, torch.ones(2), weights)
    assert weights.tolist() == [2, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        probes.saxpy(1, weights, y := torch.ones(2))
    assert y.tolist() == [3, 3]


def test_a_tensor_whose_memory_is_not_its_values_is_refused():
    with torch._subclasses.FakeTensorMode():
        fakes = [torch.ones(1), torch.ones(10)[2:]]
    zeros = [torch._efficientzerotensor(1), torch._efficientzerotensor(10)[2:]]
    negated = torch.tensor([2j]).conj().imag
    for x in [negated, torch.ones(1).to_sparse(), torch.ones(1, device="meta"), *zeros, *fakes]:
        with pytest.raises(BufferError, match="cannot use `x`"):
            probes.values(x)
