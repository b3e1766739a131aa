#!/usr/bin/env bash
# Installs the last commit in each way that users do, and has each copy catch a bug. Run make test first, and
# make test ARCH=aarch64 for Arm's packages.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LD_LIBRARY_PATH=$root/build/tests/fake XDG_CACHE_HOME=$work/cache PIP_DISABLE_PIP_VERSION_CHECK=1
buggy=("$root/build/tests/static-13" bad_free)

fail() { echo "install.sh: $*" >&2 && exit 1; }
passed() { echo "install.sh: $* (after $SECONDS s)"; }
build() { make --silent -C "$root" -j"$(nproc)" "$@" >log 2>&1 || fail "make $* failed: $(tail -40 log)"; }

# catches STATUS COMMAND...
catches() {
    local status=0
    "${@:2}" >out 2>err || status=$?
    [[ $status == "$1" ]] || fail "${*:2} gave status $status: $(cat err)"
    grep -q 'cudaFree failed' err || fail "${*:2} found nothing: $(cat err)"
}

mkdir suite
cp "$root/tests/python/site-packages/gpu.py" suite
printf 'import gpu\ndef test_guilty(): gpu.fault()\ndef test_innocent(): gpu.work()\n' >suite/test_suite.py

# python_package_works PREFIX [RUNNER...]: both commands, and the plug-in.
python_package_works() {
    local prefix=$1 status=0
    catches 66 "${@:2}" "$prefix/bin/cudacheck" "${buggy[@]}"
    catches 66 "${@:2}" "$prefix/bin/python" -m cudacheck "${buggy[@]}"
    "${@:2}" "$prefix/bin/python" -m pytest --cudacheck suite >out 2>&1 || status=$?
    if [[ $status != 1 ]] || ! grep -q '^FAILED .*test_guilty - cudacheck' out || ! grep -q '1 failed, 1 passed' out; then
        fail "the plug-in in $prefix gave status $status: $(cat out)"
    fi
}

# pip_installs SOURCE: into the one environment, in place of the last.
pip_installs() {
    [[ -d "an env" ]] || { python3 -m venv "an env" && "an env/bin/pip" install --quiet pytest; }
    "an env/bin/pip" uninstall --quiet --yes cudacheck 2>/dev/null
    "an env/bin/pip" install --quiet --no-cache-dir "$1" || fail "pip cannot install $1"
    python_package_works "$work/an env"
}

from_a_clone() {
    git clone --quiet "file://$root" clone
    # shellcheck disable=SC2088
    HOME=$work make --silent -C clone -j"$(nproc)" install PREFIX="~/a prefix" LDCONFIG=true >/dev/null
    catches 66 "a prefix/bin/cudacheck" "${buggy[@]}"
    catches 0 env LD_PRELOAD="$("a prefix/bin/cudacheck" --print-library)" "${buggy[@]}"
    passed "a clone installs"
}

# In a private view of the system, /usr/local and the loader's cache can be written.
to_the_default_prefix() {
    if ! unshare --map-root-user --mount mount -t tmpfs none /usr/local 2>/dev/null; then
        echo "install.sh: SKIPPED the default prefix, for lack of a mount namespace"
        return
    fi
    cat >default-prefix.sh <<'END'
set -e
mount -t tmpfs none /usr/local
mkdir etc && cp -a /etc/ld.so.* /etc/alternatives etc && mount --bind etc /etc
[ ! -d /var/cache/ldconfig ] || mount -t tmpfs none /var/cache/ldconfig
make --silent -C clone install
LD_PRELOAD=libcudacheck.so "$@"
END
    catches 0 unshare --map-root-user --mount sh default-prefix.sh "${buggy[@]}"
    passed "after make install, LD_PRELOAD=libcudacheck.so works"
}

with_pip_from_source() {
    # To this gcc, jansson is not installed.
    mkdir lacking
    # shellcheck disable=SC2016
    printf '#!/bin/sh\ncase $* in *libjansson.a) echo libjansson.a ;; *) exec %s "$@" ;; esac\n' "$(command -v gcc)" >lacking/gcc
    chmod +x lacking/gcc
    ! PATH=$work/lacking:$PATH python3 -m pip wheel ./clone >out 2>&1 || fail "a wheel was built without jansson"
    if ! grep -q '^ *cudacheck: missing: libjansson-dev\.' out || grep -q Traceback out; then fail "no clear line: $(cat out)"; fi

    pip_installs ./clone
    pip_installs "git+file://$root"
    passed "pip installs the repository, by path and by URL"
}

# The recipe is taken from the manual.
with_ctest() {
    "an env/bin/pip" install --quiet 'cmake>=3.29'
    mkdir -p project/sub
    {
        echo 'cmake_minimum_required(VERSION 3.29)' && echo 'project(app C)' && echo 'enable_testing()'
        # shellcheck disable=SC2016
        sed -n '/^```cmake/,/^```$/{/^```/!p}' "$root/docs/ci.md"
        echo 'add_executable(app app.c)' && echo 'add_test(NAME fine COMMAND app healthy)' && echo 'add_subdirectory(sub)'
    } >project/CMakeLists.txt
    echo 'add_test(NAME "frees badly" COMMAND app bad_free)' >project/sub/CMakeLists.txt
    printf '#include <unistd.h>\nint main(int n, char **words) { return execv("%s", words); }\n' "${buggy[0]}" >project/app.c
    (
        PATH="$work/an env/bin:$PATH"
        cmake -S project -B project/build >log && cmake --build project/build >log
        ! ctest --test-dir project/build --output-on-failure >out 2>&1
    ) || fail "CTest's recipe failed no test: $(cat log out)"
    if ! grep -q 'during frees badly' out || ! grep -q '1 tests failed out of 2' out; then fail "CTest gave: $(cat out)"; fi
    passed "CTest's recipe fails one test, and names it"
}

