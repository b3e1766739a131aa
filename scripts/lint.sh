#!/usr/bin/env bash
# lint.sh COMPILER_FLAGS...: formatting and static analysis of everything, and strict types for the product. The flags
# name no processor.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PWD/.deps/python/bin:$PATH
machine=$(uname -m)

files() {
    local pattern=$1
    shift
    find "$@" -regextype posix-extended -regex ".*\.($pattern)" -print0
}

# own_or_shared ARCH: drops the files of the other processors.
own_or_shared() { grep -zvP "/arch/(?!$1/)[^/]+/"; }

tidy() {
    xargs -0 -P "$(nproc)" -I{} clang-tidy --quiet {} -- "$@" -w -Itests/fake_cuda -Iinclude -DFAKE_MAJOR=13 -DSANITIZED=0 \
        -DUNDER_TSAN=0 -DEMULATED=0 -DKIND_ONE_THREAD=KIND_ADVICE 2> >(grep -v ' generated\.$' >&2)
}

scripts/check_layers.sh
scripts/check_arch.sh
files 'c|h|cu' include shim tests samples scripts | xargs -0 clang-format --dry-run --Werror

# The shared files get the compiler's warnings for each processor, and clang-tidy for the machine's own.
for arch in "$machine" aarch64; do
    flags=("$@" -iquote "shim/arch/$arch")
    compiler=gcc
    if [[ $arch != "$machine" ]]; then
        compiler=$arch-linux-gnu-gcc
        flags+=(-idirafter ".deps/$arch/usr/include")
    fi
    files c shim | own_or_shared "$arch" | xargs -0 "$compiler" "${flags[@]}" -Werror -fsyntax-only
    if [[ $arch == "$machine" ]]; then
        files c shim tests | own_or_shared "$arch" | tidy "${flags[@]}"
    else
        files c {shim,tests/unit}/arch/"$arch" | tidy "${flags[@]}" --target="$arch-linux-gnu"
    fi
    [[ $machine != aarch64 ]] || break
done
shellcheck scripts/*.sh packaging/*.sh packaging/completions/*.bash tests/*.sh tests/*/*.sh .ci/run
ruff check --quiet .
ruff format --quiet --check .
mypy
