"""parted_warps.py LISTING: counts the places in nvdisasm's listing at which a warp whose lanes have parted goes wrong.

Lanes can part in a function that yields; shim/checks/kernel/yields.h has the two faults that follow. The first number
counts the calls across which a uniform register is live, and then written before the warp is whole again. The second
counts the barriers and shuffles that take the warp for whole because of a convergence barrier that a part has set up.
"""

import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

LINE = re.compile(r"\s*/\*[0-9a-f]+\*/\s+(@\S+ )?\s*([\w.]+)\s*(.*?)\s*(?:`\((.*)\))?\s*(?:\(\*.*)?;")
DOUBLE_WORD = re.compile(r"\.64|WIDE")


class Instruction(NamedTuple):
    guard: str
    opcode: str
    operands: list[str]
    target: str


def registers_in(operand, is_pair=False):
    """A set as bits. The descriptor of memory is left out, since all lanes load the same one."""
    bits = sum(1 << 64 + int(number) for number in re.findall(r"UP(\d)", operand))
    for number, suffix in re.findall(r"(?<!desc\[)UR(\d+)(\.64)?", operand):
        bits |= (3 if suffix or is_pair else 1) << int(number)
    return bits


def result_count(instruction):
    if instruction.opcode.startswith(("UISETP", "UPLOP", "VOTEU")):
        return 2
    if not instruction.opcode.startswith(("U", "R2UR", "S2UR", "REDUX")):
        return 0
    return 1 + sum(bool(re.fullmatch(r"U?P[\dT]", operand)) for operand in instruction.operands[1:3])


def reads_and_writes(instruction):
    reads, writes = registers_in(instruction.guard), 0
    for index, operand in enumerate(instruction.operands):
        if index < result_count(instruction):
            writes |= registers_in(operand, index == 0 and DOUBLE_WORD.search(instruction.opcode))
        else:
            reads |= registers_in(operand, "WIDE" in instruction.opcode and index == len(instruction.operands) - 1)
    return reads, writes


def parse(text):
    code, labels = [], {}
    for line in text.splitlines():
        if label := re.match(r"([.$\w]+):", line):
            labels[label[1]] = len(code)
        elif found := LINE.match(line):
            operands = [operand.strip() for operand in found[3].split(",") if operand.strip()]
            code.append(Instruction(found[1] or "", found[2], operands, found[4] or ""))
    return code, labels


def successors(code, labels, at):
    each = code[at]
    jumps = each.opcode.startswith("BRA")
    goes_on = each.guard or (each.operands if jumps else not each.opcode.startswith(("EXIT", "RET")))
    targets = ([labels[each.target]] if jumps else []) + ([at + 1] if goes_on else [])
    return [to for to in targets if to < len(code)]


def yielding_calls(code, labels, following):
    @cache
    def yields(function):
        seen, todo = set(), [labels[function]]
        while todo:
            at = todo.pop()
            if code[at].opcode == "YIELD" or calls_yielding(code[at]):
                return True
            todo += set(following[at]) - seen
            seen.update(following[at])
        return False

    def calls_yielding(each):
        return each.opcode.startswith("CALL") and each.target.startswith("$") and yields(each.target)

    return [at for at, each in enumerate(code) if calls_yielding(each)]


def count_lost_registers(code, following, calls):
    effects = [reads_and_writes(each) for each in code]
    live, written, before = [0] * len(code), [0] * len(code), None
    while before != (live, written):
        before = (live[:], written[:])
        for at in reversed(range(len(code))):
            reads, writes = effects[at]
            live[at], written[at] = reads, writes
            for to in following[at]:
                live[at] |= live[to] if code[at].guard else live[to] & ~writes
                written[at] |= written[to]
            if code[at].opcode.startswith(("WARPSYNC.ALL", "BAR")):
                written[at] = 0
    return sum(bool(live[at + 1] & written[at + 1]) for at in calls)


def count_false_meetings(code, labels, following, calls):
    """BSSY names the instruction after its BSYNC."""
    parted, todo, count = set(), [at + 1 for at in calls], 0
    while todo:
        at = todo.pop()
        if at in parted:
            continue
        parted.add(at)
        each = code[at]
        count += each.opcode.startswith(("BAR", "SHFL"))
        if each.opcode in ("BRA.DIV", "WARPSYNC.COLLECTIVE"):
            todo.append(labels[each.target])
        elif not each.opcode.startswith(("WARPSYNC", "BAR", "SHFL")):
            todo += following[at] + ([labels[each.target]] if each.opcode == "BSSY" else [])
    return count


if __name__ == "__main__":
    code, labels = parse(Path(sys.argv[1]).read_text())
    following = [successors(code, labels, at) for at in range(len(code))]
    calls = yielding_calls(code, labels, following)
    print(count_lost_registers(code, following, calls), count_false_meetings(code, labels, following, calls))
