"""Carries a run on in a new process, after a sticky error or a crash.

Each result goes into a journal. The process ends, which gives back all that it held on the GPU, and the wrapper starts
the command again. The new pytest hears the journal's results once more, silently, and then runs the rest. So the last
process has the whole run for its summary, its JUnit file and its cache.
"""

import warnings
from collections import defaultdict
from typing import Any, Dict, List, Optional, Set, Tuple

import pytest

from cudacheck.plugin import records, reports
from cudacheck.plugin.handover import Handover, tell_dependency
from cudacheck.plugin.judge import Judge
from cudacheck.plugin.terminal import Terminal
from cudacheck.plugin.unpatched import File, real

Entry = Dict[str, Any]

# What these would save of half a run would change which tests the next process selects.
SELECTORS = ("lfplugin", "nfplugin", "stepwiseplugin")


class Journal:
    def __init__(self, config: pytest.Config, judge: Judge) -> None:
        self._config = config
        self._judge = judge
        self._terminal = Terminal(config)
        self._restart = records.paths()[0] + records.RESTART
        self._file = File(records.paths()[0] + records.JOURNAL)
        self._earlier: List[Entry] = [real.loads(line) for line in self._file.lines_from(0).decode().splitlines()]
        self._state: Optional[Entry] = None  # of the handover, as the journal has it
        self._items: Dict[str, pytest.Item] = {}
        self._done: Set[pytest.Item] = set()
        self._is_recording = self._has_asked = self._is_leaving = False

    def _add(self, **entry: object) -> None:
        if self._is_recording:
            self._file.append(real.dumps(entry).encode() + b"\n")

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str, location: Tuple[str, Optional[int], str]) -> None:
        self._add(hook="logstart", nodeid=nodeid, location=location)

    @pytest.hookimpl(trylast=True)  # the others can change it, as for a failed subtest
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._is_recording:
            self._add(report=self._config.hook.pytest_report_to_serializable(config=self._config, report=report))
            state = self._handover.state()
            if state != self._state:
                self._state = state
                self._add(state=state)

    def pytest_runtest_logfinish(self, nodeid: str, location: Tuple[str, Optional[int], str]) -> None:
        self._add(hook="logfinish", nodeid=nodeid, location=location)

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, nodeid: str) -> None:
        it = warning_message
        self._add(warning=[it.category.__name__, str(it.message), it.filename, it.lineno], nodeid=nodeid)

    def _replay(self, entry: Entry) -> None:
        hook = self._config.hook
        if "hook" in entry:
            getattr(hook, f"pytest_runtest_{entry['hook']}")(nodeid=entry["nodeid"], location=tuple(entry["location"]))
        elif "report" in entry:
            report = hook.pytest_report_from_serializable(config=self._config, data=entry["report"])
            report.location = tuple(report.location)
            if isinstance(report.longrepr, list):
                report.longrepr = tuple(report.longrepr)
            if report.nodeid in self._items:
                tell_dependency(self._items[report.nodeid], report)
            hook.pytest_runtest_logreport(report=report)
        elif "warning" in entry:
            name, text, file, line = entry["warning"]
            category = type(name, (Warning,), {})
            reports.warn(self._config, entry["nodeid"], category(text), file, line)

    def _report_crash(self, item: pytest.Item) -> None:
        """If the last test did not finish, this does it."""
        last = self._earlier[max(index for index, entry in enumerate(self._earlier) if "test" in entry) :]
        if "left" in last[-1] or [entry["hook"] for entry in last if "hook" in entry][-1:] == ["logfinish"]:
            return
        report = next((entry["report"] for entry in reversed(last) if "report" in entry), None)
        for owed in reports.after_crash(item.nodeid, item.location, report, self._judge.text_after_crash(item.nodeid)):
            item.ihook.pytest_runtest_logreport(report=owed)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        self._handover = Handover(self._config)
        self._state = next((entry["state"] for entry in reversed(self._earlier) if "state" in entry), None)
        if self._state:
            self._handover.take(self._state)
        if self._earlier:
            self._terminal.mute()

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> None:
        """A new process keeps the order of the first, which can have been a random one."""
        collected = [item.nodeid for item in session.items]
        if not self._earlier:
            self._is_recording = True
            self._add(order=collected)
            return
        order = self._earlier[0]["order"]
        if sorted(collected) != sorted(order):
            self._replay_all()
            example = min(set(collected) ^ set(order), default=order[0])
            raise session.Interrupted(f"cudacheck cannot go on: the new process collected other tests, see {example}")
        items = defaultdict(list)
        for item in session.items:
            items[item.nodeid].append(item)
        session.items[:] = [items[nodeid].pop() for nodeid in order]
        self._items = {item.nodeid: item for item in session.items}
        self._done = set(session.items[: sum("test" in entry for entry in self._earlier)])

    def _replay_all(self) -> None:
        for entry in self._earlier:
            self._replay(entry)
        self._terminal.unmute()
        self._is_recording = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Optional[bool]:
        if self._done and item is item.session.items[0]:  # any sooner, pytest would take failures for collection's
            self._replay_all()
            self._report_crash(item.session.items[len(self._done) - 1])
        if self._judge.needs_new_process and not self._is_leaving:
            self._leave()
        if self._is_leaving or item in self._done:
            return True
        self._add(test=item.nodeid)
        if not self._has_asked:  # only now, so that each new process gets at least one test further
            open(self._restart, "w").close()
            self._has_asked = True
        return None

    def _leave(self) -> None:
        """The session ends as usual, so that all cleans up after itself, but with the remaining tests left out."""
        self._add(left=True)
        self._is_leaving, self._is_recording = True, False
        self._terminal.mute()
        for plugin in filter(None, map(self._config.pluginmanager.get_plugin, SELECTORS)):
            self._config.pluginmanager.unregister(plugin)

    def pytest_terminal_summary(self) -> None:
        if self._is_recording:
            self._judge.note_summary()

    @pytest.hookimpl(tryfirst=True)
    def pytest_internalerror(self) -> None:
        self._terminal.unmute()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        self._handover.finish()
        if not self._is_leaving:
            self._terminal.unmute()
            if self._has_asked:
                real.unlink(self._restart)
