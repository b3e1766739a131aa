"""Times cudacheck's modes beside a native run and its two peers, and prints the tables of docs/performance.md."""

import argparse
import math
import shutil
import statistics
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from importlib.util import find_spec

from questions import QUESTIONS
from tables import cell, print_table
from worker import KERNELS_PROGRAM, MODES, NATIVE_PROGRAM, TORCH_PROGRAM, BenchError, Worker


@dataclass(frozen=True)
class Workload:
    title: str
    program: list[str]


WORKLOADS = {
    "call": Workload("`cudaGetDevice`", NATIVE_PROGRAM),
    "empty": Workload("Empty launch", NATIVE_PROGRAM),
    "same": Workload("The same launch, repeated", NATIVE_PROGRAM),
    "kernel": Workload("250 µs kernel", NATIVE_PROGRAM),
    "waited": Workload("250 µs kernel and a wait", NATIVE_PROGRAM),
    "graph": Workload("Graph of 50", NATIVE_PROGRAM),
    "allocate": Workload("Allocate and free", NATIVE_PROGRAM),
    "pool": Workload("The same in stream order", NATIVE_PROGRAM),
    "threads": Workload("Launches from 8 threads", NATIVE_PROGRAM),
    "small": Workload("Small transformer step", TORCH_PROGRAM),
    "large": Workload("Large transformer step", TORCH_PROGRAM),
    "compiled": Workload("Small step under `torch.compile`", TORCH_PROGRAM),
    "saxpy": Workload("saxpy", KERNELS_PROGRAM),
    "tiled": Workload("Matmul in shared tiles", KERNELS_PROGRAM),
    "naive": Workload("Naive matmul", KERNELS_PROGRAM),
    "stencil": Workload("Stencil", KERNELS_PROGRAM),
    "reduction": Workload("Reduction", KERNELS_PROGRAM),
    "gather": Workload("Gather", KERNELS_PROGRAM),
    "histogram": Workload("Histogram", KERNELS_PROGRAM),
    "transpose": Workload("Transpose", KERNELS_PROGRAM),
    "sparse": Workload("Sparse matrix times vector", KERNELS_PROGRAM),
    "filter": Workload("Filter in constant memory", KERNELS_PROGRAM),
    "bodies": Workload("N bodies", KERNELS_PROGRAM),
    "batches": Workload("Sum through loaded pointers", KERNELS_PROGRAM),
    "sort": Workload("CUB's radix sort", KERNELS_PROGRAM),
    "dynamic": Workload("Reduction in blocks of any size", KERNELS_PROGRAM),
    "scan": Workload("Hillis-Steele scan", KERNELS_PROGRAM),
    "bitonic": Workload("Bitonic sort", KERNELS_PROGRAM),
    "buffered": Workload("Matmul in two buffers", KERNELS_PROGRAM),
    "chain": Workload("saxpy on another kernel's result", KERNELS_PROGRAM),
    "copied": Workload("Matmul with asynchronous copies", KERNELS_PROGRAM),
    "groups": Workload("Reduction in groups of 16", KERNELS_PROGRAM),
    "fenced": Workload("Reduction in one pass, with a fence", KERNELS_PROGRAM),
    "buckets": Workload("Buckets with shared atomics", KERNELS_PROGRAM),
    "prefix": Workload("CUB's scan", KERNELS_PROGRAM),
    "buffered-anew": Workload("Matmul in two buffers, no launch a repeat", KERNELS_PROGRAM),
    "copied-anew": Workload("Matmul with asynchronous copies, no launch a repeat", KERNELS_PROGRAM),
}
BRIEF_MODES = tuple(name for name, mode in MODES.items() if mode.is_brief)
ONLY_FOR_KERNELS = ("initcheck", "racecheck", "synccheck", "nancheck", *BRIEF_MODES)
KERNEL_TABLES = (("memcheck", "streamcheck", "sanitizer"), (*ONLY_FOR_KERNELS, "all"))
BRIEF_SECONDS = 5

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


