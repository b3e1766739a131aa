#!/usr/bin/env bash
# parting.sh IMAGE KERNEL: assembles that kernel's twin with too few registers, in the current folder. It prints how many
# calls put the warp's shared registers at risk, first as the twin is and then without its yields.
set -euo pipefail
PATH=$(dirname "$("$ROOT/scripts/toolkit.sh" nvcc)"):$PATH
nvdisasm=$(find "$ROOT/.deps/triton" -name nvdisasm)

mkdir twins
REGISTERS=32 CHECKS=63 "$BUILT/tests/rewrite" check "$1" twins >/dev/null
mapfile -t twins < <(grep -l "\.entry .*$2" twins/*.ptx)
sed '/nanosleep.u32 0;/d' "${twins[0]}" >without.ptx
for twin in "${twins[0]}" without.ptx; do
    ptxas -w -arch=sm_90a "$twin" -o twin.cubin
    "$nvdisasm" -c twin.cubin >twin.sass
    python3 "$ROOT/tests/ptx/uniform_registers.py" twin.sass
done
