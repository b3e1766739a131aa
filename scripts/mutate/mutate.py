"""Runs the mutants of these subjects, but for those with saved results, and prints the table of docs/evidence.md."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path

from operators import Mutant, mutants_of
from results import Results
from table import problems, table
from tools import NATIVE, OURS, SANITIZER_FLAGS, run, sanitizer_tools

BUILD = Path(__file__).resolve().parents[2] / "build"
TOOLS = [OURS, *SANITIZER_FLAGS, NATIVE]


def parse_arguments() -> argparse.Namespace:
    def tools(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(TOOLS):
            parser.error(f"{unknown.pop()} is none of {', '.join(TOOLS)}")
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", type=Path)
    parser.add_argument("--tools", type=tools, default=TOOLS, help=f"run only these, of {','.join(TOOLS)}")
    parser.add_argument("--again", type=tools, default=[], help="run these even where they have a result")
    parser.add_argument("--only", default="*", help="a pattern for the names of the mutants, such as 'scan:*'")
    parser.add_argument("--build", type=Path, default=BUILD, help="the folder with cudacheck and mutants/")
    parser.add_argument("--results", type=Path, help="the saved results; BUILD/mutants/results.jsonl without it")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no run after so long")
    parser.add_argument("--jobs", type=int, default=8)
    return parser.parse_args()


def runs_in_order(mutants: list[Mutant]) -> list[list[tuple[Mutant, str]]]:
    """In rounds, with the most telling first: ours, each of compute-sanitizer's tools by how well it fits, native."""
    tools = {mutant: sanitizer_tools(mutant) for mutant in mutants}
    theirs = [
        [(mutant, tools[mutant][turn]) for mutant in mutants if turn < len(tools[mutant])]
        for turn in range(len(SANITIZER_FLAGS))
    ]
    return [[(mutant, OURS) for mutant in mutants], *theirs, [(mutant, NATIVE) for mutant in mutants]]


def run_missing(mutants: list[Mutant], results: Results, arguments: argparse.Namespace) -> None:
    deadline = time.monotonic() + arguments.seconds

    def is_wanted(mutant: Mutant, tool: str) -> bool:
        if tool not in arguments.tools or time.monotonic() >= deadline:
            return False
        if tool in arguments.again:
            return True
        is_settled = tool in SANITIZER_FLAGS and mutant.operator and results.is_found(mutant, sanitizer_tools(mutant))
        return bool(results.of(mutant, tool).problem) and not is_settled

    def run_if_wanted(each: tuple[Mutant, str]) -> None:
        mutant, tool = each
        if is_wanted(mutant, tool):
            results.add(mutant, tool, run(tool, mutant, arguments.build))

    with ThreadPoolExecutor(arguments.jobs) as pool:
        for runs in runs_in_order(mutants):
            list(pool.map(run_if_wanted, runs))


def main() -> None:
    arguments = parse_arguments()
    every = [mutant for subject in arguments.subjects for mutant in mutants_of(subject)]
    subjects = {mutant.subject for mutant in every if fnmatch(mutant.name, arguments.only)}
    if not subjects:
        sys.exit(f"mutate: no mutant matches {arguments.only}")
    chosen = [m for m in every if (fnmatch(m.name, arguments.only) if m.operator else m.subject in subjects)]
    results = Results(arguments.results or arguments.build / "mutants/results.jsonl")
    run_missing(chosen, results, arguments)
    print(*table(chosen, results), sep="\n")
    sys.exit("\n".join(problems(chosen, results, arguments.tools)) or 0)


if __name__ == "__main__":
    main()
