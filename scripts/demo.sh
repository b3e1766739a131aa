#!/usr/bin/env bash
# Shows a sample being caught: on the GPU if there is one, else on the tests' fake CUDA.
set -euo pipefail
cd "$(dirname "$0")/.."

if gpus=$(nvidia-smi -L 2>/dev/null) && [[ $gpus == GPU* ]]; then
    program=build/samples/wrong_direction
    where="on ${gpus%% (UUID*}"
else
    program=build/tests/samples/wrong_direction
    where="on a fake CUDA runtime and driver, since this machine has no GPU"
    export LD_LIBRARY_PATH=build/tests/fake
fi
"${MAKE:-make}" --silent --no-print-directory all "$program"

printf '\n%s\n\n' "$(cat samples/wrong_direction.cu)"
printf 'Running it %s.\n\n$ %s\n' "$where" "$program"
"$program"
printf '\n$ LD_PRELOAD=build/libcudacheck.so %s\n' "$program"
LD_PRELOAD=$PWD/build/libcudacheck.so "$program"
