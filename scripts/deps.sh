#!/usr/bin/env bash
# deps.sh check|install GROUP...: names what is missing, or installs it. Debian's packages go into the system, and
# everything else into .deps/.
#   build  the library and the wrapper    test  Criterion    cuda  a toolkit, for samples and tests
#   lint   the linters                    api   the headers and the parser that `make api` reads
#   fuzz   clang and its libFuzzer        triton  its compiler, whose kernels the rewriter is tried on
#   pytest  what the plug-in is tested with   wheel  what builds and audits one
#   cutlass  its headers, for make real-code
#   aarch64  the cross compiler for Arm   qemu  what runs its programs
# These take micromamba, mamba or conda:
#   pythons   each CPython whose frames are read, with the GIL and free-threaded
#   runtimes  CUDA runtimes, old and new    dist-ARCH  a compiler for glibc 2.28    rattler  rattler-build
set -euo pipefail
cd "$(dirname "$0")/.."
action=$1
shift
packages=()
machine=$(uname -m)

say() { echo "deps: $*" >&2; }
wanted() { [[ " ${groups[*]} " == *" $1 "* ]]; }
has_command() { command -v "$1" >/dev/null; }
has_header() { has_command gcc && echo "#include <$1>" | gcc -E -x c - >/dev/null 2>&1; }
has_archive() { has_command gcc && [[ -f $(gcc -print-file-name="$1") ]]; }
has_libfuzzer() { has_command clang && [[ -f $(clang -print-file-name=libclang_rt.fuzzer-"$machine".a) ]]; }
has_venv() { python3 -c 'import ensurepip, venv' 2>/dev/null; }
has_toolkit() { scripts/toolkit.sh nvcc >/dev/null; }
conda_command() { command -v micromamba || command -v mamba || command -v conda; }

# conda_create FOLDER ARGUMENTS...
conda_create() {
    "$(conda_command)" create --quiet --yes --prefix "$PWD/$1" --override-channels --channel conda-forge "${@:2}" >/dev/null
}

# need PACKAGE TEST...: the package is missing unless the test passes.
need() {
    local package=$1
    shift
    "$@" || [[ " ${packages[*]} " == *" $package "* ]] || packages+=("$package")
}

find_missing_packages() {
    if wanted build; then
        need gcc has_archive libbacktrace.a
        need g++ has_archive libsupc++.a
        need make has_command make
        need libc6-dev has_header stdio.h
        need binutils has_command objcopy
        need libjansson-dev has_archive libjansson.a
        need libzstd-dev has_archive libzstd.a
        need liblz4-dev has_archive liblz4.a
        need zlib1g-dev has_archive libz.a
    fi
    if wanted test; then
        need libcriterion-dev has_header criterion/criterion.h
        need zsh has_command zsh
    fi
    if wanted cuda; then
        need g++ has_command g++
        has_toolkit || conda_command >/dev/null || need python3-venv has_venv
    fi
    if wanted lint; then
        for tool in clang-format clang-tidy shellcheck; do need "$tool" has_command "$tool"; done
        need python3-venv has_venv
    fi
    if wanted aarch64; then
        need gcc-aarch64-linux-gnu has_command aarch64-linux-gnu-gcc
        need g++-aarch64-linux-gnu has_command aarch64-linux-gnu-g++
    fi
    if wanted qemu; then
        need qemu-user-static has_command qemu-aarch64-static
        need python3-venv has_venv
    fi
    if wanted triton || wanted cutlass || wanted pytest || wanted wheel; then need python3-venv has_venv; fi
    if wanted fuzz; then
        need clang has_command clang
        need libclang-rt-dev has_libfuzzer
    fi
    if wanted api; then
        need python3-venv has_venv
        need libgl-dev has_header GL/gl.h
        need libegl-dev has_header EGL/egl.h
        need libvdpau-dev has_header vdpau/vdpau.h
    fi
}

install_packages() {
    local as_root=()
    has_command apt-get || { say "no apt-get here; install the equivalents of: ${packages[*]}" && exit 1; }
    [[ $EUID == 0 ]] || as_root=(sudo)
    say "installing Debian packages: ${packages[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${packages[@]}" >/dev/null
}

pip_install() {
    [[ -x .deps/python/bin/pip ]] || python3 -m venv .deps/python
    say "installing into .deps/ with pip: $*"
    .deps/python/bin/pip install --quiet --disable-pip-version-check "$@"
}

install_toolkit() {
    # 13.0 runs on every driver of its major, but its headers clash with the rsqrt of glibc 2.42 and later.
    local version=13.0
    [[ $(getconf GNU_LIBC_VERSION) < "glibc 2.42" ]] || version=13.2
    if conda_command >/dev/null; then
        say "no CUDA toolkit found; installing conda-forge's into .deps/conda"
        conda_create .deps/conda "cuda-version=$version" cuda-nvcc-impl cuda-cudart-dev cuda-cudart-static cuda-driver-dev
    else
        say "no CUDA toolkit found; installing NVIDIA's wheels"
        pip_install --upgrade --no-deps --target .deps/wheels nvidia-{cuda-{nvcc,crt,runtime,cccl},nvvm}"==$version.*"
        ln -sf libcudart.so.13 .deps/wheels/nvidia/cu13/lib/libcudart.so
    fi
    has_toolkit || { say "the toolkit in .deps/ does not work; remove that folder and try again" && exit 1; }
}

