"""NumPy's arrays, which run on the simulator."""

import multiprocessing
import os
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import probes
import pytest
from numpy.testing import assert_array_equal


def floats(*shape):
    return np.arange(np.prod(shape, dtype=int), dtype=np.float32).reshape(shape)


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,), (1000,), (3, 5, 7)])
def test_an_output_is_updated_in_place(shape):
    x, y = read_only(floats(*shape)), np.ones(shape, np.float32)
    probes.saxpy(2, x, y)
    assert_array_equal(y, 2 * x + 1)


def test_contiguous_views_are_used_where_they_lie():
    whole = floats(4, 3)
    probes.saxpy(10, whole[1], whole[2])
    probes.saxpy(1, whole[0][:, np.newaxis], whole[3:].T)
    assert whole.tolist() == [[0, 1, 2], [3, 4, 5], [36, 47, 58], [9, 11, 13]]


def test_shapes_reach_the_kernel_with_the_fastest_axis_first():
    source, target = np.arange(15, dtype=np.int32).reshape(3, 5), np.empty((5, 3), np.int32)
    probes.transpose(source, target)
    assert_array_equal(target, source.T)
    with pytest.raises(ValueError, match=r"`target` must have the shape \(5, 3\), but has \(3, 5\)"):
        probes.transpose(source, source.copy())
    with pytest.raises(ValueError, match=r"`source` must be 2-dimensional, but has the shape \(15,\)"):
        probes.transpose(source.ravel(), target)


def test_an_argument_can_be_absent():
    assert (probes.values(None), probes.values(floats(2))) == (None, [0, 1])


class Closed:
    def __dlpack_device__(self):
        return 1, 0

    def __dlpack__(self, **options):
        raise RuntimeError("it is closed")


@pytest.mark.parametrize(
    ("y", "error", "message"),
    [
        ([1.0], TypeError, "`y` must be an array that supports DLPack, not `list`"),
        (None, TypeError, "`y` must be an array that supports DLPack, not `NoneType`"),
        (np.ones(4), TypeError, "`y` must hold float32, but holds float64"),
        (np.ones(4, bool), TypeError, "`y` must hold float32, but holds bool"),
        (np.ones(4, np.complex64), TypeError, "`y` must hold float32, but holds complex64"),
        (np.ones(4, ">f4"), BufferError, "cannot use `y`: .*byte order"),
        (Closed(), BufferError, "cannot use `y`: it is closed"),
        (floats(8)[::2], ValueError, r"`y` must be contiguous .* shape \(4,\) and the strides \(2,\)"),
        (floats(4)[::-1], ValueError, r"`y` must be contiguous .* strides \(-1,\)"),
        (floats(2, 2).T, ValueError, r"`y` must be contiguous .* strides \(1, 2\)"),
        (np.broadcast_to(floats(1), 4), ValueError, r"`y` must be contiguous .* strides \(0,\)"),
        (read_only(floats(4)), ValueError, "`y` is an output, but is read-only"),
        (np.frombuffer(bytearray(17), np.float32, offset=1), ValueError, "`y` must be aligned to 4 bytes"),
    ],
)
def test_a_mistake_names_the_argument(y, error, message):
    with pytest.raises(error, match=message):
        probes.saxpy(1, floats(4), y)


def test_an_output_may_touch_an_input_but_not_overlap_it():
    whole = floats(8)
    for x, y in [(whole, whole), (whole[:4], whole[3:7]), (whole[3:7], whole[:4]), (whole, whole[2:3])]:
        with pytest.raises(ValueError, match="`y` is an output, but overlaps `x`"):
            probes.saxpy(1, x, y)
    probes.saxpy(1, whole, whole[2:2])
    probes.saxpy(1, whole[:4], whole[4:])
    assert whole.tolist() == [0, 1, 2, 3, 4, 6, 8, 10]


def test_a_panic_names_its_line_and_changes_nothing():
    y = floats(3)
    with pytest.raises(probes.KernelPanic, match=r"lib\.rs:11:\d+ .* the len is 2 but the index is 2") as raised:
        probes.saxpy(1, floats(2), y)
    assert y.tolist() == [0, 1, 2]
    assert type(pickle.loads(pickle.dumps(raised.value))) is probes.KernelPanic
    probes.saxpy(1, floats(3), y)
    assert y.tolist() == [0, 2, 4]


@pytest.mark.parametrize(("panics", "message"), [(False, "index out of bounds"), (True, "as asked")])
def test_a_failed_call_leaves_no_panic_for_the_next(panics, message):
    with pytest.raises(BaseException, match=message):
        probes.fail_twice(floats(1), panics)
    assert probes.values(floats(1)) == [0]


def test_the_checker_can_be_turned_on_and_off():
    probes.set_checker(True)
    with pytest.raises(probes.CheckerError, match=r"(?s)race.*lib\.rs"):
        probes.race(floats(1))
    probes.set_checker(False)
    probes.race(floats(1))


def test_other_threads_run_during_a_call(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    # The writer's `open` returns only once the call has begun, and the call ends only once it has written.
    writer = threading.Thread(target=pipe.write_text, args=["hello"])
    writer.start()
    assert probes.read_within(floats(1), str(pipe)) == "hello"
    writer.join()


def outcome(size):
    try:
        y = floats(size)
        probes.saxpy(1, floats(size - size % 2), y)
        return float(y[-1])
    except probes.KernelPanic:
        return None


def test_each_thread_gets_its_own_panic():
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(outcome, range(1, 200))) == [None if n % 2 else 2 * (n - 1) for n in range(1, 200)]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_worker_that_is_forked_during_a_call_can_simulate(tmp_path):
    # It is large enough for the simulator to call on its pool of threads.
    size, pipe = 1 << 20, tmp_path / "pipe"
    assert outcome(size) == 2 * (size - 1)
    os.mkfifo(pipe)
    busy = threading.Thread(target=probes.read_within, args=[floats(1), str(pipe)])
    busy.start()
    with pipe.open("w"), multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(outcome, [size]).get(timeout=300) == 2 * (size - 1)
    busy.join()
