#!/usr/bin/env bash
# portable.sh ARCH FOLDER: builds the library and the wrapper there for glibc 2.28, and writes their NOTICES.
# CC is a compiler of conda-forge's. That has no static jansson, so the archives are the system's: Debian or Ubuntu.
set -euo pipefail
cd "$(dirname "$0")/.."
arch=$1
work=$2
system=
if [[ $arch != "$(uname -m)" ]]; then
    "scripts/deps_$arch.sh" build
    system=.deps/$arch
fi
archives=$system/usr/lib/$arch-linux-gnu

# A new glibc has renamed the strtoll that jansson calls.
mkdir -p "$work/system"
cp -pt "$work/system" "$system"/usr/include/{jansson*,zstd*,lz4,zlib,zconf}.h "$archives"/lib{zstd,lz4,z}.a
"$arch-linux-gnu-objcopy" --redefine-sym __isoc23_strtoll=strtoll "$archives/libjansson.a" "$work/system/libjansson.a"

# Its usual specs add a run path into its own folder.
"$CC" -dumpspecs >"$work/specs"

"${MAKE:-make}" --silent --no-print-directory all ARCH="$arch" BUILD="$work" CC="$CC" AR="${CC%-*}-gcc-ar" CPPFLAGS="-isystem $work/system" \
    CFLAGS="-O2 -flto=auto" LDFLAGS="-specs=$work/specs -L$work/system -Wl,--strip-debug"

{
    echo "cudacheck links in libbacktrace, jansson, zstd, LZ4 and zlib, whose notices follow, and parts of GCC's runtime"
    printf 'libraries, under the GCC Runtime Library Exception.\n\n'
    sed '/\*\//q' "$work/obj/include/backtrace.h"
    echo
    cat /usr/share/doc/{libjansson-dev,libzstd-dev,liblz4-dev,zlib1g-dev}/copyright
} >"$work/NOTICES"
