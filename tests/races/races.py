"""races.py LIBRARY PROGRAM [NAME=VALUE...]: runs each case that the program has, as races.h describes."""

import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from named_cases import finish, place, run, runs_of  # noqa: E402


def read_cases():
    cases = {}
    for path in Path(__file__).parent.glob("*.cu"):
        for number, text in enumerate(path.read_text().splitlines(), 1):
            if named := re.match(r"CASE\((\w+)\)", text):
                case = cases[named[1]] = {}
            if text.endswith("// earlier"):
                case["earlier"] = (path.name, number)
            if "// later: " in text:
                case.update(later=(path.name, number), words=text.split("// later: ")[1])
    return cases


def first_place(holder):
    return place((holder.get("stack") or [{}])[0])


def check(library, program, options, name, case, wrong):
    """Returns what is wrong, or None."""
    command = [program, name, str(wrong)]
    done, records = run(command, **{"LD_PRELOAD": library, "CUDACHECK_CHECKS": "streamcheck", **options})
    findings = [record for record in records if record["type"] == "finding" and record["severity"] == "error"]
    try:
        assert (done.returncode, done.stdout[-12:]) == (0, "ends with 0\n"), f"status {done.returncode}: {done.stdout}"
        if not wrong:
            assert (done.stdout, done.stderr, findings) == (run(command)[0].stdout, "", []), done.stdout
            return None
        assert [finding["kind"] for finding in findings] == ["stream-race"]
        [other] = (related for related in findings[0]["related"] if related["role"] == "conflicts")
        assert (first_place(other), first_place(findings[0])) == (case["earlier"], case["later"]), "other lines"
        assert case["words"] in done.stderr, "other words"
    except (AssertionError, KeyError, ValueError) as error:
        return f"{name} {wrong}: {error!r}\n{done.stderr}"
    return None


def check_all(library, program, jobs, **options):
    """Returns how many ran, and what went wrong."""
    runs = runs_of(program, read_cases(), bool)
    with ThreadPoolExecutor(jobs) as pool:
        problems = pool.map(lambda each: check(library, program, options, *each), runs)
    return len(runs), [problem for problem in problems if problem]


if __name__ == "__main__":
    finish(*check_all(*sys.argv[1:3], os.cpu_count(), **dict(word.split("=") for word in sys.argv[3:])))
