"""A worker of bench.py, like workloads.cu: a training step of a PyTorch transformer."""

import statistics
import sys
import time
from collections.abc import Callable

import torch

SAMPLE_SECONDS = 0.15


def training_step(layers: int, width: int, batch: int, length: int) -> Callable[[], float]:
    """Returns a function that makes one step and gives the seconds that it took."""
    layer = torch.nn.TransformerEncoderLayer(
        width, width // 64, 4 * width, batch_first=True, device="cuda", dtype=torch.bfloat16
    )
    model = torch.nn.TransformerEncoder(layer, layers)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-5)
    inputs = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)

    def step() -> float:
        start = time.perf_counter()
        model(inputs).float().square().mean().backward()
        optimizer.step()
        optimizer.zero_grad()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    return step


def main() -> None:
    steps = {"small": training_step(6, 256, 8, 128), "large": training_step(12, 1024, 16, 512)}
    steps["small"]()
    print("ready", flush=True)
    step_count = 0
    for name in sys.stdin:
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
