"""Runs the mutants of these subjects, but for those with saved results, and prints the table of docs/evidence.md."""

import argparse
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

from operators import Mutant, mutants_of
from results import Results
from table import problems, table
from tools import NATIVE, OURS, SANITIZER_FLAGS, Programs, run, sanitizer_tools

BUILD = Path(__file__).resolve().parents[2] / "build"
TOOLS = [OURS, *SANITIZER_FLAGS, NATIVE]


def parse_arguments() -> argparse.Namespace:
    def tools(text: str) -> list[str]:
        if unknown := set(text.split(",")) - set(TOOLS):
            parser.error(f"{unknown.pop()} is none of {', '.join(TOOLS)}")
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", type=Path)
    parser.add_argument(
        "--tools", type=tools, default=TOOLS, help=f"run only these, in this order, of {','.join(TOOLS)}"
    )
    parser.add_argument("--again", type=tools, default=[], help="run these even where they have a result")
    parser.add_argument("--only", default="*", help="a pattern for the names of the mutants, such as 'scan:*'")
    parser.add_argument("--together", type=int, default=20, help="how many mutants share a process under a tool")
    parser.add_argument("--wrapper", type=Path, default=BUILD / "cudacheck")
    parser.add_argument("--program", type=Path, default=BUILD / "mutants/mutants")
    parser.add_argument("--results", type=Path, default=BUILD / "mutants/results.jsonl")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start no run after so long")
    parser.add_argument("--jobs", type=int, default=8)
    return parser.parse_args()


def is_missing(mutant: Mutant, tool: str, results: Results) -> bool:
    """A mutant that one of compute-sanitizer's tools has found needs none of the others."""
    is_settled = tool in SANITIZER_FLAGS and mutant.operator and results.is_found(mutant, sanitizer_tools(mutant))
    return bool(results.of(mutant, tool).problem) and not is_settled


def run_missing(mutants: list[Mutant], results: Results, arguments: argparse.Namespace) -> None:
    """Starting CUDA is slow, so mutants share a process. A native one would find the right data left over there."""
    deadline, programs = time.monotonic() + arguments.seconds, Programs(arguments.wrapper, arguments.program)

    def run_group(tool: str, group: list[Mutant]) -> None:
        while group and time.monotonic() < deadline:
            done = run(tool, programs, group)
            for mutant, result in done.items():
                results.add(mutant, tool, result)
            group = group[len(done) :]

    with ThreadPoolExecutor(arguments.jobs) as pool:
        for tool in arguments.tools:
            fitting = (mutant for mutant in mutants if tool in (OURS, NATIVE, *sanitizer_tools(mutant)))
            wanted = [mutant for mutant in fitting if tool in arguments.again or is_missing(mutant, tool, results)]
            wanted.sort(key=lambda mutant: tool == NATIVE and bool(mutant.operator))
            size = 1 if tool == NATIVE else arguments.together
            list(pool.map(partial(run_group, tool), (wanted[at : at + size] for at in range(0, len(wanted), size))))


def main() -> None:
    arguments = parse_arguments()
    every = [mutant for subject in arguments.subjects for mutant in mutants_of(subject)]
    subjects = {mutant.subject for mutant in every if fnmatch(mutant.name, arguments.only)}
    if not subjects:
        sys.exit(f"mutate: no mutant matches {arguments.only}")
    chosen = [m for m in every if (fnmatch(m.name, arguments.only) if m.operator else m.subject in subjects)]
    results = Results(arguments.results)
    run_missing(chosen, results, arguments)
    print(*table(chosen, results), sep="\n")
    sys.exit("\n".join(problems(chosen, results, arguments.tools)) or 0)


if __name__ == "__main__":
    main()
