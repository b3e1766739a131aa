"""Asks `cudacheck report` about a record, so that its text and the rules are the same as everywhere else."""

import os
import re
from itertools import takewhile
from typing import Match, Optional, Set, Tuple

from cudacheck.plugin.records import Record, paths
from cudacheck.plugin.unpatched import File, real, run
from cudacheck.wrapper import STATUS_FAILED, WRAPPER


class BadRule(Exception):
    pass


def in_pytests_terms(hint: Match[str]) -> str:
    options = (f"--cudacheck-flags={flag}".replace("-flags=--checks", "") for flag in hint[1].split())
    return f"run pytest with {' '.join(options)}"


class Reader:
    def __init__(self, folder: str) -> None:
        self._folder = folder  # to which paths are relative
        self._input, self._rule, self._output = (File.nameless(os.path.dirname(paths()[0])) for _ in range(3))
        self._valid: Set[str] = set()
        command = re.escape(os.environ.get("CUDACHECK_COMMAND", "PROGRAM"))
        self._hint = re.compile(rf"run: cudacheck ((?:--\S+ )+){command}")
        self._environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("CUDACHECK_") or name == "CUDACHECK_COLLECT"
        }

    def _report(self, record: Optional[Record], *flags: str) -> Tuple[int, str]:
        lines = [record.start, {**record.fields, "type": "finding"}] if record else []
        self._input.replace("".join(real.dumps(fields) + "\n" for fields in lines if fields).encode())
        command = [WRAPPER, "report", "--allow-no-cuda", "--strict-warnings", *flags, self._input.path]
        return run(command, self._folder, self._environment, self._output)

    def text(self, record: Record) -> str:
        headline, *rest = self._report(record)[1].split("\n")
        text = "\n".join([headline, *takewhile(lambda line: line.startswith(" "), rest)])
        return self._hint.sub(in_pytests_terms, text)

    def validate(self, rule: str) -> None:
        """Raises BadRule. All tests of a class or a module can share a rule."""
        if rule not in self._valid:
            self.matches(rule, None)
            self._valid.add(rule)

    def matches(self, rule: str, record: Optional[Record]) -> bool:
        self._rule.replace(real.fsencode(rule if "=" in rule else f"kind={rule}"))
        status, said = self._report(record, f"--suppress={self._rule.path}")
        if status == STATUS_FAILED:
            raise BadRule(said.strip().replace(f"cudacheck: error: {self._rule.path}:1: ", ""))
        return status == 0
