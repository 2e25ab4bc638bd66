"""Holds the op against PyTorch's own. TORCH_DEVICE=cuda runs it on a GPU.

These use `unittest`, so that they run wherever PyTorch is installed.
"""

import os
import unittest

import swiglu as package
import torch
from swiglu import swiglu
from torch.testing import assert_close

DEVICE = os.environ.get("TORCH_DEVICE", "cpu")
package.set_checker(True)


def reference(gate, up):
    return torch.nn.functional.silu(gate) * up


def inputs(*shape, dtype=torch.float32):
    return [(3 * torch.randn(shape, dtype=dtype, device=DEVICE)).requires_grad_() for _ in range(2)]


class SwiGlu(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)
        self.addCleanup(package.synchronize)

    def check(self, function, gate, up):
        ours, theirs = function(gate, up), reference(gate, up)
        assert_close(ours, theirs)
        grad = torch.randn_like(theirs)
        assert_close(torch.autograd.grad(ours, (gate, up), grad), torch.autograd.grad(theirs, (gate, up), grad))

    def test_values_and_gradients(self):
        for dtype in (torch.float32, torch.float64):
            for shape in [(), (0, 3), (1,), (7, 333)]:
                self.check(swiglu, *inputs(*shape, dtype=dtype))

    def test_views(self):
        both, _ = inputs(6, 10)
        self.check(swiglu, *both.chunk(2, dim=1))
        self.check(swiglu, both.t(), both.t())
        self.check(swiglu, both.view(-1)[1:], both.view(-1)[:-1])

    def test_gradcheck(self):
        self.assertTrue(torch.autograd.gradcheck(swiglu, inputs(3, 5, dtype=torch.float64)))

    def test_opcheck(self):
        for arguments in [inputs(4, 33), [each.t() for each in inputs(2, 5, dtype=torch.float64)]]:
            arguments = tuple(each.detach().requires_grad_() for each in arguments)
            self.assertEqual(set(torch.library.opcheck(swiglu, arguments).values()), {"SUCCESS"})

    def test_compile(self):
        self.check(torch.compile(lambda gate, up: swiglu(gate, up), backend="aot_eager", fullgraph=True), *inputs(5, 9))

    def test_mistakes_name_the_argument(self):
        gate, up = inputs(4)
        with self.assertRaisesRegex(ValueError, r"`up` must have the shape \(4,\), but has \(3,\)"):
            swiglu(gate, up[:3])
        with self.assertRaisesRegex(TypeError, "`up` must hold float32, but holds float64"):
            swiglu(gate, up.double())


if DEVICE != "cpu":

    class OnAGpu(unittest.TestCase):
        def test_a_side_stream(self):
            gate, up = (each.detach() for each in inputs(1 << 24))
            torch.cuda.synchronize()
            with torch.cuda.stream(torch.cuda.Stream()):
                for _ in range(20):
                    gate.add_(0.01)
                assert_close(swiglu(gate, up), reference(gate, up))

        def test_a_graph(self):
            gate, up = (each.detach() for each in inputs(1000))
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph):
                out = swiglu(gate, up)
            gate.add_(1)
            graph.replay()
            assert_close(out, reference(gate, up))
            package.synchronize()
