"""Waits for the GPU after each phase of a test, and gives that test its findings."""

from typing import Any, Generator, List, Optional, Set

import pytest

from cudacheck.plugin import reports
from cudacheck.plugin.gpu import Gpu, State
from cudacheck.plugin.reader import Reader
from cudacheck.plugin.records import ACCEPTED, SHOWN, Record, Records
from cudacheck.plugin.rules import Rules
from cudacheck.plugin.unpatched import real

Around = Generator[None, Any, None]

# Under `--dist each` all workers run each test, so its name does not tell whose child a process is.
SHARES_TESTS = "cudacheck_shares_tests"

LOST_EARLY = "cudacheck: this test ran after a sticky error in an import, and most likely failed because of that"

STILL_BUSY = (
    "the GPU is still busy with this test's work, so a fault of that can come to light in a later test; "
    "CUDACHECK_SYNC_LIMIT sets how long to wait"
)


class CudacheckWarning(UserWarning):
    pass


def failure(message: str) -> "pytest.ExceptionInfo[BaseException]":
    try:
        raise pytest.fail.Exception(message, pytrace=False)
    except pytest.fail.Exception:
        return pytest.ExceptionInfo.from_current()


def excuses_findings(item: pytest.Item, report: pytest.TestReport) -> bool:
    """An xfail that names its exception is about something else."""
    is_xfail = report.skipped and hasattr(report, "wasxfail")
    return is_xfail and not any(marker.kwargs.get("raises") for marker in item.iter_markers("xfail"))


