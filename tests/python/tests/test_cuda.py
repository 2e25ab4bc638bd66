"""CUDA arrays, on the stand-in driver."""

import os
import subprocess
import sys

import numpy as np
import probes
import pytest
from stand_in import (
    EVERY_ARRAY,
    PER_THREAD,
    Array,
    CuPyArray,
    ExchangeArray,
    OldArray,
    Stream,
    call,
    calls,
    get,
    use_gpu,
)

TELL_THEIR_STREAM = [ExchangeArray, CuPyArray]
PANIC = r"panicked at .*lib\.rs:11:\d+ .* index out of bounds: the len is 1 but the index is 1"
# The streams that the tests have had, which stay alive as PyTorch's do.
POOL = []


def use(stream):
    Stream.current, ExchangeArray.handle = stream, stream.ptr
    return stream


@pytest.fixture(autouse=True)
def stream():
    use_gpu(0)
    POOL.append(use(Stream()))
    yield POOL[-1]
    probes.synchronize()
    assert all(array.exports == 0 for array in EVERY_ARRAY), "a deleter was not called exactly once"


@pytest.mark.parametrize("kind", [*TELL_THEIR_STREAM, Array, OldArray])
@pytest.mark.parametrize("handle", [None, 0, PER_THREAD])
def test_the_kernel_is_in_order_with_the_framework(kind, handle):
    if handle is not None:
        use(Stream(handle))
    x, y = kind([1, 2, 3]), kind([10, 20, 30])
    probes.saxpy(2, x, y)
    assert y.values() == [12, 24, 36]


def test_a_call_is_one_launch_within_the_callers_context():
    x, y = ExchangeArray([1]), ExchangeArray([0])
    probes.saxpy(1, x, y)
    context = ["cuCtxGetCurrent", "cuCtxSetCurrent"]
    assert calls(lambda: probes.saxpy(1, x, y)) == [*context, "cuLaunchKernel", "cuCtxSetCurrent"]
    assert (y.values(), x.asked) == ([2], [])


def test_cupy_is_not_waited_for():
    x, y = CuPyArray([1]), CuPyArray([0])
    probes.saxpy(1, x, y)
    made = calls(lambda: probes.saxpy(1, x, y))
    assert [name for name in made if "Ctx" not in name and "IsCapturing" not in name] == ["cuLaunchKernel"]
    assert x.asked == [-1, -1]


def test_arrays_of_two_frameworks_are_ordered_both_ways():
    x = ExchangeArray([1, 2])
    Stream.current = Stream()
    y = CuPyArray([10, 20])
    for expected in [[11, 22], [12, 24]]:
        made = calls(lambda: probes.saxpy(1, x, y))
        assert y.values() == expected
    assert not [name for name in made if "Synchronize" in name]


@pytest.mark.parametrize("kind", TELL_THEIR_STREAM)
def test_the_framework_can_capture_a_call(kind, stream):
    x, y = kind([1, 2]), kind([0, 0])
    graph = stream.capture(lambda: probes.saxpy(3, x, y))
    assert y.values() == [0, 0]
    for _ in range(2):
        call("cuGraphLaunch", graph, stream.ptr)
    assert y.values() == [6, 12]


def test_the_current_context_is_kept():
    use_gpu(1)
    use(Stream(0))
    x, y = ExchangeArray([1], gpu=1), ExchangeArray([2], gpu=1)
    for context in [use_gpu(0), 0]:
        call("cuCtxSetCurrent", context)
        probes.saxpy(1, x, y)
        probes.synchronize()
        assert get("cuCtxGetCurrent") == context
    use_gpu(1)
    assert y.values() == [4]
    use_gpu(0)


@pytest.mark.parametrize("kind", TELL_THEIR_STREAM)
def test_synchronize_raises_a_panic_once(kind):
    x, y = kind([1]), kind([0, 0])
    probes.saxpy(1, x, y)
    with pytest.raises(probes.KernelPanic, match=PANIC):
        probes.synchronize()
    probes.synchronize()
    probes.saxpy(1, kind([5]), x)
    assert x.values() == [6]


def test_a_call_that_waits_raises_its_own_panic():
    with pytest.raises(probes.KernelPanic, match=PANIC):
        probes.saxpy(1, Array([1]), Array([0, 0]))


