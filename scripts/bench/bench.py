"""Times cudacheck's modes beside a native run and its two peers, and prints the tables of docs/performance.md."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from worker import BUILD, BenchError, Mode, Worker

MODES = {
    "native": Mode("Native"),
    "history": Mode("`BLAME=history`", {"CUDACHECK_BLAME": "history"}, is_checked=True),
    "default": Mode("Default", is_checked=True),
    "dump": Mode("`--blame=dump`", is_checked=True, launcher=(str(BUILD / "cudacheck"), "--blame=dump", "--")),
    "timeout": Mode("`KERNEL_TIMEOUT`", {"CUDACHECK_KERNEL_TIMEOUT": "60"}, is_checked=True),
    "strict": Mode("`SYNC=1`", {"CUDACHECK_SYNC": "1"}, is_checked=True),
    "redzones": Mode("`redzones`", {"CUDACHECK_CHECKS": "redzones"}, is_checked=True),
    "standard": Mode("`standard`", {"CUDACHECK_CHECKS": "standard"}, is_checked=True),
    "guards": Mode("`guards`", {"CUDACHECK_CHECKS": "guards"}, is_checked=True),
    "blocking": Mode("`CUDA_LAUNCH_BLOCKING=1`", {"CUDA_LAUNCH_BLOCKING": "1"}),
    "sanitizer": Mode("compute-sanitizer", launcher=("compute-sanitizer", "--log-file", os.devnull)),
}
NATIVE_PROGRAM = [str(BUILD / "gpu/workloads")]
TORCH_PROGRAM = [sys.executable, str(Path(__file__).with_name("transformer.py"))]


@dataclass(frozen=True)
class Workload:
    title: str
    program: list[str]


WORKLOADS = {
    "call": Workload("`cudaGetDevice`", NATIVE_PROGRAM),
    "empty": Workload("Empty launch", NATIVE_PROGRAM),
    "kernel": Workload("250 µs kernel", NATIVE_PROGRAM),
    "waited": Workload("250 µs kernel and a wait", NATIVE_PROGRAM),
    "graph": Workload("Graph of 50", NATIVE_PROGRAM),
    "allocate": Workload("Allocate and free", NATIVE_PROGRAM),
    "threads": Workload("Launches from 8 threads", NATIVE_PROGRAM),
    "small": Workload("Small transformer step", TORCH_PROGRAM),
    "large": Workload("Large transformer step", TORCH_PROGRAM),
}

Samples = defaultdict[tuple[str, str], list[float]]


def run_processes(workloads: list[str], modes: list[str], rounds: int, samples: Samples) -> None:
    """Starts one process for each mode. They take turns, so that the machine's drift hits all alike."""
    workers = {mode: Worker(WORKLOADS[workloads[0]].program, MODES[mode]) for mode in modes}
    for worker in workers.values():
        worker.read_line()
    for round_number in range(rounds):
        shift = round_number % len(modes)
        for workload in workloads:
            for mode in modes[shift:] + modes[:shift]:
                if mode != "sanitizer" or round_number == 0:  # one of its samples takes seconds
                    samples[workload, mode].append(workers[mode].measure(workload))
    for worker in workers.values():
        worker.finish()


def duration_text(seconds: float) -> str:
    scale, unit = (1e9, "ns") if seconds < 1e-6 else (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}"


def cell(times: list[float], native: list[float]) -> str:
    median = statistics.median(times)
    ratio = median / statistics.median(native)
    value = duration_text(median) if times is native else f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}"
    if len(times) == 1:
        return value
    low, _, high = statistics.quantiles(times, method="inclusive")
    return f"{value} ±{(high - low) / 2 / median:.0%}"


