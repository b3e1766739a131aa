"""Runs one mutant natively, under cudacheck, or under one of compute-sanitizer's tools."""

import json
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from operators import Mutant

NATIVE, OURS = "native", "cudacheck"
SECONDS_MAX = 25
SANITIZER_FLAGS = {
    "memcheck": ["--padding=512", "--track-stream-ordered-races=all"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
# How compute-sanitizer words each of our kinds, and which of its tools looks for it.
SANITIZER_WORDS = [
    ("overrun", "memcheck", r"Invalid __\w+__|[Oo]ut.of.(bounds|range)"),
    ("stream-race", "memcheck", r"Use-(before-alloc|after-free)"),
    ("api-error", "memcheck", r"Program hit"),
    ("shared-race", "racecheck", r"Race reported|hazard detected"),
    ("uninitialized", "initcheck", r"Uninitialized|[Hh]ost API uninitialized"),
    ("barrier", "synccheck", r"Barrier error"),
]
REFUSALS = r"ErrorDevicesUnavailable|ErrorNoDevice|ErrorInsufficientDriver|not supported|Internal Sanitizer Error"


@dataclass
class Result:
    output: str = ""
    findings: list[str] = field(default_factory=list)  # the first line of each; ours begin with their kind
    problem: str = ""  # why the run says nothing about the mutant


def kinds_found(tool: str, result: Result) -> set[str]:
    if tool == OURS:
        return {finding.split(":")[0] for finding in result.findings}
    return {kind for kind, _, words in SANITIZER_WORDS if re.search(words, "\n".join(result.findings))}


def sanitizer_tools(mutant: Mutant) -> list[str]:
    """Those that can give a finding that fits. A control takes all."""
    tools = (tool for kind, tool, _ in SANITIZER_WORDS if not mutant.operator or kind in mutant.operator.kinds)
    return list(dict.fromkeys(tools))


def execute(*command: str) -> Result:
    """`timeout` ends the tool's children too."""
    done = subprocess.run(["timeout", "-sKILL", str(SECONDS_MAX), *command], capture_output=True, check=False)
    output = done.stdout.decode(errors="replace") + (f"status {done.returncode}" if done.returncode else "")
    return Result(output, problem="timed out" if done.returncode == -9 else "")


def under_cudacheck(wrapper: Path, command: list[str], report: Path) -> Result:
    result = execute(str(wrapper), "--checks=all", "--exitcode=0", f"--report={report}", *command)
    records = [json.loads(line) for line in report.read_text().splitlines()]
    findings = (record for record in records if record["type"] == "finding" and record["severity"] != "note")
    result.findings = [f"{finding['kind']}: {finding['message']}" for finding in findings]
    if not result.findings and not any(record.get("contexts") for record in records):
        result.problem = result.problem or "saw no context"
    return result


def under_sanitizer(tool: str, command: list[str], log: Path) -> Result:
    flags = [f"--tool={tool}", *SANITIZER_FLAGS[tool], "--print-limit=20", "--show-backtrace=no", f"--log-file={log}"]
    result = execute("compute-sanitizer", *flags, *command)
    text = log.read_text(errors="replace")
    lines = re.findall(r"^=+ (?!COMPUTE-SANITIZER|.*SUMMARY|Target application returned)(\S.*)", text, re.MULTILINE)
    result.findings = list(dict.fromkeys(re.sub("0x[0-9a-f]+", "0x", line) for line in lines))
    if "SUMMARY" not in text:
        result.problem = result.problem or "did not finish"
    return result


def run(tool: str, mutant: Mutant, build: Path) -> Result:
    command = [str(build / "mutants" / mutant.subject), str(mutant.number)]
    if tool == NATIVE:
        return execute(*command)
    with tempfile.NamedTemporaryFile() as file:
        if tool == OURS:
            result = under_cudacheck(build / "cudacheck", command, Path(file.name))
        else:
            result = under_sanitizer(tool, command, Path(file.name))
    if re.search(REFUSALS, "\n".join(result.findings)):
        result.problem = "refused the device"
    return result
