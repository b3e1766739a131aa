"""Files, JSON and processes, out of the reach of mocks. The plug-in works while a test's patches are in place.

The functions are attributes of an object, since pyfakefs also replaces those that a module has imported by name.
"""

import contextlib
import ctypes
import json
import os
import tempfile
from types import SimpleNamespace
from typing import Dict, List, Sequence, Tuple

real = SimpleNamespace(
    **{name: getattr(os, name) for name in ("fsencode", "ftruncate", "getpid", "pread", "unlink", "waitpid", "write")},
    loads=json.JSONDecoder().decode,
    dumps=json.JSONEncoder(default=str, skipkeys=True).encode,
    spawn=ctypes.CDLL(None).posix_spawn,
)


class File:
    def __init__(self, path: str) -> None:
        self._fd = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT, 0o600)
        self.path = f"/proc/{os.getpid()}/fd/{self._fd}"

    @classmethod
    def nameless(cls, folder: str) -> "File":
        with tempfile.NamedTemporaryFile(dir=folder) as named:
            return cls(named.name)

    def append(self, data: bytes) -> None:
        real.write(self._fd, data)

    def replace(self, data: bytes) -> None:
        real.ftruncate(self._fd, 0)
        self.append(data)

    def lines_from(self, offset: int) -> bytes:
        """Whole lines only, since another process can be in the middle of one."""
        chunks: List[bytes] = []
        while not chunks or chunks[-1]:
            chunks.append(real.pread(self._fd, 1 << 16, offset))
            offset += len(chunks[-1])
        data = b"".join(chunks)
        return data[: data.rfind(b"\n") + 1]


def run(command: Sequence[str], folder: str, environment: Dict[str, str], stderr: File) -> Tuple[int, str]:
    """Returns the exit status and the text. Both come through the file, since a test can have ignored SIGCHLD."""

    def c_array(words: Sequence[str]) -> object:
        return (ctypes.c_char_p * (len(words) + 1))(*map(real.fsencode, words))

    shell = ["sh", "-c", f'exec 2>{stderr.path}; cd "$0" && "$@"; echo $? >&2', folder, *command]
    variables = [f"{name}={value}" for name, value in environment.items()]
    child = ctypes.c_int()
    error = real.spawn(ctypes.byref(child), b"/bin/sh", None, None, c_array(shell), c_array(variables))
    if error:
        raise OSError(error, os.strerror(error), "/bin/sh")
    with contextlib.suppress(ChildProcessError):
        real.waitpid(child.value, 0)
    text, _, status = stderr.lines_from(0).decode().rstrip().rpartition("\n")
    return int(status), text