def print_table(heads: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def print_modes(workloads: list[str], modes: list[str], samples: Samples) -> None:
    rows = [[WORKLOADS[w].title, *(cell(samples[w, m], samples[w, "native"]) for m in modes)] for w in workloads]
    print_table(["", *(MODES[mode].title for mode in modes)], rows)


def time_workloads(workloads: list[str], modes: list[str], processes: int, rounds: int) -> None:
    samples: Samples = defaultdict(list)
    for program in (NATIVE_PROGRAM, TORCH_PROGRAM):
        own = [name for name in workloads if WORKLOADS[name].program is program]
        for number in range(processes if own else 0):
            print(f"bench: {', '.join(own)}: {number + 1} of {processes}", file=sys.stderr)
            run_processes(own, modes, rounds, samples)
    checks = [mode for mode in modes if "CUDACHECK_CHECKS" in MODES[mode].variables]
    print_modes(workloads, [mode for mode in modes if mode not in checks], samples)
    if checks:
        print_modes(workloads, [mode for mode in modes if mode in (*checks, "sanitizer")], samples)


def peak_memory(mode: str, millions: int) -> list[float]:
    """The peak resident size after each million launches."""
    worker = Worker(NATIVE_PROGRAM, MODES[mode])
    worker.read_line()
    peaks = []
    for _ in range(millions):
        worker.measure("million")
        peaks.append(worker.peak_megabytes())
    worker.finish()
    return peaks


def measure_memory() -> None:
    print("bench: memory", file=sys.stderr)
    [native], checked = peak_memory("native", 1), peak_memory("default", 10)
    heads = ["Peak host memory", "Native, 1 million launches", "Default, 1 million", "Default, 10 million"]
    print_table(heads, [["", f"{native:.1f} MB", *(f"{checked[i] - native:+.1f} MB" for i in (0, -1))]])


def measure_table(rounds: int) -> None:
    """What the table of allocations adds, while it is nearly empty and with a million blocks."""
    print("bench: table", file=sys.stderr)
    workers = [Worker(NATIVE_PROGRAM, MODES[mode]) for mode in ("native", "default")]
    for worker in workers:
        worker.read_line()

    def row(title: str, workload: str, samples: int) -> list[str]:
        turns = [[worker.measure(workload) for worker in workers] for _ in range(samples)]
        native, checked = (statistics.median(times) for times in zip(*turns, strict=True))
        return [title, duration_text(native), f"{(checked - native) * 1e6:+.2f} µs"]

    rows = [
        row("`cudaMalloc` and `cudaFree`", "allocate", 3 * rounds),
        row("`cudaMallocAsync` and `cudaFreeAsync`", "pool", 3 * rounds),
        row("Each of a million `cudaMallocAsync` that stay live", "hoard", 1),
        row("`cudaMalloc` and `cudaFree` beside those", "allocate", 3 * rounds),
    ]
    native, checked = (worker.peak_megabytes() for worker in workers)
    rows.append(["Peak host memory with those", f"{native:.0f} MB", f"{checked - native:+.0f} MB"])
    for worker in workers:
        worker.finish()
    print_table(["", "Native", "Default"], rows)


def measure_waits(rounds: int) -> None:
    """How a wait's check of the red zones grows with the number of blocks."""
    print("bench: waits", file=sys.stderr)
    modes, counts = ("native", "redzones"), (100, 10000)
    workers = {(mode, count): Worker(NATIVE_PROGRAM, MODES[mode]) for mode in modes for count in counts}
    for (_, count), worker in workers.items():
        worker.read_line()
        worker.measure(str(count))
    turns = [{key: worker.measure("wait") for key, worker in workers.items()} for _ in range(3 * rounds)]
    for worker in workers.values():
        worker.finish()
    rows = []
    for mode in modes:
        few, many = (statistics.median(turn[mode, count] for turn in turns) for count in counts)
        rows.append([MODES[mode].title, duration_text(few), duration_text(many), f"{many / few:.2f}"])
    print_table(["An empty launch and a wait", "100 blocks", "10,000 blocks", "Ratio"], rows)


def measure_abort() -> None:
    """The driver aborts as soon as it has written the dump, so the file's time is that of the abort."""
    print("bench: abort", file=sys.stderr)
    with tempfile.TemporaryDirectory() as folder:
        worker = Worker(TORCH_PROGRAM, replace(MODES["dump"], variables={"CUDACHECK_KEEP_DUMP": folder}))
        worker.read_line()
        worker.process.communicate("fault")
        ended = time.time()
        if '"location"' not in worker.report.read_text():
            raise BenchError(f"cudacheck did not locate the fault of {worker.name}")
        [dump] = (path.stat() for path in Path(folder).iterdir())
    heads = ["A fault in PyTorch", "Size of the dump", "From the abort to the wrapper's end"]
    print_table(heads, [["", f"{dump.st_size / 1e6:.0f} MB", duration_text(ended - dump.st_mtime)]])


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parts = [*WORKLOADS, "memory", "table", "waits", "abort"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the workloads to run")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="the modes to run beside native")
    parser.add_argument("--processes", type=positive, default=3, help="how often the processes are started afresh")
    parser.add_argument("--rounds", type=positive, default=5, help="samples from each process")
    args = parser.parse_args()
    modes = [mode for mode in MODES if mode == "native" or mode in args.modes]
    workloads = [name for name in WORKLOADS if name in args.only]
    if "sanitizer" in modes and workloads and not shutil.which("compute-sanitizer"):
        raise BenchError("compute-sanitizer is not on PATH; add it, or leave it out with --modes")
    if {"small", "large", "abort"} & {*args.only} and not find_spec("torch"):
        raise BenchError(
            f"{sys.executable} has no PyTorch; install it, or leave out small, large and abort with --only"
        )

    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
    if workloads:
        time_workloads(workloads, modes, args.processes, args.rounds)
    if "memory" in args.only:
        measure_memory()
    if "table" in args.only:
        measure_table(args.rounds)
    if "waits" in args.only:
        measure_waits(args.rounds)
    if "abort" in args.only:
        measure_abort()


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
