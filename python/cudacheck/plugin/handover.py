"""What pytest and other plug-ins keep outside their reports, and would lose or erase in a new process."""

import contextlib
import logging
import os
import sys
from argparse import Namespace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Dict, List, Tuple

import _pytest.logging
import pytest
from _pytest.junitxml import xml_key

from cudacheck.plugin import records


class AppendingHandler(logging.FileHandler):
    """For pytest before 8.1, which has no --log-file-mode."""

    def __init__(self, filename: str, mode: str, encoding: str) -> None:
        super().__init__(filename, "a", encoding)

    def handleError(self, record: logging.LogRecord) -> None:
        """pytest's handler of captured logs reports it."""


def keep_earlier_output(options: Namespace) -> None:
    """pytest-cov, `coverage run` and --log-file would erase what the earlier processes have saved."""
    if os.path.exists(records.paths()[0] + records.JOURNAL):
        options.cov_append = True
        options.log_file_mode = "a"
        if pytest.version_tuple < (8, 1):
            vars(_pytest.logging)["_FileHandler"] = AppendingHandler
        running = sys.modules["coverage"].Coverage.current() if "coverage" in sys.modules else None
        if running:
            running._data.read()


def tell_dependency(item: pytest.Item, report: pytest.TestReport) -> None:
    """pytest-dependency hears of a result only while it is made, and skips what depends on one that it has missed."""
    plugin: Any = item.config.pluginmanager.get_plugin("dependency")
    if plugin:
        wrapper = plugin.pytest_runtest_makereport(item, None)
        next(wrapper)
        with contextlib.suppress(StopIteration):
            wrapper.send(SimpleNamespace(get_result=lambda: report))


class Handover:
    """The folder of `tmp_path`, and the values of `record_testsuite_property`."""

    def __init__(self, config: pytest.Config) -> None:
        self._factory = getattr(config, "_tmp_path_factory", None)
        self._junit = config.stash.get(xml_key, None)
        self._folder = ""
        self._properties: List[Tuple[str, str]] = []

    def state(self) -> Dict[str, Any]:
        own = self._junit.global_properties if self._junit else []
        return {
            "folder": self._folder or str(getattr(self._factory, "_basetemp", None) or ""),
            "properties": self._properties + [each for each in own if each not in self._properties],
        }

    def take(self, state: Dict[str, Any]) -> None:
        """A folder inside the first one lets a fixture make the same names again."""
        self._properties = [(name, value) for name, value in state["properties"]]
        if self._factory and os.path.isdir(state["folder"]):
            self._folder = state["folder"]
            self._factory._given_basetemp = Path(self._folder, f"process-{os.getpid()}")

    def finish(self) -> None:
        if self._junit and self._properties:
            self._junit.global_properties = self.state()["properties"]
