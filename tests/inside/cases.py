"""cases.py LIBRARY PROGRAM SOURCE...: runs each case of these sources that the program has, as inside.h describes."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from named_cases import finish, place, run, runs_of  # noqa: E402

FOLDER = Path(__file__).parent
FINDS = r"// finds (?P<kind>\S+) (?P<space>\w+) (?P<op>\w+) in (?P<mark>\w+): (?P<words>.*)"


def lines_of(path):
    return [((path.name, number), text) for number, text in enumerate(path.read_text().splitlines(), 1)]


MARKS = {
    text.split("// here: ")[1]: at for path in FOLDER.glob("*.cu") for at, text in lines_of(path) if "// here: " in text
}


def cases_in(source):
    cases = {}
    for (file, number), text in lines_of(FOLDER / source):
        if named := re.match(r"CASE\((\w+)\)", text):
            case = cases[named[1]] = {}
        if found := re.search(FINDS, text):
            case.update(found.groupdict(), launch=(file, number + 1))
        if "// unchecked: " in text:
            case["unchecked"] = text.split("// unchecked: ")[1]
    return cases


def check_finding(case, findings):
    assert len(findings) == 1, f"{len(findings)} findings"
    [finding], [launch] = findings, findings[0]["launches"]
    access = finding.get("access", {})
    assert (finding["kind"], access.get("space"), access.get("op")) == (case["kind"], case["space"], case["op"]), access
    assert case["words"] in finding["message"], "other words"
    assert (finding["certain"], place(launch["stack"][0])) == (True, case["launch"]), "another launch"
    assert place(launch["location"]) == MARKS[case["mark"]], "another line"


def check(library, program, name, case, wrong):
    """Returns what is wrong, or None. What a mistake reads is not defined, so only its codes are compared."""
    plain, _ = run([program, name, str(wrong)])
    done, records = run([program, name, str(wrong)], LD_PRELOAD=library, CUDACHECK_CHECKS="memcheck")
    findings = [record for record in records if record["type"] == "finding" and record["severity"] != "note"]
    try:
        assert (plain.returncode, done.returncode) == (0, 0), f"statuses {plain.returncode} and {done.returncode}"
        kernels = records[-1]["coverage"]["kernels"]
        if "unchecked" in case:
            assert any(case["unchecked"] in kernel["reason"] for kernel in kernels["busiest"]), kernels
        else:
            assert kernels["checked"] and not kernels["unchecked"], kernels
        if wrong:
            assert re.findall("failed.*", done.stdout) == re.findall("failed.*", plain.stdout), "another code"
            check_finding(case, findings)
        else:
            assert (done.stdout, done.stderr, findings) == (plain.stdout, "", []), (
                f"{done.stdout!r}, not {plain.stdout!r}"
            )
            assert "failed: 0" in done.stdout, "it faulted"
    except (AssertionError, KeyError, ValueError, IndexError) as error:
        return f"{name} {wrong}: {error!r}\n{done.stderr}"
    return None


def check_all(library, program, sources, jobs):
    """Returns how many ran, and what went wrong. Runs that can fault take turns."""
    cases = {name: case for source in sources for name, case in cases_in(source).items()}
    runs = runs_of(program, cases, lambda case: "kind" in case)
    may_fault = [each for each in runs if each[2] and re.search("far_|null|fault", each[0])]
    with ThreadPoolExecutor(jobs) as pool:
        problems = list(
            pool.map(lambda each: check(library, program, *each), (each for each in runs if each not in may_fault))
        )
    problems += [check(library, program, *each) for each in may_fault]
    return len(runs), [problem for problem in problems if problem]


if __name__ == "__main__":
    finish(*check_all(sys.argv[1], sys.argv[2], sys.argv[3:], os.cpu_count()))
