"""The ways to plant a bug. Each operator finds all of its sites in a program's text, and changes one at a time.

None can make a kernel hang. A bound is left alone if the code that it guards has a barrier or a warp operation, a
loop's bound is only moved up by one, and only a whole warp skips a barrier. No subject may spin on memory.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Operator:
    name: str
    title: str
    edits: Callable[[str], Iterator[Edit]]
    kinds: frozenset[str]  # of the findings that fit


@dataclass(frozen=True)
class Mutant:
    """The first of each subject is the control, which has no operator."""

    subject: str
    number: int
    name: str
    operator: Operator | None
    text: str
    changed_line: str = ""

    @property
    def symbol(self) -> str:
        return f"mutant_{self.subject}_{self.number}"


BARRIER = r"__syncthreads\(\);"
TERM = r"\b[\w.]+\b(?:\[[^]]*\])?"
SUM = rf"{TERM}(?: [-+*/] {TERM})*"
COMPARISON = re.compile(rf"({SUM}) ([<>]=?) ({SUM})")
ONE_MORE = {"<": "{} <= {}", "<=": "{} <= {} + 1", ">": "{} >= {}", ">=": "{} + 1 >= {}"}
ONE_FEWER = {"<": "{} + 1 < {}", "<=": "{} < {}", ">": "{} > {} + 1", ">=": "{} > {}"}


def closing(text: str, opening: int) -> int:
    """The position after the bracket that closes the one at this position."""
    depth = 0
    for at in range(opening, len(text)):
        depth += (text[at] in "([{") - (text[at] in ")]}")
        if not depth:
            return at + 1
    raise ValueError(f"no bracket closes {text[opening : opening + 40]!r}")


def statement_end(text: str, at: int) -> int:
    while text[at] not in ";{":
        at = closing(text, at) if text[at] == "(" else at + 1
    return closing(text, at) if text[at] == "{" else at + 1


def device_functions(text: str) -> Iterator[tuple[str, int, int]]:
    """The name of each, and where its body starts and ends."""
    for head in re.finditer(r"__(?:global|device)__ [^;{(]*?(\w+)\([^;{]*\{", text):
        yield head[1], head.end(), closing(text, head.end() - 1)


def in_device_code(pattern: str | re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    for _, start, end in device_functions(text):
        yield from re.compile(pattern).finditer(text, start, end)


def waits_for_threads(code: str, text: str) -> bool:
    called = (text[start:end] for name, start, end in device_functions(text) if f"{name}(" in code)
    return "sync" in code.replace("async", "") or any(waits_for_threads(body, text) for body in called)


def bounds(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each comparison in device code, and what it guards: a loop, a return, or other code."""
    heads = [(head[1], head.start(), closing(text, head.end() - 1)) for head in in_device_code(r"\b(if|for) \(", text)]
    for comparison in in_device_code(COMPARISON, text):
        around = (head for head in heads if head[1] < comparison.start() < head[2])
        keyword, _, end = next(around, ("", 0, comparison.end()))
        guarded = text[end : statement_end(text, end)]
        if not waits_for_threads(guarded, text):
            yield comparison, "loop" if keyword == "for" else "return" if guarded.strip() == "return;" else "code"


def drop_bound(text: str) -> Iterator[Edit]:
    for comparison, guarded in bounds(text):
        if guarded != "loop":
            yield Edit(*comparison.span(), "false" if guarded == "return" else "true")


def loosen_bound(text: str) -> Iterator[Edit]:
    for comparison, guarded in bounds(text):
        left, relation, right = comparison.groups()
        if guarded != "loop" or "<" in relation:
            yield Edit(
                *comparison.span(), (ONE_FEWER if guarded == "return" else ONE_MORE)[relation].format(left, right)
            )


def replace(pattern: str, replacement: str) -> Callable[[str], Iterator[Edit]]:
    return lambda text: (Edit(*found.span(), found.expand(replacement)) for found in re.finditer(pattern, text))


def drop(pattern: str) -> Callable[[str], Iterator[Edit]]:
    return replace(pattern, "{}")


def drop_first_shared_store(text: str) -> Iterator[Edit]:
    for declaration in in_device_code(r"__shared__ \w+ ([^;]*);", text):
        for name in re.findall(r"\w+", re.sub(r"\[.*?\]", "", declaration[1])):
            if store := re.compile(rf"\b{name}(\[[^=;]*\])? = [^;]*;").search(text, declaration.end()):
                yield Edit(*store.span(), "{}")