# runs_on_old_glibc ARCH FOLDER [RUNNER...]: under 2.28's own loader, with a program and a runtime that were built for it.
runs_on_old_glibc() {
    local tools=$root/.deps/dist/$1 tree=$2 old=old-$1
    local cc=("$tools/bin/$1-conda-linux-gnu-gcc" -D_GNU_SOURCE -g -fPIC -pthread -I"$root/shim" -I"$root/shim/arch/$1"
        -I"$root/tests/fake_cuda")
    local libc=$tools/$1-conda-linux-gnu/sysroot/lib64
    local loader=("$libc"/ld-linux-*.so.? --library-path "$libc:$work/$old")
    mkdir "$old"
    "${cc[@]}" -shared -Wl,-Bsymbolic "$root"/tests/fake_cuda/driver*.c -ldl -o "$old/libcuda.so.1"
    "${cc[@]}" -shared -Wl,-Bsymbolic,--default-symver,-soname,libcudart.so.13 -DFAKE_MAJOR=13 \
        "$root"/tests/fake_cuda/{runtime,nvcc_support}.c -ldl -o "$old/libcudart.so.13"
    "${cc[@]}" "$root"/tests/e2e/programs/scenario_{main,calls}.c "$old/libcudart.so.13" -ldl -o "$old/buggy"
    catches 0 "${@:3}" env LD_PRELOAD="$work/$tree/lib/libcudacheck.so" CUDACHECK_REPORT="$old/report" "${loader[@]}" "$old/buggy" bad_free
    grep -q 'scenario_calls.c:' err || fail "no line under glibc 2.28: $(cat err)"
    catches 66 "${@:3}" "${loader[@]}" "$tree/bin/cudacheck" report "$old/report"
}

# tarball_works ARCH TARBALL [RUNNER...]
tarball_works() {
    mkdir "moved-$1"
    tar -xf "$2" --strip-components=1 -C "moved-$1"
    catches 66 "${@:3}" "moved-$1/bin/cudacheck" --junit=junit.xml "${buggy[@]}"
    ! readelf -d "moved-$1"/{bin/cudacheck,lib/libcudacheck.so} | grep -E 'RPATH|RUNPATH' || fail "the tarball has a run path"
    runs_on_old_glibc "$1" "moved-$1" "${@:3}"
    passed "the tarball for $1 works, on glibc 2.28 too"
}

from_dist() {
    local files
    build dist
    mapfile -t files < <(tail -3 log)
    tarball_works "$(uname -m)" "$root/${files[0]}"
    pip_installs "$root/${files[1]}"
    pip_installs "$root/${files[2]}"
    passed "pip installs the wheel and the sdist"

    "$conda" create --quiet --yes --prefix "$work/oldest" --override-channels --channel conda-forge python=3.6 pip >log 2>&1
    oldest/bin/pip install --quiet "$root/${files[1]}" pytest 2>log || fail "Python 3.6 has no wheel: $(cat log)"
    python_package_works "$work/oldest"
    passed "the wheel works with Python 3.6"
}

from_conda() {
    build conda
    local -x CONDA_PKGS_DIRS=$work/pkgs # the usual cache can hold an earlier build under the same name
    "$conda" create --quiet --yes --prefix "$work/conda" --override-channels --channel "file://$root/build/conda" \
        --channel conda-forge cudacheck pytest >log 2>&1 || fail "conda cannot install the package: $(cat log)"
    python_package_works "$work/conda"
    passed "the conda package works"
}

for_arm() {
    local files arm=$root/scripts/on_aarch64.sh python=$root/.deps/aarch64/root/usr/bin/python3
    local -x LD_LIBRARY_PATH=$root/build/aarch64/tests/fake
    local buggy=("$root/build/aarch64/tests/static-13" bad_free)
    [[ -x ${buggy[0]} ]] || { echo "install.sh: SKIPPED Arm's packages, for lack of make test ARCH=aarch64" && return; }
    build dist ARCH=aarch64
    mapfile -t files < <(tail -3 log)
    tarball_works aarch64 "$root/${files[0]}" "$arm"

    "an env/bin/pip" install --quiet --no-compile --target arm --platform manylinux_2_28_aarch64 --only-binary :all: \
        --python-version "$("$arm" "$python" -c 'import sys; print(*sys.version_info[:2], sep=".")')" "$root/${files[1]}" pytest
    ln -s "$python" arm/bin/python
    sed -i "1c #!$work/arm/bin/python" arm/bin/cudacheck
    PYTHONPATH=$work/arm python_package_works "$work/arm" "$arm"
    passed "the wheel for aarch64 works"
}

from_a_clone
to_the_default_prefix
with_pip_from_source
with_ctest
if ! conda=$(command -v micromamba || command -v mamba || command -v conda); then
    echo "install.sh: SKIPPED the tarballs, the wheels and the conda package, for lack of a conda"
    exit
fi
from_dist
from_conda
[[ $(uname -m) == aarch64 ]] || for_arm
