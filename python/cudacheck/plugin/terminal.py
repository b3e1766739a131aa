"""Mutes pytest's own output. pytest goes on counting, so a new process takes up a line where the old one left it."""

import io
from typing import Optional, TextIO

import pytest


class Terminal:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._file: Optional[TextIO] = None

    def mute(self) -> None:
        if self._config.pluginmanager.has_plugin("terminalreporter") and not self._file:
            writer = self._config.get_terminal_writer()
            writer.flush()
            self._file, writer._file = writer._file, io.StringIO()

    def unmute(self) -> None:
        if self._file:
            self._config.get_terminal_writer()._file, self._file = self._file, None
