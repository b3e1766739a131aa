"""One process of the benchmark: a workload program in one mode."""

import json
import math
import os
import re
import select
import signal
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
LIBRARY = BUILD / "libcudacheck.so"


class BenchError(Exception):
    """A run whose numbers would mean nothing."""


@dataclass(frozen=True)
class Mode:
    title: str
    variables: dict[str, str] = field(default_factory=dict)
    is_checked: bool = False
    launcher: tuple[str, ...] = ()
    is_brief: bool = False  # so slow that it gets one sample, within a limit


def our_check(name: str) -> Mode:
    return Mode(f"`{name}`", {"CUDACHECK_CHECKS": name}, is_checked=True)


def sanitizer_tool(name: str) -> Mode:
    launcher = ("compute-sanitizer", "--tool", name, "--log-file", os.devnull)
    return Mode(f"compute-sanitizer's {name}", {"BENCH_BRIEF": "1"}, launcher=launcher, is_brief=True)


MODES = {
    "native": Mode("Native"),
    "history": Mode("`BLAME=history`", {"CUDACHECK_BLAME": "history"}, is_checked=True),
    "default": Mode("Default", is_checked=True),
    "marks": Mode("`BLAME=marks`", {"CUDACHECK_BLAME": "marks"}, is_checked=True),
    "dump": Mode("`--blame=dump`", is_checked=True, launcher=(str(BUILD / "cudacheck"), "--blame=dump", "--")),
    "timeout": Mode("`KERNEL_TIMEOUT`", {"CUDACHECK_KERNEL_TIMEOUT": "60"}, is_checked=True),
    "strict": Mode("`SYNC=1`", {"CUDACHECK_SYNC": "1"}, is_checked=True),
    "redzones": our_check("redzones"),
    "standard": our_check("standard"),
    "guards": our_check("guards"),
    "memcheck": our_check("memcheck"),
    "streamcheck": our_check("streamcheck"),
    "initcheck": our_check("initcheck"),
    "sanitizer-initcheck": sanitizer_tool("initcheck"),
    "racecheck": our_check("racecheck"),
    "sanitizer-racecheck": sanitizer_tool("racecheck"),
    "synccheck": our_check("synccheck"),
    "sanitizer-synccheck": sanitizer_tool("synccheck"),
    "nancheck": our_check("nancheck"),
    "all": our_check("all"),
    "blocking": Mode("`CUDA_LAUNCH_BLOCKING=1`", {"CUDA_LAUNCH_BLOCKING": "1"}),
    "sanitizer": Mode("compute-sanitizer", launcher=("compute-sanitizer", "--log-file", os.devnull)),
}
NATIVE_PROGRAM = [str(BUILD / "gpu/workloads")]
KERNELS_PROGRAM = [str(BUILD / "gpu/kernels")]
TORCH_PROGRAM = [sys.executable, str(Path(__file__).with_name("transformer.py"))]


class Worker:
    def __init__(self, command: list[str], mode: Mode) -> None:
        self.mode = mode
        self.name = f"{Path(command[-1]).name} ({mode.title})"
        self.least_launches = 1
        self.has_ptx = command is not TORCH_PROGRAM
        self.folder = tempfile.TemporaryDirectory()
        self.report = Path(self.folder.name, "report.jsonl")
        env = {k: v for k, v in os.environ.items() if not re.match("CUDACHECK_|CUDA_LAUNCH_BLOCKING|LD_PRELOAD", k)}
        env |= mode.variables
        if mode.is_checked:
            env |= {"LD_PRELOAD": str(LIBRARY), "CUDACHECK_REPORT": str(self.report)}
        self.process = subprocess.Popen(
            [*mode.launcher, *command],
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            bufsize=1,
            start_new_session=mode.is_brief,
        )

    def read_line(self) -> str:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            raise BenchError(f"{self.name} ended early, with status {self.process.wait()}")
        return line

    def measure(self, workload: str, limit: float | None = None) -> float:
        """Returns the seconds of one operation. Past the limit it ends a brief mode's process, and returns infinity."""
        assert self.process.stdout
        print(workload, file=self.process.stdin)
        if limit and not select.select([self.process.stdout], [], [], limit)[0]:
            os.killpg(self.process.pid, signal.SIGKILL)  # the launcher's child would stay on the GPU
            self.process.communicate()
            return math.inf
        seconds, launches = self.read_line().split()
        self.least_launches = max(1, int(launches))
        return float(seconds)

    def peak_megabytes(self) -> float:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def finish(self) -> None:
        """Ends the process, and makes sure that what it measured was a checked and healthy program."""
        self.process.communicate()
        if self.process.returncode:
            raise BenchError(f"{self.name} ended with status {self.process.returncode}")
        if not self.mode.is_checked:
            return
        records = map(json.loads, self.report.read_text().splitlines() if self.report.exists() else [])
        summaries = [record for record in records if record["type"] == "summary"]
        seen = sum(summary["launch_count"] for summary in summaries)
        if seen < self.least_launches:
            raise BenchError(f"cudacheck saw {seen} launches of {self.name}, which made {self.least_launches} or more")
        if any("the progress of" in gap["what"] for summary in summaries for gap in summary["coverage"]["unchecked"]):
            raise BenchError(f"cudacheck could not read the progress of {self.name}")
        if any(summary["errors"] for summary in summaries):
            raise BenchError(f"cudacheck found errors in {self.name}")
        gaps = [gap["what"] for summary in summaries for gap in summary["coverage"]["unchecked"]]
        if any("inside the memory pool" in gap or "zones of the pieces" in gap for gap in gaps):
            raise BenchError(f"cudacheck did not check the tensors of {self.name}")
        unchecked = [
            kernel for summary in summaries for kernel in summary["coverage"].get("kernels", {}).get("busiest", [])
        ]
        if unchecked and self.has_ptx:
            raise BenchError(f"cudacheck did not check inside {unchecked[0]} of {self.name}")
