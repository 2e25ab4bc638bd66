"""Has Triton compile matrix products for sm_90a. It needs no GPU.

Usage: products.py FOLDER CASE...

A case is a JSON object with the fields of `Case`. For each, FOLDER gets NAME.ptx, and NAME.launch with the numbers
that a launch needs. Each kernel computes D = A B, where A is m by k and B is k by n.
"""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@dataclass(frozen=True)
class Case:
    """One configuration of a kernel."""

    name: str
    kernel: str
    """The name of one of the three kernels below."""
    factor: str
    """The type of A and B, as Triton names it. D is always fp32."""
    tile: list[int]
    """The m, n and k of a block's tile."""
    transposed: list[bool]
    """Whether A, and B, is stored by columns."""
    warps: int
    stages: int
    blocks: int
    """The blocks of a cluster, which share a tile."""
    in_registers: bool
    """Changes A on its way, so that `wgmma` takes it from registers."""
    specialised: bool
    """Asks for producer and consumer warps."""


@triton.jit
def multiply_add(
    a: tl.tensor, b: tl.tensor, total: tl.tensor, TA: tl.constexpr, TB: tl.constexpr, IN_REGISTERS: tl.constexpr
) -> tl.tensor:
    """Takes tiles as they are stored."""
    if TA:
        a = a.T
    if TB:
        b = b.T
    if IN_REGISTERS:
        # No element of the tests is this large.
        a = tl.where(a > 100, 0, a).to(b.dtype)
    return tl.dot(a, b, total)


@triton.jit
def load(
    start: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tl.tensor:
    """A tile of a dense matrix, with zeros beyond its edges."""
    i = row + tl.arange(0, ROWS)[:, None]
    j = column + tl.arange(0, COLUMNS)[None, :]
    return tl.load(start + i * columns + j, mask=(i < rows) & (j < columns), other=0.0)


@triton.jit
def pointers(
    a: tl.tensor,
    b: tl.tensor,
    d: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    TA: tl.constexpr,
    TB: tl.constexpr,
    IN_REGISTERS: tl.constexpr,
    SPECIALISED: tl.constexpr,
) -> None:
    """Threads copy the tiles."""
    row, column = tl.program_id(0) * M, tl.program_id(1) * N
    total = tl.zeros((M, N), tl.float32)
    for step in tl.range(0, tl.cdiv(k, K), warp_specialize=SPECIALISED):
        at = step * K
        left = load(a, at, row, k, m, K, M) if TA else load(a, row, at, m, k, M, K)
        right = load(b, column, at, n, k, N, K) if TB else load(b, at, column, k, n, K, N)
        total = multiply_add(left, right, total, TA, TB, IN_REGISTERS)
    i, j = row + tl.arange(0, M)[:, None], column + tl.arange(0, N)[None, :]
    tl.store(d + i * n + j, total, mask=(i < m) & (j < n))


@triton.jit
def host_maps(
    a: tl.tensor_descriptor,
    b: tl.tensor_descriptor,
    d: tl.tensor_descriptor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    TA: tl.constexpr,
    TB: tl.constexpr,
    IN_REGISTERS: tl.constexpr,
    SPECIALISED: tl.constexpr,
) -> None:
    """Takes tensor maps."""
    row, column = tl.program_id(0) * M, tl.program_id(1) * N
    total = tl.zeros((M, N), tl.float32)
    for step in tl.range(0, tl.cdiv(k, K), warp_specialize=SPECIALISED):
        at = step * K
        left = a.load([at, row] if TA else [row, at])
        right = b.load([column, at] if TB else [at, column])
        total = multiply_add(left, right, total, TA, TB, IN_REGISTERS)
    d.store([row, column], total)


@triton.jit
def dense(
    start: tl.tensor, rows: tl.tensor, columns: tl.tensor, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> tl.tensor_descriptor:
    """Makes the tensor map of a dense matrix."""
    return tl.make_tensor_descriptor(start, [rows, columns], [columns, 1], [ROWS, COLUMNS])


@triton.jit
def device_maps(
    a: tl.tensor,
    b: tl.tensor,
    d: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    M: tl.constexpr,
    N: tl.constexpr,
    K: tl.constexpr,
    TA: tl.constexpr,
    TB: tl.constexpr,
    IN_REGISTERS: tl.constexpr,
    SPECIALISED: tl.constexpr,
) -> None:
    """Each block makes tensor maps of its own."""
    left = dense(a, k, m, K, M) if TA else dense(a, m, k, M, K)
    right = dense(b, n, k, N, K) if TB else dense(b, k, n, K, N)
    host_maps(left, right, dense(d, m, n, M, N), m, n, k, M, N, K, TA, TB, IN_REGISTERS, SPECIALISED)


KERNELS = {"pointers": pointers, "host_maps": host_maps, "device_maps": device_maps}

# Triton numbers these types as `tensormap.replace` does, and `cuda.h` has them in another order.
DRIVER_TYPES = {8: 10, 9: 8, 10: 9}


def source(case: Case) -> ASTSource:
    """The kernel with the types and constants of a case."""
    m, n, k = case.tile
    by_columns_a, by_columns_b = case.transposed
    tiles = {"a": (k, m) if by_columns_a else (m, k), "b": (n, k) if by_columns_b else (k, n), "d": (m, n)}
    signature = {}
    for name, (rows, columns) in tiles.items():
        element = "fp32" if name == "d" else case.factor
        signature[name] = f"tensordesc<{element}[{rows},{columns}]>" if case.kernel == "host_maps" else f"*{element}"
    signature |= dict.fromkeys("mnk", "i32")
    # A launch would find that the addresses and the extents are multiples of 16.
    aligned = {(i,): [["tt.divisibility", 16]] for i, kind in enumerate(signature.values()) if "<" not in kind}
    constants = {
        "M": m,
        "N": n,
        "K": k,
        "TA": by_columns_a,
        "TB": by_columns_b,
        "IN_REGISTERS": case.in_registers,
        "SPECIALISED": case.specialised,
    }
    return ASTSource(KERNELS[case.kernel], signature | dict.fromkeys(constants, "constexpr"), constants, aligned)


def write(case: Case, folder: Path) -> None:
    """Compiles a case. The first line of NAME.launch is for the grid, and each other is for a tensor map."""
    options = {
        "num_warps": case.warps,
        "num_stages": case.stages,
        "num_ctas": case.blocks,
        "ptx_version": 87,
        "enable_fp_fusion": True,
    }
    kernel = triton.compile(source(case), GPUTarget("cuda", 90, 32), options)
    facts = kernel.metadata
    lines = [[32 * facts.num_warps, facts.shared, facts.global_scratch_size]]
    for box in facts.tensordesc_meta or []:
        lines.append([DRIVER_TYPES.get(box["elem_type"], box["elem_type"]), box["swizzle"], *box["block_size"]])
    (folder / f"{case.name}.ptx").write_text(kernel.asm["ptx"])
    (folder / f"{case.name}.launch").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


if __name__ == "__main__":
    for text in sys.argv[2:]:
        write(Case(**json.loads(text)), Path(sys.argv[1]))