def sample_briefly(workloads: list[str], mode: str, samples: Samples) -> None:
    """A workload that passes the limit takes its process with it, and the next one starts another."""
    worker = None
    for workload in workloads:
        if not worker:
            worker = Worker(KERNELS_PROGRAM, MODES[mode])
            worker.read_line()
        samples[workload, mode] = [worker.measure(workload, BRIEF_SECONDS)]
        if samples[workload, mode] == [math.inf]:
            worker = None
    if worker:
        worker.finish()


def ratio(times: list[float], native: list[float]) -> str:
    if times == [math.inf]:
        return f"more than {float(f'{BRIEF_SECONDS / statistics.median(native):.2g}'):.0f}"
    return cell(times, native)


def print_modes(workloads: list[str], modes: list[str], samples: Samples) -> None:
    rows = [[WORKLOADS[w].title, *(ratio(samples[w, m], samples[w, "native"]) for m in modes)] for w in workloads]
    print_table(["", *(MODES[mode].title for mode in modes)], rows)


def time_workloads(workloads: list[str], modes: list[str], processes: int, rounds: int) -> None:
    samples: Samples = defaultdict(list)
    tables = [[mode for mode in modes if mode in table] for table in KERNEL_TABLES]
    kernel_modes = ["native", *(mode for table in tables for mode in table if mode not in BRIEF_MODES)]
    brief_modes = [mode for mode in modes if mode in BRIEF_MODES]
    modes = [mode for mode in modes if mode not in ONLY_FOR_KERNELS]
    for program in (NATIVE_PROGRAM, TORCH_PROGRAM, KERNELS_PROGRAM):
        own = [name for name in workloads if WORKLOADS[name].program is program]
        for number in range(processes if own else 0):
            print(f"bench: {', '.join(own)}: {number + 1} of {processes}", file=sys.stderr)
            run_processes(own, kernel_modes if program is KERNELS_PROGRAM else modes, rounds, samples)
    kernels = [name for name in workloads if WORKLOADS[name].program is KERNELS_PROGRAM]
    for mode in brief_modes if kernels else []:
        print(f"bench: {mode}", file=sys.stderr)
        sample_briefly(kernels, mode, samples)
    others = [name for name in workloads if name not in kernels]
    checks = [mode for mode in modes if "CUDACHECK_CHECKS" in MODES[mode].variables]
    if others:
        print_modes(others, [mode for mode in modes if mode not in checks], samples)
    if others and checks:
        print_modes(others, [mode for mode in modes if mode in (*checks, "sanitizer")], samples)
    if kernels:
        for table in [table for table in tables if table] or [[]]:
            print_modes(kernels, ["native", *table], samples)


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def main() -> None:
    parts = [*WORKLOADS, *QUESTIONS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts, help="the workloads to run")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=MODES, help="the modes to run beside native")
    parser.add_argument("--processes", type=positive, default=3, help="how often the processes are started afresh")
    parser.add_argument("--rounds", type=positive, default=15, help="samples from each process")
    args = parser.parse_args()
    modes = [mode for mode in MODES if mode == "native" or mode in args.modes]
    workloads = [name for name in WORKLOADS if name in args.only]
    with_sanitizer = any("compute-sanitizer" in MODES[mode].launcher for mode in modes)
    if (with_sanitizer and workloads or "compile" in args.only) and not shutil.which("compute-sanitizer"):
        raise BenchError(
            "compute-sanitizer is not on PATH; add it, or leave it out with --modes and compile with --only"
        )
    with_torch = [name for name in ("small", "large", "compiled", "tensors", "finding", "abort") if name in args.only]
    if with_torch and not find_spec("torch"):
        raise BenchError(
            f"{sys.executable} has no PyTorch; install it, or leave out {', '.join(with_torch)} with --only"
        )

    subprocess.run(["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"], check=True)
    if workloads:
        time_workloads(workloads, modes, args.processes, args.rounds)
    for name, measure in QUESTIONS.items():
        if name in args.only:
            print(f"bench: {name}", file=sys.stderr)
            measure(args.rounds)


if __name__ == "__main__":
    try:
        main()
    except BenchError as error:
        sys.exit(f"bench: {error}")
