#!/usr/bin/env bash
# Builds build/cudacheck-VERSION-linux-ARCH.tar.gz with the compiler and the glibc 2.28 in .deps/dist.
set -euo pipefail
cd "$(dirname "$0")/.."
work=build/dist
arch=$(uname -m)
tools=.deps/dist/bin/$arch-conda-linux-gnu

# conda-forge has no static jansson, so the system's archives are used. A new glibc has renamed the strtoll that it calls.
mkdir -p $work/system
printf '#include <%s.h>\n' jansson zstd lz4 zlib | gcc -M -x c - | grep -Eo '[^ ]*/(jansson|zstd|lz4|zlib|zconf)[a-z_]*\.h' |
    xargs cp -pt $work/system
objcopy --redefine-sym __isoc23_strtoll=strtoll "$(gcc -print-file-name=libjansson.a)" $work/system/libjansson.a
cp -pt $work/system "$(gcc -print-file-name=libzstd.a)" "$(gcc -print-file-name=liblz4.a)" "$(gcc -print-file-name=libz.a)"

# Its usual specs add a run path into its own folder.
"$tools-gcc" -dumpspecs >$work/specs

rm -rf $work/stage
"${MAKE:-make}" --no-print-directory install BUILD=$work CC="$tools-gcc" CPPFLAGS="-isystem $work/system" \
    LDFLAGS="-specs=$work/specs -L$work/system -Wl,--strip-debug" DESTDIR=$work/stage PREFIX=/tree

docs=$work/stage/tree/share/doc/cudacheck
mkdir -p $docs/docs
cp README.md LICENSE $docs
cp docs/*.md $docs/docs
{
    echo "cudacheck links in libbacktrace, jansson, zstd, LZ4 and zlib, whose notices follow, and parts of GCC's runtime"
    printf 'libraries, under the GCC Runtime Library Exception.\n\n'
    sed '/\*\//q' $work/obj/include/backtrace.h
    echo
    cat /usr/share/doc/{libjansson-dev,libzstd-dev,liblz4-dev,zlib1g-dev}/copyright
} >$docs/NOTICES

name=$($work/cudacheck --version | tr ' ' -)-linux-$arch
mv $work/stage/tree "$work/stage/$name"
tar --create --gzip --file "build/$name.tar.gz" --owner=0 --group=0 --mode=a+rX --directory $work/stage "$name"
echo "build/$name.tar.gz"
