"""What the runners of the programs of named_cases.h share."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def run(command, **variables):
    """Returns the finished process and the records of its report."""
    with tempfile.NamedTemporaryFile() as report:
        env = {**os.environ, **variables, "CUDACHECK_REPORT": report.name}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
        return done, [json.loads(line) for line in report]


def place(frame):
    return Path(frame.get("file", "")).name, frame.get("line")


def runs_of(program, cases, has_mistake):
    """Each case that the program has, without its mistake and with it."""
    content = Path(program).read_bytes()
    return [
        (name, case, wrong)
        for name, case in cases.items()
        for wrong in range(1 + has_mistake(case))
        if name.encode() + b"\0" in content
    ]


def finish(count, problems):
    print(*problems, f"{count - len(problems)} of {count} passed", sep="\n")
    sys.exit(bool(problems) or not count)
