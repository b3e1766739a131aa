#!/usr/bin/env bash
# dist.sh ARCH: builds the tarball and the wheel for that processor, and the sdist, into build/, and prints their paths.
set -euo pipefail
cd "$(dirname "$0")/.."
arch=$1
work=build/dist/$arch
platform=manylinux_2_28_$arch
version=$(sed -n 's/^#define CUDACHECK_VERSION "\(.*\)"/\1/p' shim/util/base.h)
name=cudacheck-$version-linux-$arch
wheel=build/cudacheck-$version-py3-none-$platform.whl

CC=.deps/dist/$arch/bin/$arch-conda-linux-gnu-gcc packaging/portable.sh "$arch" "$work"

rm -rf "$work/stage"
DESTDIR=$work/stage PREFIX=/$name packaging/install.sh install "$work"
docs=$work/stage/$name/share/doc/cudacheck
install -D -m 644 -t "$docs" README.md LICENSE "$work/NOTICES"
install -D -m 644 -t "$docs/docs" docs/*.md
tar --create --gzip --file "build/$name.tar.gz" --owner=0 --group=0 --mode=a+rX --directory "$work/stage" "$name"

WHEEL_BINARIES=$work WHEEL_PLATFORM=$platform WHEEL_NOTICES=$work/NOTICES \
    .deps/python/bin/python -m build --no-isolation --sdist --wheel --outdir build >"$work/wheel.log" 2>&1 ||
    { cat "$work/wheel.log" >&2 && exit 1; }

# auditwheel names the oldest glibc that the wheel would run on.
audit=$(.deps/python/bin/auditwheel show "$wheel" | tr '\n' ' ')
if [[ ! $audit =~ platform\ tag:\ +\"manylinux_2_([0-9]+)_$arch\" ]] || ((BASH_REMATCH[1] > 28)); then
    rm "$wheel"
    echo "dist: the wheel is not $platform: $audit" >&2
    exit 1
fi

printf '%s\n' "build/$name.tar.gz" "$wheel" "build/cudacheck-$version.tar.gz"
