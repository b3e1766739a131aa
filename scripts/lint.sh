#!/usr/bin/env bash
# lint.sh COMPILER_FLAGS...: formatting and static analysis of everything, and strict types for the product.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.deps/python/bin:$PATH

files() {
    local pattern=$1
    shift
    find "$@" -regextype posix-extended -regex ".*\.($pattern)" -print0
}

scripts/check_layers.sh
scripts/check_arch.sh
files 'c|h|cu' include shim tests samples scripts | xargs -0 clang-format --dry-run --Werror
files c shim | xargs -0 gcc "$@" -Werror -fsyntax-only
files c shim tests | xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "$@" -w -Itests/fake_cuda -Iinclude \
    -DFAKE_MAJOR=13 -DSANITIZED=0 -DUNDER_TSAN=0 -DKIND_ONE_THREAD=KIND_ADVICE 2> >(grep -v ' generated\.$' >&2)
shellcheck scripts/*.sh tests/*.sh tests/*/*.sh .ci/run
ruff check --quiet .
ruff format --quiet --check .
mypy