class Judge:
    def __init__(self, config: pytest.Config, warnings_fail: bool) -> None:
        self._config = config
        self._warnings_fail = warnings_fail
        self._is_worker = hasattr(config, "workerinput")
        self._shares_tests = getattr(config, "workerinput", {}).get(SHARES_TESTS, False)
        self._pid = real.getpid()
        self._gpu = Gpu()
        self._records = Records()
        self._reader = Reader(str(config.invocation_params.dir))
        self._rules = Rules(self._reader)
        self._state = State.IDLE
        self._item: Optional[pytest.Item] = None
        self._item_failing: List[Record] = []
        self._tests_begun: Set[str] = set()
        self._phase_has_ended = False
        self._was_lost = False  # before the phase began
        self._was_lost_early = False  # before the first test, as it would be in a new process too

    @property
    def needs_new_process(self) -> bool:
        return self._state == State.LOST and not self._was_lost_early

    def _warn(self, item: pytest.Item, text: str) -> None:
        reports.warn(self._config, item.nodeid, CudacheckWarning(text), str(item.path), (item.location[1] or 0) + 1)

    def _failing(self, item: pytest.Item, records: List[Record]) -> List[Record]:
        """Deals with all others."""
        failing = []
        for record in records:
            if self._rules.accept(record) or record.fields["type"] == "suppressed":
                self._records.judge([record], ACCEPTED)
            elif record.fields["severity"] == "warning" and not self._warnings_fail:
                if real.getpid() == self._pid:  # a fork's warnings never reach the summary, so the wrapper shows them
                    self._warn(item, self._text_of(record))
                    self._records.judge([record], SHOWN)
            else:
                failing.append(record)
        return failing

    def _is_ours(self, record: Record) -> bool:
        """Among workers, only the name that a process has inherited tells whose child it is."""
        return record.is_own or not self._is_worker or (record.test in self._tests_begun and not self._shares_tests)

    def _text_of(self, record: Record) -> str:
        if record.is_own or not self._item or record.test == self._item.nodeid:
            return self._reader.text(record)
        unnamed = record._replace(fields={**record.fields, "test": None, "earlier_test": None})
        started = f"that has run since {record.test}" if record.test else "that was started outside any test"
        return f"{self._reader.text(unnamed)}\n  reported during this test, by a process {started}"

    def _text(self, records: List[Record]) -> str:
        return "\n".join(map(self._text_of, records))

    def note_summary(self) -> None:
        """Until pytest has printed its summary, the wrapper shows all findings itself."""
        self._records.note_summary()

    def text_after_crash(self, test: str) -> str:
        records = [record for record in self._records.take_left_by(test) if record.fields["type"] != "suppressed"]
        self._records.judge(records, SHOWN)
        return self._text(records)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Around:
        """An import's findings are left to the wrapper, unless no test could run after them."""
        report = (yield).get_result()
        self._state = self._gpu.wait()
        self._was_lost_early = self._state == State.LOST
        found = self._records.take(self._is_ours)
        if found and self._was_lost_early:
            own = f"\n\n{report.longrepr}" if report.failed else ""
            report.outcome, report.longrepr = "failed", self._text(found) + own
            self._records.judge(found, SHOWN)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Around:
        """A test that ran in a fork, as under pytest-forked, has answered for its findings there."""
        yield
        if item is not self._item:
            self._records.take(self._is_ours)

    def _around_phase(self) -> Around:
        self._was_lost = self._state == State.LOST
        outcome = yield
        self._phase_has_ended = True
        if outcome.excinfo and issubclass(outcome.excinfo[0], KeyboardInterrupt):
            return
        try:
            self._state = self._gpu.wait()
        except BaseException as error:  # from the handler of a signal, such as that of a time limit
            if not hasattr(outcome, "force_exception"):
                raise
            outcome.force_exception(error)

    @pytest.hookimpl(hookwrapper=True, trylast=True, specname="pytest_runtest_setup")
    def pytest_runtest_setup_around(self, item: pytest.Item) -> Around:
        if item is not self._item:  # in a rerun the library takes findings for repeats, so the earlier ones stand
            self._item, self._item_failing, self._rules = item, [], Rules(self._reader)
            self._tests_begun.add(item.nodeid)
        yield from self._around_phase()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._rules.read_markers(item)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Around:
        yield from self._around_phase()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Around:
        yield from self._around_phase()
        if self.needs_new_process:  # no later test will need these fixtures
            try:
                item.session._setupstate.teardown_exact(None)
            except (Exception, pytest.fail.Exception) as error:
                self._warn_of_teardown(item, error)

    def _warn_of_teardown(self, item: pytest.Item, error: BaseException) -> None:
        self._warn(item, f"a teardown failed after the sticky error, most likely because of it: {error!r}")

    def _failing_in_phase(self, item: pytest.Item, call: "pytest.CallInfo[None]") -> List[Record]:
        failing = self._failing(item, self._records.take(self._is_ours))
        self._item_failing = failing or self._item_failing
        return self._item_failing if call.when == "call" or (call.when == "setup" and call.excinfo) else failing

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: "pytest.CallInfo[None]") -> Around:
        if not self._phase_has_ended:  # it is a subtest's, and the whole test will answer for those
            yield
            return
        self._phase_has_ended = False
        failing = self._failing_in_phase(item, call)
        message = self._text(failing)
        if self._state == State.STILL_BUSY:
            self._warn(item, STILL_BUSY)
        if call.excinfo and not failing and call.when == "teardown" and self._was_lost:
            self._warn_of_teardown(item, call.excinfo.value)
            call.excinfo = None
        own = call.excinfo
        if not own and not failing and call.when == "call":
            message = "\n".join(f"cudacheck: no finding matched expect={rule!r}" for rule in self._rules.unmet)
        if message and not own:
            call.excinfo = failure(message)  # for xfail, --pdb and their like
        given = call.excinfo

        report = (yield).get_result()
        has_own_failure = report.failed and (own or call.excinfo is not given)  # as unittest's come
        if failing and excuses_findings(item, report):
            self._warn(item, f"this test is expected to fail, and has a finding:\n{message}")
            self._records.judge(failing, ACCEPTED)
        elif failing or (message and report.failed and not has_own_failure):
            reports.fail(report, message, report.longrepr if has_own_failure else None)
            self._records.judge(failing, SHOWN)
        elif report.failed and self._was_lost_early:
            reports.fail(report, LOST_EARLY, report.longrepr)
