"""The rules of a test's `cudacheck` markers."""

from typing import List

import pytest

from cudacheck.plugin.reader import BadRule, Reader
from cudacheck.plugin.records import Record


class Rules:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._has_read = False
        self._rules: List[str] = []
        self.unmet: List[str] = []  # those that are expected, and have matched nothing so far

    def read_markers(self, item: pytest.Item) -> None:
        if self._has_read:
            return
        for marker in item.iter_markers("cudacheck"):
            if marker.args or not marker.kwargs or set(marker.kwargs) - {"expect", "allow"}:
                pytest.fail("the cudacheck marker takes expect=RULES, allow=RULES or both", pytrace=False)
            for name, value in marker.kwargs.items():
                for rule in value if isinstance(value, (list, tuple, set)) else [value]:
                    self._add(name, rule)
        self._has_read = True

    def _add(self, name: str, rule: object) -> None:
        try:
            if not isinstance(rule, str) or not rule.strip():
                raise BadRule("a rule is a text, such as 'overrun' or 'kind=api-error call=cudaMalloc'")
            self._reader.validate(rule)
        except BadRule as error:
            raise pytest.fail.Exception(f"the cudacheck marker has a bad {name}={rule!r}: {error}", False) from None
        self._rules.append(rule)
        if name == "expect":
            self.unmet.append(rule)

    def accept(self, record: Record) -> bool:
        matching = [rule for rule in self._rules if self._reader.matches(rule, record)]
        self.unmet = [rule for rule in self.unmet if rule not in matching]
        return bool(matching)
