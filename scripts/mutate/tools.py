"""Runs mutants natively, under cudacheck, or under one of compute-sanitizer's tools."""

import json
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from operators import Mutant

NATIVE, OURS = "native", "cudacheck"
START_SECONDS, MUTANT_SECONDS = 25, 2
SANITIZER_FLAGS = {
    "memcheck": ["--padding=512", "--track-stream-ordered-races=all", "--destroy-on-device-error=kernel"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
# How compute-sanitizer words each of our kinds, and which of its tools looks for it.
SANITIZER_WORDS = [
    ("overrun", "memcheck", r"Invalid __\w+__|[Oo]ut.of.(bounds|range)|Invalid range"),
    ("stream-race", "memcheck", r"(Use|Free)-before-alloc|Use-after-free"),
    ("api-error", "memcheck", r"Program hit"),
    ("shared-race", "racecheck", r"Race reported|hazard detected"),
    ("uninitialized", "initcheck", r"Uninitialized|[Hh]ost API uninitialized"),
    ("barrier", "synccheck", r"Barrier error"),
]
CHATTER = r"COMPUTE-SANITIZER|\w+ SUMMARY|Target application returned|Error: process didn't terminate"
REFUSALS = r"ErrorDevicesUnavailable|ErrorNoDevice|ErrorInsufficientDriver|not supported|Internal Sanitizer Error"


@dataclass
class Programs:
    wrapper: Path
    mutants: Path


@dataclass
class Result:
    output: str = ""
    findings: list[str] = field(default_factory=list)  # the first words of each; ours begin with their kind
    problem: str = ""  # why the run says nothing about the mutant


def kinds_found(tool: str, result: Result) -> set[str]:
    if tool == OURS:
        return {finding.split(":")[0] for finding in result.findings}
    return {kind for kind, _, words in SANITIZER_WORDS if re.search(words, "\n".join(result.findings))}


def sanitizer_tools(mutant: Mutant) -> list[str]:
    """Those that can give a finding that fits. A control takes all."""
    tools = (tool for kind, tool, _ in SANITIZER_WORDS if not mutant.operator or kind in mutant.operator.kinds)
    return list(dict.fromkeys(tools))


@dataclass
class Process:
    """What one run of main.cu gave."""

    output: str
    status: int
    findings: list[tuple[str, str]] = field(default_factory=list)  # the first words of each, and its whole text
    is_complete: bool = True  # the tool has said all that it found


def execute(command: list[str], mutants: list[Mutant]) -> Process:
    """`timeout` ends the tool's children too."""
    seconds = START_SECONDS + MUTANT_SECONDS * len(mutants)
    command = ["timeout", "-sKILL", str(seconds), *command, *(mutant.symbol for mutant in mutants)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    return Process(done.stdout, done.returncode)


def under_cudacheck(programs: Programs, mutants: list[Mutant], report: Path) -> Process:
    process = execute([str(programs.wrapper), "--checks=all", f"--report={report}", str(programs.mutants)], mutants)
    records = [json.loads(line) for line in report.read_text().splitlines()]
    findings = (record for record in records if record["type"] == "finding" and record["severity"] != "note")
    process.findings = [
        (f"{finding['kind']}: {finding['message']}", json.dumps(finding.get("launches", finding)))
        for finding in findings
    ]
    process.is_complete = bool(records)
    return process


def under_sanitizer(tool: str, programs: Programs, mutants: list[Mutant], log: Path) -> Process:
    flags = [f"--tool={tool}", *SANITIZER_FLAGS[tool], "--print-limit=0", f"--log-file={log}"]
    process = execute(["compute-sanitizer", *flags, str(programs.mutants)], mutants)
    text = log.read_text(errors="replace")
    for message in re.split(r"^=+ (?=\S)", text, flags=re.MULTILINE)[1:]:
        words = re.sub(r"0x[0-9a-f]+|\(\d+,\d+,\d+\)|\s*=+\s+", " ", "\n".join(message.split("\n")[:2]))
        if not re.match(CHATTER, words):
            process.findings.append((words, message))
    process.is_complete = "SUMMARY" in text
    return process


def start(tool: str, programs: Programs, mutants: list[Mutant]) -> Process:
    if tool == NATIVE:
        return execute([str(programs.mutants)], mutants)
    with tempfile.NamedTemporaryFile() as file:
        if tool == OURS:
            return under_cudacheck(programs, mutants, Path(file.name))
        return under_sanitizer(tool, programs, mutants, Path(file.name))


def problem_of(process: Process) -> str:
    if process.status == -signal.SIGKILL:
        return "timed out"
    if any(re.search(REFUSALS, words) for words, _ in process.findings):
        return "refused the device"
    return "" if process.is_complete and "begin " in process.output else "did not run"


def run(tool: str, programs: Programs, mutants: list[Mutant]) -> dict[Mutant, Result]:
    """Runs them in one process, and gives the results of those that it came to, of which there is at least one.

    A finding belongs to the mutant that it names, or else to the one that ended the process. If there is none, it
    could be that of any."""
    process = start(tool, programs, mutants)
    outputs = re.split(r"^begin \w+\n", process.output, flags=re.MULTILINE)[1:] or [""]
    results = {
        mutant: Result(output, problem=problem_of(process)) for mutant, output in zip(mutants, outputs, strict=False)
    }
    by_symbol = {mutant.symbol: result for mutant, result in results.items()}
    last = [*results.values()][-1]
    suspects = [*results.values()] if last.output.endswith("end\n") else [last]
    for words, text in process.findings:
        named = re.search(r"mutant_[a-z_]+\d+", text)
        owners = [by_symbol[named[0]]] if named and named[0] in by_symbol else suspects
        for result in owners:
            if len(owners) > 1 and kinds_found(tool, Result(findings=[words])):
                result.problem = result.problem or f"a finding names no mutant: {words}"
            elif words not in result.findings:
                result.findings.append(words)
    return results
