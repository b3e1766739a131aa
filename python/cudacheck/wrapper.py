"""The wrapper that this package holds. The library lies beside it."""

import os
import signal
import sys
from pathlib import Path

WRAPPER = str(Path(__file__).resolve().parent / "bin" / "cudacheck")
STATUS_FAILED = 125


def main() -> None:
    """Becomes the wrapper. The program must not inherit what Python changed as it started: signals and the locale."""
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    entries = (entry.partition(b"=") for entry in Path("/proc/self/environ").read_bytes().split(b"\0"))
    try:
        os.execve(WRAPPER, ["cudacheck", *sys.argv[1:]], {name: value for name, _, value in entries if name})
    except OSError as error:
        print(f"cudacheck: error: cannot run {WRAPPER}: {error.strerror}", file=sys.stderr)
        sys.exit(STATUS_FAILED)
