"""cases.py LIBRARY PROGRAM SOURCE...: runs each case of these sources that the program has, as inside.h describes."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from subprocess import TimeoutExpired

sys.path.append(str(Path(__file__).parents[1]))
from named_cases import finish, place, run, runs_of  # noqa: E402

FOLDER = Path(__file__).parent
FINDS = (
    r"// finds (?P<kind>\S+)(?: (?P<space>\w+) (?P<ops>[\w|]+)(?: of (?P<size>\d+))?)?"
    r" in (?P<mark>\w+)(?: and (?P<other>\w+))?: (?P<words>.*)"
)
TOGETHER = "memcheck,initcheck,racecheck,synccheck,nancheck,streamcheck"


def lines_of(path):
    return [((path.name, number), text) for number, text in enumerate(path.read_text().splitlines(), 1)]


MARKS = {
    text.split("// here: ")[1]: at for path in FOLDER.glob("*.cu") for at, text in lines_of(path) if "// here: " in text
}


def cases_in(source):
    cases, checks = {}, ["memcheck"]
    for (file, number), text in lines_of(FOLDER / source):
        if text.startswith("// check: "):
            checks = [text.split()[-1], TOGETHER]
        if named := re.match(r"CASE\((\w+)\)", text):
            case = cases[named[1]] = {"checks": checks}
        if "// finds " in text:
            case.update(re.search(FINDS, text).groupdict(), launch=(file, number + 1))
        if said := re.search("// (unchecked|gap|with): (.*)", text):
            case[said[1]] = said[2]
    return cases


def check_access(case, access):
    if not case["space"]:
        assert access is None, access
        return
    assert access["space"] == case["space"] and access["op"] in case["ops"].split("|"), access
    assert not case["size"] or access["size"] == int(case["size"]), access


def check_lines(case, finding):
    location = finding["launches"][0]["location"]
    if not case["other"]:
        assert place(location) == MARKS[case["mark"]], "another line"
        return
    [other] = (related["location"] for related in finding["related"] if related["role"] == "conflicts")
    assert {place(location), place(other)} == {MARKS[case["mark"]], MARKS[case["other"]]}, "other lines"
    assert location["block"] == other["block"] and location["thread"] != other["thread"], "other threads"


def check_finding(case, findings):
    assert len(findings) == 1, f"{len(findings)} findings"
    [finding], [launch] = findings, findings[0]["launches"]
    severity = "warning" if case["kind"] == "nan" else "error"
    assert (finding["kind"], finding["severity"]) == (case["kind"], severity), "another kind or severity"
    assert case["words"] in finding["message"], "other words"
    assert (finding["certain"], place(launch["stack"][0])) == (True, case["launch"]), "another launch"
    check_access(case, finding.get("access"))
    check_lines(case, finding)


def check_coverage(case, coverage):
    kernels = coverage["kernels"]
    if "gap" in case:
        assert any(case["gap"] in gap["reason"] for gap in coverage["unchecked"] + kernels["busiest"]), coverage
    elif "unchecked" in case:
        assert any(case["unchecked"] in kernel["reason"] for kernel in kernels["busiest"]), kernels
    else:
        assert kernels["checked"] and not kernels["unchecked"], kernels


def check_run(case, wrong, plain, done, records):
    """What a mistake reads is not defined, so only its codes are compared. A wrong mask can fault or not."""
    findings = [record for record in records if record["type"] == "finding" and record["severity"] != "note"]
    assert (plain.returncode, done.returncode) == (0, 0), f"statuses {plain.returncode} and {done.returncode}"
    check_coverage(case, records[-1]["coverage"])
    if wrong:
        codes = re.findall("failed.*", done.stdout), re.findall("failed.*", plain.stdout)
        assert codes[0] == codes[1] or "mask" in case["words"] or "leaves out" in case["words"], "another code"
        check_finding(case, findings)
    else:
        assert (done.stdout, done.stderr, findings) == (plain.stdout, "", []), f"{done.stdout!r}, not {plain.stdout!r}"
        assert "failed: 0" in done.stdout, "it faulted"


def check(library, program, name, case, wrong):
    """Returns what is wrong, or None."""
    command = [program, name, str(wrong)]
    options = dict(f"CUDACHECK_{option}".split("=") for option in case.get("with", "").split())
    try:
        checks = "no check"
        plain, _ = run(command)
        for checks in case["checks"]:
            done, records = run(command, LD_PRELOAD=library, CUDACHECK_CHECKS=checks, **options)
            check_run(case, wrong, plain, done, records)
    except TimeoutExpired:
        return f"{name} {wrong} under {checks}: it did not end"
    except (AssertionError, KeyError, ValueError, IndexError, TypeError) as error:
        return f"{name} {wrong} under {checks}: {error!r}\n{done.stderr}"
    return None


def check_all(library, program, sources, jobs):
    """Returns how many ran, and what went wrong. Runs that can fault take turns."""
    cases = {name: case for source in sources for name, case in cases_in(source).items()}
    runs = runs_of(program, cases, lambda case: "kind" in case)
    may_fault = [each for each in runs if each[2] and re.search("far_|null|fault|mask", each[0])]
    with ThreadPoolExecutor(jobs) as pool:
        problems = list(
            pool.map(lambda each: check(library, program, *each), (each for each in runs if each not in may_fault))
        )
    problems += [check(library, program, *each) for each in may_fault]
    return len(runs), [problem for problem in problems if problem]


if __name__ == "__main__":
    finish(*check_all(sys.argv[1], sys.argv[2], sys.argv[3:], os.cpu_count()))
