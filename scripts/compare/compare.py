"""Runs each bug of bugs.cu under cudacheck and under compute-sanitizer, and prints the table of docs/memory.md."""

import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
BUGS = str(BUILD / "gpu/bugs")
FOUND = 99
KERNEL_SECONDS = 3
CHECKS = {
    "standard": "`standard`",
    "standard,guards": "With `guards`",
    "standard,memcheck": "With `memcheck`",
    "all": "`all`",
}
TOOLS = {"memcheck": ["--leak-check=full", "--padding=512"], "initcheck": [], "racecheck": [], "synccheck": []}


def run(*command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)


def our_findings(bug: str, checks: str) -> list[str]:
    with tempfile.NamedTemporaryFile() as report:
        flags = (f"--checks={checks}", f"--kernel-timeout={KERNEL_SECONDS}", f"--report={report.name}")
        run(str(BUILD / "cudacheck"), *flags, BUGS, bug)
        records = [json.loads(line) for line in report]
    kinds = [f"`{r['kind']}`" for r in records if r["type"] == "finding" and r["severity"] != "note"]
    if not kinds and not any(record.get("contexts") for record in records):
        raise SystemExit(f"compare: cudacheck saw no context in bug {bug}")
    return kinds


def sanitizer_tools(bug: str) -> list[str]:
    """The first of its tools that reports anything."""
    for tool, flags in TOOLS.items():
        if (
            run("compute-sanitizer", f"--tool={tool}", f"--error-exitcode={FOUND}", *flags, BUGS, bug).returncode
            == FOUND
        ):
            return [tool]
    return []


def row(number: int, title: str) -> str:
    bug = str(number)
    status = run(BUGS, bug).returncode
    from_cuda = ["crash"] if status < 0 else ["error"] if status else []
    cells = [from_cuda, *(our_findings(bug, checks) for checks in CHECKS), sanitizer_tools(bug)]
    return f"| {title} | {' | '.join(', '.join(cell) or 'no' for cell in cells)} |"


def main() -> None:
    titles = run(BUGS).stdout.splitlines()
    heads = ["Bug", "CUDA", *CHECKS.values(), "compute-sanitizer"]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    with ThreadPoolExecutor(8) as pool:
        for line in pool.map(row, range(len(titles)), titles):
            print(line, flush=True)


if __name__ == "__main__":
    main()
