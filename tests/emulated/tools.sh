#!/usr/bin/env bash
# tools.sh FOLDER PREFIX ROOT: fills the folder with what the tests find first on PATH under qemu. Those are the cross
# tools under their plain names, and from ROOT the programs that the tests preload the library into.
set -euo pipefail
prefix=$2 root=$3
mkdir -p "$1"
cd "$1"

# forward NAME COMMAND
forward() { printf '#!/bin/sh\nexec %s "$@"\n' "$2" >"$1" && chmod +x "$1"; }

for tool in gcc g++ objcopy objdump strip nm dwp; do
    if command -v "$prefix$tool" >/dev/null; then forward "$tool" "$prefix$tool"; fi
done
forward cc "${prefix}gcc"
forward c++ "${prefix}g++"
# ccache would look for clang on PATH again, and find this one.
if command -v clang >/dev/null; then forward clang "env PATH='$PATH' clang --target=${prefix%-}"; fi
forward ldd "\"\$QEMU_LD_PREFIX\"/lib/ld-linux-*.so.1 --list"

for program in sh bash env true false echo ls sleep python3; do ln -s "$root/bin/$program" .; done
