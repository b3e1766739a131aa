"""uniform_registers.py LISTING...: counts the calls in nvdisasm's listings that put a warp's shared registers at risk.

Lanes can part in a function that yields. A uniform register that is live across a call of one must then not be written
before the warp is whole again; shim/checks/kernel/yields.h has the reason.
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


def count_risks(text):
    code, labels = parse(text)
    following = [successors(code, labels, at) for at in range(len(code))]
    effects = [reads_and_writes(each) for each in code]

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
    return sum(bool(live[at + 1] & written[at + 1]) for at, each in enumerate(code) if calls_yielding(each))


if __name__ == "__main__":
    print(sum(count_risks(Path(path).read_text()) for path in sys.argv[1:]))
