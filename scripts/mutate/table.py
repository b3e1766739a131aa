"""The table of docs/evidence.md, and what is wrong with the results behind it."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from operators import OPERATORS, Mutant
from results import Results
from tools import NATIVE, OURS, sanitizer_tools

HEADS = ["Mutants", "Wrong result", "cudacheck", "compute-sanitizer", "Only cudacheck", "Only compute-sanitizer"]
HEADS += ["Neither", "Of those, harmless", "No verdict"]


def read_labels() -> dict[str, str]:
    lines = Path(__file__).with_name("unfound.txt").read_text().splitlines()
    return {words[0]: words[1] for words in map(str.split, lines) if words and words[0] != "#"}


def verdicts(mutant: Mutant, results: Results) -> tuple[bool | None, bool | None]:
    return results.is_found(mutant, [OURS]), results.is_found(mutant, sanitizer_tools(mutant))


def cells_of(mutant: Mutant, control: Mutant, results: Results, label: str | None) -> list[bool]:
    ours, theirs = verdicts(mutant, results)
    is_wrong = results.of(mutant, NATIVE).output != results.of(control, NATIVE).output
    found = [(ours, theirs) == pair for pair in ((True, False), (False, True), (False, False))]
    return [True, is_wrong, bool(ours), bool(theirs), *found, found[-1] and label == "harmless", None in (ours, theirs)]


def table(mutants: list[Mutant], results: Results) -> Iterator[str]:
    labels, counts = read_labels(), Counter[tuple[str, str]]()
    controls = {mutant.subject: mutant for mutant in mutants if not mutant.operator}
    for mutant in mutants:
        if mutant.operator:
            cells = cells_of(mutant, controls[mutant.subject], results, labels.get(mutant.name))
            for title in mutant.operator.title, "All":
                counts.update((title, head) for head, cell in zip(HEADS, cells, strict=True) if cell)
    is_shown = {"Wrong result": not any(results.of(mutant, NATIVE).problem for mutant in mutants)}
    is_shown["No verdict"] = counts["All", "No verdict"] > 0
    heads = [head for head in HEADS if is_shown.get(head, True)]
    yield f"| Operator | {' | '.join(heads)} |"
    yield "|---" * (1 + len(heads)) + "|"
    for title in [*(operator.title for operator in OPERATORS), "All"]:
        if counts[title, "Mutants"]:
            yield f"| {title} | {' | '.join(str(counts[title, head]) for head in heads)} |"


def control_problems(control: Mutant, results: Results, tools: list[str]) -> Iterator[str]:
    native = results.of(control, NATIVE)
    for tool in tools:
        result = results.of(control, tool)
        differs = not native.problem and result.output != native.output
        is_right = result.output.endswith("end\n") and not re.search("wrong|status", result.output)
        if result.problem or result.findings or differs or not is_right:
            yield f"{control.name}: the control under {tool}: {result}"


def problems(mutants: list[Mutant], results: Results, tools: list[str]) -> Iterator[str]:
    """With these tools, a control must be silent and right, and a mutant must be found by cudacheck or have a label."""
    labels = read_labels()
    for mutant in mutants:
        if not mutant.operator:
            yield from control_problems(mutant, results, tools)
            continue
        ours, theirs = verdicts(mutant, results)
        if ours is None:
            yield f"{mutant.name}: cudacheck: {results.of(mutant, OURS).problem}"
        if theirs is None and set(sanitizer_tools(mutant)) <= set(tools):
            reasons = {results.of(mutant, tool).problem for tool in sanitizer_tools(mutant)} - {""}
            yield f"{mutant.name}: compute-sanitizer: {', '.join(sorted(reasons))}"
        if ours is False and mutant.name not in labels:
            yield f"{mutant.name}: not found, and not in unfound.txt: {mutant.changed_line}"
        if ours and mutant.name in labels:
            yield f"{mutant.name}: found, though it is in unfound.txt: {results.of(mutant, OURS).findings[0]}"
