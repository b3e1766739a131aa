#!/usr/bin/env bash
# parting.sh IMAGE KERNEL CHECKS YIELDS: assembles that kernel's twin with too few registers, in the current folder. It
# prints the counts of parted_warps.py, first as the twin is and then without the yields that match that pattern.
set -euo pipefail
PATH=$(dirname "$("$ROOT/scripts/toolkit.sh" nvcc)"):$PATH
nvdisasm=$(find "$ROOT/.deps/triton" -name nvdisasm)

mkdir twins
REGISTERS=32 CHECKS=$3 "$BUILT/tests/rewrite" check "$1" twins >/dev/null
mapfile -t twins < <(grep -l "\.entry .*$2" twins/*.ptx)
sed "/$4.*nanosleep.u32 0;/d" "${twins[0]}" >without.ptx
for twin in "${twins[0]}" without.ptx; do
    ptxas -w -arch=sm_90a "$twin" -o twin.cubin
    "$nvdisasm" -c twin.cubin >twin.sass
    python3 "$ROOT/tests/ptx/parted_warps.py" twin.sass
done
