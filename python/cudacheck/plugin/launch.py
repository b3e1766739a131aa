"""Starts pytest anew under the wrapper, since a library can only be preloaded into a new process."""

import os
import random
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from typing import Dict, List

import pytest

from cudacheck.plugin import SEEDED, STARTED
from cudacheck.wrapper import WRAPPER


def is_whole_program(config: pytest.Config) -> bool:
    """Whether the process has done nothing but start pytest, so that its command can simply run again."""
    program = Path(sys.argv[0])
    is_pytest = program.name in ("pytest", "py.test") or program.parts[-2:] == ("pytest", "__main__.py")
    invocation = config.invocation_params
    return is_pytest and list(invocation.args) == sys.argv[1:] and not invocation.plugins


def environment(config: pytest.Config, flags: List[str]) -> Dict[str, str]:
    variables = {**os.environ, STARTED: "1"}
    # Each process must find a set of parameters in the same order, or one id would stand for different values.
    if variables.get("PYTHONHASHSEED", "") in ("", "random"):
        variables.update({"PYTHONHASHSEED": str(random.SystemRandom().randrange(1, 1 << 32)), SEEDED: "1"})
    # The library's own text would repeat each failure's message in the test's captured output.
    wants_text = any(
        variables.get(f"CUDACHECK_{name.upper()}") or any(flag.startswith(f"--{name}") for flag in flags)
        for name in ("log", "trace", "verbose")
    )
    if getattr(config.known_args_namespace, "capture", "no") != "no" and not wants_text:
        variables["CUDACHECK_LOG"] = os.devnull
    return variables


def become_wrapper(config: pytest.Config, flags: List[str]) -> None:
    """The whole command is kept, with the interpreter's flags and a tool such as `coverage run`."""
    words = os.fsdecode(Path("/proc/self/cmdline").read_bytes()).split("\0")[1:-1]
    sys.stdout.flush()
    sys.stderr.flush()
    os.execve(WRAPPER, ["cudacheck", *flags, "--", sys.executable, *words], environment(config, flags))


def run_wrapper(config: pytest.Config, flags: List[str]) -> int:
    """For a program that calls pytest.main, and goes on afterwards."""
    args = list(config.invocation_params.args)
    for plugin in config.invocation_params.plugins or ():
        if not isinstance(plugin, (str, ModuleType)):
            raise pytest.UsageError(
                f"--cudacheck runs the tests in a new process, which cannot get the plug-in object {plugin!r}; "
                "pass a module or its name"
            )
        args[:0] = ["-p", plugin if isinstance(plugin, str) else plugin.__name__]
    capture = config.pluginmanager.getplugin("capturemanager")
    if capture:
        capture.stop_global_capturing()
    sys.stdout.flush()
    code = f"import sys; sys.path[:] = {sys.path!r}; import pytest; sys.exit(pytest.main())"
    command = [WRAPPER, *flags, "--", sys.executable, "-c", code, *map(str, args)]
    with subprocess.Popen(command, env=environment(config, flags), cwd=config.invocation_params.dir) as wrapper:
        try:
            return wrapper.wait()
        except KeyboardInterrupt:  # the terminal has told the new pytest too, which is writing its summary
            return wrapper.wait()
