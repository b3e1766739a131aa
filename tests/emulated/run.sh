#!/usr/bin/env bash
# run.sh TESTS FLAGS...: runs Criterion's program under qemu, with pages of 4 KiB and then of 64 KiB. With a filter among
# the flags it runs just that, once, with the pages that QEMU_PAGESIZE asks for.
set -euo pipefail
ulimit -Sc 0 # a test of BTI ends with SIGILL on purpose
[[ " $* " != *" --filter"* ]] || exec "$@"

left_out=$(grep -v '^#\|^$' "$(dirname "$0")/left_out.txt" | paste -sd'|')

# What maps, protects or reads pages, or changes code.
with_pages='@(prologue|readable|elf_file|runtimes|ways_in|pools|toolkit|host_access|guards|progress|races)/*'

# In these a system call reads the rest of a page of the loader's, which qemu counts as mapped only up to 4 KiB.
not_with_pages='*/@(another_preload_*|the_library_needs_glibc_alone|every_kind_of_stream_is_found_*)'
# AddressSanitizer does not start there, with or without the library.
not_with_pages+='|*/@(the_handlers_of_asan_*|a_program_with_address_sanitizer_runs)'

# Criterion's globs cannot say "these but not those".
names() {
    "$1" --list | awk '/^[a-z]/ { suite = $1; sub(/:$/, "", suite); next } { print suite "/" $2 }' |
        while read -r name; do
            # shellcheck disable=SC2053
            if [[ $name == $2 && $name != @($left_out|$not_with_pages) ]]; then echo "$name"; fi
        done | paste -sd'|'
}

status=0
echo "With pages of 4 KiB:"
"$@" --filter "!($left_out)" || status=$?

echo "With pages of 64 KiB:"
filter="@($(names "$1" "$with_pages"))"
export QEMU_PAGESIZE=65536
if [[ $("$TOOLS/python3" -c 'import os; print(os.sysconf("SC_PAGESIZE"))') == "$QEMU_PAGESIZE" ]]; then
    "$@" --filter "$filter" || status=$?
else
    echo "NOT RUN: this qemu cannot give a program larger pages than the machine's; that ended with version 8.2" >&2
fi
exit $status
