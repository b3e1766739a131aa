"""Gives a worker of xdist a new process after a sticky error, and after a crash that came with a finding.

xdist itself replaces only a worker that has crashed. That is allowed a few times, runs the test again under some
schedulers, and trips them when two come close together. So here the worker finishes as it would at the end of a run,
and the controller puts a new process behind the same node. The scheduler never learns of it, and the worker keeps its
name.
"""

import contextlib
import functools
import threading
from typing import Any, Callable, Dict, List, Optional

import pytest

from cudacheck.plugin import reports
from cudacheck.plugin.judge import SHARES_TESTS, Around, Judge

LEFT = "cudacheck_left"
SECONDS_TO_EXIT = 30


class Worker:
    def __init__(self, config: pytest.Config, judge: Judge) -> None:
        self._output = config.workeroutput  # type: ignore[attr-defined]
        self._judge = judge

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: Optional[pytest.Item]) -> Around:
        yield
        if self._judge.needs_new_process and nextitem and not (item.session.shouldstop or item.session.shouldfail):
            self._output[LEFT] = True
            item.session.shouldstop = LEFT

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self) -> None:
        if self._output.get(LEFT):  # not every xdist heeds shouldstop
            pytest.exit(LEFT, returncode=0)


class Switchboard:
    """Stands between a node and its process, and knows which commands a new process would still owe."""

    def __init__(self, node: Any, session: Any, judge: Judge) -> None:
        self._node, self._session, self._judge = node, session, judge
        self._lock = threading.RLock()
        self._send, self._deliver = node.sendcommand, node.process_from_remote
        self._process = 0  # counts them
        self._is_connected = True
        self._collection: List[str] = []
        self._tests: List[int] = []
        self._others: Dict[str, Dict[str, Any]] = {}  # a steal and a shutdown
        self._running: Dict[str, Any] = {}  # the nodeid and location of a test, and the data of its last report
        node.sendcommand = self._command
        node.process_from_remote = functools.partial(self._event, 0)

    def _command(self, name: str, **arguments: Any) -> None:
        with self._lock:
            if name.startswith("runtests"):
                self._tests += arguments.get("indices", range(len(self._collection)))
            else:
                self._others[name] = arguments
            if self._is_connected:
                with contextlib.suppress(OSError):  # the process has crashed, and its end is on the way
                    self._send(name, **arguments)

    def _event(self, process: int, event: Any) -> None:
        """execnet calls this from a thread of its own. An event that is no tuple marks the end."""
        name, arguments = event if isinstance(event, tuple) else ("end", {})
        with self._lock:
            if process != self._process:
                return
            if name == "workerfinished" and arguments["workeroutput"].get(LEFT):
                self._disconnect(functools.partial(self._after_leaving, arguments["workeroutput"]))
            elif name == "end" and self._running:
                self._disconnect(functools.partial(self._after_crash, event))
            elif self._is_connected or name in ("end", "internal_error", "workerfinished"):
                self._note(name, arguments)
                self._deliver(event)
            elif name == "collectionfinish":
                self._connect(list(arguments["ids"]))

    def _note(self, name: str, arguments: Dict[str, Any]) -> None:
        if name == "collectionfinish":
            self._collection = list(arguments["ids"])
        elif name == "logstart":
            self._running = dict(arguments)
        elif name == "testreport" and self._running:
            self._running["data"] = dict(arguments["data"])
        elif name == "runtest_protocol_complete":
            self._tests.remove(arguments["item_index"])
            self._running = {}
        elif name == "workerfinished":
            self._running = {}
        elif name == "unscheduled":
            self._others.pop("steal", None)
            for index in arguments["indices"]:
                self._tests.remove(index)

    def _disconnect(self, then: Callable[[], None]) -> None:
        self._process += 1
        self._is_connected = False
        threading.Thread(target=self._see_off, args=(then,), daemon=True).start()

    def _see_off(self, then: Callable[[], None]) -> None:
        """The new process can need the memory that the old one holds on the GPU."""
        gateway = self._node.gateway
        gateway.exit()
        limit = threading.Timer(SECONDS_TO_EXIT, gateway._io.kill)
        limit.daemon = True
        limit.start()
        gateway._io.wait()
        limit.cancel()
        self._node.notify_inproc("cudacheck_call", function=then)

    def _after_leaving(self, output: Dict[str, Any]) -> None:
        node = self._node
        node.workeroutput = output
        node.config.hook.pytest_testnodedown(node=node, error=None)
        del node.workeroutput
        self._start_process()

    def _after_crash(self, end: object) -> None:
        node, test, self._running = self._node, self._running, {}
        findings = self._judge.text_after_crash(test["nodeid"])
        if not findings:
            self._deliver(end)
            return
        for report in reports.after_crash(test["nodeid"], test["location"], test.get("data"), findings):
            node.notify_inproc("testreport", node=node, rep=report)
        node.notify_inproc("logfinish", node=node, nodeid=test["nodeid"], location=test["location"])
        with self._lock:
            node.notify_inproc("runtest_protocol_complete", node=node, item_index=self._tests.pop(0), duration=0)
        self._start_process()

    def _start_process(self) -> None:
        """It starts under a new id, since pytest empties the temporary folder that is named after that."""
        node, group = self._node, self._session.nodemanager.group
        name, spec = node.gateway.id, node.gateway.spec
        spec.id = None
        group.allocate_id(spec)
        node.gateway = group.makegateway(spec)
        node.process_from_remote = functools.partial(self._event, self._process)
        node.setup()
        node.gateway.id = spec.id = name

    def _connect(self, collection: List[str]) -> None:
        self._is_connected = True
        if collection != self._collection:
            self._process += 1
            self._session.shouldstop = "cudacheck cannot go on: the new process collected other tests"
            self._node.notify_inproc("errordown", node=self._node, error=self._session.shouldstop)
            self._node.shutdown()
            return
        self._send("runtests", indices=self._tests)
        for name in sorted(self._others, key=lambda name: name == "shutdown"):
            self._send(name, **self._others[name])


def call(function: Callable[[], None]) -> None:
    function()


class Controller:
    def __init__(self, config: pytest.Config, judge: Judge) -> None:
        self._config = config
        self._judge = judge
        self._switchboards: Dict[object, Switchboard] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        session: Any = self._config.pluginmanager.get_plugin("dsession")
        session.worker_cudacheck_call = call  # an event of ours, for work in the main thread
        node.workerinput[SHARES_TESTS] = self._config.option.dist == "each"
        node.gateway._rinfo()  # which it then remembers: pytest-cov asks when the process has ended
        if node not in self._switchboards:
            self._switchboards[node] = Switchboard(node, session, self._judge)

    def pytest_terminal_summary(self) -> None:
        self._judge.note_summary()
