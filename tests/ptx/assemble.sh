#!/usr/bin/env bash
# assemble.sh PART IMAGE...: holds the rewriter to ptxas, in the current folder, and prints what tests/ptx/rewrite.c says
# of each kernel. Each must assemble with the checks of that part: bounds, races or all. The first also makes sure that
# parsing and printing change no code.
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

part=$1
for image in "${@:2}"; do
    folder=$(basename "$image").d
    mkdir -p "$folder/twins"
    case $part in
    bounds)
        "$BUILT/tests/rewrite" reprint "$image" "$folder"
        code_of "$folder/original.ptx" >"$folder/code"
        test -s "$folder/code"
        code_of "$folder/reprinted.ptx" | cmp "$folder/code"
        REGISTERS=168 "$BUILT/tests/rewrite" check "$image" "$folder/twins"
        ;;
    races) CHECKS=10 "$BUILT/tests/rewrite" check "$image" "$folder/twins" ;;
    all) CHECKS=63 "$BUILT/tests/rewrite" graph "$image" "$folder/twins" ;;
    esac
    # The largest take minutes at the full level of optimization.
    level=$([[ $part == all ]] && echo 1 || echo 3)
    find "$folder/twins" -name '*.ptx' -print0 | xargs -0 -r -I{} ptxas -w -arch=sm_90a -O"$level" {} -o {}.cubin
done
