"""races.py LIBRARY PROGRAM [NAME=VALUE...]: runs each case that the program has, as races.h describes."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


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


def run(command, **variables):
    with tempfile.NamedTemporaryFile() as report:
        env = {**os.environ, **variables, "CUDACHECK_REPORT": report.name}
        done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
        return done, [json.loads(line) for line in report]


def place(holder):
    frame = (holder.get("stack") or [{}])[0]
    return Path(frame.get("file", "")).name, frame.get("line")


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
        assert (place(other), place(findings[0])) == (case["earlier"], case["later"]), "other lines"
        assert case["words"] in done.stderr, "other words"
    except (AssertionError, KeyError, ValueError) as error:
        return f"{name} {wrong}: {error!r}\n{done.stderr}"
    return None


def check_all(library, program, jobs, **options):
    """Returns how many ran, and what went wrong."""
    content = Path(program).read_bytes()
    runs = [
        (name, case, wrong)
        for name, case in read_cases().items()
        for wrong in range(1 + bool(case))
        if name.encode() + b"\0" in content
    ]
    with ThreadPoolExecutor(jobs) as pool:
        problems = pool.map(lambda each: check(library, program, options, *each), runs)
    return len(runs), [problem for problem in problems if problem]


if __name__ == "__main__":
    count, problems = check_all(*sys.argv[1:3], os.cpu_count(), **dict(word.split("=") for word in sys.argv[3:]))
    print(*problems, f"{count - len(problems)} of {count} passed", sep="\n")
    sys.exit(bool(problems) or not count)
