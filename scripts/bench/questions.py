"""The measurements that each answer one question, in a small table of their own."""

import os
import statistics
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from tables import cell, duration_text, print_table
from worker import BUILD, LIBRARY, MODES, NATIVE_PROGRAM, TORCH_PROGRAM, BenchError, Worker


def run_millions(mode: str, millions: int) -> list[tuple[float, float]]:
    """For each million launches, the seconds of one and the peak resident size so far."""
    worker = Worker(NATIVE_PROGRAM, MODES[mode])
    worker.read_line()
    results = [(worker.measure("million"), worker.peak_megabytes()) for _ in range(millions)]
    worker.finish()
    return results


def measure_memory(_rounds: int) -> None:
    [(native_time, native_peak)], checked = run_millions("native", 1), run_millions("default", 10)
    ends = checked[0], checked[-1]
    rows = [
        ["A launch", duration_text(native_time), *(duration_text(seconds) for seconds, _ in ends)],
        ["Peak host memory", f"{native_peak:.1f} MB", *(f"{peak - native_peak:+.1f} MB" for _, peak in ends)],
    ]
    print_table(["", "Native", "Default, the first million", "Default, the tenth million"], rows)


def time_process(environment: dict[str, str]) -> float:
    start = time.perf_counter()
    os.waitpid(os.posix_spawn("/bin/true", ["true"], environment), 0)
    return time.perf_counter() - start


def measure_start(rounds: int) -> None:
    turns = [[time_process(variables) for variables in ({}, {"LD_PRELOAD": str(LIBRARY)})] for _ in range(200 * rounds)]
    native, checked = (list(times) for times in zip(*turns, strict=True))
    print_table(["", "Native", "Default"], [["`/bin/true`", cell(native, native), cell(checked, native)]])


def time_short_program(mode: str, cache: str) -> float:
    start = time.perf_counter()
    variables = {**MODES[mode].variables, "CUDA_CACHE_PATH": cache}
    Worker([str(BUILD / "gpu/start")], replace(MODES[mode], variables=variables)).finish()
    return time.perf_counter() - start


def measure_compile(rounds: int) -> None:
    """The driver's cache is empty for each mode's first run. That compiles the program's own PTX too."""
    modes = ("native", "memcheck", "sanitizer")
    with tempfile.TemporaryDirectory() as folder:
        cold, *warm = ([time_short_program(mode, f"{folder}/{mode}") for mode in modes] for _ in range(1 + rounds))
    rows = [
        ["First run", *(f"{seconds:.2f} s" for seconds in cold)],
        ["Later runs", *(f"{statistics.median(times):.2f} s" for times in zip(*warm, strict=True))],
    ]
    print_table(["A short Thrust program", *(MODES[mode].title for mode in modes)], rows)


def time_fault(mode: str) -> float:
    worker = Worker(TORCH_PROGRAM, MODES[mode])
    worker.read_line()
    seconds = worker.measure("fault")
    worker.process.communicate()
    if worker.mode.is_checked and '"python"' not in worker.report.read_text():
        raise BenchError(f"cudacheck gave no line for the fault of {worker.name}")
    return seconds


def measure_finding(_rounds: int) -> None:
    """The first finding of a process reads the symbols of each module in its stacks."""
    times = [duration_text(time_fault(mode)) for mode in ("native", "default")]
    print_table(["", "Native", "Default"], [["From an index out of range to PyTorch's exception", *times]])


def measure_table(rounds: int) -> None:
    """What the table of allocations adds, while it is nearly empty and with a million of them."""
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
    """How a synchronization's check of the red zones grows with the number of allocations."""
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
    print_table(["An empty launch and a synchronization", "100 allocations", "10,000 allocations", "Ratio"], rows)


def held_bytes(mode: str) -> list[float]:
    worker = Worker(TORCH_PROGRAM, MODES[mode])
    worker.read_line()
    held = [worker.measure(f"held {step}") for step in ("small", "large")]
    worker.finish()
    return held


def measure_tensors(_rounds: int) -> None:
    """The GPU memory that the zones of tensors take. Both models are on the GPU throughout."""
    native, checked = held_bytes("native"), held_bytes("standard")
    rows = [
        [title, f"{own / 2**20:.0f} MiB", f"{(more - own) / 2**20:+.0f} MiB"]
        for title, own, more in zip(("After the small step", "After the large step"), native, checked, strict=True)
    ]
    print_table(["GPU memory in use", "Native", MODES["standard"].title], rows)


def measure_abort(_rounds: int) -> None:
    """The driver aborts as soon as it has written the dump, so the file's time is that of the abort."""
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


QUESTIONS = {
    "memory": measure_memory,
    "table": measure_table,
    "waits": measure_waits,
    "tensors": measure_tensors,
    "start": measure_start,
    "compile": measure_compile,
    "finding": measure_finding,
    "abort": measure_abort,
}
