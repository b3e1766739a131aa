#!/usr/bin/env bash
# Installs the last commit as users do, from a clone and from the tarball, and has each copy catch a bug.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
machine=$(uname -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LD_LIBRARY_PATH=$root/build/tests/fake
buggy=("$root/build/tests/static-13" bad_free)

fail() { echo "install.sh: $*" >&2 && exit 1; }

# catches STATUS COMMAND...
catches() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || fail "${*:2} gave status $status: $(cat err)"
    grep -q 'cudaFree failed' err || fail "${*:2} found nothing: $(cat err)"
}

git clone --quiet "file://$root" clone
make --silent -C clone -j"$(nproc)" install PREFIX="$work/a prefix" LDCONFIG=true >/dev/null
catches 66 "$work/a prefix/bin/cudacheck" "${buggy[@]}"
echo "install.sh: a clone installs"

# A private view of the system, in which /usr/local and the loader's cache can be written.
cat >default-prefix.sh <<'END'
set -e
mount -t tmpfs none /usr/local
mkdir etc && cp -a /etc/ld.so.* /etc/alternatives etc && mount --bind etc /etc
[ ! -d /var/cache/ldconfig ] || mount -t tmpfs none /var/cache/ldconfig
make --silent -C clone install
LD_PRELOAD=libcudacheck.so "$@"
END
if unshare --map-root-user --mount mount -t tmpfs none /usr/local 2>/dev/null; then
    catches 0 unshare --map-root-user --mount sh default-prefix.sh "${buggy[@]}"
    echo "install.sh: after make install, LD_PRELOAD=libcudacheck.so works"
else
    echo "install.sh: SKIPPED the default prefix, for lack of a mount namespace"
fi

if ! command -v micromamba mamba conda >/dev/null; then
    echo "install.sh: SKIPPED the tarball, for lack of a conda"
    exit
fi
tar -xf "$root/$(make --silent -C "$root" -j"$(nproc)" dist | tail -1)"
mv cudacheck-* moved
catches 66 moved/bin/cudacheck --junit=junit.xml "${buggy[@]}"
! readelf -d moved/bin/cudacheck moved/lib/libcudacheck.so | grep -E 'RPATH|RUNPATH' || fail "the tarball has a run path"

# Under glibc 2.28's own loader, with a program and a fake driver that were built for it.
old_cc=("$root/.deps/dist/bin/$machine-conda-linux-gnu-gcc" -D_GNU_SOURCE -g -fPIC -pthread -I"$root/shim" -I"$root/tests/fake_cuda")
libc=$root/.deps/dist/$machine-conda-linux-gnu/sysroot/lib64
old=("$libc/ld-linux-x86-64.so.2" --library-path "$libc:$work")
"${old_cc[@]}" -shared -Wl,-Bsymbolic "$root"/tests/fake_cuda/driver*.c -ldl -o libcuda.so.1
"${old_cc[@]}" -shared -Wl,-Bsymbolic,--default-symver,-soname,libcudart.so.13 -DFAKE_MAJOR=13 \
    "$root"/tests/fake_cuda/{runtime,nvcc_support}.c -ldl -o libcudart.so.13
"${old_cc[@]}" "$root"/tests/e2e/programs/scenario_{main,calls}.c libcudart.so.13 -ldl -o buggy
catches 0 env LD_PRELOAD="$work/moved/lib/libcudacheck.so" CUDACHECK_REPORT=old.jsonl "${old[@]}" ./buggy bad_free
grep -q 'scenario_calls.c:' err || fail "no line under glibc 2.28: $(cat err)"
catches 66 "${old[@]}" moved/bin/cudacheck report old.jsonl
echo "install.sh: the tarball works, on glibc 2.28 too"
