"""Runs the programs of build/ with and without cudacheck."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    records: list

    def findings(self, severity="error"):
        return [r for r in self.records if r["type"] == "finding" and r["severity"] == severity]

    @property
    def summary(self):
        return next(r for r in reversed(self.records) if r["type"] == "summary")


def native(*command, **variables):
    env = {**os.environ, **variables}
    done = subprocess.run(command, env=env, cwd=ROOT, capture_output=True, text=True, timeout=60, check=False)
    return Run(done.returncode, done.stdout, done.stderr, [])


def checked(*command, **options):
    with tempfile.NamedTemporaryFile() as report:
        variables = {f"CUDACHECK_{name}": value for name, value in {**options, "REPORT": report.name}.items()}
        run = native(*command, LD_PRELOAD=str(BUILD / "libcudacheck.so"), **variables)
        run.records = [json.loads(line) for line in report]
    return run


def marked_place(source, mark):
    lines = source.read_text().splitlines()
    return source.name, next(number for number, line in enumerate(lines, 1) if line.endswith(mark))


def first_place(holder):
    frame = holder["stack"][0]
    return Path(frame.get("file", "")).name, frame.get("line")
