"""Runs the programs of build/ with and without cudacheck."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CASES, OPTIMIZED, STRIPPED = (BUILD / "gpu" / name for name in ("cases", "cases-optimized", "cases-stripped"))
STORE = "store(float*, unsigned long)"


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


def native(*command, timeout=60, **variables):
    env = {**os.environ, **variables}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=env, cwd=ROOT, start_new_session=True, **pipes) as child:
        try:
            stdout, stderr = child.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            os.killpg(child.pid, signal.SIGKILL)  # a wrapper's child would stay on the GPU
            raise
    return Run(child.returncode, stdout, stderr, [])


def checked(*command, timeout=60, **options):
    with tempfile.NamedTemporaryFile() as report:
        variables = {f"CUDACHECK_{name}": value for name, value in {**options, "REPORT": report.name}.items()}
        run = native(*command, timeout=timeout, LD_PRELOAD=str(BUILD / "libcudacheck.so"), **variables)
        run.records = [json.loads(line) for line in report]
    return run


def dumped(*command, flags=(), **variables):
    with tempfile.NamedTemporaryFile() as report:
        run = native(BUILD / "cudacheck", "--blame=dump", f"--report={report.name}", *flags, *command, **variables)
        run.records = [json.loads(line) for line in report]
    return run


def marked_place(sources, mark):
    lines = ((source.name, *line) for source in sources for line in enumerate(source.read_text().splitlines(), 1))
    return next((name, number) for name, number, text in lines if text.endswith(mark))


def here(case):
    return marked_place(ROOT.glob("tests/gpu/*.*[uy]"), f" here: {case}")


def first_place(holder):
    frame = next(frame for frame in holder.get("python", holder["stack"]) if not frame.get("framework"))
    return Path(frame.get("file", "")).name, frame.get("line")


def suspects(finding):
    return [(launch.get("kernel"), first_place(launch)) for launch in finding["launches"]]


class Case(unittest.TestCase):
    def only_error(self, case, program=CASES, **options):
        run = checked(program, *case.split(), **options)
        self.assertEqual(len(run.findings()), 1, run.stderr)
        return run.findings()[0]

    def assert_blames(self, finding, case, kernel=STORE):
        self.assertEqual((suspects(finding), finding["certain"]), ([(kernel, here(case))], True), finding["hint"])

    def assert_suspects(self, finding, case, kernel=STORE):
        self.assertIn((kernel, here(case)), suspects(finding))
        self.assertFalse(finding["certain"])
