"""Makes pytest's reports: of a failure whose message is a finding, and of a warning."""

import warnings
from typing import Any, List, Optional, Sequence

import pytest
from _pytest._code.code import ExceptionChainRepr, ReprEntry, ReprFileLocation, ReprTraceback


def fail(report: pytest.TestReport, message: str, own_failure: object = None) -> None:
    """The message is also what the short summary and JUnit show."""
    path, line, _ = report.location
    entry = ReprEntry(message.split("\n"), None, None, None, "value")
    place = ReprFileLocation(path, (line or 0) + 1, message)
    shown = ExceptionChainRepr([(ReprTraceback([entry], None, "value"), place, None)])
    if own_failure:
        shown.addsection("The test's own failure", str(own_failure))
    report.outcome, report.longrepr = "failed", shown
    vars(report).pop("wasxfail", None)


def after_crash(test: str, location: Sequence[Any], last: Optional[Any], findings: str) -> List[pytest.TestReport]:
    """Those that a test still owes. `last` is the last one that it has given, serialized."""
    phases: List[Any] = ["teardown"]
    if not last:
        phases = ["setup", "teardown"]
    elif (last["when"], last["outcome"]) == ("setup", "passed"):
        phases = ["call", "teardown"]
    place = (location[0], location[1], location[2])
    reports = [pytest.TestReport(test, place, {}, "passed", None, when) for when in phases]
    fail(reports[0], f"{findings}\ncudacheck: the process ended during this test".lstrip())
    return reports


def warn(config: pytest.Config, test: str, warning: Warning, file: str, line: int) -> None:
    """It goes straight to the summary. A filter that makes errors of Python's warnings is not about these."""
    message = warnings.WarningMessage(warning, type(warning), file, line)
    config.hook.pytest_warning_recorded.call_historic(
        kwargs={"warning_message": message, "when": "runtest", "nodeid": test, "location": None}
    )
