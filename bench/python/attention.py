"""Times PyTorch's attention for `versus-libraries`, which starts this and talks to it.

Its argument is a folder for files. Each line of input is a request, and gets one line in reply:

    prepare TYPE CAUSAL BATCHES HEADS KEY_HEADS LENGTH DIMENSION
        reads the files q, k and v, writes the file output, and names the fastest backend
    sample
        gives the seconds of one run on that backend, from a cold cache
"""

import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

try:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel
except ImportError as error:
    sys.exit(f"{sys.executable} has no PyTorch 2.5 or later: {error}")

BACKENDS = ("FLASH_ATTENTION", "CUDNN_ATTENTION", "EFFICIENT_ATTENTION")
# The same as on our side.
FLUSH_BYTES = 256 << 20
# About 3 ms on an H100, in which Python queues the whole run.
FLUSHES = 32
# The runs by which a backend is chosen.
TRIALS = 7

Job: TypeAlias = Callable[[], torch.Tensor]


def sample(job: Job, flush: torch.Tensor) -> float:
    """The seconds that the GPU spends on one run."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for _ in range(FLUSHES):
        flush.zero_()
    start.record()
    job()
    end.record()
    if start.query():
        # The GPU may have waited for Python, which would count against PyTorch.
        end.synchronize()
        return float("nan")
    end.synchronize()
    return float(start.elapsed_time(end)) / 1000


def fair_sample(job: Job, flush: torch.Tensor) -> float:
    """A sample in which the GPU did not wait for the host."""
    for _ in range(TRIALS):
        if (seconds := sample(job, flush)) > 0:
            return seconds
    sys.exit("Python cannot queue an attention before the GPU is ready for it")


def prepare(folder: Path, words: list[str], flush: torch.Tensor) -> tuple[str, Job]:
    """The name of the fastest backend for a case, and a run on it."""
    element = {"f16": torch.float16, "bf16": torch.bfloat16}[words[0]]
    causal, batches, heads, key_heads, length, dimension = map(int, words[1:])

    def read(name: str, count: int) -> torch.Tensor:
        flat = torch.frombuffer(bytearray((folder / name).read_bytes()), dtype=element)
        return flat.view(batches, count, length, dimension).cuda()

    q, k, v = read("q", heads), read("k", key_heads), read("v", key_heads)

    def on(backend: str) -> Job:
        def job() -> torch.Tensor:
            with sdpa_kernel(getattr(SDPBackend, backend)):
                return torch.nn.functional.scaled_dot_product_attention(
                    q, k, v, is_causal=bool(causal), enable_gqa=heads != key_heads
                )

        return job

    times = {}
    for backend in BACKENDS:
        job = on(backend)
        try:
            job()
        except RuntimeError as refusal:
            print(f"PyTorch's {backend} is left out: {refusal}", file=sys.stderr)
            continue
        times[backend] = statistics.median(fair_sample(job, flush) for _ in range(TRIALS))
    if not times:
        sys.exit("none of PyTorch's fused backends takes this case")
    fastest = min(times, key=times.__getitem__)

    raw = bytearray(q.numel() * q.element_size())
    torch.frombuffer(raw, dtype=element).copy_(on(fastest)().flatten())
    (folder / "output").write_bytes(raw)
    return fastest.removesuffix("_ATTENTION").lower(), on(fastest)


def main() -> None:
    """Names the library and its GPU, and then answers requests until the input ends."""
    if not torch.cuda.is_available():
        sys.exit(f"PyTorch {torch.__version__} finds no GPU")
    flush = torch.empty(FLUSH_BYTES, dtype=torch.uint8, device="cuda")
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}", flush=True)
    job = None
    for line in sys.stdin:
        match line.split():
            case ["prepare", *words]:
                name, job = prepare(Path(sys.argv[1]), words, flush)
                print(name, flush=True)
            case ["sample"] if job is not None:
                print(fair_sample(job, flush), flush=True)
            case _:
                sys.exit(f"cannot answer {line!r}")


if __name__ == "__main__":
    main()
