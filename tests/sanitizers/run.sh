#!/usr/bin/env bash
# run.sh asan|tsan: the tests, with the library and the wrapper built under that sanitizer.
set -euo pipefail
cd "$(dirname "$0")/../.."

# Reports go to files, since few tests read all of stderr.
reports=$PWD/build/$1/reports
rm -rf "$reports" && mkdir -p "$reports"
common="log_path='$reports/report':handle_segv=0:handle_sigbus=0:allocator_may_return_null=1"
export UBSAN_OPTIONS=$common:print_stacktrace=1
export ASAN_OPTIONS=$common:detect_leaks=0:verify_asan_link_order=0
# The finding of a host access is made inside the handler of SIGSEGV.
export TSAN_OPTIONS=$common:die_after_fork=0:report_thread_leaks=0:report_signal_unsafe=0:atexit_sleep_ms=0:exitcode=0

# The runtimes of older compilers crash where the kernel randomizes more address bits than they expect.
status=0
setarch -R "${MAKE:-make}" --no-print-directory BUILD="build/$1" SANITIZER="$1" CFLAGS="-O1 -g" run-tests || status=$?
# Any line fails the run, but for ASan's warning when a process exits from the library's own stack.
own_stack="ignoring requested __asan_handle_no_return|^False positive error reports may follow|/sanitizers/issues/189$"
if grep -rhvE "$own_stack" "$reports"; then status=1; fi
exit "$status"
