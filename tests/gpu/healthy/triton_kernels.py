"""Triton kernels that use shared memory in many ways. Their outputs start unwritten, and their tiles are partial."""

import hashlib

import torch
import triton
import triton.language as tl


@triton.jit
def softmax(out, data, width, TILE: tl.constexpr):
    at, inside = tl.program_id(0) * width + tl.arange(0, TILE), tl.arange(0, TILE) < width
    row = tl.load(data + at, inside, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(out + at, powers / tl.sum(powers), inside)


@triton.jit
def layer_norm(out, data, width, TILE: tl.constexpr):
    at, inside = tl.program_id(0) * width + tl.arange(0, TILE), tl.arange(0, TILE) < width
    row = tl.load(data + at, inside, 0)
    centred = tl.where(inside, row - tl.sum(row) / width, 0)
    tl.store(out + at, centred * tl.rsqrt(tl.sum(centred * centred) / width + 1e-5), inside)


@triton.jit
def scan(out, data, width, TILE: tl.constexpr):
    at, inside = tl.program_id(0) * width + tl.arange(0, TILE), tl.arange(0, TILE) < width
    tl.store(out + at, tl.cumsum(tl.load(data + at, inside, 0)), inside)


@triton.jit
def sort(out, data, width, TILE: tl.constexpr):
    at, inside = tl.program_id(0) * width + tl.arange(0, TILE), tl.arange(0, TILE) < width
    tl.store(out + at, tl.sort(tl.load(data + at, inside, 9)), inside)


@triton.jit
def histogram(out, data, width, TILE: tl.constexpr):
    row = tl.load(data + tl.program_id(0) * width + tl.arange(0, TILE), tl.arange(0, TILE) < width, 9)
    tl.store(out + tl.program_id(0) * 32 + tl.arange(0, 32), tl.histogram(row.to(tl.int32) + 4, 32))


@triton.jit
def transpose(out, data, height, width, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)
    inside = (rows[:, None] < height) & (columns[None, :] < width)
    tile = tl.load(data + rows[:, None] * width + columns[None, :], inside)
    tl.store(out + columns[:, None] * height + rows[None, :], tl.trans(tile), tl.trans(inside))


@triton.jit
def matmul(out, left, right, n, TILE: tl.constexpr, DEPTH: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, n, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        a = tl.load(left + rows * n + inner[None, :], (rows < n) & (inner[None, :] < n), 0)
        b = tl.load(right + inner[:, None] * n + columns, (inner[:, None] < n) & (columns < n), 0)
        total = tl.dot(a, b, total)
    tl.store(out + rows * n + columns, total, (rows < n) & (columns < n))


@triton.jit
def attention(out, queries, keys, values, length, TILE: tl.constexpr, WIDTH: tl.constexpr):
    rows, across = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None], tl.arange(0, WIDTH)[None, :]
    query = tl.load(queries + rows * WIDTH + across, rows < length, 0)
    largest = tl.full((TILE,), -float("inf"), tl.float32)
    weight = tl.zeros((TILE,), tl.float32)
    total = tl.zeros((TILE, WIDTH), tl.float32)
    for start in range(0, length, TILE):
        others = start + tl.arange(0, TILE)
        at, inside = others[:, None] * WIDTH + across, others[:, None] < length
        scores = tl.dot(query, tl.trans(tl.load(keys + at, inside, 0))) / WIDTH
        scores = tl.where(others[None, :] < length, scores, -float("inf"))
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        powers, shrink = tl.exp(scores - new_largest[:, None]), tl.exp(largest - new_largest)
        weight = weight * shrink + tl.sum(powers, 1)
        total = tl.dot(powers.to(tl.float16), tl.load(values + at, inside, 0), total * shrink[:, None])
        largest = new_largest
    tl.store(out + rows * WIDTH + across, total / weight[:, None], rows < length)


@triton.jit
def scale_planes(out, data, shifts, scales, count, TILE: tl.constexpr):
    """Each lane has a part of all four planes, so their masks are the same in a whole warp."""
    planes = tl.program_id(0) * 4 + tl.arange(0, 4)[:, None]
    at = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    inside = (planes < count) & (at < 49)
    shift, scale = tl.load(shifts + planes % 96, planes < count), tl.load(scales + planes % 96, planes < count)
    value = (tl.load(data + planes * 49 + at, inside) - shift) / tl.sqrt_rn(scale)
    tl.store(out + at * count + planes, value * tl.erf(value) + tl.load(data + at * count + planes, inside), inside)


def small_integers(*shape):
    return torch.randint(-4, 5, shape).float()


def run(kernel, grid, expected, *arguments, **options):
    out = torch.empty(expected.shape, dtype=expected.dtype, device="cuda")
    kernel[grid](out, *(each.cuda() if torch.is_tensor(each) else each for each in arguments), **options)
    result = out.cpu()
    torch.testing.assert_close(result, expected, atol=0.01, rtol=0.01)
    print(kernel.__name__, options, hashlib.sha256(bytes(result.view(torch.uint8).flatten().tolist())).hexdigest()[:16])


def along_rows(width, warps):
    data, tile = small_integers(5, width), triton.next_power_of_2(width)
    padded = torch.nn.functional.pad(data, (0, tile - width), value=9)
    for kernel, expected in (
        (softmax, data.softmax(1)),
        (layer_norm, torch.nn.functional.layer_norm(data, (width,))),
        (scan, data.cumsum(1)),
        (sort, data.sort(1).values),
        (histogram, torch.stack([(row.long() + 4).bincount(minlength=32) for row in padded]).int()),
    ):
        run(kernel, (5,), expected, data, width, TILE=tile, num_warps=warps)


def transposes():
    for dtype, tile in ((torch.float32, 32), (torch.float16, 64), (torch.int8, 64)):
        data = small_integers(100, 77).to(dtype)
        run(transpose, (triton.cdiv(100, tile), triton.cdiv(77, tile)), data.T, data, 100, 77, TILE=tile)


def products():
    """A side that 16 divides lets Triton copy asynchronously, and a tile of 64 lets it use a whole group of warps."""
    for dtype, n, tile, depth, warps, stages in (
        (torch.float16, 208, 16, 16, 1, 1),
        (torch.float16, 208, 32, 32, 2, 2),
        (torch.float16, 208, 64, 32, 4, 3),
        (torch.float16, 201, 64, 32, 4, 3),
        (torch.bfloat16, 336, 128, 64, 8, 4),
        (torch.float32, 208, 64, 32, 4, 2),
    ):
        left, right = small_integers(2, n, n)
        options = {"TILE": tile, "DEPTH": depth, "num_warps": warps, "num_stages": stages}
        run(matmul, (triton.cdiv(n, tile),) * 2, left @ right, left.to(dtype), right.to(dtype), n, **options)


def attentions():
    queries, keys, values = inputs = small_integers(3, 200, 64)
    expected = (queries @ keys.T / 64).softmax(1) @ values
    for tile, stages in ((32, 1), (64, 3)):
        run(attention, (triton.cdiv(200, tile),), expected, *inputs.half(), 200, TILE=tile, WIDTH=64, num_stages=stages)


def scaled_planes(count=9602):
    data, shifts, scales = small_integers(count, 49), small_integers(96), small_integers(96) + 5
    channels = torch.arange(count) % 96
    value = (data.T - shifts[channels]) / scales[channels].sqrt()
    expected = (value * value.erf() + data.view(49, count)).contiguous()
    for tile, warps in ((128, 2), (128, 4), (256, 8)):
        run(scale_planes, (triton.cdiv(count, 4),), expected, data, shifts, scales, count, TILE=tile, num_warps=warps)


if __name__ == "__main__":
    torch.manual_seed(0)
    along_rows(100, 1)
    along_rows(1000, 8)
    transposes()
    products()
    attentions()
    scaled_planes()
