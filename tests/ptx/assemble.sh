#!/usr/bin/env bash
# assemble.sh IMAGE...: holds the rewriter to ptxas, in the current folder. Parsing and printing must change no code, and
# each kernel must assemble with its checks. It prints what tests/ptx/rewrite.c says of each kernel.
set -euo pipefail
PATH=$(dirname "$("$ROOT/scripts/toolkit.sh" nvcc)"):$PATH

code_of() {
    # What is only there for a debugger changes the order of the code.
    sed -i '/^\.target/s/, debug//; /^\s*\.loc\s/d; /^\s*\.section\s/,/^\s*}/d' "$1"
    awk 'NR == FNR { if (/bra/) jumps[$NF]; next } !/^.L__tmp/ || substr($1, 1, length($1) - 1) ";" in jumps' "$1" "$1" >"$1.bare.ptx"
    ptxas -w -arch=sm_90a --compile-only "$1.bare.ptx" -o "$1.cubin"
    readelf -SW "$1.cubin" 2>/dev/null | grep -o ' \.text\.[^ ]*' | sort | xargs printf -- '--hex-dump=%s\n' |
        xargs readelf "$1.cubin" 2>/dev/null | sed -n 's/^  0x//p' | sort
}

for image in "$@"; do
    folder=$(basename "$image").d
    mkdir -p "$folder"/{check,graph,streams}
    "$BUILT/tests/rewrite" reprint "$image" "$folder"
    code_of "$folder/original.ptx" >"$folder/code"
    test -s "$folder/code"
    code_of "$folder/reprinted.ptx" | cmp "$folder/code"
    REGISTERS=168 "$BUILT/tests/rewrite" check "$image" "$folder/check"
    CHECKS=63 "$BUILT/tests/rewrite" graph "$image" "$folder/graph" >/dev/null
    CHECKS=10 "$BUILT/tests/rewrite" check "$image" "$folder/streams" >/dev/null
    find "$folder"/{check,graph,streams} -name '*.ptx' -print0 | xargs -0 -r -I{} ptxas -w -arch=sm_90a {} -o {}.cubin
done