install_pythons() {
    local version package
    conda_command >/dev/null || { say "no conda here, so the tests try python3 alone" && return; }
    for version in 3.{9..15} 3.{13,14}t; do
        [[ ! -x .deps/pythons/$version/bin/python3 ]] || continue
        say "installing conda-forge's Python $version into .deps/pythons"
        package=python
        [[ $version != *t ]] || package=python-freethreading
        conda_create ".deps/pythons/$version" "$package=${version%t}"
    done
}

install_runtimes() {
    local version
    conda_command >/dev/null || { say "no conda here, so the tests try the toolkit's runtime alone" && return; }
    for version in 12.0 12.4 12.9 13.0 13.2; do
        [[ ! -f .deps/runtimes/$version/targets/$machine-linux/lib/libcudart_static.a ]] || continue
        say "installing conda-forge's CUDA runtime $version into .deps/runtimes"
        conda_create ".deps/runtimes/$version" --no-deps cuda-cudart{,-static}_linux-64="$version"
    done
}

install_triton() {
    say "installing Triton into .deps/triton with pip"
    python3 -m venv .deps/triton
    .deps/triton/bin/pip install --quiet --disable-pip-version-check triton==3.6.0 || { rm -rf .deps/triton && exit 1; }
}

# install_dist_compiler ARCH
install_dist_compiler() {
    local platform=linux-${1/x86_64/64} version=13
    [[ ! -x .deps/dist/$1/bin/$1-conda-linux-gnu-gcc ]] || return 0
    [[ $1 == x86_64 ]] || version=15
    conda_command >/dev/null || { say "make dist takes micromamba, mamba or conda, for its compiler" && exit 1; }
    say "installing conda-forge's gcc and glibc 2.28 into .deps/dist/$1"
    conda_create ".deps/dist/$1" g{cc,xx}"_impl_$platform=$version" "sysroot_$platform=2.28"
}

install_rattler() {
    conda_command >/dev/null || { say "make conda takes micromamba, mamba or conda, for rattler-build" && exit 1; }
    say "installing conda-forge's rattler-build into .deps/rattler"
    conda_create .deps/rattler rattler-build
}

install_headers() {
    pip_install libclang==18.1.1
    pip_install --upgrade --no-deps --target .deps/headers-12 \
        nvidia-cuda-runtime-cu12==12.9.79 nvidia-cuda-nvcc-cu12==12.9.86 nvidia-cuda-profiler-api-cu12==12.9.79
    pip_install --upgrade --no-deps --target .deps/headers-13 \
        nvidia-cuda-runtime==13.5.76 nvidia-cuda-crt==13.5.79 nvidia-cuda-profiler-api==13.5.76
}

groups=("$@")
find_missing_packages
if [[ $action == check ]]; then
    [[ ${#packages[@]} == 0 ]] || say "missing: ${packages[*]}. Install these Debian packages, or your system's equivalents."
    if wanted cuda && ! has_toolkit; then say "missing: nvcc 12 or later. 'make test' installs it." && exit 1; fi
    exit $((${#packages[@]} > 0))
fi

[[ ${#packages[@]} == 0 ]] || install_packages
if wanted cuda && ! has_toolkit; then install_toolkit; fi
if wanted lint && [[ ! -x .deps/python/bin/mypy ]]; then pip_install ruff==0.17.8 mypy==2.5.0; fi
if { wanted pytest || wanted lint || wanted wheel; } && [[ ! -x .deps/python/bin/pytest ]]; then
    pip_install pytest==9.2.0 pytest-xdist==3.9.0 pytest-cov==7.1.0 pytest-dependency==0.6.1 hatchling==1.33.0
fi
if wanted wheel && [[ ! -x .deps/python/bin/auditwheel ]]; then pip_install build==1.6.1 auditwheel==6.8.2; fi
if wanted pythons; then install_pythons; fi
if wanted runtimes; then install_runtimes; fi
if wanted triton && [[ ! -x .deps/triton/bin/python ]]; then install_triton; fi
if wanted cutlass && [[ ! -d .deps/cutlass ]]; then pip_install --no-deps --target .deps/cutlass nvidia-cutlass==4.2.0.0; fi
for arch in x86_64 aarch64; do if wanted "dist-$arch"; then install_dist_compiler $arch; fi; done
if wanted rattler && [[ ! -x .deps/rattler/bin/rattler-build ]]; then install_rattler; fi
if wanted api; then install_headers; fi
