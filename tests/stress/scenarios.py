"""scenarios.py LIBRARY PROGRAM NAME=SIZE...: runs those scenarios under all checks, with their mistakes and without."""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from named_cases import finish, place, run  # noqa: E402

KINDS = ["barrier", "nan", "overrun", "shared-race", "stream-race", "uninitialized"]

# These leave their allocations to the context's end, and make their mistakes in two contexts.
ENDS_CONTEXTS = ("resets", "contexts")

# The reasons for what a busy GPU or a documented bound leaves unchecked.
SECOND_STREAM = "a second stream used them while the first was busy"
EXPECTED_GAPS = (
    SECOND_STREAM,
    "a call of another thread was using their pages",
    "other work could have used their memory before cudacheck's kernel ran",
    "the GPU was too busy to fill them at once",
    "one allocation had more than 2048 uses",
    "only the last 64 equal launches",
    "only the last 65,536 operations",
)


def marked(mark):
    return {
        (path.name, number)
        for path in Path(__file__).parent.glob("*.cu")
        for number, text in enumerate(path.read_text().splitlines(), 1)
        if text.endswith(f"// {mark}")
    }


@dataclass
class Run:
    output: list
    figures: dict  # a value for each size
    stderr: str
    findings: list
    summaries: list

    @property
    def gaps(self):
        return [gap for summary in self.summaries for gap in summary["coverage"]["unchecked"]]

    def launches(self, which):
        return sum(summary["coverage"].get("kernels", {}).get(which, 0) for summary in self.summaries)


def start(program, name, wrong, size, library=None, **variables):
    if library:
        variables = {"LD_PRELOAD": str(library), "CUDACHECK_CHECKS": "all", **variables}
    done, records = run([program, name, str(wrong), *str(size).split()], **variables)
    assert done.returncode == 0, f"status {done.returncode}\n{done.stdout}{done.stderr}"
    lines = done.stdout.splitlines()
    findings = [record for record in records if record["type"] == "finding" and record["severity"] != "note"]
    figures = {}
    for _, figure, value in (line.split() for line in lines if line.startswith("#")):
        figures.setdefault(figure, []).append(float(value))
    return Run(
        [line for line in lines if not line.startswith("#")],
        figures,
        done.stderr,
        [finding for finding in findings if finding["kind"] != "leak" or name not in ENDS_CONTEXTS],
        [record for record in records if record["type"] == "summary"],
    )


def check_coverage(name, checked):
    coverage = [summary["coverage"] for summary in checked.summaries]
    assert checked.launches("checked"), coverage
    if name.startswith("full"):
        assert any("memory" in gap["reason"] for gap in checked.gaps), f"the checks lacked no memory: {coverage}"
    else:
        gaps = [gap for gap in checked.gaps if not gap["reason"].startswith(EXPECTED_GAPS)]
        assert not checked.launches("unchecked") and not gaps, coverage


def check_healthy(native, checked):
    assert checked.output == native.output, f"{checked.output}, not {native.output}"
    assert not checked.findings, checked.stderr


def check_twins_are_unloaded(native, checked):
    """Only the fake driver counts modules. A few twins belong to the program's own kernels."""
    assert checked.figures.get("modules", [0])[0] <= native.figures.get("modules", [0])[0] + 8, checked.figures


def check_place(finding, launch_mark, lines):
    if finding["kind"] == "stream-race":
        assert place(finding["stack"][0]) in marked(launch_mark), finding
        return
    [launch] = finding["launches"]
    assert finding["certain"] and place(launch["stack"][0]) in marked(launch_mark), finding
    assert place(launch["location"]) in lines, finding


def check_mistakes(name, checked):
    """Another thread's kernel that loads a pointer can cost the unwritten array its shadow."""
    in_module = name.startswith("modules")
    kinds = sorted(finding["kind"] for finding in checked.findings)
    if "threads" in name and "uninitialized" not in kinds and SECOND_STREAM in str(checked.gaps):
        kinds.append("uninitialized")
    assert kinds == (["overrun"] if in_module else KINDS), checked.stderr
    for finding in checked.findings:
        kind = "module" if in_module else finding["kind"]
        check_place(finding, f"launch: {kind}", {("module.cu", 1)} if in_module else marked(f"inside: {kind}"))
        count = sum(summary.get("counts", {}).get(finding["id"], 0) for summary in checked.summaries)
        assert count == 1 + (name in ENDS_CONTEXTS), f"{kind} was counted {count} times"


def check(library, program, name, size):
    native, healthy = start(program, name, 0, size), start(program, name, 0, size, library)
    check_healthy(native, healthy)
    check_coverage(name, healthy)
    if name.startswith("modules"):
        check_twins_are_unloaded(native, healthy)
    check_mistakes(name, start(program, name, 1, size, library))


def check_processes(library, program, count, cache, **variables):
    """They start together with one cache of compiled code, and every other one has the mistakes."""
    native = start(program, "threads", 0, 2)
    variables["CUDA_CACHE_PATH"] = str(cache)
    with ThreadPoolExecutor(count) as pool:
        runs = list(pool.map(lambda i: start(program, "threads", i % 2, 2, library, **variables), range(count)))
    for healthy in runs[::2]:
        check_healthy(native, healthy)
        check_coverage("threads", healthy)
    for wrong in runs[1::2]:
        check_mistakes("threads", wrong)


def problem_with(library, program, name, size):
    try:
        if name == "processes":
            with tempfile.TemporaryDirectory() as cache:
                check_processes(library, program, int(size), cache)
        else:
            check(library, program, name, size)
    except AssertionError as error:
        return f"{name}: {error}"
    return None


if __name__ == "__main__":
    problems = [problem_with(*sys.argv[1:3], *each.split("=")) for each in sys.argv[3:]]
    finish(len(problems), [problem for problem in problems if problem])
