"""fusion.py REWRITE PTXAS: random kernels must have the same numbers of fused and of plain sums with their checks."""

import random
import re
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

KERNELS = 150
OPCODES = {0x21: "FADD", 0x23: "FFMA", 0x29: "DADD", 0x2B: "DFMA"}  # of sm_90
HEAD = ".version 8.0\n.target sm_90\n.address_size 64\n"
BETWEEN = (
    "ld.global.u64 row, [row+8];",  # each of these two needs a check after it
    "ld.global.u32 n, [row+4]; mad.wide.u32 row, n, 8, row;",
    "@p st.global.u32 [out], n;",
    "div.s32 m, m, n;",
    "div.u32 m, m, n;",
    "bar.sync 0;",
    "@always st.global.u32 [out], n;",
    "div.s32 m, m, n; mad.wide.s32 row, m, 8, row;",  # a check can move this up
)
# ptxas fuses this across blocks.
AGAINST_THE_RULE = """ld.global.f32 %f1, [row+8]; mov.b32 %f2, 0f42960000;
div.full.f32 %f3, %f1, %f2;
again: ld.global.u64 row, [row+16]; ld.global.u32 n, [row]; setp.ne.u32 p, n, m; @p bra again;
add.f32 %f4, %f3, 0f3727C5AC;
st.global.f32 [out+8], %f4;"""


def kernel(name, rng):
    kind = rng.choice(("f32", "f32", "f64"))
    lines, products, made = [], [], iter(range(1, 1000))
    multiplying = ["mul"] + ["div.approx", "div.full"] * (kind == "f32" and rng.random() < 0.5)
    pairs, origins = set(), {}

    def new(text):
        number = next(made)
        lines.append(text.format(f"%f{number}", kind, 8 * number))
        return f"%f{number}"

    def loaded():
        return new("ld.global.{1} {0}, [row+{2}];")

    def term():
        return rng.choice(products[-3:]) if rng.random() < 0.6 else loaded()

    def store(value):
        lines.append(f"st.global.{kind} [out+{8 * next(made)}], {value};")

    for step in range(12):
        choice = rng.random() if step else 0
        if choice < 0.3:
            products.append(new(f"{rng.choice(multiplying)}.{{1}} {{0}}, {loaded()}, {loaded()};"))
            store(new(f"sub.{{1}} {{0}}, {products[-1]}, {rng.choice([loaded(), *products[:-1][-1:]])};"))
            pairs.add(frozenset(origins.get(each, each) for each in products[-2:]))
        elif choice < 0.36:
            copied = products.pop()
            products.append(new(f"{rng.choice(('mov', 'neg'))}.{{1}} {{0}}, {copied};"))
            origins[products[-1]] = origins.get(copied, copied)
        elif choice < 0.66:
            terms = term(), term()
            pair = frozenset(origins.get(each, each) for each in terms)
            if pair not in pairs:  # ptxas would merge equal sums
                store(new(f"{rng.choice(('add', 'sub'))}.{{1}} {{0}}, {terms[0]}, {terms[1]};"))
            pairs.add(pair)
        elif choice < 0.7:
            store(rng.choice(products))
        else:
            lines.append(rng.choices(BETWEEN, (5, 5, 1, 1, 1, 1, 1, 2))[0])
    return with_body(name, kind, "\n".join(lines))


def with_body(name, kind, body):
    return f""".visible .entry {name}(.param .u64 a, .param .u64 b) {{
.reg .{kind} %f<1000>; .reg .b64 row, out; .reg .b32 n, m; .reg .pred p, always; mov.pred always, -1;
ld.param.u64 row, [a]; ld.param.u64 out, [b]; ld.global.v2.u32 {{n, m}}, [row]; setp.eq.u32 p, n, m;
{body}
st.global.v2.u32 [out], {{n, m}};
ret;
}}
"""


def operations(cubin, name):
    sections = subprocess.run(["readelf", "-SW", cubin], capture_output=True, text=True, check=True).stdout
    start, size = (int(text, 16) for text in re.search(rf" \.text\.{name} +\w+ +\w+ (\w+) (\w+)", sections).groups())
    words = struct.iter_unpack("<H14x", Path(cubin).read_bytes()[start : start + size])
    return Counter(OPCODES[word & 0x1FF] for (word,) in words if word & 0x1FF in OPCODES)


def assemble(ptxas, path, *flags):
    subprocess.run([ptxas, "-arch=sm_90", *flags, path, "-o", f"{path}.cubin"], check=True)
    return f"{path}.cubin"


def compare(rewrite, ptxas, texts, *flags, from_text=False):
    """From the cubin the rewriter can learn the flags, and what was fused. From the text it has only its rule."""
    Path("all.ptx").write_text(HEAD + '.file 1 "k.cu"\n' + "".join(texts))
    original = assemble(ptxas, "all.ptx", "-lineinfo", *flags)
    subprocess.run([rewrite, "check", "all.ptx" if from_text else original, "."], stdout=subprocess.DEVNULL, check=True)
    total = Counter()
    for i in range(len(texts)):
        expected, got = operations(original, f"k{i}"), operations(assemble(ptxas, f"{i}.ptx"), f"k{i}")
        total += expected
        if got != expected:
            print(f"k{i} differs: {got}, not {expected}")
    print(*flags, "has", *sorted(total))


if __name__ == "__main__":
    kernels = [kernel(f"k{i}", random.Random(i)) for i in range(KERNELS)]
    compare(*sys.argv[1:], kernels[:10], "--fmad=false")
    compare(*sys.argv[1:], kernels[:50])
    compare(*sys.argv[1:], kernels, from_text=True)
    compare(*sys.argv[1:], [with_body("k0", "f32", AGAINST_THE_RULE)])
    assert "fma.rn.f32" in Path("0.ptx").read_text()