def shrink_allocation(text: str) -> Iterator[Edit]:
    for call in re.finditer(r"cudaMalloc\w*\(&(\w+), ([^,;]*)(, \w+)?\);", text):
        yield Edit(*call.span(2), f"{call[2]} - sizeof *{call[1]}")


def shrink_shared(text: str) -> Iterator[Edit]:
    for declaration in in_device_code(r"__shared__ [^;]*;", text):
        for array in re.compile(r"\w\[([^]]+)\]").finditer(text, *declaration.span()):
            yield Edit(*array.span(1), f"{array[1]} - 1")
    for launch in re.finditer(r"<<<.*, ([^,]* \* (sizeof\(\w+\)))(, \w+)?>>>", text):
        yield Edit(*launch.span(1), f"{launch[1]} - {launch[2]}")


def move_to_new_stream(text: str) -> Iterator[Edit]:
    for call in re.finditer(r"<<<.*, 0, (\w+)>>>|(?:cuda\w+Async|cudaGraphLaunch)\(.*, (?!cudaMemcpy)(\w+)\);", text):
        yield Edit(*call.span(call.lastindex or 0), "other_stream()")


# A thread that a bound no longer stops can also read what nothing wrote, or meet another in shared memory.
BOUNDS = frozenset({"overrun", "device-fault", "uninitialized", "shared-race"})
SIZES = frozenset({"overrun", "device-fault", "api-error"})
RACES = frozenset({"shared-race", "barrier"})
UNWRITTEN = frozenset({"uninitialized"})
# Work that runs too early can use what is not yet written or allocated, and a capture fails without its waits.
ORDER = frozenset({"stream-race", "use-after-free", "uninitialized", "overrun", "api-error"})

OPERATORS = [
    Operator("drop-bound", "Drop a bound", drop_bound, BOUNDS),
    Operator("loosen-bound", "Loosen a bound by one", loosen_bound, BOUNDS),
    Operator("shrink-allocation", "Shrink an allocation by one element", shrink_allocation, SIZES),
    Operator("shrink-shared", "Shrink a shared array by one element or row", shrink_shared, SIZES),
    Operator("drop-barrier", "Drop a `__syncthreads`", drop(BARRIER), RACES),
    Operator(
        "skip-barrier",
        "Let the first warp skip a `__syncthreads`",
        replace(BARRIER, r"{ if (threadIdx.y * blockDim.x + threadIdx.x >= 32) \g<0> }"),
        RACES,
    ),
    Operator(
        "drop-warp-wait",
        "Drop a `__syncwarp`, or a wait for `cp.async`",
        drop(r"(__syncwarp|__pipeline_wait_prior)\(\w*\);"),
        RACES,
    ),
    Operator("drop-shared-store", "Drop the first store to a shared variable", drop_first_shared_store, UNWRITTEN),
    Operator("drop-memset", "Drop a memset", drop(r"cudaMemset\w*\(.*\);"), UNWRITTEN),
    Operator("drop-copy", "Drop a copy to the device", drop(r"cudaMemcpy\w*\(.*ToDevice.*\);"), UNWRITTEN),
    Operator("drop-stream-wait", "Drop a stream's wait for an event", drop(r"cudaStreamWaitEvent\(.*\);"), ORDER),
    Operator("drop-host-wait", "Drop a wait of the host", drop(r"cuda\w+Synchronize\(.*\);"), ORDER),
    Operator("move-work", "Move work to a new stream", move_to_new_stream, ORDER),
]


def mutants_of(path: Path) -> list[Mutant]:
    """A name is the subject, the line and the operator, and a count if the line has several of its sites."""
    text = re.sub("//.*", "", path.read_text())
    mutants, seen = [Mutant(path.stem, 0, path.stem, None, text)], Counter[str]()
    for operator in OPERATORS:
        for edit in operator.edits(text):
            line = text.count("\n", 0, edit.start)
            name = f"{path.stem}:{line + 1}:{operator.name}"
            seen[name] += 1
            name += f":{seen[name]}" if seen[name] > 1 else ""
            changed = text[: edit.start] + edit.text + text[edit.end :]
            mutants.append(Mutant(path.stem, len(mutants), name, operator, changed, changed.split("\n")[line].strip()))
    return mutants
