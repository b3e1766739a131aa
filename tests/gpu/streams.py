"""streams.py NAME 1 runs a case of PyTorch or CuPy with its race, and streams.py NAME 0 without."""

import sys

import torch

MOMENT = 100_000_000


def ones(*shape):
    tensor = torch.ones(*shape, device="cuda")
    torch.cuda.synchronize()
    return tensor


def on_side(side, wrong):
    if not wrong:
        side.wait_stream(torch.cuda.current_stream())
    return torch.cuda.stream(side)


def missing_wait(wrong):
    x = ones(4096)
    x.mul_(2)  # here: missing_wait earlier
    with on_side(torch.cuda.Stream(), wrong):
        return x + 1  # here: missing_wait


def strided_operand(wrong):
    x, y = ones(64, 64), ones(64, 64)
    x.mul_(2)  # here: strided_operand earlier
    with on_side(torch.cuda.Stream(), wrong):
        return x.t() + y  # here: strided_operand


def reduction(wrong):
    x = ones(4096)
    x.mul_(2)  # here: reduction earlier
    with on_side(torch.cuda.Stream(), wrong):
        return x.sum()  # here: reduction


def product(wrong):
    x, y = ones(64, 64), ones(64, 64)
    z = x @ y  # here: product earlier
    with on_side(torch.cuda.Stream(), wrong):
        return z @ y  # here: product


def linear_layer(wrong):
    layer, batch = torch.nn.Linear(64, 64).cuda().half(), torch.ones(32, 64).half().pin_memory()
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        x = batch.cuda(non_blocking=True)  # here: linear_layer earlier
    if not wrong:
        torch.cuda.current_stream().wait_stream(side)
    return layer(x)  # here: linear_layer


def missing_record_stream(wrong):
    side, x = torch.cuda.Stream(), ones(64, 64)
    with on_side(side, False):
        torch.cuda._sleep(MOMENT)
        y = x.softmax(1)  # here: missing_record_stream earlier
    if not wrong:
        x.record_stream(side)
    del x
    return y, torch.zeros(64, 64, device="cuda")  # here: missing_record_stream


def large_result_read_early(wrong):
    x, host = ones(1 << 22), torch.zeros(1 << 22, pin_memory=True)
    host.copy_(x, non_blocking=True)  # here: large_result_read_early earlier
    if not wrong:
        torch.cuda.current_stream().synchronize()
    return host.sum()  # here: large_result_read_early


def batch_refilled_early(wrong):
    batch, done = torch.zeros(1024, pin_memory=True), torch.cuda.Event()
    for step in range(5):
        batch.fill_(step)  # here: batch_refilled_early
        x = batch.cuda(non_blocking=True)  # here: batch_refilled_early earlier
        done.record()
        if not wrong:
            done.synchronize()
    return x


def triton_halves(wrong):
    import triton
    import triton.language as tl

    @triton.jit
    def fill(out, first):
        tl.store(out + first + 2 * tl.arange(0, 512), 1.0)

    x = ones(2048)
    fill[(1,)](x, 3)  # here: triton_halves earlier
    with torch.cuda.stream(torch.cuda.Stream()):
        fill[(1,)](x, 4 + wrong)  # here: triton_halves


def graph_replayed_on_a_side_stream(wrong):
    x, graph = ones(4096), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = x * 2  # here: graph_replayed_on_a_side_stream
    torch.cuda.synchronize()
    x.fill_(3)  # here: graph_replayed_on_a_side_stream earlier
    with on_side(torch.cuda.Stream(), wrong):
        graph.replay()
    return y


def cupy_copies(wrong):
    import cupy

    x, first, second = cupy.empty(1024), cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    x.data.memset_async(0, x.nbytes, first)  # here: cupy_copies earlier
    if not wrong:
        second.wait_event(first.record())
    return x.get(stream=second)  # here: cupy_copies


def prefetcher(_):
    """Healthy: the usual way to upload the next batch while the model works on this one."""
    model, side = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.GELU()).cuda(), torch.cuda.Stream()
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(200):
        with torch.cuda.stream(side):
            batch = torch.randn(32, 64).pin_memory().cuda(non_blocking=True).mul(2)
        torch.cuda.current_stream().wait_stream(side)
        batch.record_stream(torch.cuda.current_stream())
        model(batch).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


def branches(_):
    """Healthy: autograd follows the streams of the forward pass."""
    layers = [(torch.nn.Linear(64, 64).cuda(), torch.cuda.Stream()) for _ in range(3)]
    for _ in range(50):
        x, parts = torch.randn(32, 64, device="cuda"), []
        for layer, side in layers:
            with on_side(side, False):
                parts.append(layer(x).tanh())
        for _, side in layers:
            torch.cuda.current_stream().wait_stream(side)
        sum(parts).square().mean().backward()


if __name__ == "__main__":
    kept = globals()[sys.argv[1]](int(sys.argv[2]))
    torch.cuda.synchronize()
