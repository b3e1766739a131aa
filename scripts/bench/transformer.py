"""A worker of bench.py, like workloads.cu: a training step of a PyTorch transformer."""

import contextlib
import os
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch

SAMPLE_SECONDS = 0.1


def training_step(layers: int, width: int, batch: int, length: int, compiles: bool = False) -> Callable[[], float]:
    """Returns a function that makes one step and gives the seconds that it took."""
    layer = torch.nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, batch_first=True, device="cuda", dtype=torch.bfloat16
    )
    model = torch.nn.TransformerEncoder(layer, layers)
    forward = torch.compile(model) if compiles else model
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    inputs = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)

    def step() -> float:
        start = time.perf_counter()
        forward(inputs).float().square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    return step


def fault() -> float:
    """Gives the seconds from a bad index to its exception."""
    values, good, bad = (torch.tensor([number], device="cuda") for number in (0, 0, 1))
    values[good].item()
    start = time.perf_counter()
    with contextlib.suppress(RuntimeError):
        values[bad].item()
    return time.perf_counter() - start


def held_bytes(step: Callable[[], float]) -> int:
    """What the driver says is in use after a few steps, with the pool's cache. No other process may be at work."""
    for _ in range(3):
        step()
    free, total = torch.cuda.mem_get_info()
    return int(total - free)


def pin_threads() -> None:
    """The main thread and autograd's take turns. Where the scheduler puts them would move a step by a tenth."""
    cpu = max(os.sched_getaffinity(0))
    for task in Path("/proc/self/task").iterdir():
        if int(task.name) == os.getpid() or (task / "comm").read_text().startswith("pt_autograd"):
            os.sched_setaffinity(int(task.name), {cpu})


def main() -> None:
    # The host sets the pace of the small step, and the GPU that of the large one.
    steps = {"small": training_step(6, 256, 8, 128), "large": training_step(6, 2048, 16, 512)}
    steps["small"]()
    pin_threads()
    print("ready", flush=True)
    step_count = 0
    for name in sys.stdin:
        if name.strip() == "fault":
            print(fault(), step_count, flush=True)
            return
        if name.strip() == "compiled" and "compiled" not in steps:
            steps["compiled"] = training_step(6, 256, 8, 128, compiles=True)
            steps["compiled"]()
        if name.startswith("held "):
            print(held_bytes(steps[name.split()[1]]), step_count, flush=True)
            continue
        step = steps[name.strip()]
        step()
        times: list[float] = []
        while sum(times) < SAMPLE_SECONDS:
            times.append(step())
        step_count += len(times)
        torch.cuda.empty_cache()  # the other modes' workers share the GPU
        print(statistics.median(times), step_count, flush=True)


if __name__ == "__main__":
    main()
