"""A small framework on the stand-in driver. Its arrays support DLPack in each of the ways that real frameworks do.

The stand-in runs nothing until somebody waits for that very work, so work on the wrong stream gives a wrong result.
"""

import ctypes as c
import sys
import types

import numpy as np

driver = c.CDLL("libcuda.so")
driver.stand_in_take_log.restype = c.c_char_p
Pointer = c.c_void_p
CUDA, PER_THREAD = 2, 2


def call(name, *arguments):
    status = getattr(driver, name)(*(Pointer(each) if isinstance(each, int) else each for each in arguments))
    assert status == 0, f"{name} failed with {status}"


def get(name, *arguments):
    result = Pointer()
    call(name, c.byref(result), *arguments)
    return result.value or 0


def calls(work):
    """The names of the driver's functions that `work` calls."""
    driver.stand_in_take_log()
    work()
    return [line.split()[0] for line in driver.stand_in_take_log().decode().split("\n") if line]


def use_gpu(gpu):
    call("cuInit", 0)
    context = get("cuDevicePrimaryCtxRetain", gpu)
    call("cuCtxSetCurrent", context)
    return context


class Stream:
    """A non-blocking stream, which is destroyed with its last reference, as CuPy's are."""

    current = None
    destroyed = []

    def __init__(self, handle=None):
        self.is_owner = handle is None
        self.ptr = get("cuStreamCreate", 1) if self.is_owner else handle

    def __del__(self):
        if self.is_owner and not sys.is_finalizing():
            self.synchronize()
            call("cuStreamDestroy_v2", self.ptr)
            Stream.destroyed.append(self.ptr)

    def synchronize(self):
        call("cuStreamSynchronize", self.ptr)

    def is_capturing(self):
        return get_after("cuStreamIsCapturing", self.ptr) != 0

    def capture(self, work):
        call("cuStreamBeginCapture_v2", self.ptr, 0)
        work()
        return get("cuGraphInstantiateWithFlags", get_after("cuStreamEndCapture", self.ptr), 0)


def get_after(name, argument):
    result = Pointer()
    call(name, argument, c.byref(result))
    return result.value or 0


class Tensor(c.Structure):
    _fields_ = [
        ("data", Pointer),
        ("device", c.c_int32 * 2),
        ("ndim", c.c_int32),
        ("code", c.c_uint8),
        ("bits", c.c_uint8),
        ("lanes", c.c_uint16),
        ("shape", c.POINTER(c.c_int64)),
        ("strides", c.POINTER(c.c_int64)),
        ("byte_offset", c.c_uint64),
    ]


Deleter = c.CFUNCTYPE(None, Pointer)


class Versioned(c.Structure):
    _fields_ = [
        ("version", c.c_uint32 * 2),
        ("context", Pointer),
        ("deleter", Deleter),
        ("flags", c.c_uint64),
        ("tensor", Tensor),
    ]


class Unversioned(c.Structure):
    _fields_ = [("tensor", Tensor), ("context", Pointer), ("deleter", Deleter)]


# A capsule only points to its name.
VERSIONED, UNVERSIONED, EXCHANGE = b"dltensor_versioned", b"dltensor", b"dlpack_exchange_api"
new_capsule = c.PYFUNCTYPE(c.py_object, Pointer, c.c_char_p, Pointer)(("PyCapsule_New", c.pythonapi))


class Array:
    """A vector of `float32` with only `__dlpack__`, as JAX has. It does not tell which stream it works on."""

    def __init__(self, values, gpu=0, flags=0, kind=CUDA):
        self.host, self.stream, self.place = np.array(values, np.float32), Stream(Stream.current.ptr), (kind, gpu)
        self.exports, self.asked = 0, []
        # The elements start one in, so that a consumer must add the offset.
        start = get("cuMemAlloc_v2", self.host.nbytes + 4)
        self.address = start + 4
        call("cuMemcpyHtoDAsync_v2", self.address, self.host.ctypes.data, self.host.nbytes, self.stream.ptr)
        self.sizes = [(c.c_int64 * 1)(each) for each in (len(self.host), 1)]
        tensor = Tensor(start, self.place, 1, 2, 32, 1, *self.sizes, 4)
        self.deleter = Deleter(self.release)
        self.versioned = Versioned((1, 3), None, self.deleter, flags, tensor)
        self.unversioned = Unversioned(tensor, None, self.deleter)
        EVERY_ARRAY.append(self)

    def release(self, _):
        self.exports -= 1

    def values(self):
        result = np.zeros_like(self.host)
        call("cuMemcpyDtoHAsync_v2", result.ctypes.data, self.address, result.nbytes, self.stream.ptr)
        self.stream.synchronize()
        return result.tolist()

    def export(self, stream):
        self.asked.append(stream)
        self.exports += 1
        if stream != -1:
            assert stream == 1, "0 is not allowed, and no other stream is the consumer's"
            event = get("cuEventCreate", 2)
            call("cuEventRecord", event, self.stream.ptr)
            call("cuStreamWaitEvent", 0, event, 0)

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, *, stream, max_version):
        self.export(stream)
        return new_capsule(c.addressof(self.versioned), VERSIONED, None)


# Their uploads read host memory whenever somebody waits.
EVERY_ARRAY = []


class OldArray(Array):
    """From before DLPack 1.0."""

    def __dlpack__(self, stream):
        self.export(stream)
        return new_capsule(c.addressof(self.unversioned), UNVERSIONED, None)


class CuPyArray(Array):
    __module__ = "cupy"
    device = types.SimpleNamespace(id=0)


class OldTorchArray(OldArray):
    """A tensor of a PyTorch that lacks DLPack's C functions. The test replaces the module `torch`."""

    __module__ = "torch"
    requires_grad = False
    is_neg = is_conj = storage_offset = lambda self: 0


sys.modules["cupy"] = types.ModuleType("cupy")
sys.modules["cupy.cuda"] = types.ModuleType("cupy.cuda")
sys.modules["cupy.cuda"].get_current_stream = lambda device_id: Stream.current

Export = c.PYFUNCTYPE(c.c_int, c.py_object, c.POINTER(Pointer))
CurrentStream = c.PYFUNCTYPE(c.c_int, c.c_uint, c.c_int32, c.POINTER(Pointer))


class ExchangeApi(c.Structure):
    _fields_ = [
        ("version", c.c_uint32 * 2),
        ("previous", Pointer),
        ("allocate", Pointer),
        ("export", Export),
        ("adopt", Pointer),
        ("view", Pointer),
        ("current_stream", CurrentStream),
    ]


@Export
def export(array, out):
    array.exports += 1
    out[0] = c.addressof(array.versioned)
    return 0


@CurrentStream
def current_stream(kind, gpu, out):
    out[0] = ExchangeArray.handle
    return 0


API = ExchangeApi((1, 3), export=export, current_stream=current_stream)


class ExchangeArray(Array):
    """It has the C functions of DLPack 1.3, as PyTorch's tensors have."""

    __dlpack_c_exchange_api__ = new_capsule(c.addressof(API), EXCHANGE, None)
    # What those functions give as the current stream.
    handle = 0
