#!/usr/bin/env bash
# deps_aarch64.sh GROUP...: fetches what is missing for building and testing for Arm on another processor. It writes
# only to .deps/aarch64/; the cross compiler and qemu are groups of deps.sh.
#   build      usr/       the headers and archives of the libraries that are linked in
#   criterion  usr/       Criterion's headers
#   test       those, and
#              root/      the system's C library, Criterion, shells, core utilities and Python, for Arm
#              prefix/    only the libraries of those, which is what qemu lays over /
#              runtimes/  NVIDIA's runtimes, static and shared
set -euo pipefail
cd "$(dirname "$0")/.."
deps=$PWD/.deps/aarch64
libraries=$deps/usr/lib/aarch64-linux-gnu
work=

say() { echo "deps: $*" >&2; }

arm_apt() {
    apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oAPT::Sandbox::User="$(id -un)" \
        -oDebug::NoLocking=1 -oDir::Etc::SourceList=/dev/null -oDir::Etc::SourceParts="$work/sources" \
        -oDir::State="$work" -oDir::State::Lists="$work/lists" -oDir::State::Status=/dev/null -oDir::Cache="$work" "$@"
}

# The system's own sources, but Ubuntu keeps Arm's packages among its ports. Other people's sources can lack them.
read_lists() {
    local file
    [[ -z $work ]] || return 0
    command -v apt-get >/dev/null || { say "no apt-get here; unpack Arm's packages into $deps: $*" && exit 1; }
    mkdir -p "$deps"
    work=$(mktemp -d "$deps/apt.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    mkdir -p "$work"/{sources,lists/partial,archives/partial}
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ -f $file ]] || continue
        sed -E 's,//([a-z0-9.-]+\.)?(archive|security)\.(ubuntu\.[a-z]+)/ubuntu,//ports.\3/ubuntu-ports,' "$file" \
            >"$work/sources/${file##*/}"
    done
    arm_apt update 2>"$work/log" || cat "$work/log" >&2
}

# unpack FOLDER: all that was downloaded.
unpack() {
    local package
    for package in "$work"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar --extract --keep-directory-symlink --directory "$1"
        rm "$package"
    done
}

fetch_alone() {
    say "unpacking Arm's packages into .deps/aarch64: $*"
    read_lists "$@"
    (cd "$work/archives" && arm_apt download "$@")
    unpack "$deps"
}

fetch_root() {
    say "unpacking Arm's packages and their needs into .deps/aarch64/root: $*"
    read_lists "$@"
    arm_apt install --yes --download-only --no-install-recommends "$@" >/dev/null
    mkdir -p "$work"/root/usr/{bin,lib} "$work/prefix/lib"
    ln -s usr/bin usr/lib "$work/root"
    unpack "$work/root"
    ln -s ../../root/usr/lib/{aarch64-linux-gnu,ld-linux-aarch64.so.1} "$work/prefix/lib"
    rm -rf "$deps"/{root,prefix}
    mv "$work"/{root,prefix} "$deps"
}

# fetch_runtime VERSION PACKAGE
fetch_runtime() {
    local folder=$deps/runtimes/$1
    [[ ! -f $folder/lib/libcudart_static.a ]] || return 0
    say "installing NVIDIA's runtime $1 for Arm into .deps/aarch64/runtimes with pip"
    [[ -x $deps/python/bin/pip ]] || python3 -m venv "$deps/python"
    "$deps/python/bin/pip" install --quiet --disable-pip-version-check --upgrade --no-deps --only-binary :all: \
        --platform manylinux2014_aarch64 --target "$folder" "$2==$1.*"
    ln -sfr "$folder"/nvidia/*/lib "$folder"
    ln -sfr "$folder"/lib/libcudart.so.1? "$folder/lib/libcudart.so"
}

for group in "$@"; do
    case $group in
    build)
        [[ -f $libraries/libz.a ]] || fetch_alone libjansson-dev libzstd-dev liblz4-dev zlib1g-dev
        ;;
    criterion | test)
        [[ -d $deps/usr/include/criterion ]] || fetch_alone libcriterion-dev
        [[ $group == test ]] || continue
        [[ -d $deps/prefix ]] || fetch_root libcriterion3 libstdc++6 bash dash coreutils python3-minimal libpython3-stdlib
        ln -sfr "$deps"/root/usr/lib/aarch64-linux-gnu/libcriterion.so.3 "$libraries/libcriterion.so"
        fetch_runtime 12.9 nvidia-cuda-runtime-cu12
        fetch_runtime 13.0 nvidia-cuda-runtime
        ;;
    *) say "no group $group" && exit 2 ;;
    esac
done
