"""Runs libraries and models natively and under --checks=all. It fails on a finding, on other output, or on a program
none of whose launches was checked inside, and prints the table of docs/evidence.md."""

import argparse
import fnmatch
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import models

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
HEALTHY = ROOT / "tests/gpu/healthy"
# Programs may keep their memory to the end, and copy from pageable memory.
HARMLESS = ("leak", "advice")
MODELS_IN_A_PROCESS = 2


@dataclass
class Program:
    family: str
    name: str
    command: list
    problems: list = field(default_factory=list)
    kernels: set = field(default_factory=set)
    checked: int = 0
    launches: int = 0


def binaries(family, *names):
    for name in names:
        stem, *arguments = name.split()
        folder = "real" if (HERE / f"{stem}.cu").exists() else "gpu/healthy"
        yield Program(family, name, [ROOT / "build" / folder / stem, *arguments])


def script(family, path, *arguments):
    return Program(family, " ".join([path.stem, *arguments]), [sys.executable, path, *arguments])


def programs():
    """Those that take longest come first."""
    names = sorted([*models.VISION, *models.TEXT], key=lambda name: (name not in models.TRAINED, name in models.TEXT))
    alone, rest = names[: len(models.TRAINED)], names[len(models.TRAINED) :]
    groups = [[x] for x in alone] + [
        rest[i : i + MODELS_IN_A_PROCESS] for i in range(0, len(rest), MODELS_IN_A_PROCESS)
    ]
    return [
        *binaries("CUB", "cub_sorts segments", "cub_sorts radix", "cub_sorts merge"),
        *binaries("CUB", "algorithms", "cub_selections", "cub_scans", "cub_variants", "cub_copies"),
        *binaries("Thrust", "thrust_sets", "thrust_orders", "thrust_selections", "thrust_reductions"),
        *binaries("CUTLASS", "cutlass_ampere", "cutlass_hopper"),
        script("Triton", HERE / "triton_tuned.py"),
        *(script("`torch.compile`", HERE / "models.py", *group) for group in groups),
        *(script("CuPy", HERE / "cupy_routines.py", x) for x in ("reductions", "indexing", "elementwise", "images")),
        script("JAX", HERE / "jax_routines.py"),
        script("Triton", HEALTHY / "triton_kernels.py"),
        *binaries("Thrust", "thrust", "thrust_maps"),
        *binaries("CUB", "cub_blocks", "cub_warps", "cub_collectives"),
        *binaries("Cooperative groups and libcu++", "groups"),
    ]


def environment(caches):
    """Both runs share the frameworks' caches, so that they use the same kernels."""
    return {
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, [str(HEALTHY), os.environ.get("PYTHONPATH")])),
        "HF_HUB_OFFLINE": "1",
        "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
        "TORCHINDUCTOR_CACHE_DIR": f"{caches}/inductor",
        "TORCHINDUCTOR_COMPILE_THREADS": "1",
        "OMP_NUM_THREADS": "1",
        "TRITON_CACHE_DIR": f"{caches}/triton",
        "CUPY_CACHE_DIR": f"{caches}/cupy",
        "CUPY_COMPILE_WITH_PTX": "1",
        "XLA_FLAGS": "--xla_gpu_generate_line_info=true --xla_gpu_autotune_level=0",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }


def execute(command, variables, log, seconds):
    """Returns its exit status and its output."""
    with log.open("w") as errors:
        limited = ["timeout", "--kill-after=5", str(seconds), *command]
        done = subprocess.run(limited, env=variables, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=ROOT)
    log.with_suffix(".out").write_text(done.stdout)
    return done.returncode, done.stdout


def read_results(program, report, log):
    for record in map(json.loads, report.read_text().splitlines()):
        if record["type"] == "finding" and record["severity"] != "note" and record["kind"] not in HARMLESS:
            program.problems.append(record["message"])
        if record["type"] == "summary" and (counts := record["coverage"].get("kernels")):
            program.checked += counts["checked"]
            program.launches += counts["checked"] + counts["unchecked"]
    program.kernels = set(re.findall(r"^cudacheck: compiled with checks in \S+ s: (.*)", log.read_text(), re.M))
    if not program.checked:
        program.problems.append("no launch was checked inside")


def run(program, options):
    start, stem = time.monotonic(), program.name.replace(" ", "-")
    report, log = options.logs / f"{stem}.jsonl", options.logs / f"{stem}.checked.log"
    report.write_text("")
    plain = environment(options.caches / stem)
    checking = {"CUDACHECK_CHECKS": "all", "CUDACHECK_VERBOSE": "1", "CUDACHECK_REPORT": str(report)}
    checking["LD_PRELOAD"] = str(ROOT / "build/libcudacheck.so")
    native = execute(program.command, plain, options.logs / f"{stem}.native.log", options.timeout)
    middle = time.monotonic()
    if native[0] or not native[1]:
        program.problems.append(f"without cudacheck it exited {native[0]}")
    else:
        if (result := execute(program.command, plain | checking, log, options.timeout)) != native:
            program.problems.append(f"it exited {result[0]}" if result[0] else "its output differs")
        read_results(program, report, log)
    print(
        f"{'FAILED' if program.problems else 'ok'} {program.name}: {len(program.kernels)} kernels,",
        f"{program.checked} of {program.launches} launches;",
        f"{middle - start:.0f} s native, {time.monotonic() - middle:.0f} s checked",
        *(f"\n    {problem[:300]}" for problem in program.problems),
        file=sys.stderr,
        flush=True,
    )


def row(title, members):
    kernels = set().union(*(each.kernels for each in members))
    checked, launches = sum(each.checked for each in members), sum(each.launches for each in members)
    passed = sum(not each.problems for each in members)
    return (
        f"| {title} | {passed} of {len(members)} | {len(kernels):,} | {launches:,} | {checked / (launches or 1):.0%} |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="globs for the programs to run")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=1200, help="seconds for one run")
    for name in ("logs", "caches"):
        parser.add_argument(f"--{name}", type=lambda text: Path(text).resolve(), default=ROOT / "build/real" / name)
    options = parser.parse_args()
    chosen = [each for each in programs() if any(fnmatch.fnmatch(each.name, name) for name in options.names)]
    if not chosen:
        parser.error("no program has such a name")
    options.logs.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(lambda each: run(each, options), chosen))
    print("| Code | Programs that pass | Kernels rewritten | Launches | Checked inside |\n|---|---|---|---|---|")
    for family in dict.fromkeys(each.family for each in chosen):
        print(row(family, [each for each in chosen if each.family == family]))
    print(row("All", chosen))
    return any(each.problems for each in chosen)


if __name__ == "__main__":
    sys.exit(main())
