"""Times a call from Python to a kernel, beside the arrays' own DLPack export.

It needs the module `probes` of tests/python. It uses NumPy, and PyTorch and CuPy where they are installed.
"""

import argparse
import importlib
import importlib.util
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

Make = Callable[[int], Any]
SIZES = (1, 1 << 20)
AIM_MICROSECONDS = 5


def frameworks() -> Iterator[tuple[str, Make]]:
    """Each way to make an array of ones."""
    numpy = importlib.import_module("numpy")
    yield "NumPy, on the simulator", partial(numpy.ones, dtype="float32")
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        yield "PyTorch, on the simulator", torch.ones
        if torch.cuda.is_available():
            yield "PyTorch, on a GPU", partial(torch.ones, device="cuda")
    if importlib.util.find_spec("cupy"):
        yield "CuPy, on a GPU", partial(importlib.import_module("cupy").ones, dtype="float32")


def microseconds(work: Callable[[], object], calls: int, settle: Callable[[], object]) -> float:
    """The host's time for one call, in the best of some rounds. A round is too short to fill a GPU's queue."""
    best = float("inf")
    for _ in range(max(5, calls)):
        settle()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        best = min(best, time.perf_counter() - start)
    return best / calls * 1e6


def report(name: str, make: Make, size: int) -> None:
    probes = importlib.import_module("probes")
    x, y = make(size), make(size)
    calls = 1 if "simulator" in name and size > 1 else 100
    export = microseconds(lambda: (x.__dlpack__(), y.__dlpack__()), 100, probes.synchronize)
    call = microseconds(lambda: probes.saxpy(0.5, x, y), calls, probes.synchronize)
    print(f"| {name} | {size} | {call:.2f} | {export:.2f} | {call - export:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gpu-only", action="store_true", help="leave out the simulator")
    gpu_only = parser.parse_args().gpu_only
    print(f"On a GPU, the aim is a difference of at most {AIM_MICROSECONDS} us.\n")
    print("| arrays | elements | call, us | export of both, us | difference, us |\n|---|---|---|---|---|")
    for name, make in frameworks():
        if "GPU" in name or not gpu_only:
            for size in SIZES:
                report(name, make, size)


if __name__ == "__main__":
    main()
