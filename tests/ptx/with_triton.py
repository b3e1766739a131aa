"""with_triton.py FOLDER: compiles kernels for sm_90 into that folder's cubins. It needs no GPU."""

import sys
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.language.extra import libdevice


@triton.jit
def matmul(out, left, right, n):
    rows = tl.program_id(0) * 128 + tl.arange(0, 128)
    columns = tl.program_id(1) * 128 + tl.arange(0, 128)
    total = tl.zeros((128, 128), tl.float32)
    for start in range(0, n, 64):
        inner = start + tl.arange(0, 64)
        a = tl.load(left + rows[:, None] * n + inner[None, :], rows[:, None] < n, 0)
        total += tl.dot(a, tl.load(right + inner[:, None] * n + columns[None, :]))
    tl.store(out + rows[:, None] * n + columns[None, :], total.to(tl.float16))


@triton.jit
def softmax(out, left, right, n):
    at = tl.arange(0, 1024)
    row = tl.load(left + tl.program_id(0) * n + at, at < n, -1e4).to(tl.float32)  # here: softmax
    powers = tl.exp(row - tl.max(row))
    tl.store(out + tl.program_id(0) * n + at, powers / tl.sum(powers), at < n)


@triton.jit
def scatter(out, left, right, n):
    at = tl.arange(0, 256)
    tl.atomic_add(out + tl.load(left + at).to(tl.int32), tl.cumsum(tl.sort(tl.load(right + at))))


@triton.jit
def tensor_map(out, left, right, n):
    source = tl.make_tensor_descriptor(left, [n, n], [n, 1], [64, 64])
    tl.make_tensor_descriptor(out, [n, n], [n, 1], [64, 64]).store([0, 0], source.load([64, 0]))


@triton.jit
def rotate(out, left, right, n):
    rows = tl.program_id(1) * 4 + tl.arange(0, 4)[:, None]
    columns = tl.program_id(0) * 64 + tl.arange(0, 64)[None, :]
    inside = (rows < 384) & (columns < 45)
    angles = tl.load(right.to(tl.pointer_type(tl.float32)) + columns + 45 * (rows % 16), inside)
    turned = tl.load(left + rows + 64 * columns, inside).to(tl.float32) * libdevice.cos(angles)
    first = tl.load(left + rows + 64 * columns + 16, inside & (rows % 32 < 16), 0)
    second = tl.load(left + rows + 64 * columns - 16, inside & (rows % 32 >= 16), 0)
    turned += tl.where(rows % 32 < 16, -first, second).to(tl.float32) * libdevice.sin(angles)
    tl.store(out + columns + 45 * rows, turned, inside)


@triton.jit
def normalize(out, left, right, n):
    """Each lane has a part of all four rows, so the masks of the rows are the same in a whole warp."""
    rows = tl.program_id(1) * 4 + tl.arange(0, 4)[:, None]
    columns = tl.program_id(0) * 256 + tl.arange(0, 256)[None, :]
    inside = (rows < n - 1) & (columns < 49)
    moved = rows % 96 + 96 * columns + 4704 * (rows // 96)
    mean, spread = tl.load(right + rows % 96, rows < n - 1), tl.load(right + 96 + rows % 96, rows < n - 1)
    scaled = (tl.load(left + columns + 49 * rows, inside) - mean) / libdevice.sqrt(spread.to(tl.float32))
    tl.store(out + moved, scaled * libdevice.erf(scaled) + tl.load(left + moved, inside), inside)


SIGNATURE = {"out": "*fp16", "left": "*fp16", "right": "*fp16", "n": "i32"}
ALIGNED = {(index,): [["tt.divisibility", 16]] for index in range(len(SIGNATURE))}
for kernel in (matmul, softmax, scatter, tensor_map, rotate, normalize):
    compiled = triton.compile(triton.compiler.ASTSource(kernel, SIGNATURE, attrs=ALIGNED), GPUTarget("cuda", 90, 32))
    Path(sys.argv[1], f"{kernel.__name__}.cubin").write_bytes(compiled.asm["cubin"])
