"""The wrapper's file of records, read as it grows, and the files beside it. shim/cli/plugin.h is the other side."""

import os
import re
from typing import Any, Callable, Dict, List, NamedTuple, Optional

from cudacheck.plugin.unpatched import File, real

ACCEPTED, SHOWN, PRINTED = b"A", b"S", b"P"
JUDGED, JOURNAL, RESTART = ".judged", ".journal", ".restart"
PHASE = re.compile(r" \((setup|call|teardown)\)$")

Fields = Dict[str, Any]


class Record(NamedTuple):
    line: bytes
    fields: Fields
    start: Optional[Fields]  # of its process

    @property
    def test(self) -> str:
        """For a child process, that is the test which started it."""
        return PHASE.sub("", self.fields.get("test", ""))

    @property
    def is_own(self) -> bool:
        return bool(self.fields["pid"] == real.getpid())


def paths() -> List[str]:
    """One for each wrapper around this process, the plug-in's own first."""
    return os.environ["CUDACHECK_COLLECT"].split(":")


class Records:
    def __init__(self) -> None:
        self._file = File(paths()[0])
        self._judged = [File(path + JUDGED) for path in paths() if os.path.exists(path)]
        self._offset = 0
        self._starts: Dict[int, Fields] = {}

    def take(self, is_ours: Callable[[Record], bool]) -> List[Record]:
        """The errors and warnings that have come since the last call."""
        data = self._file.lines_from(self._offset)
        self._offset += len(data)
        found: List[Record] = []
        for line in data.splitlines():
            try:
                fields = real.loads(line.decode())
            except ValueError:  # the wrapper fails the run for it
                continue
            if fields["type"] == "start":
                self._starts[fields["pid"]] = fields
            elif fields["type"] == "retried":
                retried = fields["pid"], fields["attempt"]
                found = [each for each in found if (each.fields["pid"], each.fields.get("attempt")) != retried]
            elif fields["type"] in ("finding", "repeat", "suppressed") and fields["severity"] != "note":
                found.append(Record(line, fields, self._starts.get(fields["pid"])))
        return list(filter(is_ours, found))

    def take_left_by(self, test: str) -> List[Record]:
        """Those of a test whose process has ended before it could judge them."""
        judged = {line[1:] for line in self._judged[0].lines_from(0).splitlines()}
        self._offset = 0
        return self.take(lambda record: record.test == test and record.line not in judged)

    def judge(self, records: List[Record], judgement: bytes) -> None:
        """An outer wrapper writes its own files, so it needs to know what is accepted."""
        for record in records:
            for file in self._judged if judgement == ACCEPTED else self._judged[:1]:
                file.append(judgement + record.line + b"\n")

    def note_summary(self) -> None:
        self._judged[0].append(PRINTED + b"\n")
