#!/usr/bin/env bash
# toolkit.sh nvcc|lib: prints the CUDA compiler to use, or the folder with its runtime. Fails if there is none.
# It takes the first toolkit of version 12 or later: the one on PATH, the usual folders', or the checkout's own.
set -euo pipefail
deps=$(cd "$(dirname "$0")/.." && pwd)/.deps
machine=$(uname -m)

for nvcc in "$(command -v nvcc || true)" "${CUDA_HOME:-/usr/local/cuda}/bin/nvcc" \
    "$deps/conda/bin/nvcc" "$deps/wheels/nvidia/cu13/bin/nvcc"; do
    [[ -x $nvcc && $("$nvcc" --version) =~ release\ ([0-9]+) && ${BASH_REMATCH[1]} -ge 12 ]] || continue
    root=$(dirname "$(dirname "$(readlink -f "$nvcc")")")
    for lib in "$root"/{lib64,lib,"targets/$machine-linux/lib","targets/${machine/aarch64/sbsa}-linux/lib","lib/$machine-linux-gnu"}; do
        [[ -f $lib/libcudart_static.a ]] || continue
        if [[ $1 == nvcc ]]; then echo "$nvcc"; else echo "$lib"; fi
        exit 0
    done
done
exit 1