def in_new_process(script, **variables):
    script = "import os, sys, probes\nfrom stand_in import *\nuse_gpu(0)\nStream.current = Stream()\n" + script
    options = {"cwd": os.path.dirname(__file__), "env": {**os.environ, **variables}}
    return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, **options)


@pytest.mark.parametrize(("blocking", "status", "place"), [("0", 0, "atexit"), ("1", 1, "<string>")])
def test_a_panic_is_never_lost(blocking, status, place):
    # The child of the fork ends in the ordinary way too, and must leave the GPU alone.
    script = "probes.saxpy(1, CuPyArray([1]), CuPyArray([0, 0]))\nif os.fork(): os.wait()"
    ended = in_new_process(script, CUDA_LAUNCH_BLOCKING=blocking)
    assert (ended.returncode, ended.stderr.count("KernelPanic")) == (status, 1)
    assert place in ended.stderr


def test_an_older_pytorch_is_asked_for_its_stream():
    ended = in_new_process("""
for name in ["torch", "torch.cuda", "torch.autograd", "torch.autograd.graph"]:
    sys.modules[name] = types.ModuleType(name)
sys.modules["torch.cuda"].current_stream = lambda gpu: types.SimpleNamespace(cuda_stream=Stream.current.ptr)
sys.modules["torch.autograd.graph"].increment_version = lambda tensor: None
x, y = OldTorchArray([1]), OldTorchArray([2])
probes.saxpy(3, x, y)
print(y.values(), y.asked)
""")
    assert (ended.stdout, ended.stderr) == ("[5.0] [-1]\n", "")


def test_streams_that_cupy_has_dropped_are_released_unless_a_graph_may_need_them():
    x, y, other = CuPyArray([1]), CuPyArray([0]), ExchangeArray([0])
    x.stream.synchronize()
    captured = use(Stream()).ptr
    Stream.current.capture(lambda: probes.saxpy(1, x, y))
    shared = use(Stream()).ptr
    probes.saxpy(1, x, other)
    handles = []
    for _ in range(200):
        handles.append(use(Stream()).ptr)
        probes.saxpy(1, x, y)
    destroyed = set(Stream.destroyed)
    assert destroyed >= set(handles[:-64]) and not destroyed & {captured, shared, handles[-1]}
    probes.synchronize()
    assert y.values() == [200]


def test_a_call_waits_for_work_on_the_stream_of_any_array():
    x, y = ExchangeArray([1]), Array([0, 0])
    probes.fill(x, y, 7)
    assert y.values() == [7, 7]


def test_a_released_stream_can_be_destroyed():
    x, y = ExchangeArray([1]), ExchangeArray([0])
    x.stream.synchronize()
    handle = use(Stream()).ptr
    probes.saxpy(1, x, y)
    probes.release_stream(handle)
    use(POOL[-1])
    assert handle in Stream.destroyed
    assert y.values() == [1]


def test_managed_memory_is_used_on_the_gpu():
    for x, asked in [(ExchangeArray([1], kind=13), 1), (CuPyArray([1], gpu=1, kind=13), -1)]:
        y = ExchangeArray([1])
        probes.saxpy(1, x, y)
        assert (y.values(), x.asked) == ([2], [asked])


def test_mistakes_name_the_argument():
    x = ExchangeArray([1])
    for y, error, message in [
        (np.ones(1, np.float32), ValueError, "`y` is on the CPU, but `x` is on cuda:0"),
        (ExchangeArray([1], gpu=1), ValueError, "`y` is on cuda:1, but `x` is on cuda:0"),
        (ExchangeArray([1], kind=8), BufferError, r"cannot use `y`: its device, \(8, 0\) .* neither"),
        (ExchangeArray([1], flags=1), ValueError, "`y` is an output, but is read-only"),
        (ExchangeArray([1], flags=2), ValueError, "`y` is an output, but can be exported only as a copy"),
        (x, ValueError, "`y` is an output, but overlaps `x`"),
    ]:
        with pytest.raises(error, match=message):
            probes.saxpy(1, x, y)
    with pytest.raises(RuntimeError, match="there is no GPU 5"):
        probes.race(ExchangeArray([1], gpu=5))
