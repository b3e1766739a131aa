"""Times `cudacheck report` on 1 GB made of copies of a report, and gives its peak memory: merge.py REPORT."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

WRAPPER = Path(__file__).resolve().parents[2] / "build/cudacheck"
SIZE = 10**9
RANKS = 1000

Change = Callable[[int], dict[str, object]]

SHAPES: dict[str, Change] = {
    "The same findings on 1,000 ranks": lambda copy: {"pid": copy, "rank": copy % RANKS, "world_size": RANKS},
    "Every finding in another test": lambda copy: {"pid": copy, "test": f"test_{copy}"},
    "Every finding distinct": lambda copy: {"pid": copy, "id": f"{copy:016x}"},
}


def measure(records: list[dict[str, object]], change: Change, folder: Path) -> str:
    report = folder / "report.jsonl"
    with report.open("w") as file:
        copy = size = 0
        while size < SIZE:
            size += sum(file.write(json.dumps(record | change(copy)) + "\n") for record in records)
            copy += 1
    start = time.monotonic()
    command = [str(WRAPPER), "report", f"--junit={folder}/junit", f"--sarif={folder}/sarif", str(report)]
    _, status, usage = os.wait4(subprocess.Popen(command, stderr=subprocess.DEVNULL).pid, 0)
    if os.waitstatus_to_exitcode(status) != 66:
        sys.exit(f"cudacheck report gave status {os.waitstatus_to_exitcode(status)}; REPORT must hold an error")
    return f"{time.monotonic() - start:.0f} s | {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    records = [json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()]
    print("| Report | Time | Peak memory |\n|---|---|---|")
    for name, change in SHAPES.items():
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {name} | {measure(records, change, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main()
