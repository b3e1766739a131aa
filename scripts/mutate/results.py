"""The saved results: a line of JSON for each run. A later one replaces an earlier one of the same text and tool."""

import hashlib
import json
import threading
from dataclasses import asdict
from pathlib import Path

from operators import Mutant
from tools import Result, kinds_found


def digest_of(mutant: Mutant) -> str:
    return hashlib.sha256(mutant.text.encode()).hexdigest()[:16]


class Results:
    def __init__(self, path: Path) -> None:
        self.path, self.lock = path, threading.Lock()
        records = map(json.loads, path.read_text().splitlines() if path.exists() else [])
        self.known = {(record["digest"], record["tool"]): Result(**record["result"]) for record in records}

    def add(self, mutant: Mutant, tool: str, result: Result) -> None:
        record = {"mutant": mutant.name, "digest": digest_of(mutant), "tool": tool, "result": asdict(result)}
        with self.lock, self.path.open("a") as file:
            self.known[digest_of(mutant), tool] = result
            print(json.dumps(record), file=file)

    def of(self, mutant: Mutant, tool: str) -> Result:
        return self.known.get((digest_of(mutant), tool), Result(problem="not run"))

    def is_found(self, mutant: Mutant, tools: list[str]) -> bool | None:
        """Whether one of these tools gave a finding that fits. None if it is open, since one of them has no result."""
        assert mutant.operator
        usable = [tool for tool in tools if not self.of(mutant, tool).problem]
        if any(kinds_found(tool, self.of(mutant, tool)) & mutant.operator.kinds for tool in usable):
            return True
        return False if usable == tools else None
